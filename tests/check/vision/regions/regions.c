/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The region stage, through clthreshold. */
#include <math.h>

#include "expect-regions.h"

static void check_range(Rig *rig, const Picture *in, gint low, gint high, const Rules *rules) {
  g_autoptr(Picture) deviation = picture_copy(in);
  FOR_EACH_PIXEL (in, x, y)
    PIXEL(deviation, x, y) -= CLAMP(PIXEL(in, x, y), low, high);
  set_rules(rig, rules);
  gst_buffer_unref(
      expect_regions(rig, in, deviation, rules, rig_set(rig, "low=%d high=%d", low, high)));
}

/* Every pixel that is not black is flagged. */
static void check(const Picture *in, const Rules *rules) {
  g_autoptr(Rig) rig = rig_new("clthreshold");
  check_range(rig, in, 0, 0, rules);
}

GST_START_TEST(random_frames_and_settings) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_autoptr(Rig) rig = rig_new("clthreshold");
  for (gint i = 0; i < scaled(300, 24); i++) {
    g_autoptr(Picture) in = picture_random(random, scaled(200, 80), scaled(90, 14));
    g_autoptr(Picture) mask = picture_noise(random, in->width, in->height, 8, 0, 9);
    const gint white = picture_white(in);
    Rules rules = random_rules(random, in, white / 12);
    rules.mask = i % 5 ? NULL : mask;
    rules.shape = i % 4 == 1;
    rig->padding = g_rand_int_range(random, 0, 9);
    const gint low = g_rand_int_range(random, 0, white / 2);
    check_range(rig, in, low, g_rand_int_range(random, white / 2, white), &rules);
  }
}
GST_END_TEST;

GST_START_TEST(wide_squares_cross_words) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  const gint sides[] = {31, 32, 33, 34, 64, 65, 70};
  for (gint i = 0; i < scaled(G_N_ELEMENTS(sides), 1); i++) {
    g_autoptr(Picture) holes = picture_new(scaled(301, 70), scaled(190, 40), 8, 255);
    g_autoptr(Picture) dots = picture_new(scaled(701, 70), scaled(290, 40), 8, 0);
    for (gint n = 0; n < scaled(12, 2); n++) {
      holes->pixels[g_rand_int_range(random, 0, holes->width * holes->height)] = 0;
      for (gint k = 0; k < 2; k++)
        dots->pixels[g_rand_int_range(random, 0, dots->width * dots->height)] = 255;
    }
    check(holes, &(Rules){.min_width = sides[i], .max_detections = 99, .output = MASK});
    check(dots, &(Rules){PLAIN_RULES, .merge_distance = sides[i]});
  }
}
GST_END_TEST;

GST_START_TEST(spiral) {
  const gint side = scaled(601, 41);
  g_autoptr(Picture) in = picture_new(side, side, 8, 0);
  for (gint edge = 0, length = side; length > 2; edge += 2, length -= 4) {
    picture_fill(in, edge - 2, edge, length + 2, 1, 255);
    picture_fill(in, edge + length - 1, edge, 1, length, 255);
    picture_fill(in, edge, edge + length - 1, length, 1, 255);
    picture_fill(in, edge, edge + 2, 1, length - 2, 255);
  }
  check(in, &(Rules){PLAIN_RULES});
}
GST_END_TEST;

GST_START_TEST(checkerboard_comb_and_dots) {
  g_autoptr(Picture) in = picture_new(scaled(641, 67), scaled(481, 35), 8, 0);
  for (gint pattern = 0; pattern < 3; pattern++) {
    FOR_EACH_PIXEL (in, x, y) {
      const gboolean set[] = {(x + y) % 2, x % 2 || y == in->height - 1, !(x % 2) && !(y % 2)};
      PIXEL(in, x, y) = set[pattern] * (1 + (7 * x + 13 * y) % 255);
    }
    check(in, &(Rules){PLAIN_RULES});
  }
  check(in, &(Rules){.min_width = 1, .max_detections = 700});
}
GST_END_TEST;

GST_START_TEST(noise_keeps_the_largest) {
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  g_autoptr(Rig) rig = rig_new("clthreshold");
  g_autoptr(Picture) in = picture_noise(random, scaled(1920, 130), scaled(540, 70), 8, 0, 255);
  /* Around 150, the flagged pixels begin to join up across the frame. */
  for (gint high = 200; high >= scaled(50, 150); high -= 50)
    check_range(rig, in, 0, high, &(Rules){PLAIN_RULES});
}
GST_END_TEST;

GST_START_TEST(all_flagged) {
  const gint shapes[][2] = {
      {1, 1}, {scaled(8192, 99), 1}, {1, scaled(16384, 99)}, {scaled(4099, 70), scaled(1031, 9)}};
  for (gsize i = 0; i < G_N_ELEMENTS(shapes); i++) {
    g_autoptr(Picture) in = picture_new(shapes[i][0], shapes[i][1], 16, 65535);
    check(in, &(Rules){PLAIN_RULES, .output = MASK});
  }
}
GST_END_TEST;

GST_START_TEST(a_mask_that_excludes_everything) {
  g_autoptr(Picture) in = picture_new(40, 9, 8, 255);
  g_autoptr(Picture) mask = picture_new(40, 9, 8, 0);
  check(in, &(Rules){PLAIN_RULES, .mask = mask, .output = MASK});
}
GST_END_TEST;

GST_START_TEST(without_detect_there_is_only_the_frame) {
  g_autoptr(Picture) in = picture_new(40, 9, 8, 0);
  picture_fill(in, 3, 3, 2, 2, 255);
  g_autoptr(Picture) expected = picture_copy(in);
  picture_fill(in, 20, 3, 1, 2, 255);
  picture_fill(in, 30, 3, 2, 2, 40);
  g_autoptr(Rig) rig = rig_new("clthreshold high=9 detect=false min-width=2 min-score=99");
  g_autoptr(GstBuffer) buffer = rig_process(rig, in);
  g_autoptr(Picture) actual = rig_picture(rig, buffer);
  assert_same_picture(actual, expected, "mask");
  fail_unless_equals_int(count_results(buffer), 0);
}
GST_END_TEST;

GST_START_TEST(bad_settings_name_their_cause) {
  g_autoptr(Picture) in = picture_new(40, 30, 8, 0);
  g_autoptr(Picture) small = picture_new(20, 10, 8, 1);
  picture_save(small, scratch_path("small.pgm"));
  g_autofree gchar *wrong_size = g_strconcat("mask=", scratch_path("small.pgm"), NULL);
  const gchar *cases[][3] = {
      {"roi=1,2,3", "1,2,3", "x,y,w,h"},
      {"roi=1,2,0,4", "1,2,0,4", "at least 1"},
      {"roi=-1,2,3,4", "-1,2,3,4", "negative"},
      {"roi=30,0,11,5", "30,0,11,5", "40x30"},
      {"mask=/no/such.png", "/no/such.png", "No such file"},
      {wrong_size, "small.pgm\" is 20x10", "40x30"},
      {"low=9 high=8", "low is 9", "high is 8"},
      {"min-area=9 max-area=8", "max-area is 8", "min-area 9"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_new("clthreshold %s", cases[i][0]);
    assert_refused(rig, in, cases[i][1], cases[i][2]);
  }
}
GST_END_TEST;

GST_START_TEST(a_mask_must_fit_each_new_size) {
  g_autoptr(Picture) in = picture_new(20, 10, 8, 1);
  g_autoptr(Picture) larger = picture_new(40, 30, 8, 1);
  picture_save(in, scratch_path("mask.pgm"));
  g_autoptr(Rig) rig = rig_new("clthreshold mask=%s", scratch_path("mask.pgm"));
  gst_buffer_unref(rig_process(rig, in));
  assert_refused(rig, larger, "mask.pgm\" is 20x10", "40x30");
}
GST_END_TEST;

GST_START_TEST(a_bar_measures_the_same_at_any_angle) {
  g_autoptr(Rig) rig = rig_new("clthreshold high=0 shape=true");
  g_autoptr(Picture) in = picture_new(64, 64, 8, 0);
  for (gint angle = 90; angle > -90; angle -= scaled(5, 80)) {
    const gdouble cosine = cos(angle * G_PI / 180);
    const gdouble sine = sin(angle * G_PI / 180);
    FOR_EACH_PIXEL (in, x, y)
      PIXEL(in, x, y) = fabs((x - 31.3) * cosine - (y - 31.6) * sine) < 25 &&
                        fabs((x - 31.3) * sine + (y - 31.6) * cosine) < 5;
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    const GstStructure *bar = detection_of(result_of(buffer, 0), 0);
    const gdouble tolerance = angle % 90 ? 0.5 : 1e-9;
    fail_unless(fabs(number_of(bar, "length") - 50) < tolerance, "at %d degrees", angle);
    fail_unless(fabs(number_of(bar, "breadth") - 10) < tolerance, "at %d degrees", angle);
    fail_unless(fabs(number_of(bar, "angle") - angle) < tolerance, "at %d degrees", angle);
  }
}
GST_END_TEST;

GST_START_TEST(moments_are_exact_far_from_the_origin) {
  for (gint upright = 0; upright < 2; upright++) {
    const gint side = scaled(16384, 70);
    g_autoptr(Picture) in = picture_new(upright ? 8 : side, upright ? side : 8, 8, 255);
    picture_fill(in, in->width - 3, in->height - 3, 3, 3, 0);
    picture_fill(in, in->width - 2, in->height - 1, 2, 1, 255);
    check(in, &(Rules){PLAIN_RULES, .shape = TRUE});
  }
}
GST_END_TEST;

SUITE("regions", TEST(a_bar_measures_the_same_at_any_angle),
      TEST(moments_are_exact_far_from_the_origin), TEST(a_mask_must_fit_each_new_size),
      TEST(random_frames_and_settings), TEST(wide_squares_cross_words), TEST(spiral),
      TEST(checkerboard_comb_and_dots), TEST(noise_keeps_the_largest), TEST(all_flagged),
      TEST(a_mask_that_excludes_everything), TEST(without_detect_there_is_only_the_frame),
      TEST(bad_settings_name_their_cause))
