/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* White 16-bit frames of extreme shapes give every sum its greatest value. */
#include <math.h>

#include "scenarios.h"

#define WHITE 65535

static void assert_exact(gint width, gint height) {
  g_autoptr(Rig) rig = rig_new(
      "clminmax ! clthreshold high=65534 output=input ! clabsdiff learn-frames=1 normalize=true "
      "align=2 threshold=0 output=input ! clanomaly radius=63 sigma=1 threshold=0 output=input ! "
      "clhogdetect model=%s threshold=-1000 max-levels=1 grouping=none ! clsobel size=7 ! clminmax",
      with_files("@model.yml"));
  g_autoptr(Picture) white = picture_new(width, height, 16, WHITE);
  gst_buffer_unref(rig_process(rig, white));
  g_autoptr(GstBuffer) out = rig_process(rig, white);
  const gint pixels = width * height;

  const GstStructure *levels = result_of(out, 0);
  assert_number(levels, "min", WHITE);
  assert_number(levels, "max-count", pixels);
  assert_number(levels, "mean", WHITE);
  assert_number(levels, "stddev", 0);

  assert_number(result_of(out, 1), "count", 1);
  const GstStructure *region = detection_of(result_of(out, 1), 0);
  assert_number(region, "area", pixels);
  assert_number(region, "width", width);
  assert_number(region, "height", height);
  assert_number(region, "cx", (width - 1) / 2.0);
  assert_number(region, "cy", (height - 1) / 2.0);

  fail_unless_equals_string(gst_structure_get_string(result_of(out, 2), "status"), "ok");
  assert_number(result_of(out, 2), "flagged-pixels", 0);
  assert_number(result_of(out, 2), "gain", 1);
  assert_number(result_of(out, 2), "shift-x", 0);
  assert_number(result_of(out, 3), "flagged-pixels", 0);
  /* The model's windows are 24x32, every 8 pixels. */
  const gint windows = MAX(width / 8 - 2, 0) * MAX(height / 8 - 3, 0);
  assert_number(result_of(out, 4), "hits", windows);
  assert_number(result_of(out, 5), "max", 0);
}

/* A black block lies in the far corner, where coordinates and offsets are greatest. The model is
 * that block with a white margin, and a notch so that it has one angle. */
static void assert_found_in_the_corner(gint width, gint height) {
  g_autoptr(Picture) model = picture_new(200, 200, 16, WHITE);
  g_autoptr(Picture) frame = picture_new(width, height, 16, WHITE);
  picture_fill(model, 20, 20, 160, 160, 0);
  picture_fill(model, 20, 20, 70, 40, WHITE);
  picture_save(model, scratch_path("block.pgm"));
  FOR_EACH_PIXEL (model, x, y)
    PIXEL(frame, width - 210 + x, height - 210 + y) = PIXEL(model, x, y);

  g_autoptr(Rig) rig = rig_new(
      "clkernel source=%s parameters=0 threshold=0 shape=true frames-in-flight=2 ! clminmax "
      "health=true ! clmeasure line=%d,%d,%d,%d contrast=9999 ! cllocate model=%s ! cltrack ! "
      "clfixture ! clabsdiff reference=%s threshold=2000",
      with_files("@map.cl"), width - 205, height - 100, width - 5, height - 100,
      scratch_path("block.pgm"), scratch_path("block.pgm"));
  /* The end of the stream waits for the frame in flight, however slow the device is. */
  fail_unless_equals_int(rig_push(rig, frame), GST_FLOW_OK);
  gst_harness_push_event(rig->harness, gst_event_new_eos());
  g_autoptr(GstBuffer) out = gst_harness_try_pull(rig->harness);
  fail_unless(out != NULL, "%s", pop_error(rig->bus));
  const gdouble white = (gdouble)width * height - (160 * 160 - 70 * 40);
  const GstStructure *ground = detection_of(result_of(out, 0), 0);
  assert_number(ground, "area", white);
  fail_unless(fabs(number_of(ground, "length") / width - 1) < 0.01);
  fail_unless(fabs(number_of(ground, "breadth") / height - 1) < 0.01);
  assert_number(result_of(out, 1), "clipped", 1);
  fail_unless(fabs(number_of(result_of(out, 2), "distance") - 160) < 0.05);
  fail_unless(fabs(number_of(result_of(out, 3), "cx") - (width - 110.5)) < 0.02);
  fail_unless(fabs(number_of(result_of(out, 3), "cy") - (height - 110.5)) < 0.02);
  assert_number(result_of(out, 4), "flagged-pixels", 0);
}

/* Black is far from all that it has learned. */
static void assert_novel(gint width, gint height) {
  g_autoptr(Rig) rig =
      rig_new("clnovelty network=%s size=32 learn-frames=4", with_files("@network"));
  g_autoptr(Picture) frame = picture_new(width, height, 16, WHITE * 3 / 4);
  for (gint i = 0; i < 4; i++) {
    picture_fill(frame, 0, 0, (width + 1) / 2, (height + 1) / 2, WHITE / 2 + 300 * i);
    gst_buffer_unref(rig_process(rig, frame));
  }
  picture_fill(frame, 0, 0, width, height, 0);
  g_autoptr(GstBuffer) out = rig_process(rig, frame);
  fail_unless(number_of(result_of(out, 0), "count") > 0);
}

GST_START_TEST(a_pixel_a_row_and_a_column) {
  assert_exact(1, 1);
  assert_exact(8192, 1);
  assert_exact(1, 16384);
  assert_novel(8192, 1);
  assert_novel(1, 16384);
}
GST_END_TEST;

GST_START_TEST(the_widest_frame) {
  assert_exact(16384, 1024);
  assert_found_in_the_corner(16384, 1024);
  assert_novel(16384, 1024);
}
GST_END_TEST;

GST_START_TEST(forty_six_megapixels) {
  assert_exact(8256, 5600);
  assert_found_in_the_corner(8256, 5600);
}
GST_END_TEST;

SUITE("extremes", TEST(a_pixel_a_row_and_a_column), TEST(the_widest_frame),
      TEST(forty_six_megapixels))
