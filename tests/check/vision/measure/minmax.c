/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "support.h"

typedef struct {
  GstVideoRectangle roi;
  const Picture *mask;
  gint limit;
  gboolean health;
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

static void expect_health(const GstStructure *result, const Picture *in, const Settings *s) {
  gdouble count = 0;
  gdouble gradient = 0;
  gdouble clipped = 0;
  FOR_EACH_PIXEL (in, x, y) {
    if (!inspected(s, x, y))
      continue;
    count++;
    clipped += PIXEL(in, x, y) == 0 || PIXEL(in, x, y) == picture_white(in);
    gradient += inspected(s, x + 1, y) ? ABS(PIXEL(in, x + 1, y) - PIXEL(in, x, y)) : 0;
    gradient += inspected(s, x, y + 1) ? ABS(PIXEL(in, x, y + 1) - PIXEL(in, x, y)) : 0;
  }
  assert_number(result, "sharpness", gradient / count);
  assert_number(result, "clipped", clipped / count);
  assert_number(result, "repeated", 0);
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
      rig_set(rig, "roi=%d,%d,%d,%d location-limit=%d output=%s health=%d", s->roi.x, s->roi.y,
              s->roi.w, s->roi.h, s->limit, stretched ? "stretched" : "input", s->health);
  g_autoptr(GstBuffer) buffer = rig_process(rig, in);
  const GstStructure *result = result_of(buffer, 0);
  expect_end(result, "min", in, s, min);
  expect_end(result, "max", in, s, max);
  assert_number(result, "count", 0);
  fail_unless(fabsl(number_of(result, "mean") - sum / n) < 1e-9);
  fail_unless(fabsl(number_of(result, "stddev") - sqrtl(squares / n)) < 1e-9);
  fail_unless(gst_structure_has_field(result, "sharpness") == s->health);
  if (s->health)
    expect_health(result, in, s);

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
    Settings s = {
        {0, 0, in->width, in->height}, NULL, (gint[]){16, 0, 1, 3000, 7}[i % 5], i % 7 < 4};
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
  for (gint bits = scaled(8, 16); bits <= 16; bits += 8) {
    const gint white = (1 << bits) - 1;
    g_autoptr(Picture) in = picture_new(scaled(16384, 600), scaled(70, 2), bits, white);
    check(rig, in, &(Settings){{0, 0, in->width, in->height}, NULL, 16, TRUE}, TRUE);
    FOR_EACH_PIXEL (in, x, y)
      PIXEL(in, x, y) = (x + y) % 2 * white;
    check(rig, in, &(Settings){{0, 0, in->width, in->height}, NULL, 16, TRUE}, FALSE);
  }
}
GST_END_TEST;

GST_START_TEST(scattered_extremes_of_a_tall_frame_are_listed_in_order) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(Rig) rig = rig_new("clminmax");
  g_autoptr(Picture) in = picture_noise(random, scaled(70, 3), scaled(2500, 150), 16, 9, 900);
  for (gint limit = 5; limit < scaled(1000, 6); limit *= 7)
    check(rig, in, &(Settings){{0, 0, in->width, in->height}, NULL, limit}, FALSE);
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

GST_START_TEST(limits_that_no_frame_could_break_are_blind) {
  g_autoptr(Picture) black = picture_new(20, 4, 8, 0);
  picture_save(black, scratch_path("mask.pgm"));
  static const struct {
    const gchar *settings;
    gint bits;
    gboolean masked, blind;
  } cases[] = {
      {"health=true", 8},
      {"health=true", 8, TRUE},
      {"high=254", 8},
      {"high=255", 8, FALSE, TRUE},
      {"high=3000", 8, FALSE, TRUE},
      {"high=3000 bit-depth=12", 16},
      {"expect=max=..3000", 8, FALSE, TRUE},
      {"expect=max=..3000 bit-depth=16", 16},
      {"expect=clipped=..5", 8, FALSE, TRUE},
      {"expect=clipped=..0.99", 8},
      {"expect=stddev=..128,sharpness=0..,max-count=1..", 8, FALSE, TRUE},
      {"expect=stddev=..127", 8},
      {"expect=max=..3000,mean=1..", 8, FALSE, TRUE},
      {"expect=clipped=..5,mean=1..", 8, FALSE, TRUE},
      {"low=1 high=255", 8},
      {"low=1", 8, TRUE, TRUE},
      {"high=9", 8, TRUE, TRUE},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Picture) in = picture_new(20, 4, cases[i].bits, 50);
    g_autoptr(Rig) rig = rig_new("clminmax %s mask=\"%s\"", cases[i].settings,
                                 cases[i].masked ? scratch_path("mask.pgm") : "");
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    fail_unless_equals_string(gst_structure_get_string(result_of(buffer, 0), "status"),
                              cases[i].blind ? "blind" : "ok");
  }
}
GST_END_TEST;

GST_START_TEST(an_unreadable_mask_is_refused_before_any_frame) {
  g_autoptr(GstElement) pipeline = pipeline_new("appsrc ! clminmax mask=missing.png ! fakesink");
  g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
  assert_error(bus, "missing.png", NULL);
}
GST_END_TEST;

GST_START_TEST(a_frozen_camera_breaks_a_rule_on_repeated) {
  g_autoptr(Picture) in = picture_new(40, 9, 8, 100);
  g_autoptr(Rig) rig = rig_new("clminmax expect=repeated=..1 roi=0,1,40,8");
  static const gint expected[] = {0, 1, 2, 3, 0, 1, 0};
  static const gint spot[] = {10, 10, 10, 10, 11, 11, 10};
  for (gsize i = 0; i < G_N_ELEMENTS(expected); i++) {
    /* A spot that moves changes no sum but the hash. A clock outside the roi changes nothing. */
    picture_fill(in, 0, 0, 40, 9, 100);
    PIXEL(in, spot[i], 4) = 101;
    PIXEL(in, 0, 0) = (gint)i;
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    assert_number(result_of(buffer, 0), "repeated", expected[i]);
    fail_unless(gst_structure_has_field(result_of(buffer, 0), "broken") == (expected[i] > 1));
  }
}
GST_END_TEST;

GST_START_TEST(white_depends_on_the_camera) {
  g_autoptr(Rig) rig = rig_new("clminmax health=true");
  static const gint whites[][2] = {{4095, 1}, {65520, 1}, {1023, 1}, {4094, 0}, {4096, 0}};
  for (gsize i = 0; i < G_N_ELEMENTS(whites); i++) {
    g_autoptr(Picture) in = picture_new(20, 4, 16, 255);
    picture_fill(in, 0, 0, 20, 1, whites[i][0]);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    assert_number(result_of(buffer, 0), "clipped", whites[i][1] / 4.0);
  }

  static const struct {
    const gchar *source;
    gdouble clipped;
  } videos[] = {{"pattern=white ! video/x-raw,format=I420", 1},
                {"pattern=black ! video/x-raw,format=YUY2", 1},
                {"pattern=solid-color foreground-color=0xfff8f8f8 ! video/x-raw,format=I420", 0},
                {"pattern=solid-color foreground-color=0xfff8f8f8 ! video/x-raw,format=GRAY8", 0}};
  for (gsize i = 0; i < G_N_ELEMENTS(videos); i++) {
    g_autoptr(GstElement) pipeline = pipeline_new(
        "videotestsrc num-buffers=1 %s,width=16,height=4 ! clminmax health=true ! appsink name=end",
        videos[i].source);
    g_autoptr(GPtrArray) buffers = pipeline_collect(pipeline);
    assert_number(result_of(buffers->pdata[0], 0), "clipped", videos[i].clipped);
  }
}
GST_END_TEST;

SUITE("minmax", TEST(random_frames_and_settings), TEST(a_white_frame_overflows_nothing),
      TEST(scattered_extremes_of_a_tall_frame_are_listed_in_order),
      TEST(an_extreme_out_of_bounds_is_a_detection), TEST(a_mask_of_nothing_gives_an_empty_result),
      TEST(limits_that_no_frame_could_break_are_blind),
      TEST(an_unreadable_mask_is_refused_before_any_frame),
      TEST(a_frozen_camera_breaks_a_rule_on_repeated), TEST(white_depends_on_the_camera))
