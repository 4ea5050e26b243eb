/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/code/history.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cl/error.h"
#include "files/wholefile.h"

#define GST_CAT_DEFAULT gst_cl_debug
#define MAGIC "CLINSEEN"
#define FORMAT_VERSION 1
#define MOST_MIB 16
#define MOST_KEYS (2 * (gsize)GST_CL_HISTORY_TEXTS)

typedef struct {
  gchar magic[8];
  guint64 version;
  guint64 keys[];
} Contents;

struct GstClHistory {
  Contents *contents;
  gsize count, saved; /* of its keys: all, and those that the file has */
  GHashTable *known;  /* of pointers to those */
  gchar *path;
  gint file;
  GThreadPool *syncer; /* so that no verdict waits for the disk */
};

static void index_keys(GstClHistory *self) {
  g_hash_table_remove_all(self->known);
  for (gsize i = 0; i < self->count; i++)
    g_hash_table_add(self->known, &self->contents->keys[i]);
}

gboolean gst_cl_history_parse(GstClHistory *self, GBytes *bytes, const gchar *path,
                              GError **error) {
  gsize size = 0;
  const Contents *found = g_bytes_get_data(bytes, &size);
  if (size < sizeof *found || memcmp(found->magic, MAGIC, sizeof found->magic) != 0)
    return gst_cl_refuse_file(error,
                              "History \"%s\" was not written by clcode or cltext. Name another "
                              "file, or remove it.",
                              path);
  if (found->version != FORMAT_VERSION)
    return gst_cl_refuse_file(error,
                              "History \"%s\" has format version %" G_GUINT64_FORMAT
                              ", but this release reads %d.",
                              path, found->version, FORMAT_VERSION);
  const gsize all = (size - sizeof *found) / sizeof *found->keys;
  self->count = MIN(all, MOST_KEYS);
  memcpy(self->contents->keys, found->keys + all - self->count, sizeof *found->keys * self->count);
  index_keys(self);
  return TRUE;
}

static gsize size_of(const GstClHistory *self) {
  return sizeof(Contents) + sizeof(guint64) * self->count;
}

static gboolean write_anew(GstClHistory *self, GError **error) {
  return gst_cl_write_file("History", self->path, self->contents, size_of(self), error);
}

static gboolean open_to_append(GstClHistory *self, GError **error) {
  self->file = open(self->path, O_RDWR | O_APPEND | O_CLOEXEC);
  self->saved = self->count;
  return self->file >= 0 || gst_cl_refuse_file(error, "History \"%s\" cannot be written: %s.",
                                               self->path, g_strerror(errno));
}

static void sync_file(gpointer path, gpointer unused) {
  const gint file = open(path, O_WRONLY | O_CLOEXEC);
  if (file >= 0) {
    fdatasync(file);
    close(file);
  }
}

GstClHistory *gst_cl_history_new(const gchar *path, GError **error) {
  g_autoptr(GstClHistory) self = g_new(GstClHistory, 1);
  *self =
      (GstClHistory){g_malloc(sizeof(Contents) + sizeof(guint64) * MOST_KEYS),
                     .known = g_hash_table_new(g_int64_hash, g_int64_equal), g_strdup(path), -1};
  memcpy(self->contents->magic, MAGIC, sizeof self->contents->magic);
  self->contents->version = FORMAT_VERSION;
  if (!path)
    return g_steal_pointer(&self);

  g_autoptr(GBytes) bytes = NULL;
  if (g_file_test(path, G_FILE_TEST_EXISTS) &&
      !((bytes = gst_cl_read_small_file("History", path, MOST_MIB, error)) &&
        gst_cl_history_parse(self, bytes, path, error)))
    return NULL;
  /* A power cut may have left a piece of a key at its end. */
  const gboolean is_whole = bytes && g_bytes_get_size(bytes) == size_of(self);
  if ((!is_whole && !write_anew(self, error)) || !open_to_append(self, error))
    return NULL;
  self->syncer = g_thread_pool_new(sync_file, NULL, 1, FALSE, NULL);
  return g_steal_pointer(&self);
}

void gst_cl_history_free(GstClHistory *self) {
  if (self->syncer)
    g_thread_pool_free(self->syncer, FALSE, TRUE);
  if (self->file >= 0)
    close(self->file);
  g_hash_table_unref(self->known);
  g_free(self->contents);
  g_free(self->path);
  g_free(self);
}

const gchar *gst_cl_history_get_path(const GstClHistory *self) {
  return self->path;
}

static void forget_older_half(GstClHistory *self) {
  guint64 *keys = self->contents->keys;
  self->count = GST_CL_HISTORY_TEXTS;
  memcpy(keys, keys + self->count, sizeof *keys * self->count);
  index_keys(self);
  /* So that save() replaces the file. */
  if (self->file >= 0)
    close(self->file);
  self->file = -1;
}

/* A disk fills up at the end of a block, so no key is left in two halves. */
static void save(GstClHistory *self) {
  g_autoptr(GError) error = NULL;
  if (self->file < 0 && !(write_anew(self, &error) && open_to_append(self, &error))) {
    GST_WARNING("%s", error->message);
    return;
  }
  const gssize written = write(self->file, self->contents->keys + self->saved,
                               sizeof(guint64) * (self->count - self->saved));
  if (written < 0)
    GST_WARNING("%s cannot be written: %s", self->path, g_strerror(errno));
  self->saved += MAX(written, 0) / sizeof(guint64);
  if (g_thread_pool_unprocessed(self->syncer) == 0)
    g_thread_pool_push(self->syncer, self->path, NULL);
}

/* Other elements and programs may use the same file. Each locks it to add a text, and first reads
 * what the others have added. One of them may also have replaced it by its newer half. */
static void lock_and_catch_up(GstClHistory *self) {
  struct stat named, own;
  if (self->file < 0 || flock(self->file, LOCK_EX) != 0 || self->saved != self->count ||
      stat(self->path, &named) != 0 || fstat(self->file, &own) != 0)
    return;
  if (named.st_ino != own.st_ino) {
    g_autoptr(GBytes) bytes = gst_cl_read_small_file("History", self->path, MOST_MIB, NULL);
    if (!bytes || !gst_cl_history_parse(self, bytes, self->path, NULL))
      return;
    close(self->file);
    if (!open_to_append(self, NULL) || flock(self->file, LOCK_EX) != 0)
      return;
  }
  const gssize size = pread(self->file, self->contents->keys + self->count,
                            sizeof(guint64) * (MOST_KEYS - self->count), (off_t)size_of(self));
  for (self->saved += MAX(size, 0) / sizeof(guint64); self->count < self->saved;)
    g_hash_table_add(self->known, &self->contents->keys[self->count++]);
}

static void add_key(GstClHistory *self, guint64 value) {
  if (self->count == MOST_KEYS)
    forget_older_half(self);
  guint64 *key = &self->contents->keys[self->count++];
  *key = value;
  g_hash_table_add(self->known, key);
  if (self->path)
    save(self);
}

gboolean gst_cl_history_add(GstClHistory *self, const gchar *text) {
  guint64 digest[GST_CL_DIGEST_BYTES / sizeof(guint64)];
  gst_cl_digest((const guint8 *)text, strlen(text), (guint8 *)digest);
  lock_and_catch_up(self);
  const gboolean is_new = !g_hash_table_contains(self->known, digest);
  if (is_new)
    add_key(self, digest[0]);
  if (self->file >= 0)
    flock(self->file, LOCK_UN);
  return is_new;
}
