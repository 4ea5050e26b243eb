/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "inputs/folder.h"

#include "cli.h"
#include "files/picture.h"

static GPtrArray *list_folder(const gchar *folder, GError **error) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
  if (!listing)
    return NULL;
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  for (const gchar *name; (name = g_dir_read_name(listing));)
    g_ptr_array_add(names, g_strdup(name));
  g_ptr_array_sort(names, cli_compare_names);
  return names;
}

static const gchar *reason_to_skip(const gchar *folder, const gchar *name, const gchar *path) {
  g_autofree gchar *report = g_build_filename(folder, "results.jsonl", NULL);
  if (*name == '.')
    return "it is hidden";
  if (!g_file_test(path, G_FILE_TEST_IS_DIR))
    return gst_cl_is_picture_name(name) ? NULL : "its name is not a picture's";
  if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
    return "it is a link to a folder";
  if (g_strv_contains((const gchar *[]){"annotated", "originals", "rejects", NULL}, name) &&
      g_file_test(report, G_FILE_TEST_EXISTS))
    return "it holds an earlier inspection's pictures";
  return NULL;
}

static gboolean find_pictures(const gchar *root, const gchar *below, GPtrArray *found,
                              GError **error) {
  g_autofree gchar *folder = g_build_filename(root, below, NULL);
  g_autoptr(GPtrArray) names = list_folder(folder, error);
  for (guint i = 0; names && i < names->len; i++) {
    g_autofree gchar *name = g_build_filename(below, names->pdata[i], NULL);
    g_autofree gchar *path = g_build_filename(root, name, NULL);
    const gchar *reason = reason_to_skip(folder, names->pdata[i], path);
    if (reason)
      cli_say("%s is skipped: %s.", path, reason);
    else if (!g_file_test(path, G_FILE_TEST_IS_DIR))
      g_ptr_array_add(found, g_steal_pointer(&name));
    else if (!find_pictures(root, name, found, error))
      return FALSE;
  }
  return names != NULL;
}

gboolean folder_find_pictures(const gchar *root, GPtrArray *names, GError **error) {
  return find_pictures(root, "", names, error);
}
