/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ways in which clabsdiff could pass a frame without having seen that it is good. */
#include <math.h>

#include "parts.h"

#define assert_verdict(rig, picture, verdict)                                                      \
  fail_unless_equals_string(rig_judge(rig, picture), verdict)

static Picture *disc(gint width, gint height, gdouble share, gint level) {
  Picture *part = picture_new(width, height, 8, 120);
  FOR_EACH_PIXEL (part, x, y)
    if (G_PI * (pow(x - width / 2.0, 2) + pow(y - height / 2.0, 2)) < share * width * height)
      PIXEL(part, x, y) = level;
  return part;
}

GST_START_TEST(no_light_excuses_a_featureless_frame) {
  static const gdouble cases[][3] = {
      {0.2, 150, 0}, {0.5, 150, 0}, {0.01, 150, 2}, {0.2, 90, 2}, {0.3, 145, 1}};
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (gint i = 0; i < scaled(G_N_ELEMENTS(cases), 1); i++) {
    const gdouble noise = cases[i][2];
    g_autoptr(Picture) part = disc(scaled(96, 24), scaled(72, 16), cases[i][0], (gint)cases[i][1]);
    g_autoptr(Picture) good = part_seen(random, part, 1, 0, noise);
    g_autoptr(Rig) rig = rig_with_reference(good, "normalize=true min-area=12");
    for (gint level = scaled(0, 70); level <= 255; level += scaled(5, 175)) {
      g_autoptr(Picture) plain = part_seen(random, part, 0, level, noise);
      fail_if(g_str_equal(rig_judge(rig, plain), "pass"), "case %d, level %d", i, level);
    }
    for (gint tenths = 6; tenths <= scaled(16, 6); tenths++) {
      g_autoptr(Picture) relit = part_seen(random, part, tenths / 10.0, 0, noise);
      fail_unless(g_str_equal(rig_judge(rig, relit), "pass"), "case %d, gain %d", i, tenths);
    }
  }
}
GST_END_TEST;

GST_START_TEST(noise_is_no_feature) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(Picture) part = picture_new(scaled(320, 24), scaled(240, 8), 8, 120);
  g_autoptr(Picture) good = part_seen(random, part, 1, 0, 5);
  g_autoptr(Rig) rig = rig_with_reference(good, "normalize=true min-area=12");
  for (gint tenths = 6; tenths <= scaled(14, 6); tenths += 2) {
    g_autoptr(Picture) relit = part_seen(random, part, tenths / 10.0, 0, 5);
    assert_verdict(rig, relit, "pass");
  }
}
GST_END_TEST;

/* Noise, as it is or smeared as by demosaicing, on even or on shaded ground. */
static Picture *plain_part(GRand *random, gint kind) {
  g_autoptr(Picture) ground = picture_new(scaled(320, 32), scaled(240, 16), 8, 150);
  FOR_EACH_PIXEL (ground, x, y)
    PIXEL(ground, x, y) += kind & 1 ? (x - y) / 20 : 0;
  g_autoptr(Picture) noisy = part_seen(random, ground, 1, 0, 3);
  Picture *part = picture_copy(noisy);
  FOR_EACH_PIXEL (part, x, y)
    if (kind & 2)
      PIXEL(part, x, y) = (PIXEL(noisy, x, y) + picture_at(noisy, x + 1, y) +
                           picture_at(noisy, x, y + 1) + picture_at(noisy, x + 1, y + 1)) /
                          4;
  return part;
}

GST_START_TEST(no_shift_is_invented_to_hide_a_chip) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (gint kind = 0; kind < scaled(4, 1); kind++) {
    g_autoptr(Picture) good = plain_part(random, kind);
    g_autoptr(Rig) rig = rig_with_reference(good, "min-area=12");
    for (gint i = 0; i < scaled(20, 1); i++) {
      g_autoptr(Picture) in = plain_part(random, kind);
      picture_fill(in, i % 2 ? in->width - 6 : 0, scaled(50, 2), 6, 140, 0);
      rig_set(rig, "align=%d align-tiles=%d flex=%d", scaled(8, 2), i % 5 == 3 ? 4 : 1,
              i % 5 == 4 ? 8 : 0);
      g_autoptr(GstBuffer) buffer = rig_process(rig, in);
      assert_number(result_of(buffer, 0), "shift-x", 0);
      assert_number(result_of(buffer, 0), "shift-y", 0);
      assert_number(result_of(buffer, 0), "count", 1);
    }
  }
}
GST_END_TEST;

GST_START_TEST(a_search_that_runs_out_says_so) {
  static const gint cases[][4] = {{2, 3, 0, TRUE},   {2, 2, -2, FALSE}, {8, 20, 0, TRUE},
                                  {8, -3, -9, TRUE}, {8, 8, -8, FALSE}, {16, 0, 30, TRUE}};
  g_autoptr(Picture) good = disc(scaled(320, 24), scaled(240, 20), 0.2, 135);
  g_autoptr(Rig) rig = rig_with_reference(good, "");
  for (gint i = 0; i < scaled(G_N_ELEMENTS(cases), 2); i++) {
    const gint *c = cases[i];
    g_autoptr(Picture) in = part_moved(good, c[1], c[2]);
    rig_set(rig, "align=%d", c[0]);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    const GstStructure *result = result_of(buffer, 0);
    fail_unless_equals_int(gst_structure_has_field(result, "shift-exceeded"), c[3]);
    fail_unless_equals_string(gst_structure_get_string(result, "status"), c[3] ? "blind" : "ok");
  }
}
GST_END_TEST;

GST_START_TEST(a_defect_in_the_strip_that_is_uncovered_is_found) {
  static const gchar *const settings[] = {"align=6", "flex=8", "align=6 align-tiles=2 shadows=true",
                                          "align=6 flex=2 normalize=true"};
  static const gint ways[][2] = {{1, 0}, {0, -1}, {-1, 1}, {-1, 0}, {0, 1}};
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  g_autoptr(Picture) part = picture_new(scaled(96, 40), scaled(80, 36), 8, 150);
  FOR_EACH_PIXEL (part, x, y)
    if (MIN(x, part->width - 1 - x) >= 12 && MIN(y, part->height - 1 - y) >= 12)
      PIXEL(part, x, y) = (gint)(150 + 50 * sin(x / 4.0) + 40 * cos(y / 3.5 + x / 9.0));
  g_autoptr(Picture) good = part_seen(random, part, 1, 0, 2);
  for (gint i = 0; i < scaled(G_N_ELEMENTS(settings), 2); i++) {
    g_autoptr(Rig) rig = rig_with_reference(good, settings[i]);
    rig_set(rig, "min-width=3 threshold=40");
    for (gint j = 0; j < scaled(G_N_ELEMENTS(ways), 1); j++) {
      const gint *way = ways[j];
      g_autoptr(Picture) moved = part_moved(part, 4 * way[0], 4 * way[1]);
      g_autoptr(Picture) in = part_seen(random, moved, 1, 0, 2);
      fail_unless(g_str_equal(rig_judge(rig, in), "pass"), "%s, way %d", settings[i], j);
      picture_fill(in, (1 - way[0]) * (in->width - 3) / 2, (1 - way[1]) * (in->height - 3) / 2, 3,
                   3, j % 2 ? 210 : 90);
      fail_unless(g_str_equal(rig_judge(rig, in), "fail"), "%s, way %d", settings[i], j);
    }
  }
}
GST_END_TEST;

GST_START_TEST(a_soft_stain_on_a_plain_surface_is_no_shadow) {
  g_autoptr(GRand) random = g_rand_new_with_seed(6);
  for (gint i = 0; i < scaled(4, 1); i++) {
    g_autoptr(Picture) part = picture_noise(random, scaled(480, 32), scaled(240, 16), 8, 90, 130);
    picture_fill(part, i / 2 * 32, 0, part->width, part->height, 150);
    g_autoptr(Picture) good = part_seen(random, part, 1, 0, 2);
    g_autoptr(Rig) rig = rig_with_reference(good, "shadows=true min-area=12");
    FOR_EACH_PIXEL (part, x, y)
      PIXEL(part, x, y) +=
          (gint)((i % 2 ? 30 : -40) *
                 exp(-pow(hypot(x - 0.6 * part->width, y - part->height / 2.0) / 70, 2)));
    assert_verdict(rig, good, "pass");
    for (gint frame = 0; frame < scaled(20, 2); frame++) {
      g_autoptr(Picture) in = part_seen(random, part, 1, 0, 2);
      fail_unless(g_str_equal(rig_judge(rig, in), "fail"), "case %d, frame %d", i, frame);
    }
  }
}
GST_END_TEST;

GST_START_TEST(an_area_that_the_shift_uncovers_is_blind) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  g_autoptr(Picture) good = picture_noise(random, 40, 20, 8, 0, 255);
  g_autoptr(Picture) in = part_moved(good, 3, 0);
  g_autoptr(Rig) rig = rig_with_reference(good, "align=3 roi=0,0,3,20");
  assert_verdict(rig, good, "pass");
  assert_blind(rig, in, "no reference under the roi");

  g_autoptr(Picture) mask = picture_new(40, 20, 8, 0);
  for (gint covered = 0; covered < 2; covered++) {
    picture_fill(mask, 0, 0, 3, 20, 255);
    PIXEL(mask, 33, 19) = 255 * covered;
    picture_save(mask, scratch_path("strip.pgm"));
    rig_set(rig, "roi= mask=%s", scratch_path("strip.pgm"));
    assert_verdict(rig, in, covered ? "pass" : "unknown");
  }
}
GST_END_TEST;

GST_START_TEST(an_area_that_the_bend_uncovers_is_blind) {
  g_autoptr(Picture) good = picture_new(32, 16, 8, 0);
  FOR_EACH_PIXEL (good, x, y)
    PIXEL(good, x, y) = (gint)(128 + 50 * sin(x / 3.0) + 40 * cos(y / 2.5));
  g_autoptr(Rig) rig = rig_with_reference(good, "flex=4 threshold=100");
  for (gint way = -1; way <= 1; way += 2) {
    g_autoptr(Picture) moved = part_moved(good, 2 * way, 0);
    rig_set(rig, "roi=%d,0,1,16", way > 0 ? 0 : 31);
    assert_verdict(rig, good, "pass");
    assert_blind(rig, moved, "no reference under the roi");
    rig_set(rig, "roi=%d,0,1,16", way > 0 ? 31 : 0);
    assert_verdict(rig, moved, "pass");
  }
}
GST_END_TEST;

GST_START_TEST(a_tolerated_speck_does_not_vouch_for_a_featureless_frame) {
  g_autoptr(Picture) good = disc(24, 16, 0.3, 145);
  g_autoptr(Picture) plain = picture_new(24, 16, 8, 70);
  PIXEL(plain, 1, 1) = 110;
  g_autoptr(Rig) rig = rig_with_reference(good, "normalize=true expect=count=..2");
  assert_result(rig, plain, "blind", 1);
}
GST_END_TEST;

GST_START_TEST(a_filter_is_blind_where_a_detector_would_be) {
  g_autoptr(Picture) good = disc(24, 16, 0.3, 145);
  g_autoptr(Picture) plain = picture_new(24, 16, 8, 70);
  g_autoptr(Rig) rig = rig_with_reference(good, "normalize=true detect=false");
  g_autoptr(GstBuffer) seen = rig_process(rig, good);
  fail_unless_equals_int(count_results(seen), 0);
  assert_blind(rig, plain, "lacks features");
  rig_set(rig, "normalize=false align=2");
  g_autoptr(Picture) moved = part_moved(good, 3, 0);
  assert_blind(rig, moved, "ran out");
  rig_set(rig, "align=0 output=mask threshold=300");
  assert_blind(rig, plain, "threshold is 300");
}
GST_END_TEST;

GST_START_TEST(a_frame_that_broke_an_earlier_rule_is_not_learned) {
  g_autoptr(Picture) dark = picture_new(20, 6, 8, 10);
  g_autoptr(Picture) good = picture_new(20, 6, 8, 100);
  g_autoptr(Picture) bad = picture_new(20, 6, 8, 60);
  g_autoptr(Rig) rig = rig_new("clminmax expect=mean=40.. ! clabsdiff learn-frames=2");
  assert_verdict(rig, dark, "fail");
  assert_verdict(rig, good, "unknown");
  assert_verdict(rig, good, "unknown");
  assert_verdict(rig, bad, "fail");
  assert_verdict(rig, good, "pass");
}
GST_END_TEST;

GST_START_TEST(a_band_that_holds_every_frame_is_blind) {
  static const struct {
    const gchar *settings, *verdict;
  } cases[] = {
      {"edge-tolerance=2", "unknown"},
      {"edge-tolerance=2 threshold=9", "pass"},
      {"edge-tolerance=2 threshold=9 min-score=11", "unknown"},
      {"threshold=245", "unknown"},
      {"threshold=244", "pass"},
      {"polarity=dark", "pass"},
      {"polarity=dark roi=0,0,4,12", "unknown"},
      {"polarity=bright roi=0,0,4,12", "pass"},
      {"polarity=dark min-width=5", "unknown"},
      {"polarity=dark min-area=49", "unknown"},
      {"polarity=dark min-area=49 merge-distance=4", "pass"},
      {"edge-tolerance=2 normalize=true", "unknown"},
  };
  g_autoptr(Picture) stripes = picture_new(38, 12, 8, 10);
  for (gint x = 4; x < stripes->width; x += 8)
    picture_fill(stripes, x, 0, 4, 12, 245);
  for (gint i = 0; i < scaled(G_N_ELEMENTS(cases), 2); i++) {
    g_autoptr(Rig) rig = rig_with_reference(stripes, cases[i].settings);
    if (strstr(cases[i].settings, "edge-tolerance"))
      rig_set(rig, "roi=2,0,34,12");
    for (gint frame = 0; frame < 2; frame++)
      fail_unless(g_str_equal(rig_judge(rig, stripes), cases[i].verdict), "%s", cases[i].settings);
  }
}
GST_END_TEST;

GST_START_TEST(a_spread_learned_from_rubbish_is_blind) {
  g_autoptr(Picture) dark = picture_new(20, 6, 8, 80);
  g_autoptr(Picture) bright = picture_new(20, 6, 8, 180);
  g_autoptr(Rig) rig = rig_new("clabsdiff learn-frames=2");
  assert_result(rig, dark, "learning", 0);
  assert_result(rig, bright, "learning", 0);
  assert_blind(rig, dark, "No frame could fail");
  rig_set(rig, "sigma=1");
  assert_verdict(rig, dark, "pass");
  rig_set(rig, "sigma=2.5");
  assert_blind(rig, dark, "No frame could fail");
}
GST_END_TEST;

static gchar *digest_of(const gchar *path) {
  gsize size = 0;
  g_autofree gchar *data = read_file(path, &size);
  return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)data, size);
}

static void assert_file(const gchar *path, const gchar *digest, gboolean same) {
  g_autofree gchar *now = digest_of(path);
  fail_unless_equals_int(g_str_equal(now, digest), same);
}

GST_START_TEST(only_the_user_replaces_what_was_learned) {
  const gchar *path = scratch_path("part.ref");
  g_autoptr(Picture) good = picture_new(20, 6, 8, 100);
  g_autoptr(Picture) bad = picture_new(20, 6, 8, 200);
  g_autoptr(Picture) larger = picture_new(24, 6, 8, 200);
  g_autoptr(Picture) deeper = picture_new(20, 6, 16, 200);
  g_autoptr(Rig) rig = rig_new("clabsdiff learn-frames=2 save-reference=%s", path);
  assert_result(rig, good, "learning", 0);
  assert_result(rig, good, "learning", 0);
  g_autofree gchar *digest = digest_of(path);

  for (gint i = 0; i < 3; i++)
    assert_blind(rig, larger, "is 20x6 but the stream is 24x6");
  fail_unless_equals_int(take_warnings(rig->bus, "24x6"), 1);
  assert_blind(rig, deeper, "has 8 bits");
  assert_verdict(rig, bad, "fail");
  g_object_set(rig->element, "reference", NULL, NULL);
  assert_verdict(rig, bad, "fail");
  rig_set(rig, "reference= learn-frames=2 sigma=3");
  assert_verdict(rig, bad, "fail");
  rig_set(rig, "reference=%s", scratch_path("missing.png"));
  assert_blind(rig, bad, "missing.png");
  rig_set(rig, "reference=");
  assert_verdict(rig, bad, "fail");
  assert_verdict(rig, good, "pass");
  assert_file(path, digest, TRUE);

  assert_blind(rig, larger, "24x6");
  g_signal_emit_by_name(rig->element, "learn");
  assert_result(rig, larger, "learning", 0);
  assert_result(rig, larger, "learning", 0);
  assert_verdict(rig, larger, "pass");
  assert_file(path, digest, FALSE);
}
GST_END_TEST;

GST_START_TEST(a_restart_does_not_overwrite_the_file) {
  const gchar *path = scratch_path("first.ref");
  g_autoptr(GstElement) pipeline = pipeline_new(
      "videotestsrc name=camera num-buffers=2 pattern=black ! video/x-raw,format=GRAY8,width=20,"
      "height=6 ! clabsdiff learn-frames=1 save-reference=%s ! fakesink",
      path);
  g_autoptr(GstElement) camera = gst_bin_get_by_name(GST_BIN(pipeline), "camera");
  pipeline_run(pipeline);
  g_autofree gchar *digest = digest_of(path);
  gst_util_set_object_arg(G_OBJECT(camera), "pattern", "white");
  pipeline_run(pipeline);
  assert_file(path, digest, TRUE);
}
GST_END_TEST;

GST_START_TEST(the_blank_of_a_missing_part_is_not_learned) {
  g_autoptr(Picture) belt = picture_new(32, 24, 8, 20);
  g_autoptr(Picture) part = picture_copy(belt);
  picture_fill(part, 12, 8, 8, 8, 200);
  g_autoptr(Rig) rig = rig_new(
      "clthreshold high=100 output=input ! clfixture size=12x12 ! clabsdiff learn-frames=2");
  for (gint i = 0; i < 5; i++) {
    g_autoptr(GstBuffer) buffer = rig_process(rig, i == 1 || i == 4 ? belt : part);
    const GstStructure *result = result_of(buffer, count_results(buffer) - 1);
    fail_unless_equals_string(gst_structure_get_string(result, "status"),
                              i < 3 ? "learning" : "ok");
    assert_number(result, "count", i == 4);
  }
}
GST_END_TEST;

GST_START_TEST(the_previous_frame_does_not_replace_a_file_that_was_unset) {
  g_autoptr(Picture) good = picture_new(20, 6, 8, 100);
  g_autoptr(Picture) bad = picture_new(20, 6, 8, 200);
  g_autoptr(Rig) rig = rig_with_reference(good, "");
  assert_verdict(rig, good, "pass");
  rig_set(rig, "reference=");
  for (gint frame = 0; frame < 3; frame++)
    assert_blind(rig, bad, "The reference was unset");
  rig_set(rig, "reference=%s", scratch_path("good.pgm"));
  assert_verdict(rig, good, "pass");
}
GST_END_TEST;

GST_START_TEST(a_defect_is_not_hidden_by_max_area) {
  static const gchar *const cases[][2] = {{"", "fail"},
                                          {"expect=count=..2", "fail"},
                                          {"expect=flagged-pixels=..60", "pass"},
                                          {"expect=count=1", "pass"}};
  g_autoptr(Picture) good = picture_new(20, 6, 8, 100);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Picture) in = picture_copy(good);
    picture_fill(in, 0, 0, 7, 3, 200);
    PIXEL(in, 19, 5) += i == 3 ? 100 : 0;
    g_autoptr(Rig) rig = rig_with_reference(good, "max-area=20");
    rig_set(rig, "threshold=20%s%s", i ? " " : "", cases[i][0]);
    assert_verdict(rig, in, cases[i][1]);
    assert_verdict(rig, good, i == 3 ? "fail" : "pass");
  }
}
GST_END_TEST;

GST_START_TEST(a_threshold_above_the_white_of_12_bits_is_blind) {
  g_autoptr(Picture) good = picture_new(20, 6, 16, 3000);
  g_autoptr(Rig) rig = rig_with_reference(good, "threshold=5000");
  assert_blind(rig, good, "12 bits");
  rig_set(rig, "bit-depth=16");
  assert_verdict(rig, good, "pass");
}
GST_END_TEST;

SUITE("absdiff-unseen", TEST(no_light_excuses_a_featureless_frame), TEST(noise_is_no_feature),
      TEST(no_shift_is_invented_to_hide_a_chip),
      TEST(a_defect_in_the_strip_that_is_uncovered_is_found),
      TEST(a_soft_stain_on_a_plain_surface_is_no_shadow), TEST(a_search_that_runs_out_says_so),
      TEST(an_area_that_the_shift_uncovers_is_blind), TEST(an_area_that_the_bend_uncovers_is_blind),
      TEST(a_tolerated_speck_does_not_vouch_for_a_featureless_frame),
      TEST(a_filter_is_blind_where_a_detector_would_be),
      TEST(a_frame_that_broke_an_earlier_rule_is_not_learned),
      TEST(a_band_that_holds_every_frame_is_blind), TEST(a_spread_learned_from_rubbish_is_blind),
      TEST(only_the_user_replaces_what_was_learned), TEST(a_restart_does_not_overwrite_the_file),
      TEST(the_previous_frame_does_not_replace_a_file_that_was_unset),
      TEST(a_defect_is_not_hidden_by_max_area),
      TEST(a_threshold_above_the_white_of_12_bits_is_blind),
      TEST(the_blank_of_a_missing_part_is_not_learned))
