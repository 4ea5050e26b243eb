/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* White 16-bit frames of extreme shapes give every sum its greatest value. */
#include "scenarios.h"

#define WHITE 65535

static void assert_exact(gint width, gint height) {
  scenarios();
  g_autoptr(Rig) rig = rig_new(
      "clminmax ! clthreshold high=65534 output=input ! clanomaly radius=63 sigma=1 threshold=0 "
      "output=input ! clabsdiff learn-frames=1 normalize=true align=2 threshold=0 output=input ! "
      "clhogdetect model=%s threshold=-1000 max-levels=1 grouping=none ! clsobel size=7 ! clminmax",
      scratch_path("model.yml"));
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

  assert_number(result_of(out, 2), "flagged-pixels", 0);
  fail_unless_equals_string(gst_structure_get_string(result_of(out, 3), "status"), "ok");
  assert_number(result_of(out, 3), "flagged-pixels", 0);
  assert_number(result_of(out, 3), "gain", 1);
  assert_number(result_of(out, 3), "shift-x", 0);
  /* The model's windows are 24x32, every 8 pixels. */
  const gint windows = MAX(width / 8 - 2, 0) * MAX(height / 8 - 3, 0);
  assert_number(result_of(out, 4), "hits", windows);
  assert_number(result_of(out, 5), "max", 0);
}

GST_START_TEST(a_pixel_a_row_and_a_column) {
  assert_exact(1, 1);
  assert_exact(8192, 1);
  assert_exact(1, 16384);
}
GST_END_TEST;

GST_START_TEST(the_widest_frame) {
  assert_exact(16384, 1024);
}
GST_END_TEST;

GST_START_TEST(forty_six_megapixels) {
  assert_exact(8256, 5600);
}
GST_END_TEST;

SUITE("extremes", TEST(a_pixel_a_row_and_a_column), TEST(the_widest_frame),
      TEST(forty_six_megapixels))
