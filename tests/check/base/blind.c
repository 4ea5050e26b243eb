/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Region detectors pass a frame only if some other frame would have failed. */
#include "expect-regions.h"

#define GROUND 100

static gint draw(GRand *random, gint low, gint high) {
  return g_rand_int_range(random, low, high + 1);
}

static gint beyond_white(const Picture *picture) {
  return picture->bits == 8 ? 320 : 65535;
}

static gboolean is_ok(GstBuffer *buffer) {
  return g_str_equal(gst_structure_get_string(result_of(buffer, 0), "status"), "ok");
}

/* Blocks, and holes in them; sometimes nothing at all. */
static Picture *random_mask(GRand *random, const Picture *like) {
  Picture *mask = picture_new(like->width, like->height, 8, 0);
  for (gint i = draw(random, 0, 9); i > 0; i--)
    picture_fill(mask, draw(random, -2, like->width), draw(random, -2, like->height),
                 draw(random, 1, 12), draw(random, 1, 9), i % 4 ? 255 : 0);
  return mask;
}

/* How many pixels a square of min-width there would add to the region; 0 if it does not lie in the
 * inspected area, or would not join a region that has begun. */
static gint growth(const Rules *rules, const Picture *region, gint area, gint left, gint top) {
  const gint side = rules->min_width;
  const gint reach = rules->merge_distance + 1;
  gint added = 0;
  for (gint i = 0; i < side * side; i++) {
    if (!is_inspected(rules, region, left + i % side, top + i / side))
      return 0;
    added += !PIXEL(region, left + i % side, top + i / side);
  }
  gboolean joins = area == 0;
  for (gint y = top - reach; added && y < top + side + reach; y++)
    for (gint x = left - reach; x < left + side + reach; x++)
      joins |= picture_at(region, x, y);
  return joins ? added : 0;
}

/* Grows regions square by square from random starts, until one has an area that counts. */
static Picture *find_region(GRand *random, const Rules *rules, const Picture *like) {
  const gint pixels = like->width * like->height;
  for (gint attempt = 0; attempt < 300; attempt++) {
    g_autoptr(Picture) region = picture_new(like->width, like->height, 8, 0);
    gint area = 0;
    for (gint idle = 0, at = draw(random, 0, pixels - 1); idle < pixels; at = (at + 1) % pixels) {
      const gint added = growth(rules, region, area, at % like->width, at / like->width);
      idle++;
      if (!added || (rules->max_area && area + added > rules->max_area))
        continue;
      picture_fill(region, at % like->width, at / like->width, rules->min_width, rules->min_width,
                   1);
      if ((area += added) >= rules->min_area)
        return g_steal_pointer(&region);
      idle = 0;
      at = draw(random, 0, pixels - 1);
    }
  }
  return NULL;
}

/* Whether the region fails in black, in white, or as a chequerboard. */
static gboolean fails(Rig *rig, const Picture *good, const Picture *region) {
  for (gint paint = 0; paint < 3; paint++) {
    g_autoptr(Picture) bad = picture_copy(good);
    FOR_EACH_PIXEL (bad, x, y)
      if (paint == 2 || PIXEL(region, x, y))
        PIXEL(bad, x, y) = (paint == 2 ? (x + y) % 2 : paint) * picture_white(good);
    g_autoptr(GstBuffer) buffer = rig_process(rig, bad);
    if (number_of(result_of(buffer, 0), "count") > 0)
      return TRUE;
  }
  return FALSE;
}

static Rules random_limits(GRand *random, const Picture *good, const Picture *mask) {
  Rules rules = random_rules(random, good, 1);
  rules.mask = draw(random, 0, 1) ? mask : NULL;
  rules.output = INPUT;
  rules.threshold = sometimes(random, 20, 0, beyond_white(good));
  rules.min_score = sometimes(random, 0, 0, beyond_white(good));
  rules.min_width = sometimes(random, 1, 2, 7);
  rules.min_area = sometimes(random, draw(random, 1, 20), 1, good->width * good->height * 5 / 4);
  rules.max_area = sometimes(random, 0, rules.min_area, rules.min_area + 12);
  return rules;
}

typedef struct {
  const gchar *name;
  void (*vary)(GRand *random, Rig *rig, const Picture *good, Rules *rules);
} Detector;

static void vary_range(GRand *random, Rig *rig, const Picture *good, Rules *rules) {
  /* A high limit above white is blind even where the low one could fail a frame. */
  const gint low = sometimes(random, 0, 0, GROUND);
  rig_set(rig, "low=%d high=%d", low,
          sometimes(random, 200, GROUND, low ? picture_white(good) : beyond_white(good)));
}

static void vary_nothing(GRand *random, Rig *rig, const Picture *good, Rules *rules) {
}

/* How high a whole region of clanomaly's map can lie has no closed form, so the element knows only
 * how high a pixel can. Between what a chequerboard and a lone pixel reach, ask for lone pixels. */
static void vary_for_neighbours(GRand *random, Rig *rig, const Picture *good, Rules *rules) {
  rules->max_area = 0;
  rules->min_width = rules->polarity == BOTH ? rules->min_width : 1;
  if (MAX(rules->threshold + 1, rules->min_score) > picture_white(good) / 2 ||
      rules->polarity != BOTH)
    *rules = (Rules){PLAIN_RULES, .polarity = rules->polarity, .threshold = rules->threshold,
                     .min_score = rules->min_score};
}

static gboolean a_lone_pixel_fails(Rig *rig, const Picture *good) {
  g_autoptr(Picture) pixel = picture_new(good->width, good->height, 8, 0);
  PIXEL(pixel, 5, 5) = 1;
  g_autoptr(Picture) black = picture_new(good->width, good->height, good->bits, 0);
  g_autoptr(Picture) white =
      picture_new(good->width, good->height, good->bits, picture_white(good));
  return fails(rig, black, pixel) || fails(rig, white, pixel);
}

static void check_property(const Detector *detector, guint seed) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  gint passes = 0;
  for (gint bits = 8; bits <= 16; bits += 8) {
    g_autoptr(Picture) good = picture_new(21, 13, bits, GROUND);
    picture_save(good, scratch_path("good.pgm"));
    g_autoptr(Rig) rig =
        rig_new("%s bit-depth=16 %s%s", detector->name,
                strstr(detector->name, "diff") ? "reference=" : "name=", scratch_path("good.pgm"));
    for (gint i = 0; i < 300; i++) {
      g_autoptr(Picture) mask = random_mask(random, good);
      Rules rules = random_limits(random, good, mask);
      detector->vary(random, rig, good, &rules);
      set_rules(rig, &rules);
      g_autoptr(GstBuffer) buffer = rig_process(rig, good);
      assert_number(result_of(buffer, 0), "count", 0);
      g_autoptr(Picture) region =
          is_ok(buffer) || !rules.max_area ? find_region(random, &rules, good) : NULL;
      const gboolean can_fail =
          region && (fails(rig, good, region) ||
                     (detector->vary == vary_for_neighbours && a_lone_pixel_fails(rig, good)));
      fail_unless(can_fail == is_ok(buffer), "%s, %d bits, case %d: %s", detector->name, bits, i,
                  can_fail ? gst_structure_get_string(result_of(buffer, 0), "why")
                           : "it passes, but no frame fails");
      passes += is_ok(buffer);
    }
  }
  fail_unless(passes > 100 && passes < 500, "%s: %d of 600 pass", detector->name, passes);
}

GST_START_TEST(whenever_a_frame_passes_another_would_have_failed) {
  static const Detector detectors[] = {{"clthreshold", vary_range},
                                       {"clabsdiff bit-depth=16", vary_nothing},
                                       {"clanomaly", vary_for_neighbours}};
  for (guint i = 0; i < G_N_ELEMENTS(detectors); i++)
    check_property(&detectors[i], i);
}
GST_END_TEST;

GST_START_TEST(settings_that_nothing_could_fail_are_named) {
  static const gchar *const cases[][2] = {
      {"clanomaly mask=@", "leaves no pixel"},
      {"clanomaly roi=0,0,4,30 min-width=5", "nowhere wider than 4"},
      {"clanomaly threshold=320", "threshold is 320, but the map cannot get above 255"},
      {"clanomaly min-score=300", "min-score is 300"},
      {"clanomaly roi=0,0,4,3 min-area=13", "more than 12 pixels"},
      {"clanomaly min-width=3 max-area=8", "min-width=3"},
      {"clanomaly radius=2 smooth=2", "cannot get above 12."},
      {"clanomaly polarity=dark min-width=2 threshold=160", "cannot get above 160"},
      {"clanomaly radius=5 polarity=dark relative=true threshold=100", "cannot get above 100"},
      {"clthreshold", "every level of a frame of 8 bits"},
      {"clthreshold high=3000", "every level of a frame of 8 bits"},
      {"clthreshold low=50 high=3000", "No frame could break high"},
      {"clthreshold low=50 polarity=bright", "every level"},
      {"clthreshold high=250 threshold=5", "cannot get above 5"},
      {"videoconvert ! video/x-raw,format=RGBx ! clthreshold color=#807f80 high=128",
       "every level"},
  };
  g_autoptr(Picture) black = picture_new(40, 30, 8, 0);
  g_autoptr(Picture) grey = picture_new(40, 30, 8, GROUND);
  picture_save(black, scratch_path("empty.pgm"));
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GString) line = g_string_new(cases[i][0]);
    g_string_replace(line, "@", scratch_path("empty.pgm"), 1);
    g_autoptr(Rig) rig = rig_new("%s", line->str);
    assert_blind(rig, grey, cases[i][1]);
    take_warnings(rig->bus, "");
    assert_blind(rig, grey, cases[i][1]);
    fail_unless_equals_int(take_warnings(rig->bus, ""), 0);
  }
}
GST_END_TEST;

GST_START_TEST(a_rule_on_flagged_pixels_needs_no_region) {
  g_autoptr(Picture) white = picture_new(8, 4, 8, 255);
  g_autoptr(Rig) rig = rig_new("clthreshold high=200 min-area=1000 expect=flagged-pixels=..9");
  g_autoptr(GstBuffer) buffer = rig_process(rig, white);
  fail_unless(is_ok(buffer) && gst_structure_has_field(result_of(buffer, 0), "broken"));
}
GST_END_TEST;

GST_START_TEST(a_filter_with_a_wrong_setting_lets_nothing_pass_behind_it) {
  static const gchar *const cases[][4] = {
      {"clsobel", "size=4", "size is 4", "size=5"},
      {"clanomaly detect=false", "roi=0,0,99,1", "reaches outside", "roi="}};
  g_autoptr(Picture) in = picture_new(16, 8, 8, 0);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_new("%s ! clthreshold high=9", cases[i][0]);
    gst_buffer_unref(rig_process(rig, in));
    rig_set(rig, "%s", cases[i][1]);
    assert_blind(rig, in, cases[i][2]);
    rig_set(rig, "%s", cases[i][3]);
    g_autoptr(GstBuffer) mended = rig_process(rig, in);
    fail_unless(is_ok(mended) && count_results(mended) == 1);
  }
}
GST_END_TEST;

GST_START_TEST(a_frame_that_is_marked_as_corrupt_is_neither_passed_nor_learned) {
  static const gchar *const lines[] = {"clminmax high=200", "clsobel ! clthreshold high=200",
                                       "clabsdiff learn-frames=2 frames-in-flight=2"};
  g_autoptr(Picture) good = picture_new(16, 8, 8, GROUND);
  for (gsize i = 0; i < G_N_ELEMENTS(lines); i++) {
    g_autoptr(Rig) rig = rig_new("%s", lines[i]);
    gst_buffer_unref(rig_process(rig, good));
    GstBuffer *marked = picture_to_buffer(good, 0);
    GST_BUFFER_FLAG_SET(marked, GST_BUFFER_FLAG_CORRUPTED);
    g_autoptr(GstBuffer) corrupt = gst_harness_push_and_pull(rig->harness, marked);
    fail_unless_equals_string(gst_structure_get_string(result_of(corrupt, 0), "status"), "blind");
    fail_unless_equals_int(take_warnings(rig->bus, "corrupt"), 1);
    g_autoptr(GstBuffer) next = rig_process(rig, good);
    fail_unless_equals_int(is_ok(next), !strstr(lines[i], "learn"));
  }
}
GST_END_TEST;

SUITE("blind", TEST(a_frame_that_is_marked_as_corrupt_is_neither_passed_nor_learned),
      TEST(whenever_a_frame_passes_another_would_have_failed),
      TEST(settings_that_nothing_could_fail_are_named),
      TEST(a_rule_on_flagged_pixels_needs_no_region),
      TEST(a_filter_with_a_wrong_setting_lets_nothing_pass_behind_it))
