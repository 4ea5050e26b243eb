/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* White 16-bit frames of extreme shapes give every sum its greatest value. */
#include <math.h>

#include "scenarios.h"

#define WHITE 65535

static void assert_exact(gint width, gint height) {
  g_autoptr(Rig) rig = rig_new(
      "clminmax ! clthreshold high=65534 output=input ! clabsdiff learn-frames=1 normalize=true "
      "align=1 threshold=0 output=input ! clanomaly radius=63 sigma=1 threshold=0 output=input ! "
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
  g_autoptr(GstBuffer) out = rig_process(rig, frame);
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

static void assert_text(const GstStructure *structure, const gchar *field, const gchar *expected) {
  fail_unless_equals_string(gst_structure_get_string(structure, field), expected);
}

/* On black, there is a white pixel in the near corner. In the far one is a label with an EAN-8
 * code, and before it a bar in the fourth of eight rows, which the scenarios' recogniser reads as
 * C. */
static void assert_read_in_the_corner(gint width, gint height) {
  static const gchar bars[] = "1010001011010111101111010110111010101001110111001010001001011100101";
  const gint x = width - 300, y = height - 100;
  g_autoptr(Picture) frame = picture_new(width, height, 16, 0);
  PIXEL(frame, 0, 0) = WHITE;
  picture_fill(frame, x - 200, y + 30, 160, 10, WHITE);
  picture_fill(frame, x, y, 300, 100, WHITE);
  for (gint i = 0; bars[i]; i++)
    picture_fill(frame, x + 50 + 3 * i, y + 20, 3, 60, bars[i] == '1' ? 0 : WHITE);
  save_camera("large.yml", width, height);

  g_autofree gchar *line = g_strdup_printf(
      "clhealth ! clrectify calibration=@large.yml ! clcode formats=ean8 timeout=60000 "
      "roi=%d,%d,300,100 ! cltext model=@recogniser.onnx roi=%d,%d,160,80 ! clinfer "
      "model=@classifier.onnx ! clclassify model=@classes.model roi=%d,%d,140,100 ! clthreshold "
      "name=dot high=30000 roi=0,0,9,9 output=input ! clmeasure name=top edge=%d,%d,%d,%d "
      "contrast=9999 ! clgeometry between=dot,top",
      x, y, x - 200, y, x, y, x + 20, y, x + 280, y);
  g_autoptr(Rig) rig = rig_new("%s", with_models(line));
  g_autoptr(GstBuffer) out = rig_process(rig, frame);
  const GstStructure *code = detection_of(result_of(out, 0), 0);
  assert_text(code, "text", "96385074");
  fail_unless(fabs(number_of(code, "cx") - (x + 150)) < 2);
  assert_text(result_of(out, 1), "text", "C");
  /* The middle of the frame is plain, so the three classes are equally likely. */
  fail_unless(fabs(number_of(result_of(out, 2), "confidence") - 1 / 3.0) < 1e-6);
  assert_text(result_of(out, 3), "status", "ok");
  fail_unless(fabs(number_of(result_of(out, 5), "cy") - (y - 0.5)) < 0.02);
  /* The camera's plane is 90 mm away, and its focal length is the sum of the sides. */
  const gdouble mm_per_pixel = 90.0 / (width + height);
  fail_unless(fabs(number_of(result_of(out, 6), "distance") / mm_per_pixel - (y - 0.5)) < 0.1);
}

/* There is nothing to find, but each must say so. */
static void assert_all_answer(gint width, gint height) {
  save_camera("thin.yml", width, height);
  /* A camera file takes no side of 1. */
  const gchar *rectify = MIN(width, height) > 1 ? "clrectify calibration=@thin.yml" : "identity";
  g_autoptr(Rig) rig = rig_new(
      "clhealth ! %s ! %s", with_files(rectify),
      with_files(
          "clcode timeout=0 ! clinfer model=@detector.onnx threshold=0.9 ! cljob location=@job"));
  g_autoptr(Picture) white = picture_new(width, height, 16, WHITE);
  g_autoptr(GstBuffer) out = rig_process(rig, white);
  assert_text(result_of(out, 0), "status", "blind");
  assert_number(result_of(out, 1), "count", 0);
  assert_number(result_of(out, 2), "count", 0);
  assert_number(detection_of(result_of(out, 3), 0), "area", width * height);
  assert_number(result_of(out, 4), "min", WHITE);
}

/* One pixel of a colour frame differs from the reference, near the far corner. */
static void assert_found_on_a_web(gint width, gint height) {
  g_autoptr(Rig) rig = rig_new("videoconvert ! video/x-raw,format=RGB ! clweb overlap=2 ! "
                               "clabsdiff learn-frames=1 channel=all threshold=99");
  g_autoptr(Picture) frame = picture_new(width, height, 8, 255);
  gst_buffer_unref(rig_process(rig, frame));
  PIXEL(frame, width - 1, height - 4) = 0;
  g_autoptr(GstBuffer) out = rig_process(rig, frame);
  const GstStructure *spot = detection_of(result_of(out, 0), 0);
  assert_number(spot, "x", width - 1);
  assert_number(spot, "web-y", 2 * height - 4);
}

/* Black is far from all that it has learned. */
static void assert_novel(gint width, gint height, const gchar *settings) {
  g_autoptr(Rig) rig = rig_new("clnovelty learn-frames=4 %s", with_files(settings));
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
  assert_all_answer(1, 1);
  assert_all_answer(16384, 1);
  assert_all_answer(2, 16384);
  assert_found_on_a_web(1, 16382);
  assert_novel(8192, 1, "network=@dinov2 size=32");
  assert_novel(8192, 1, "network=@network tile=256");
  assert_novel(1, 16384, "network=@network size=32");
}
GST_END_TEST;

GST_START_TEST(the_widest_frame) {
  assert_exact(16384, 1024);
  assert_found_in_the_corner(16384, 1024);
  assert_read_in_the_corner(16384, 1024);
  assert_found_on_a_web(16384, 64);
  assert_novel(16384, 1024, "network=@network size=32");
}
GST_END_TEST;

GST_START_TEST(forty_six_megapixels) {
  assert_exact(8256, 5600);
  assert_found_in_the_corner(8256, 5600);
  assert_read_in_the_corner(8256, 5600);
}
GST_END_TEST;

SUITE("extremes", TEST(a_pixel_a_row_and_a_column), TEST(the_widest_frame),
      TEST(forty_six_megapixels))
