/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Model files that are cut short, or are built to take memory or time, are refused. */
#include <glib/gstdio.h>
#include <string.h>

#include "caps.h"
#include "files/hogmodel.h"

#define HOG(window, block, stride, cell, bins)                                                     \
  "a: {winSize: [" window "], blockSize: [" block "], blockStride: [" stride "], cellSize: [" cell \
  "], nbins: " bins ", SVMDetector: [1]}"
#define SVM "a:\n svmType: C_SVC\n kernel: {type: LINEAR}\n class_count: 2\n"

/* A file of the largest size: `head`, then `unit` again and again. A %d in it counts. */
typedef struct {
  const gchar *head, *unit, *cause;
} Case;

static const Case cases[] = {
    {"", "0.5\n", "limit of 4194304 values"},
    {"0.", "1", "not a finite number"},
    {"", " ", "is empty"},
    {"", "#\n", "is empty"},
    {"a: [", "1,", "limit of 4194304 values"},
    {"a: ", "[", "limit of 16 levels"},
    {"a: ", "{a: ", "limit of 16 levels"},
    {"---\n", "- ", "limit of 16 levels"},
    {"", "a%d: 1\n", "limit of 256 fields"},
    {"", "a: 1\nb: 1\n", "limit of 4194304 values"},
    {"---\n? ", "a", "limit of 1024 bytes"},
    {"a: &a [1]\nb: [", "*a,", "alias"},
    {"%YAML 1.1\n", "%%TAG !a%d! b\n", "%TAG"},
    {"", "<a>", "limit of 16 levels"},
    {"<a>", "<_/>", "limit of 4194304 values"},
    {"<a", " b%d=''", "not valid XML"},
    {"<a>", "&amp;", "not valid XML"},
    {"<a>", "<!---->", "not valid XML"},
    {"<!-- ", ">", "not valid XML"},
    {"<!DOCTYPE ", "<>", "not valid XML"},
    {HOG("4096, 16", "16, 16", "8, 8", "8, 8", "9"), NULL, "from 1 to 2048"},
    {HOG("16, 16", "16, 16", "0, 8", "8, 8", "9"), NULL, "from 1 to 2048"},
    {HOG("16, 16", "16, 16", "8, 8", "8, 8", "65"), NULL, "from 1 to 64"},
    {HOG("16, 16", "16, 16", "8, 8", "1, 1", "9"), NULL, "2304 values in a block"},
    {HOG("2048, 2048", "16, 16", "8, 8", "8, 8", "9"), NULL, "2340900 values in a window"},
    {HOG("32, 32", "32, 32", "1, 1", "16, 16", "9"), NULL, "1024 blocks over each pixel"},
    {SVM " var_count: 2000000000\n sv_total: 2000000000\n support_vectors: [1]\n"
         " decision_functions: [{sv_count: 1, rho: 0, alpha: [1]}]",
     NULL, "1 values in support_vectors"},
};

static void assert_refused(const GString *content, const gchar *cause) {
  g_autofree gchar *path = NULL;
  g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
  g_assert_true(g_file_set_contents_full(path, content->str, (gssize)content->len,
                                         G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  g_autoptr(GError) error = NULL;
  const GstClHogGeometry assumed = gst_cl_hog_geometry_default();
  g_autoptr(GstClHogModel) model = gst_cl_hog_model_load(path, &assumed, &error);
  g_unlink(path);
  g_assert_null(model);
  g_test_message("%s", error->message);
  g_assert_nonnull(strstr(error->message, path));
  g_assert_nonnull(strstr(error->message, cause));
}

static void refuses(gconstpointer data) {
  const Case *test = data;
  g_autoptr(GString) content = g_string_new(test->head);
  for (gint i = 0; test->unit && content->len < GST_CL_HOG_MAX_FILE_BYTES - 32; i++)
    if (strchr(test->unit, '%'))
      g_string_append_printf(content, test->unit, i);
    else
      g_string_append(content, test->unit);
  assert_refused(content, test->cause);
}

static void refuses_a_larger_file(void) {
  g_autoptr(GString) content = g_string_set_size(g_string_new(NULL), GST_CL_HOG_MAX_FILE_BYTES + 1);
  memset(content->str, ' ', content->len);
  assert_refused(content, "the limit is 64 MiB");
}

/* A list has no end mark, so only a file with a structure can be known to be whole. */
static void a_cut_file_is_never_another_model(gconstpointer name) {
  const GstClHogGeometry tiny = {{8, 8}, {8, 8}, {8, 8}, {8, 8}, 4, 0, 0.2};
  g_autofree gchar *text = NULL;
  gsize size = 0;
  g_assert_true(g_file_get_contents(g_test_get_filename(G_TEST_DIST, "seeds", "model", name, NULL),
                                    &text, &size, NULL));
  g_autoptr(GstClHogModel) whole = gst_cl_hog_model_parse(text, size, name, &tiny, NULL);
  g_assert_nonnull(whole);
  g_autofree gchar *expected = gst_cl_hog_model_to_yaml(whole);
  while (size-- > 0) {
    text[size] = 0;
    g_autoptr(GstClHogModel) cut = gst_cl_hog_model_parse(text, size, name, &tiny, NULL);
    g_autofree gchar *found = gst_cl_hog_model_to_yaml(cut ? cut : whole);
    g_assert_cmpstr(found, ==, expected);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  cap_memory_and_time();
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree gchar *name = g_strdup_printf("/limit/%zu", i);
    g_test_add_data_func(name, &cases[i], refuses);
  }
  g_test_add_func("/limit/size", refuses_a_larger_file);
  static const gchar *const files[] = {"hog.yml", "hog.xml", "svm.yml", "svm.xml", "matrix.json"};
  for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
    g_autofree gchar *name = g_strconcat("/cut/", files[i], NULL);
    g_test_add_data_func(name, files[i], a_cut_file_is_never_another_model);
  }
  return g_test_run();
}
