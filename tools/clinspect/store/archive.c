/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/archive.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <sys/statvfs.h>

#include "cli.h"
#include "store/report.h"

#define DRAFTS ".writing"
#define MAX_RESERVE ((guint64)1 << 30) /* of the disk, for the report and the store */
#define MIN_ROTATED_BYTES 65536
#define MAX_COMPLAINTS 10

typedef struct {
  Record *record; /* or NULL, only to make room */
  PartsFile file;
  GError *failure;
  gboolean is_full;
} Task;

struct Archive {
  gchar *folder, *drafts;
  Parts *parts;
  GThreadPool *thread;
  guint64 bytes, limit;
  gboolean has_deleted, has_rotated;
  guint unwritten;
};

/* The bytes that are to stay free, if fewer are. Otherwise 0. */
static guint64 find_missing_reserve(const Archive *self) {
  struct statvfs disk;
  if (statvfs(self->folder, &disk) != 0)
    return 0;
  const guint64 reserve = MIN(MAX_RESERVE, (guint64)disk.f_blocks * disk.f_frsize / 10);
  return (guint64)disk.f_bavail * disk.f_frsize < reserve ? reserve : 0;
}

static gboolean delete_oldest(Archive *self) {
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  const guint64 freed = parts_forget_oldest_files(self->parts, paths);
  gboolean has_deleted = freed > 0;
  for (guint i = 0; i < paths->len; i++)
    has_deleted |= g_unlink(paths->pdata[i]) == 0;
  if (has_deleted && !self->has_deleted)
    cli_say("%s, so the oldest pictures are being deleted.",
            self->bytes > self->limit ? "The pictures have reached --max-disk"
                                      : "The disk is nearly full");
  self->has_deleted |= has_deleted;
  self->bytes -= MIN(freed, self->bytes);
  return has_deleted;
}

/* The store has the same lines. The newer half stays, unless the store itself needs the room. */
static void rotate_report(Archive *self, gboolean is_full) {
  g_autofree gchar *report = g_build_filename(self->folder, REPORT_FILE, NULL);
  g_autofree gchar *rotated = g_build_filename(self->folder, REPORT_ROTATED_FILE, NULL);
  GStatBuf file;
  if ((is_full && g_unlink(rotated) == 0) || g_lstat(report, &file) != 0 ||
      !S_ISREG(file.st_mode) ||
      (guint64)file.st_size < (is_full ? MIN_ROTATED_BYTES : find_missing_reserve(self) / 4) ||
      g_rename(report, rotated) != 0)
    return;
  if (!self->has_rotated)
    cli_say("The disk is nearly full, so the report's oldest lines are being deleted. " PARTS_FILE
            " keeps them.");
  self->has_rotated = TRUE;
}

/* A quota can be used up on a disk that looks empty. */
static void make_room(Archive *self, gboolean is_full) {
  if (self->limit == 0)
    return;
  gboolean has_pictures = !is_full || delete_oldest(self);
  is_full &= !has_pictures;
  while (has_pictures && (self->bytes > self->limit || find_missing_reserve(self)))
    has_pictures = delete_oldest(self);
  if (!has_pictures && (is_full || find_missing_reserve(self)))
    rotate_report(self, is_full);
}

static gboolean move_in(Archive *self, const Task *task, const gchar *draft, const gchar *name,
                        GError **error) {
  g_autofree gchar *path = g_build_filename(self->folder, name, NULL);
  g_autofree gchar *folder = g_path_get_dirname(path);
  GStatBuf file;
  if (g_stat(draft, &file) != 0 || g_mkdir_with_parents(folder, 0777) != 0 ||
      g_rename(draft, path) != 0)
    return cli_fail(error, "%s.", g_strerror(errno));
  if (!parts_name_file(self->parts, task->record->part, task->file, name, file.st_size, error)) {
    g_unlink(path);
    return FALSE;
  }
  self->bytes += file.st_size;
  return TRUE;
}

static const gchar *get_name(const Record *record, PartsFile file) {
  if (file >= PARTS_VIEW)
    return gst_structure_get_string(record_get_view(record, file - PARTS_VIEW), "original");
  return file == PARTS_PICTURE ? record->picture : record->original;
}

static void work(gpointer data, gpointer archive) {
  Archive *self = archive;
  g_autofree Task *task = data;
  if (!task->record) {
    make_room(self, task->is_full);
    return;
  }
  g_autoptr(Record) record = task->record;
  g_autoptr(GError) error = task->failure;
  g_autofree gchar *draft = archive_get_draft_path(self, record, task->file);
  const gchar *name = get_name(record, task->file);
  if (error || !move_in(self, task, draft, name, &error)) {
    g_unlink(draft);
    if (self->unwritten++ < MAX_COMPLAINTS)
      cli_say("%s/%s could not be written: %s", self->folder, name, error->message);
  }
  make_room(self, FALSE);
}

/* A run that was killed leaves some. */
static void delete_drafts(const Archive *self) {
  g_autoptr(GDir) listing = g_dir_open(self->drafts, 0, NULL);
  for (const gchar *name; listing && (name = g_dir_read_name(listing));) {
    g_autofree gchar *path = g_build_filename(self->drafts, name, NULL);
    if (g_str_has_suffix(name, ".draft"))
      g_unlink(path);
  }
}

Archive *archive_new(const gchar *folder, Parts *parts, guint64 limit) {
  Archive *self = g_new(Archive, 1);
  *self = (Archive){g_strdup(folder),
                    g_build_filename(folder, DRAFTS, NULL),
                    parts,
                    g_thread_pool_new(work, self, 1, TRUE, NULL),
                    parts_count_bytes(parts),
                    limit};
  delete_drafts(self);
  g_mkdir(self->drafts, 0777);
  return self;
}

gchar *archive_get_draft_path(Archive *self, const Record *record, PartsFile file) {
  return g_strdup_printf("%s/%" G_GUINT64_FORMAT "-%u.draft", self->drafts, record->part, file);
}

void archive_add(Archive *self, Record *record, PartsFile file, GError *failure) {
  const Task task = {record_ref(record), file, failure};
  g_thread_pool_push(self->thread, g_memdup2(&task, sizeof task), NULL);
}

void archive_check_room(Archive *self, gboolean is_full) {
  const Task task = {.is_full = is_full};
  if (g_thread_pool_unprocessed(self->thread) == 0)
    g_thread_pool_push(self->thread, g_memdup2(&task, sizeof task), NULL);
}

gboolean archive_close(Archive *self, GError **error) {
  g_thread_pool_free(self->thread, FALSE, TRUE);
  const guint unwritten = self->unwritten;
  g_rmdir(self->drafts);
  g_free(self->drafts);
  g_free(self->folder);
  g_free(self);
  return unwritten == 0 || cli_fail(error, "Pictures that could not be written: %u.", unwritten);
}
