/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scratch.h"

#include <ftw.h>
#include <glib/gstdio.h>
#include <gst/check/gstcheck.h>

static gchar *folder;
static GPtrArray *paths;

void scratch_begin(void) {
  folder = g_dir_make_tmp("clinspect-XXXXXX", NULL);
  paths = g_ptr_array_new_with_free_func(g_free);
  g_setenv("XDG_DATA_HOME", folder, TRUE); /* where presets are saved */
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *level) {
  return g_remove(path);
}

void scratch_end(void) {
  nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  g_free(folder);
  g_ptr_array_unref(paths);
}

const gchar *scratch_path(const gchar *name) {
  gchar *path = g_build_filename(folder, name, NULL);
  g_ptr_array_add(paths, path);
  return path;
}

/* A file that replaces another would be flushed to the disk. */
void write_file(const gchar *path, gconstpointer data, gssize size) {
  g_remove(path);
  fail_unless(g_file_set_contents(path, data, size, NULL), "cannot write %s", path);
}

const gchar *scratch_file(const gchar *name, gconstpointer data, gssize size) {
  const gchar *path = scratch_path(name);
  write_file(path, data, size);
  return path;
}

const gchar *write_site_presets(const gchar *text) {
  g_setenv("GST_PRESET_PATH", folder, TRUE);
  return scratch_file("GstClThreshold.prs", text, -1);
}

gchar *read_file(const gchar *path, gsize *size) {
  gchar *data = NULL;
  fail_unless(g_file_get_contents(path, &data, size, NULL), "cannot read %s", path);
  return data;
}
