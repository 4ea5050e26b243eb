/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/presetfile.h"

#include <gio/gio.h>
#include <string.h>

#include "files/wholefile.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define MAX_FILE_MIB 1

static void file_free(GstClPresetFile *file) {
  g_free(file->path);
  g_key_file_unref(file->keys);
  g_free(file);
}

static void add_folder(GPtrArray *folders, const gchar *path) {
  if (path && *path)
    g_ptr_array_add(folders, g_file_new_for_path(path));
}

static void add_data_folder(GPtrArray *folders, const gchar *data) {
  g_ptr_array_add(folders, g_file_new_build_filename(data, "gstreamer-1.0", "presets", NULL));
}

static GPtrArray *list_folders(void) {
  GPtrArray *folders = g_ptr_array_new_with_free_func(g_object_unref);
  const gchar *search_path = g_getenv("GST_PRESET_PATH");
  g_auto(GStrv) listed = g_strsplit(search_path ? search_path : "", G_SEARCHPATH_SEPARATOR_S, -1);

  add_data_folder(folders, g_get_user_data_dir());
  add_folder(folders, gst_preset_get_app_dir());
  for (gchar **path = listed; *path; path++)
    add_folder(folders, *path);
  for (const gchar *const *data = g_get_system_data_dirs(); *data; data++)
    add_data_folder(folders, *data);
  g_ptr_array_add(folders, g_file_new_for_uri("resource:///gst/clinspect/presets"));
  return folders;
}

static gboolean read_keys(GFile *location, GKeyFile *keys, GError **error) {
  if (!g_file_query_exists(location, NULL))
    return TRUE;
  g_autoptr(GBytes) bytes =
      g_file_is_native(location)
          ? gst_cl_read_small_file("The file", g_file_peek_path(location), MAX_FILE_MIB, error)
          : g_file_load_bytes(location, NULL, NULL, error);
  if (!bytes)
    return FALSE;
  gsize size = 0;
  const gchar *text = g_bytes_get_data(bytes, &size);
  const gsize mark = size >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
  return size == 0 ||
         g_key_file_load_from_data(keys, text + mark, size - mark, G_KEY_FILE_KEEP_COMMENTS, error);
}

GPtrArray *gst_cl_preset_files_read(GType type, GError **error) {
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)file_free);
  g_autoptr(GPtrArray) folders = list_folders();
  g_autofree gchar *name = g_strconcat(g_type_name(type), ".prs", NULL);
  for (guint i = 0; i < folders->len; i++) {
    g_autoptr(GFile) location = g_file_get_child(folders->pdata[i], name);
    GstClPresetFile *file = g_new(GstClPresetFile, 1);
    file->path = g_file_is_native(location) ? g_file_get_path(location) : g_file_get_uri(location);
    file->keys = g_key_file_new();
    g_ptr_array_add(files, file);
    if (!read_keys(location, file->keys, error)) {
      g_prefix_error(error, "The preset file \"%s\" cannot be read: ", file->path);
      return NULL;
    }
  }
  return g_steal_pointer(&files);
}

gboolean gst_cl_preset_file_write(const GstClPresetFile *file, GType type, GError **error) {
  g_autofree gchar *folder = g_path_get_dirname(file->path);
  g_mkdir_with_parents(folder, 0755);
  g_key_file_set_value(file->keys, "_presets_", "element-name", g_type_name(type));
  g_key_file_set_value(file->keys, "_presets_", "version", VERSION);
  return g_key_file_save_to_file(file->keys, file->path, error);
}
