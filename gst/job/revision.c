/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/description.h"
#include "job/builder.h"

#define DIGITS 16
#define LARGE_FILE (10 << 20)

static void add_text(GChecksum *sum, const gchar *text) {
  g_checksum_update(sum, (const guchar *)(text ? text : ""), text ? (gssize)strlen(text) + 1 : 1);
}

/* Not mapped: a file that is overwritten meanwhile would then end the process. */
static gchar *hash_file(const gchar *path) {
  FILE *file = fopen(path, "rbe");
  if (!file)
    return NULL;
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  guchar piece[1 << 16];
  while (!feof(file) && !ferror(file))
    g_checksum_update(sum, piece, (gssize)fread(piece, 1, sizeof piece, file));
  fclose(file);
  return g_strdup(g_checksum_get_string(sum));
}

/* Streams that run one job hash its model once. A small file can be rewritten within one tick of
 * its timestamp, so it is always read. */
static gchar *hash_large_file(const gchar *path, const struct stat *status) {
  static GMutex lock;
  static gchar *latest, *digest;
  g_autofree gchar *identity = g_strdup_printf(
      "%ju %ju %jd %jd.%ld", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
      (intmax_t)status->st_size, (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  if (!digest || !g_str_equal(identity, latest)) {
    g_free(latest);
    g_free(digest);
    latest = g_steal_pointer(&identity);
    digest = hash_file(path);
  }
  return g_strdup(digest);
}

static void add_file(GChecksum *sum, const gchar *path) {
  struct stat status;
  g_autofree gchar *digest = NULL;
  if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
    digest = status.st_size < LARGE_FILE ? hash_file(path) : hash_large_file(path, &status);
  add_text(sum, digest);
}

static void add_property(GChecksum *sum, GstElement *element, GParamSpec *pspec) {
  const GstClContent content = gst_cl_param_get_content(pspec);
  if ((pspec->flags & G_PARAM_READWRITE) != G_PARAM_READWRITE ||
      pspec->owner_type == GST_TYPE_OBJECT || G_IS_PARAM_SPEC_OBJECT(pspec) ||
      content == GST_CL_HOLDS_OUTPUT_FILE)
    return;
  g_auto(GValue) value = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(element), pspec->name, &value);
  if (g_param_value_defaults(pspec, &value))
    return;

  add_text(sum, pspec->name);
  if (content == GST_CL_HOLDS_FILE || content == GST_CL_HOLDS_FILES) {
    g_auto(GStrv) paths =
        g_strsplit(g_value_get_string(&value), ":", content == GST_CL_HOLDS_FILES ? -1 : 1);
    for (gchar **path = paths; *path; path++)
      add_file(sum, *path);
  } else {
    g_autofree gchar *text = gst_value_serialize(&value);
    add_text(sum, text);
  }
}

static gint compare_names(gconstpointer a, gconstpointer b) {
  return strcmp((*(GParamSpec *const *)a)->name, (*(GParamSpec *const *)b)->name);
}

gchar *gst_cl_compute_revision(const GPtrArray *row) {
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  for (guint i = 0; i < row->len; i++) {
    GstElement *element = row->pdata[i];
    add_text(sum, GST_OBJECT_NAME(element));
    add_text(sum, G_OBJECT_TYPE_NAME(element));
    guint count = 0;
    g_autofree GParamSpec **all =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    qsort(all, count, sizeof *all, compare_names);
    for (guint k = 0; k < count; k++)
      add_property(sum, element, all[k]);
  }
  return g_strndup(g_checksum_get_string(sum), DIGITS);
}
