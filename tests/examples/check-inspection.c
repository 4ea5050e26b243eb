/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A test of an inspection's settings, to copy: good parts must pass, and the smallest defect that
 * matters must fail. Put your own launch line in INSPECTION and your own frames in good_part().
 *
 *   cc check-inspection.c $(pkg-config --cflags --libs gstreamer-clinspect-1.0 gstreamer-check-1.0)
 */
#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>
#include <gst/clinspect/clinspect.h>

#define INSPECTION "clanomaly radius=15 threshold=25 min-area=6 output=input"
#define CAPS "video/x-raw,format=GRAY8,width=320,height=240,framerate=0/1"
enum { WIDTH = 320, HEIGHT = 240, SIZE = WIDTH * HEIGHT };

static GstHarness *harness;

static void start(void) {
  harness = gst_harness_new_parse(INSPECTION);
  gst_harness_set_src_caps_str(harness, CAPS);
}

static void stop(void) {
  gst_harness_teardown(harness);
}

/* Noise on a surface that is lit from the right. */
static guint8 *good_part(guint32 seed) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  guint8 *pixels = g_malloc(SIZE);
  for (gint i = 0; i < SIZE; i++)
    pixels[i] = 110 + i % WIDTH / 8 + g_rand_int_range(random, -8, 9);
  return pixels;
}

static guint8 *darken(guint8 *pixels, gint left, gint top, gint width, gint height) {
  for (gint y = top; y < top + height; y++)
    for (gint x = left; x < left + width; x++)
      pixels[y * WIDTH + x] -= 50;
  return pixels;
}

/* Takes the pixels, and returns the frame with its results. */
static GstBuffer *inspect(guint8 *pixels, GstClVerdict expected) {
  fail_unless_equals_int(gst_harness_push(harness, gst_buffer_new_wrapped(pixels, SIZE)),
                         GST_FLOW_OK);
  GstBuffer *frame = gst_harness_pull(harness);
  fail_unless_equals_string(gst_cl_verdict_get_name(gst_cl_buffer_get_verdict(frame)),
                            gst_cl_verdict_get_name(expected));
  return frame;
}

static gint field(const GstStructure *structure, const gchar *name) {
  gint value = 0;
  fail_unless(gst_structure_get_int(structure, name, &value));
  return value;
}

GST_START_TEST(good_parts_pass) {
  for (guint32 seed = 0; seed < 20; seed++)
    gst_buffer_unref(inspect(good_part(seed), GST_CL_VERDICT_PASS));
}
GST_END_TEST

GST_START_TEST(dust_passes) {
  gst_buffer_unref(inspect(darken(good_part(0), 50, 60, 2, 2), GST_CL_VERDICT_PASS));
}
GST_END_TEST

GST_START_TEST(a_thin_scratch_fails) {
  g_autoptr(GstBuffer) frame = inspect(darken(good_part(0), 200, 90, 12, 1), GST_CL_VERDICT_FAIL);
  const GstStructure *result = gst_cl_buffer_get_result(frame, 0);
  fail_unless_equals_int(field(result, "count"), 1);
  const GstStructure *scratch = gst_cl_result_get_detection(result, 0);
  fail_unless_equals_int(field(scratch, "x"), 200);
  fail_unless_equals_int(field(scratch, "y"), 90);
  fail_unless_equals_int(field(scratch, "area"), 12);
}
GST_END_TEST

static Suite *inspection_suite(void) {
  gst_cl_register_elements(NULL);
  Suite *suite = suite_create("inspection");
  TCase *parts = tcase_create("parts");
  suite_add_tcase(suite, parts);
  tcase_set_timeout(parts, 120); /* the first run compiles the kernels */
  tcase_add_checked_fixture(parts, start, stop);
  tcase_add_test(parts, good_parts_pass);
  tcase_add_test(parts, dust_passes);
  tcase_add_test(parts, a_thin_scratch_fails);
  return suite;
}

GST_CHECK_MAIN(inspection)
