/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/text/dictionary.h"

#include "files/wholefile.h"
#include "vision/onnx/lists.h"

#define MOST_MIB 1
#define BOM "\xef\xbb\xbf"

/* A line too many, such as a heading, would make each character be read as its neighbour. */
static GStrv split_lines(const gchar *text, gsize size, const gchar *path, GError **error) {
  if (!g_utf8_validate_len(text ? text : "", size, NULL)) {
    gst_cl_refuse_file(error, "Dictionary \"%s\" is not UTF-8. Save it in that encoding.", path);
    return NULL;
  }
  g_autofree gchar *all = g_strndup(text ? text : "", size);
  g_auto(GStrv) lines = g_strsplit_set(all + (g_str_has_prefix(all, BOM) ? 3 : 0), "\r\n", -1);
  g_autoptr(GStrvBuilder) characters = g_strv_builder_new();
  for (gchar **line = lines; *line; line++) {
    if (!g_str_equal(*line, " ") && !*g_strstrip(*line))
      continue;
    if (g_ascii_isgraph(**line) && g_ascii_isprint((*line)[1])) {
      gst_cl_refuse_file(error,
                         "Dictionary \"%s\" has the line \"%.40s\". Put one character on each.",
                         path, *line);
      return NULL;
    }
    g_strv_builder_add(characters, *line);
  }
  return g_strv_builder_end(characters);
}

static GStrv read_file(const gchar *path, GError **error) {
  g_autoptr(GBytes) bytes = gst_cl_read_small_file("Dictionary", path, MOST_MIB, error);
  if (!bytes)
    return NULL;
  gsize size;
  const gchar *text = g_bytes_get_data(bytes, &size);
  if (!g_str_has_suffix(path, ".yml") && !g_str_has_suffix(path, ".yaml"))
    return split_lines(text, size, path, error);
  GStrv characters =
      gst_cl_yaml_get_texts(text, size, (const gchar *[]){"PostProcess", "character_dict", NULL});
  if (!characters)
    gst_cl_refuse_file(error,
                       "Dictionary \"%s\" has no character_dict under PostProcess. Use the "
                       "inference.yml of a recognition model.",
                       path);
  return characters;
}

GStrv gst_cl_dictionary_load(const GstClSession *model, const gchar *file, GError **error) {
  if (file)
    return read_file(file, error);
  g_autofree gchar *own = gst_cl_session_get_metadata(model, "character");
  if (own)
    return split_lines(own, strlen(own), model->path, error);
  g_autofree gchar *folder = g_path_get_dirname(model->path);
  g_autofree gchar *beside = g_build_filename(folder, "inference.yml", NULL);
  if (g_file_test(beside, G_FILE_TEST_EXISTS))
    return read_file(beside, error);
  gst_cl_session_refuse(model, error,
                        "It does not list its characters. Put the inference.yml of this PP-OCR "
                        "recogniser beside it, or name a list in \"dictionary\".");
  return NULL;
}
