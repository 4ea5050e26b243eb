/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/examples.h"

#include <glib/gstdio.h>

#include "cl/error.h"
#include "files/originalfile.h"
#include "files/picture.h"

#define HASH_DIGITS 12
#define MAX_STEM 50 /* characters, of up to four bytes */

static gint compare_names(gconstpointer a, gconstpointer b) {
  const gchar *first = *(const gchar *const *)a, *second = *(const gchar *const *)b;
  const gint by_label = gst_cl_example_is_bad(first) - gst_cl_example_is_bad(second);
  return by_label ? by_label : strcmp(first, second);
}

GPtrArray *gst_cl_examples_list(const gchar *folder) {
  GPtrArray *examples = g_ptr_array_new_with_free_func(g_free);
  for (gint bad = 0; bad < 2; bad++) {
    const gchar *label = bad ? "bad" : "good";
    g_autofree gchar *path = g_build_filename(folder, label, NULL);
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    for (const gchar *name; dir && (name = g_dir_read_name(dir));)
      if (gst_cl_is_picture_name(name) && g_utf8_validate(name, -1, NULL))
        g_ptr_array_add(examples, g_build_filename(label, name, NULL));
  }
  g_ptr_array_sort(examples, compare_names);
  return examples;
}

static gchar *name_example(const gchar *name, const gchar *suffix, GBytes *file, gboolean is_bad) {
  g_autofree gchar *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file);
  g_autofree gchar *base = g_filename_display_basename(name);
  g_autoptr(GRegex) ending =
      g_regex_new("(-[0-9a-f]{" G_STRINGIFY(HASH_DIGITS) "})?\\.\\w+(?=,|$)", 0, 0, NULL);
  g_autofree gchar *stem = g_regex_replace_literal(ending, base, -1, 0, "", 0, NULL);
  g_auto(GStrv) words = g_regex_split_simple("\\W+", stem, 0, 0);
  g_autofree gchar *joined = g_strjoinv("-", words);
  g_autofree gchar *brief = g_utf8_substring(joined, 0, MIN(g_utf8_strlen(joined, -1), MAX_STEM));
  return g_strdup_printf("%s/%s-%.*s%s", is_bad ? "bad" : "good", brief, HASH_DIGITS, hash, suffix);
}

static GBytes *encode(const gchar *folder, GstSample *frame, GError **error) {
  g_autofree gchar *path = g_build_filename(folder, ".new.tif", NULL);
  GBytes *bytes =
      gst_cl_original_save(frame, path, error) ? gst_cl_read_file("Example", path, error) : NULL;
  g_unlink(path);
  return bytes;
}

gchar *gst_cl_example_save(const gchar *folder, GstSample *frame, const gchar *name,
                           gboolean is_bad, GError **error) {
  const GstStructure *info = gst_sample_get_info(frame);
  const gchar *file = info ? gst_structure_get_string(info, "file") : NULL;
  const gboolean is_file = file && !gst_structure_has_field(info, "page") &&
                           gst_cl_is_picture_name(file) &&
                           g_file_test(file, G_FILE_TEST_IS_REGULAR);
  g_autofree gchar *labelled = g_build_filename(folder, is_bad ? "bad" : "good", NULL);
  g_mkdir_with_parents(labelled, 0777);
  g_autoptr(GBytes) bytes =
      is_file ? gst_cl_read_file("Picture", file, error) : encode(folder, frame, error);
  if (!bytes)
    return NULL;
  g_autofree gchar *example =
      name_example(name, is_file ? strrchr(file, '.') : ".tif", bytes, is_bad);
  g_autofree gchar *path = g_build_filename(folder, example, NULL);
  return g_file_set_contents(path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
                             error)
             ? g_steal_pointer(&example)
             : NULL;
}

static const gchar *find_hash(const gchar *example) {
  const gchar *dash = strrchr(example, '-');
  return dash && strspn(dash + 1, "0123456789abcdef") == HASH_DIGITS ? dash + 1 : NULL;
}

gboolean gst_cl_examples_are_copies(const gchar *a, const gchar *b) {
  return find_hash(a) && find_hash(b) && strncmp(find_hash(a), find_hash(b), HASH_DIGITS) == 0;
}

gchar *gst_cl_example_dup_key(const gchar *example) {
  const gchar *hash = find_hash(example);
  return hash ? g_strdup_printf("%d%.*s", gst_cl_example_is_bad(example), HASH_DIGITS, hash)
              : g_strdup(example);
}

GstSample *gst_cl_example_load(const gchar *path, guint page, GError **error) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(GstSample) original = page ? NULL : gst_cl_original_load(path, &failure);
  if (failure) {
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
  }
  const GstClPictureRequest request = {"Picture", path, .page = page, .only_samples = TRUE};
  g_autoptr(GstClPicture) picture = original ? NULL : gst_cl_picture_load(&request, error);
  if (!original && !picture)
    return NULL;
  g_autofree gchar *file = g_utf8_make_valid(path, -1);
  GstStructure *info = gst_structure_new("picture", "file", G_TYPE_STRING, file, NULL);
  if (page)
    gst_structure_set(info, "page", G_TYPE_UINT, page, NULL);
  return picture ? gst_cl_picture_to_sample(picture, TRUE, info)
                 : gst_sample_new(gst_sample_get_buffer(original), gst_sample_get_caps(original),
                                  NULL, info);
}
