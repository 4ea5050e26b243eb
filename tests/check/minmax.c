/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "support.h"

typedef struct {
  GstVideoRectangle roi;
  const Picture *mask;
  gint limit;
} Settings;

static gboolean inspected(const Settings *s, gint x, gint y) {
  return x >= s->roi.x && x < s->roi.x + s->roi.w && y >= s->roi.y && y < s->roi.y + s->roi.h &&
         (!s->mask || PIXEL(s->mask, x, y));
}

static void expect_end(const GstStructure *result, const gchar *end, const Picture *in,
                       const Settings *s, gint value) {
  g_autofree gchar *count_field = g_strconcat(end, "-count", NULL);
  g_autofree gchar *list = g_strconcat(end, "-locations", NULL);
  gint count = 0;
  FOR_EACH_PIXEL (in, x, y) {
    if (!inspected(s, x, y) || PIXEL(in, x, y) != value || count++ >= s->limit)
      continue;
    const GValue *pair = array_item(result, list, count - 1);
    fail_unless_equals_int(g_value_get_int(gst_value_array_get_value(pair, 0)), x);
    fail_unless_equals_int(g_value_get_int(gst_value_array_get_value(pair, 1)), y);
  }
  assert_number(result, end, value);
  assert_number(result, count_field, count);
  fail_unless_equals_int(array_length(result, list), MIN(count, s->limit));
}

static void check(Rig *rig, const Picture *in, const Settings *s, gboolean stretched) {
  gint min = G_MAXINT;
  gint max = 0;
  long double n = 0;
  long double sum = 0;
  long double squares = 0;
  FOR_EACH_PIXEL (in, x, y)
    if (inspected(s, x, y)) {
      min = MIN(min, PIXEL(in, x, y));
      max = MAX(max, PIXEL(in, x, y));
      n++;
      sum += PIXEL(in, x, y);
    }
  FOR_EACH_PIXEL (in, x, y)
    if (inspected(s, x, y))
      squares += (PIXEL(in, x, y) - sum / n) * (PIXEL(in, x, y) - sum / n);

  const gchar *what =
      rig_set(rig, "roi=%d,%d,%d,%d location-limit=%d output=%s", s->roi.x, s->roi.y, s->roi.w,
              s->roi.h, s->limit, stretched ? "stretched" : "input");
  g_autoptr(GstBuffer) buffer = rig_process(rig, in);
  const GstStructure *result = result_of(buffer, 0);
  expect_end(result, "min", in, s, min);
  expect_end(result, "max", in, s, max);
  assert_number(result, "count", 0);
  fail_unless(fabsl(number_of(result, "mean") - sum / n) < 1e-9);
  fail_unless(fabsl(number_of(result, "stddev") - sqrtl(squares / n)) < 1e-9);

  g_autoptr(Picture) expected = picture_copy(in);
  if (stretched) {
    expected->bits = 8;
    FOR_EACH_PIXEL (in, x, y)
      PIXEL(expected, x, y) =
          (gint)lround(255.0 * (CLAMP(PIXEL(in, x, y), min, max) - min) / MAX(max - min, 1));
  }
  g_autoptr(Picture) actual = rig_picture(rig, buffer);
  assert_same_picture(actual, expected, what);
}

GST_START_TEST(random_frames_and_settings) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (gint i = 0; i < scaled(100, 6); i++) {
    g_autoptr(Rig) rig = rig_new("clminmax");
    g_autoptr(Picture) in = picture_random(random, scaled(i % 4 ? 120 : 1400, 40), scaled(90, 5));
    g_autoptr(Picture) mask = picture_noise(random, in->width, in->height, 8, 0, 1);
    Settings s = {{0, 0, in->width, in->height}, NULL, (gint[]){16, 0, 1, 3000, 7}[i % 5]};
    if (i % 3 == 1) {
      s.roi.w -= s.roi.x = g_rand_int_range(random, 0, in->width);
      s.roi.h = g_rand_int_range(random, 1, in->height + 1);
    }
    if (i % 4 < 2) {
      PIXEL(mask, s.roi.x, 0) = 1;
      picture_save(s.mask = mask, scratch_path("mask.pgm"));
      rig_set(rig, "mask=%s", scratch_path("mask.pgm"));
    }
    rig->padding = g_rand_int_range(random, 0, 9);
    check(rig, in, &s, i % 2);
  }
}
GST_END_TEST;

GST_START_TEST(a_white_frame_overflows_nothing) {
  g_autoptr(Rig) rig = rig_new("clminmax");
  g_autoptr(Picture) in = picture_new(scaled(16384, 600), scaled(70, 2), 16, 65535);
  check(rig, in, &(Settings){{0, 0, in->width, in->height}, NULL, 16}, TRUE);
}
GST_END_TEST;

GST_START_TEST(an_extreme_out_of_bounds_is_a_detection) {
  g_autoptr(Picture) in = picture_new(30, 6, 16, 1000);
  PIXEL(in, 20, 2) = PIXEL(in, 3, 4) = 900;
  PIXEL(in, 7, 5) = 4095;
  g_autoptr(Rig) rig = rig_new("clminmax low=900 high=4095 label=hot");
  g_autoptr(GstBuffer) within = rig_process(rig, in);
  assert_number(result_of(within, 0), "count", 0);

  rig_set(rig, "low=901 high=4000 location-limit=0");
  g_autoptr(GstBuffer) beyond = rig_process(rig, in);
  assert_number(result_of(beyond, 0), "count", 2);
  static const gint expected[2][3] = {{20, 2, 1}, {7, 5, 95}};
  for (gint i = 0; i < 2; i++) {
    const GstStructure *detection = detection_of(result_of(beyond, 0), i);
    assert_number(detection, "x", expected[i][0]);
    assert_number(detection, "y", expected[i][1]);
    assert_number(detection, "score", expected[i][2]);
    assert_number(detection, "width", 1);
    assert_number(detection, "height", 1);
    fail_unless_equals_string(gst_structure_get_string(detection, "label"), "hot");
  }
}
GST_END_TEST;

GST_START_TEST(a_mask_of_nothing_gives_an_empty_result) {
  g_autoptr(Picture) black = picture_new(20, 4, 8, 0);
  g_autoptr(Picture) in = picture_new(20, 4, 8, 50);
  picture_save(black, scratch_path("mask.pgm"));
  g_autoptr(Rig) rig =
      rig_new("clminmax low=99 high=1 output=stretched mask=%s", scratch_path("mask.pgm"));
  g_autoptr(GstBuffer) buffer = rig_process(rig, in);
  const GstStructure *result = result_of(buffer, 0);
  assert_number(result, "count", 0);
  assert_number(result, "min-count", 0);
  fail_unless_equals_int(array_length(result, "max-locations"), 0);
  fail_if(gst_structure_has_field(result, "min") || gst_structure_has_field(result, "mean") ||
          gst_structure_has_field(result, "stddev"));
  g_autoptr(Picture) actual = rig_picture(rig, buffer);
  assert_same_picture(actual, black, "stretched");
}
GST_END_TEST;

SUITE("minmax", TEST(random_frames_and_settings), TEST(a_white_frame_overflows_nothing),
      TEST(an_extreme_out_of_bounds_is_a_detection), TEST(a_mask_of_nothing_gives_an_empty_result))
