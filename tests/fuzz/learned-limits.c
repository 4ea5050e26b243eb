/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files of clnovelty, clclassify, clcode and cltext, at their limits and beyond them. */
#include <glib/gstdio.h>
#include <unistd.h>

#include "caps.h"
#include "vision/classify/classes.h"
#include "vision/classify/sharing.h"
#include "vision/code/history.h"

static gchar *path;
static GError *error;

static void assert_refused(gboolean done, const gchar *cause) {
  g_assert_false(done);
  if (!strstr(error->message, cause))
    g_error("\"%s\" does not say \"%s\"", error->message, cause);
  g_clear_error(&error);
}

static GstClNetwork zeroed_network(void) {
  const GstClArchitecture *resnet = gst_cl_architecture_find("resnet-18");
  return (GstClNetwork){
      resnet, g_bytes_new_take(g_new0(gfloat, resnet->floats), sizeof(gfloat) * resnet->floats)};
}

static void the_fullest_taught_model(void) {
  g_autofree gfloat *zeros = g_new0(gfloat, GST_CL_FEATURES * (GST_CL_MAX_UPDATED_BANK + 64));
  g_auto(GstClTaught)
      draft = {{.geometry = {16, 16, 0, 0, 16, 16, 2, 2, 1},
                .networks = 1,
                .descriptors = GST_CL_MAX_UPDATED_DESCRIPTORS,
                .shapes = {{"resnet-18", 2, 2, GST_CL_MAX_UPDATED_BANK, GST_CL_MAX_DEFECTS}},
                .limits = {{{.spreads = {1, 1, 1}, 1}}}},
               .networks = {zeroed_network()},
               {zeros},
               {zeros},
               {zeros},
               zeros};
  g_auto(GstClTaught) written = {0}, first = {0}, second = {0};
  g_assert_true(gst_cl_taught_serialize(&draft, &written, NULL));
  g_assert_true(gst_cl_taught_parse(written.file, "name", &first, NULL));

  /* Whoever loads the same again gets the same memory. */
  gsize size = 0;
  gint32 *words = g_bytes_unref_to_data(g_bytes_ref(written.file), &size);
  g_autoptr(GBytes) copy = g_bytes_new_take(words, size);
  g_assert_true(gst_cl_taught_parse(copy, "name", &second, NULL));
  g_assert_true(first.banks[0] == second.banks[0]);
  words[size / 8] = 1;
  assert_refused(gst_cl_taught_parse(copy, "name", &(GstClTaught){0}, &error), "checksum");

  GstClTaughtHeader *header = (GstClTaughtHeader *)words;
  gint32 *counts[] = {&header->shapes[0].bank_rows, &header->shapes[0].defect_rows,
                      &header->descriptors};
  for (gsize i = 0; i < G_N_ELEMENTS(counts); *counts[i++] -= GST_CL_BLOCK) {
    *counts[i] += GST_CL_BLOCK;
    assert_refused(gst_cl_taught_parse(copy, "name", &(GstClTaught){0}, &error),
                   "size of the bank");
  }
}

/* Class i has feature i raised. */
static const gfloat *example_of(gint index) {
  static GstClDescriptors descriptors;
  for (gint i = 0; i < GST_CL_MAX_DESCRIPTOR; i++)
    descriptors[0][i] = (gfloat)g_random_double() / 100 + (gfloat)(i == index);
  return descriptors[0];
}

static void the_most_classes_and_examples(void) {
  GstClClasses classes = {{{.networks = 1}, .networks = {zeroed_network()}},
                          .names = g_ptr_array_new_with_free_func(g_free),
                          .examples = g_array_new(FALSE, FALSE, sizeof(gfloat)),
                          g_array_new(FALSE, FALSE, sizeof(gint))};
  gst_cl_classes_lay_out(&classes, &(GstClGeometry){.width = 16, 16, .planes = 1}, 16, 0);
  for (gint i = 0; i < GST_CL_MAX_CLASS_EXAMPLES; i++) {
    g_autofree gchar *name = g_strdup_printf("%063d", i % GST_CL_MAX_CLASSES);
    if (i == GST_CL_MAX_CLASSES)
      assert_refused(gst_cl_classes_add(&classes, "more", example_of(0), &error), "at most 64");
    g_assert_true(gst_cl_classes_add(&classes, name, example_of(i % GST_CL_MAX_CLASSES), NULL));
  }
  assert_refused(gst_cl_classes_add(&classes, classes.names->pdata[0], example_of(0), &error),
                 "2000 pictures");
  g_autofree gchar *long_name = g_strnfill(GST_CL_CLASS_NAME_BYTES, 'a');
  assert_refused(gst_cl_classes_add(&classes, long_name, example_of(0), &error), "fewer than 64");
  g_assert_true(gst_cl_classes_fit_and_save(&classes, path, NULL));
  gst_cl_classes_clear(&classes);

  gdouble scores[GST_CL_MAX_CLASSES], distance;
  g_assert_true(gst_cl_classes_load(&classes, path, NULL));
  for (gint i = 0; i < GST_CL_MAX_CLASSES; i++)
    g_assert_cmpint(gst_cl_classes_judge(&classes, example_of(i), scores, &distance), ==, i);
  gst_cl_classes_clear(&classes);
  g_assert_cmpint(truncate(path, (goffset)GST_CL_MAX_NETWORK_MIB * MIB + 1), ==, 0);
  assert_refused(gst_cl_classes_load(&classes, path, &error), "limit is 256 MiB");
}

static void a_full_history(void) {
  const gsize words = 2 + 2 * GST_CL_HISTORY_TEXTS - 1;
  g_autofree guint64 *file = g_new(guint64, words);
  for (gsize i = 0; i < words; i++)
    file[i] = i ? i : GST_READ_UINT64_LE("CLINSEEN");
  g_assert_true(g_file_set_contents(path, (gchar *)file, 8 * (gssize)words, NULL));
  g_autoptr(GstClHistory) history = gst_cl_history_new(path, NULL);
  g_autoptr(GstClHistory) other = gst_cl_history_new(path, NULL);
  g_assert_true(gst_cl_history_add(history, "last that fits"));
  g_assert_false(gst_cl_history_add(other, "last that fits"));
  g_assert_true(gst_cl_history_add(history, "one more"));
  g_assert_true(gst_cl_history_add(history, "another"));

  g_autofree guint64 *kept = NULL;
  gsize size = 0;
  g_assert_true(g_file_get_contents(path, (gchar **)&kept, &size, NULL));
  g_assert_cmpuint(size / 8, ==, 2 + GST_CL_HISTORY_TEXTS + 2);
  g_assert_cmpuint(kept[2], ==, 2 + GST_CL_HISTORY_TEXTS);
  g_assert_false(gst_cl_history_add(history, "last that fits"));
  g_assert_false(gst_cl_history_add(history, "one more"));
  g_assert_false(gst_cl_history_add(other, "another"));
  g_assert_true(gst_cl_history_add(other, "the other's"));
  g_assert_false(gst_cl_history_add(history, "the other's"));

  g_assert_cmpint(truncate(path, 16 * MIB + 1), ==, 0);
  assert_refused(gst_cl_history_new(path, &error) != NULL, "limit is 16 MiB");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_random_set_seed(1);
  cap_memory_and_time();
  g_test_add_func("/taught-model", the_fullest_taught_model);
  g_test_add_func("/classes", the_most_classes_and_examples);
  g_test_add_func("/history", a_full_history);
  return run_tests_with_file(&path);
}
