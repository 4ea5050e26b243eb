/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gio/gio.h>

#include "expect-regions.h"
#include "judged.h"

#define MAP_BEGINS "float map(Frame frame, int x, int y, float4 parameters) {"

static const gchar *write_source(const gchar *name, const gchar *text) {
  return scratch_file(name, text, -1);
}

/* The manual's one block of C, which is built into this program. */
static const gchar *write_example(void) {
  g_autoptr(GBytes) page = g_resources_lookup_data("/manual/clkernel.md", 0, NULL);
  g_auto(GStrv) parts = g_strsplit(g_bytes_get_data(page, NULL), "```", 3);
  fail_unless(g_str_has_prefix(parts[1], "c\n"));
  return write_source("streaks.cl", parts[1] + 2);
}

static Picture *streaks(const Picture *in, gint reach) {
  Picture *deviation = picture_copy(in);
  FOR_EACH_PIXEL (in, x, y) {
    const gint left = picture_at(in, x - reach, y);
    const gint right = picture_at(in, x + reach, y);
    PIXEL(deviation, x, y) -= CLAMP(PIXEL(in, x, y), MIN(left, right), MAX(left, right));
  }
  return deviation;
}

/* A new size or depth compiles again, so there are few of them. */
GST_START_TEST(the_manuals_example_matches_a_scalar_version) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_autoptr(Rig) rig = rig_new("clkernel source=%s", write_example());
  for (gint bits = 8; bits <= 16; bits += 8) {
    for (gint i = 0; i < scaled(20, 2); i++) {
      g_autoptr(Picture) in =
          picture_noise(random, scaled(75, 21), scaled(37, 5), bits, 0, (1 << bits) - 1);
      const gint reach = g_rand_int_range(random, 1, 9);
      g_autoptr(Picture) deviation = streaks(in, reach);
      Rules rules = random_rules(random, in, picture_white(in) / 8);
      rules.output = i % 2 ? MAP : rules.output;
      set_rules(rig, &rules);
      rig->padding = i % 3;
      gst_buffer_unref(
          expect_regions(rig, in, deviation, &rules, rig_set(rig, "parameters=%d", reach)));
    }
  }
}
GST_END_TEST

GST_START_TEST(a_filter_has_its_position_its_parameters_and_helpers) {
  const gchar *path = write_source(
      "filter.cl",
      "\xEF\xBB\xBF// Saved on Windows, by Jos\xE9\r\n"
      "float corner(Frame f) { return pixel(f, 999, 999) + frame_size(f).y; }\r\n" MAP_BEGINS
      "\r\n  return dot(parameters, (float4)(x, y, corner(frame), WHITE));\r\n} // \\");
  g_autoptr(Rig) rig =
      rig_new("clkernel source=%s output=map detect=false frames-in-flight=2", path);
  g_object_set(rig->element, "parameters", "20,\u00a03,0.25 , \u22122e-1 # a ramp", NULL);
  g_autoptr(Picture) in = picture_new(19, 6, 8, 1);
  g_autoptr(Picture) expected = picture_copy(in);
  PIXEL(in, 18, 5) = 201;
  FOR_EACH_PIXEL (in, x, y)
    PIXEL(expected, x, y) = MIN(20 * x + 3 * y + 1, 255); /* 207 / 4 - 51 rounds to 1 */
  g_autoptr(GstBuffer) buffer = rig_process(rig, in);
  g_autoptr(Picture) out = rig_picture(rig, buffer);
  assert_same_picture(out, expected, "filter");
  fail_unless_equals_int(count_results(buffer), 0);
}
GST_END_TEST

GST_START_TEST(the_frames_size_follows_the_stream) {
  const gchar *path = write_source("size.cl", MAP_BEGINS
                                   "return 10 * frame_size(frame).x + frame_size(frame).y; }");
  g_autoptr(Rig) rig = rig_new("clkernel source=%s output=map detect=false", path);
  for (gint width = 9; width <= 19; width += 10) {
    g_autoptr(Picture) in = picture_new(width, width / 3, 8, 0);
    g_autoptr(Picture) out = rig_filter(rig, in);
    fail_unless_equals_int(PIXEL(out, 0, 0), 10 * in->width + in->height);
  }
}
GST_END_TEST

GST_START_TEST(what_is_not_a_number_fails) {
  const gchar *path = write_source("ratio.cl", MAP_BEGINS
                                   "return 100 * pixel(frame, x, y) / pixel(frame, 0, 0) - 100; }");
  g_autoptr(Rig) rig = rig_new("clkernel source=%s threshold=10", path);
  g_autoptr(Picture) lit = picture_new(9, 3, 8, 80);
  g_autoptr(Picture) black = picture_new(9, 3, 8, 0);
  for (gint polarity = BOTH; polarity <= BRIGHT; polarity++) {
    rig_set(rig, "polarity=%d", polarity);
    assert_judged(rig, lit, "pass");
    assert_judged(rig, black, "fail*");
  }
}
GST_END_TEST

GST_START_TEST(a_mistake_is_reported_with_the_users_line) {
  const gchar *cases[][3] = {
      {"/* One\r\n   two */\r\n" MAP_BEGINS "\r\n  return pixl;\r\n}", "my map.cl:4:", "pixl"},
      {MAP_BEGINS "\n  if (x)\n    return 1;\n}\n", "my map.cl:4:", "non-void"},
      {MAP_BEGINS "\n  float sum;\n  return sum;\n}\n", "my map.cl:3:", "uninitialized"},
      {"float other(void) { return 1; }", "after the end of my map.cl", "'map'"}};
  g_autoptr(Picture) in = picture_new(9, 3, 8, 80);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_new("clkernel source=\"%s\"", write_source("my map.cl", cases[i][0]));
    assert_refused(rig, in, cases[i][1], cases[i][2]);
  }
}
GST_END_TEST

GST_START_TEST(wrong_settings_are_refused_at_the_start) {
  const gchar *wide = scratch_path("wide.cl");
  write_file(wide, "\xFF\xFEm\0l\0", 6);
  const gchar *example = write_example();
  const gchar *cases[][3] = {{"", "", "no source"},
                             {"missing.cl", "", "missing.cl"},
                             {wide, "", "UTF-8"},
                             {write_source("empty.cl", ""), "", "empty"},
                             {example, "1,2,3,4,5", "four"},
                             {example, "1,,2", "four"},
                             {example, "1 2", "four"},
                             {example, "1,5", "decimals with a point"},
                             {example, "1e99", "four"}};
  g_autoptr(Picture) in = picture_new(9, 3, 8, 80);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig =
        rig_new("clkernel source=\"%s\" parameters=\"%s\"", cases[i][0], cases[i][1]);
    assert_refused(rig, in, cases[i][2]);
  }
}
GST_END_TEST

GST_START_TEST(a_source_can_be_edited_while_playing) {
  const gchar *path = write_source("live.cl", MAP_BEGINS "return 0; }");
  g_autoptr(Rig) rig = rig_new("clkernel source=%s", path);
  g_autoptr(Picture) in = picture_new(9, 3, 8, 80);
  assert_judged(rig, in, "pass");

  write_source("live.cl", MAP_BEGINS "\nreturn 9 }");
  g_autoptr(GstStructure) again =
      gst_structure_new("settings", "source", G_TYPE_STRING, path, NULL);
  fail_if(gst_cl_element_apply(rig->element, again, NULL));
  rig_set(rig, "roi=0,0,8,2");
  assert_judged(rig, in, "pass");
  rig_set(rig, "source=%s", path);
  assert_judged(rig, in, "unknown*live.cl:2:*");

  write_source("live.cl", MAP_BEGINS "\nreturn 9; }");
  rig_set(rig, "source=%s", path);
  assert_judged(rig, in, "fail*");
  rig_set(rig, "parameters=x");
  assert_judged(rig, in, "unknown*four numbers*");
}
GST_END_TEST

SUITE("kernel", TEST(the_manuals_example_matches_a_scalar_version),
      TEST(a_filter_has_its_position_its_parameters_and_helpers),
      TEST(the_frames_size_follows_the_stream), TEST(what_is_not_a_number_fails),
      TEST(a_mistake_is_reported_with_the_users_line),
      TEST(wrong_settings_are_refused_at_the_start), TEST(a_source_can_be_edited_while_playing))
