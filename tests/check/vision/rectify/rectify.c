/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clrectify's kernel against plain loops, and what it refuses. tests/system/test_calibrate.py
 * compares whole cameras with OpenCV. */
#include <math.h>

#include "judged.h"
#include "madeup.h"

#define K1 (-0.2)
#define LENS "distortion_coefficients: [-0.2, 0, 0, 0]\n"
#define MATRIX "camera_matrix: [400, 0, 31.5, 0, 400, 23.5, 0, 0, 1]\n"
#define SIZE "image_width: 64\nimage_height: 48\n"
#define PLANE "plane_rvec: [0, 0, 0.3]\nplane_tvec_mm: [5, 7, 200]\n"

static gdouble between_pixels(const Picture *picture, gdouble x, gdouble y) {
  const gint left = (gint)floor(x), top = (gint)floor(y);
  gdouble sum = 0;
  for (gint i = 0; i < 4; i++)
    sum += picture_at(picture, left + i % 2, top + i / 2) * (1 - fabs(left + i % 2 - x)) *
           (1 - fabs(top + (i >> 1) - y));
  return sum;
}

GST_START_TEST(each_pixel_comes_from_where_the_lens_put_it) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (gint i = 0; i < scaled(12, 2); i++) {
    const gint width = i == 2 ? 2 : g_rand_int_range(random, 9, scaled(120, 40));
    const gint height = i == 3 ? 2 : g_rand_int_range(random, 9, scaled(90, 24));
    const gint bits = i % 2 ? 16 : 8;
    const gdouble zoom = i % 3 ? 1.3 : 0.8, focal = 600;
    g_autoptr(Picture) in = picture_noise(random, width, height, bits, 0, (1 << bits) - 1);
    g_autofree gchar *text = g_strdup_printf(
        "image_width: %d\nimage_height: %d\ncamera_matrix: [600, 0, 3, 0, 600, 5, 0, 0, 1]\n" LENS,
        width, height);
    g_autoptr(Rig) rig =
        rig_new("clrectify zoom=%f calibration=%s", zoom, scratch_file("lens.yml", text, -1));
    rig->padding = i % 3 * 4;
    g_autoptr(Picture) out = rig_filter(rig, in);
    FOR_EACH_PIXEL (out, x, y) {
      const gdouble u = ((x - (width - 1) / 2.0) / zoom + (width - 1) / 2.0 - 3) / focal;
      const gdouble v = ((y - (height - 1) / 2.0) / zoom + (height - 1) / 2.0 - 5) / focal;
      const gdouble factor = focal * (1 + K1 * (u * u + v * v));
      const gdouble expected = between_pixels(in, 3 + u * factor, 5 + v * factor);
      if (!(fabs(PIXEL(out, x, y) - expected) < 0.5 + 0.01 * picture_white(in)))
        fail("%dx%d: %d,%d is %d, expected %g", width, height, x, y, PIXEL(out, x, y), expected);
    }
  }
}
GST_END_TEST;

/* The plane is 200 mm from a lens of 400 pixels, so a pixel is half a millimetre. */
static Rig *rig_with_plane(const gchar *before, const gchar *after) {
  return rig_new(
      "%s clrectify calibration=%s %s", before,
      scratch_file("plane.yml", SIZE MATRIX "distortion_coefficients: [0, 0, 0, 0]\n" PLANE, -1),
      after);
}

#define FIND "clthreshold high=100 output=input"
#define WIDTH_OF_10_MM "clmeasure name=m line=1,12,38,12 band=3 expect=distance=9.99..10.01"

GST_START_TEST(lengths_are_millimetres_or_the_frame_does_not_pass) {
  static const gchar *const cases[][3] = {
      {"", "! " WIDTH_OF_10_MM, "pass"},
      {"", "! " FIND " ! clfixture size=40x24 ! " WIDTH_OF_10_MM, "pass"},
      {"", "! videoconvert ! video/x-raw,format=RGB ! " WIDTH_OF_10_MM, "pass"},
      {"", "! " WIDTH_OF_10_MM " mm-per-pixel=1", "fail | m: distance is 20*"},
      {"", "! videocrop right=4 ! " WIDTH_OF_10_MM, "unknown | m: *rectified at 64x48*60x48*"},
      {FIND " !", "! clfixture size=40x24", "unknown | *Put clrectify first."},
      {"", "", "unknown | no element has inspected the frame"},
  };
  g_autoptr(Picture) in = picture_new(64, 48, 8, 30);
  picture_fill(in, 10, 6, 20, 14, 200);
  for (gsize i = 0; i < (gsize)scaled(G_N_ELEMENTS(cases), 1); i++) {
    g_autoptr(Rig) rig = rig_with_plane(cases[i][0], cases[i][1]);
    assert_judged(rig, in, cases[i][2]);
  }
}
GST_END_TEST;

static GstPadProbeReturn locate_larger_part(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  GstStructure *result =
      add_result(info->data, 64, 48, "part", &(GstVideoRectangle){10, 6, 20, 14}, 1);
  add_fields((GstStructure *)detection_of(result, 0), "scale=1.25");
  return GST_PAD_PROBE_OK;
}

GST_START_TEST(a_part_that_is_shrunk_to_its_model_keeps_its_size) {
  g_autoptr(Picture) in = picture_new(64, 48, 8, 30);
  picture_fill(in, 10, 6, 20, 14, 200);
  for (gint typed = 0; typed < 2; typed++) {
    g_autoptr(Rig) rig =
        typed ? rig_new("identity ! clfixture size=40x24 ! " WIDTH_OF_10_MM " mm-per-pixel=0.5")
              : rig_with_plane("", "! clfixture size=40x24 ! " WIDTH_OF_10_MM);
    gst_pad_add_probe(rig->element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, locate_larger_part,
                      NULL, NULL);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    fail_unless(fabs(number_of(result_of(buffer, 1), "distance") - 10) < 0.05);
    fail_unless(fabs(number_of(result_of(buffer, 1), "mm-per-pixel") - 0.625) < 1e-6);
  }
}
GST_END_TEST;

GST_START_TEST(a_frame_of_another_size_is_refused) {
  g_autoptr(Rig) rig = rig_with_plane("", "");
  g_autoptr(Picture) in = picture_new(128, 96, 8, 30);
  assert_refused(rig, in, "64x48", "128x96");
}
GST_END_TEST;

GST_START_TEST(a_wrong_file_is_refused_with_its_fault) {
  static const gchar *const cases[][2] = {
      {"", "is empty"},
      {SIZE LENS, "no camera_matrix"},
      {SIZE MATRIX "D: [-0.04, 0.003, -0.002, 0.001]", "cv::fisheye"},
      {SIZE MATRIX "dist_coeffs: [-0.04, 0.05, -0.06, 0.02]", "cv::fisheye"},
      {SIZE MATRIX LENS "fisheye_model: 2", "neither 0 nor 1"},
      {SIZE MATRIX LENS "xi: 1.3", "omnidirectional"},
      {SIZE MATRIX LENS "dist: [0, 0, 0, 0, 0]", "both distortion_coefficients and dist"},
      {SIZE MATRIX "D: {rows: 1, cols: 5, data: [-0,2, 0,07, 0,001, 0, 0]}",
       "rows and cols make 5"},
      {SIZE MATRIX "D: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.01, 0]", "tilted sensor"},
      {SIZE MATRIX "D:\n\t- 0", "at line 5"},
      {SIZE MATRIX, "no distortion_coefficients"},
      {MATRIX LENS, "image_width"},
      {SIZE LENS "camera_matrix: [400, 0, 0, 0, 400, 0, 31.5, 23.5, 1]", "transposed"},
      {SIZE MATRIX "distortion_coefficients: [0.1, 0, 0]", "3 numbers"},
      {SIZE MATRIX "distortion_coefficients: [.Nan, 0, 0, 0]", "not a finite number"},
      {SIZE MATRIX "distortion_coefficients: [-9000, 0, 0, 0]", "fold"},
      {SIZE MATRIX LENS "distortion_model: double_sphere", "double_sphere"},
      {SIZE MATRIX LENS "clinspect_version: 1", "cut short"},
      {SIZE MATRIX LENS PLANE "clinspect_version: 2", "version 2"},
      {SIZE MATRIX LENS "plane_rvec: [0, 0, 0]\nplane_tvec_mm: [0, 0, -9]", "behind the camera"},
  };
  g_autoptr(Picture) in = picture_new(64, 48, 8, 30);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig =
        rig_new("clrectify calibration=%s", scratch_file("wrong.yml", cases[i][0], -1));
    assert_refused(rig, in, "wrong.yml", cases[i][1]);
  }
}
GST_END_TEST;

SUITE("rectify", TEST(each_pixel_comes_from_where_the_lens_put_it),
      TEST(lengths_are_millimetres_or_the_frame_does_not_pass),
      TEST(a_part_that_is_shrunk_to_its_model_keeps_its_size),
      TEST(a_frame_of_another_size_is_refused), TEST(a_wrong_file_is_refused_with_its_fault))
