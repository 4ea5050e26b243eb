/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "expect-regions.h"

typedef struct {
  gint radius, smooth, hundredths, relative, texture;
} Settings;

static gint64 box_sum(const Picture *in, gint x, gint y, gint radius, gboolean squares) {
  gint64 sum = 0;
  for (gint v = y - radius; v <= y + radius; v++)
    for (gint u = x - radius; u <= x + radius; u++)
      sum += (gint64)picture_at(in, u, v) * (squares ? picture_at(in, u, v) : 1);
  return sum;
}

static gint deviation_at(const Picture *in, const Settings *s, gint x, gint y) {
  const gint64 p = PIXEL(in, x, y);
  const gint64 n = (gint64)(2 * s->radius + 1) * (2 * s->radius + 1) - 1;
  const gint64 box = (gint64)(2 * s->smooth + 1) * (2 * s->smooth + 1);
  const gint64 sum = box_sum(in, x, y, s->radius, FALSE) - p;
  const gint64 excess = n * ((box_sum(in, x, y, s->smooth, FALSE) + box / 2) / box) - sum;
  gint64 map = (ABS(excess) + n - 1) / n;
  if (s->hundredths) {
    const gint64 scatter = n * (box_sum(in, x, y, s->radius, TRUE) - p * p) - sum * sum;
    map = MAX(map - (gint64)(sqrtl(scatter) * s->hundredths / (100 * n)), 0);
  }
  if (s->relative)
    map = MIN(100 * map / MAX((sum + n / 2) / n, 1), 255);
  return (gint)(excess < 0 ? -map : map);
}

static gint compare_sizes(gconstpointer a, gconstpointer b) {
  return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

/* For a frame that is inspected whole. */
static gint forgiven_for_texture(const Picture *in, const Settings *s) {
  gint64 deviations[256];
  for (gint i = 0; i < 256; i++) {
    const gint x = (i % 16 * 2 + 1) * in->width / 32, y = (i / 16 * 2 + 1) * in->height / 32;
    const gint64 mean =
        256 * box_sum(in, x, y, s->radius, FALSE) / (gint64)pow(2 * s->radius + 1, 2);
    const gint grain = MIN(2 * s->smooth + 1, s->radius / 2);
    const gint64 own = 256 * box_sum(in, x, y, grain, FALSE) / (gint64)pow(2 * grain + 1, 2);
    deviations[i] = s->relative ? 25600 * ABS(own - mean) / MAX(mean, 256) : ABS(own - mean);
  }
  qsort(deviations, 256, sizeof *deviations, compare_sizes);
  return (gint)(deviations[128] * s->texture / 256);
}

static void check(Rig *rig, const Picture *in, Settings s, const Rules *rules) {
  g_autoptr(Picture) deviation = picture_copy(in);
  const gint forgiven = s.texture ? forgiven_for_texture(in, &s) : 0;
  FOR_EACH_PIXEL (in, x, y) {
    const gint whole = deviation_at(in, &s, x, y);
    const gint inset = MIN(MIN(x, in->width - 1 - x), MIN(y, in->height - 1 - y));
    const gint most = inset < s.radius ? 3 * forgiven : forgiven;
    PIXEL(deviation, x, y) = whole - CLAMP(whole, -most, most);
  }
  set_rules(rig, rules);
  rig_set(rig, "bit-depth=16 texture=%d", s.texture);
  const gchar *what = rig_set(rig, "radius=%d smooth=%d sigma=%de-2 relative=%d", s.radius,
                              s.smooth, s.hundredths, s.relative);
  gst_buffer_unref(expect_regions(rig, in, deviation, rules, what));
}

GST_START_TEST(random_frames_and_settings) {
  g_autoptr(GRand) random = g_rand_new_with_seed(6);
  g_autoptr(Rig) rig = rig_new("clanomaly");
  for (gint i = 0; i < scaled(200, 9); i++) {
    g_autoptr(Picture) in = picture_random(random, scaled(120, 40), scaled(70, 12));
    Settings s = {.radius = 1};
    if (i % 3) {
      s.radius = g_rand_int_range(random, 1, i % 20 == 1 ? 34 : 9);
      s.smooth = g_rand_boolean(random) ? g_rand_int_range(random, 1, 5) : 0;
      s.hundredths = (gint[]){0, 100, g_rand_int_range(random, 1, 300)}[i / 3 % 3];
      s.relative = i % 4 == 0;
    }
    Rules rules = random_rules(random, in, s.relative ? 20 : picture_white(in) / 12);
    if (i % 2)
      rules.output = MAP;
    rig->padding = g_rand_int_range(random, 0, 9);
    check(rig, in, s, &rules);
  }
}
GST_END_TEST;

/* On NVIDIA the last work-group to end finds these regions, in what the others have flagged. A
 * group has 1,024 columns. */
GST_START_TEST(specks_across_work_groups_are_found_in_every_frame) {
  g_autoptr(GRand) random = g_rand_new_with_seed(10);
  g_autoptr(Rig) rig = rig_new("clanomaly");
  for (gint i = 0; i < scaled(12, 1); i++) {
    g_autoptr(Picture) in = picture_noise(random, scaled(2100, 1030), scaled(45, 6), 8, 100, 108);
    for (gint speck = 0; speck < i % 4 * 3 + 1; speck++)
      picture_fill(in, speck ? g_rand_int_range(random, 0, in->width - 3) : 1022,
                   g_rand_int_range(random, 0, in->height - 3), 3, 3, 10);
    check(rig, in, (Settings){.radius = 1}, &(Rules){PLAIN_RULES, .threshold = 20, .output = MAP});
  }
}
GST_END_TEST;

GST_START_TEST(the_texture_of_the_frame_is_forgiven) {
  g_autoptr(GRand) random = g_rand_new_with_seed(8);
  g_autoptr(Rig) rig = rig_new("clanomaly");
  for (gint i = 0; i < scaled(24, 2); i++) {
    g_autoptr(Picture) in = picture_random(random, scaled(120, 30), scaled(70, 12));
    check(rig, in, (Settings){1 + i % 7, i % 3, i % 5 ? 0 : 30, i % 2, 1 + i / 8},
          &(Rules){PLAIN_RULES, .output = MAP});
  }
}
GST_END_TEST;

GST_START_TEST(texture_is_measured_only_where_the_frame_is_inspected) {
  g_autoptr(GRand) random = g_rand_new_with_seed(9);
  g_autoptr(Picture) in = picture_noise(random, 48, 12, 8, 0, 255);
  g_autoptr(Picture) mask = picture_new(48, 12, 8, 0);
  picture_fill(in, 32, 0, 16, 12, 100);
  picture_fill(mask, 34, 0, 14, 12, 255);
  picture_save(mask, scratch_path("plain.pgm"));
  PIXEL(in, 40, 6) = 130;
  g_autoptr(Rig) rig = rig_new("clanomaly texture=9 mask=%s", scratch_path("plain.pgm"));
  g_autoptr(GstBuffer) buffer = rig_process(rig, in);
  assert_number(detection_of(result_of(buffer, 0), 0), "score", 30);
}
GST_END_TEST;

GST_START_TEST(the_greatest_radius_overflows_nothing) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  g_autoptr(Rig) rig = rig_new("clanomaly");
  for (gint bits = 8; bits <= 16; bits += 8) {
    g_autoptr(Picture) in = picture_noise(random, scaled(70, 9), scaled(40, 3), bits, 0, 1);
    FOR_EACH_PIXEL (in, x, y)
      PIXEL(in, x, y) = (x > 2 || PIXEL(in, x, y)) * picture_white(in);
    PIXEL(in, 5, 1) = 0;
    check(rig, in, (Settings){63, 0, 50}, &(Rules){PLAIN_RULES, .output = MAP});
    check(rig, in, (Settings){2, 63, 0}, &(Rules){PLAIN_RULES, .output = MAP});
    check(rig, in, (Settings){9, 0, 10000}, &(Rules){PLAIN_RULES, .output = MAP});
  }
}
GST_END_TEST;

GST_START_TEST(the_defaults_blacken_what_is_more_than_20_off) {
  g_autoptr(Picture) in = picture_new(20, 9, 8, 100);
  PIXEL(in, 3, 4) = 120;
  g_autoptr(Picture) expected = picture_copy(in);
  PIXEL(in, 12, 4) = 121;
  PIXEL(expected, 12, 4) = 0;

  g_autoptr(Rig) rig = rig_new("clanomaly");
  g_autoptr(GstBuffer) buffer = rig_process(rig, in);
  g_autoptr(Picture) actual = rig_picture(rig, buffer);
  assert_same_picture(actual, expected, "defaults");
  const GstStructure *detection = detection_of(result_of(buffer, 0), 0);
  assert_number(detection, "score", 21);
  fail_unless_equals_string(gst_structure_get_string(detection, "label"), "anomaly");
}
GST_END_TEST;

SUITE("anomaly", TEST(the_texture_of_the_frame_is_forgiven),
      TEST(texture_is_measured_only_where_the_frame_is_inspected), TEST(random_frames_and_settings),
      TEST(specks_across_work_groups_are_found_in_every_frame),
      TEST(the_greatest_radius_overflows_nothing),
      TEST(the_defaults_blacken_what_is_more_than_20_off))
