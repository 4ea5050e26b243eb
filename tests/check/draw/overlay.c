/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "madeup.h"

#define BOXES_ONLY "cloverlay show-labels=false show-scores=false"

static GstBuffer *buffer_with_box(Rig *rig, const Picture *picture, const gchar *label,
                                  GstVideoRectangle box) {
  gst_harness_set_src_caps(rig->harness, picture_caps(picture));
  GstBuffer *buffer = picture_to_buffer(picture, rig->padding);
  add_result(buffer, picture->width, picture->height, label, &box, 1);
  return buffer;
}

static Picture *draw(Rig *rig, const Picture *picture, const gchar *label, GstVideoRectangle box) {
  g_autoptr(GstBuffer) out =
      gst_harness_push_and_pull(rig->harness, buffer_with_box(rig, picture, label, box));
  return rig_picture(rig, out);
}

/* Two pixels of white around the box, then one of black. */
static Picture *expect_box(const Picture *ground, GstVideoRectangle box, gint white) {
  Picture *expected = picture_copy(ground);
  FOR_EACH_PIXEL (ground, x, y) {
    const gint distance =
        MAX(MAX(box.x - x, x - (box.x + box.w - 1)), MAX(box.y - y, y - (box.y + box.h - 1)));
    if (distance >= 1 && distance <= 3)
      PIXEL(expected, x, y) = distance == 3 ? 0 : white;
  }
  return expected;
}

/* The bounds of the pixels that have `value`, or if `equal` is false, another. */
static GstVideoRectangle bounds(const Picture *picture, gint value, gboolean equal) {
  gint left = G_MAXINT, top = G_MAXINT, right = -1, bottom = -1;
  FOR_EACH_PIXEL (picture, x, y) {
    if ((PIXEL(picture, x, y) == value) == equal) {
      left = MIN(left, x), top = MIN(top, y);
      right = MAX(right, x), bottom = MAX(bottom, y);
    }
  }
  fail_unless(right >= 0, "there is no such pixel");
  return (GstVideoRectangle){left, top, right - left + 1, bottom - top + 1};
}

GST_START_TEST(grey_frames_get_a_box_and_no_other_change) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  const GstVideoRectangle box = {11, 9, 6, 1};
  const struct {
    gint bits, low, high, bit_depth;
  } cases[] = {{8, 0, 9, 16}, {8, 246, 255, 16}, {16, 0, 65535, 16}, {16, 0, 4095, 12}};
  g_autoptr(Rig) rig = rig_new(BOXES_ONLY);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Picture) in =
        picture_noise(random, 41, 23, cases[i].bits, cases[i].low, cases[i].high);
    const gchar *what = rig_set(rig, "bit-depth=%d", cases[i].bit_depth);
    rig->padding = 2 * (gint)i;
    g_autoptr(Picture) out = draw(rig, in, "spot", box);
    g_autoptr(Picture) expected =
        expect_box(in, box, cases[i].bit_depth == 12 ? 4095 : picture_white(in));
    assert_same_picture(out, expected, what);
  }
}
GST_END_TEST;

GST_START_TEST(every_colour_format_gets_the_colour) {
  const gchar *formats[] = {"NV12", "NV21", "I420", "YV12", "Y42B", "Y444", "YUY2",
                            "UYVY", "YVYU", "AYUV", "RGB",  "BGR",  "RGBx", "BGRx",
                            "xRGB", "xBGR", "RGBA", "BGRA", "ARGB", "ABGR"};
  g_autoptr(Picture) in = picture_new(65, 49, 8, 90);
  for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
    g_autoptr(Rig) rig = rig_new("videoconvert ! video/x-raw,format=%s ! " BOXES_ONLY
                                 " color=0xe04010 line-width=10 ! videoconvert ! "
                                 "capsfilter caps=video/x-raw,format=RGBx",
                                 formats[i]);
    g_autoptr(GstBuffer) out = gst_harness_push_and_pull(
        rig->harness, buffer_with_box(rig, in, "", (GstVideoRectangle){20, 20, 12, 12}));
    guint8 row[65][4];
    gst_buffer_extract(out, 26 * sizeof row, row, sizeof row);
    const guint8 *line = row[15];
    fail_unless(ABS(line[0] - 0xe0) <= 4 && ABS(line[1] - 0x40) <= 4 && ABS(line[2] - 0x10) <= 4,
                "%s: the line is %d,%d,%d", formats[i], line[0], line[1], line[2]);
    fail_unless(memcmp(row[26], row[60], 3) == 0, "%s: the inside has changed", formats[i]);
  }
}
GST_END_TEST;

GST_START_TEST(boxes_follow_a_videoscale) {
  const struct {
    const gchar *scale, *overlay;
    GstVideoRectangle box;
  } cases[] = {
      {"! video/x-raw,width=200,height=100", "", {80, 40, 20, 20}},
      {"! video/x-raw,width=50,height=100", "", {20, 40, 5, 20}},
      {"! video/x-raw,width=200,height=200,pixel-aspect-ratio=1/1", "", {80, 90, 20, 20}},
      {"! video/x-raw,width=300,height=50,pixel-aspect-ratio=1/1", "", {140, 20, 10, 10}},
      {"add-borders=false ! video/x-raw,width=200,height=200,pixel-aspect-ratio=1/1",
       "letterbox=false",
       {80, 80, 20, 40}},
  };
  g_autoptr(Picture) in = picture_new(100, 50, 8, 100);
  picture_fill(in, 40, 20, 10, 10, 200);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_new("videoscale method=nearest-neighbour %s ! " BOXES_ONLY " %s",
                                 cases[i].scale, cases[i].overlay);
    g_autoptr(Picture) out = draw(rig, in, "", (GstVideoRectangle){40, 20, 10, 10});
    const GstVideoRectangle box = cases[i].box;
    const GstVideoRectangle line = bounds(out, 255, TRUE);
    const GstVideoRectangle spot = bounds(out, 200, TRUE);
    fail_unless(line.x == box.x - 2 && line.y == box.y - 2 && line.w == box.w + 4 &&
                    line.h == box.h + 4,
                "%s: the line is at %d,%d,%d,%d", cases[i].scale, line.x, line.y, line.w, line.h);
    fail_unless(spot.w >= box.w - 1 && spot.h >= box.h - 1, "%s: beside the spot", cases[i].scale);
  }
}
GST_END_TEST;

GST_START_TEST(captions_stay_in_the_frame_and_off_the_defect) {
  g_autoptr(Picture) in = picture_new(200, 100, 8, 100);
  g_autoptr(Rig) rig = rig_new("cloverlay");
  g_autoptr(Picture) above = draw(rig, in, "scratch", (GstVideoRectangle){50, 50, 4, 4});
  const GstVideoRectangle both = bounds(above, 100, FALSE);
  fail_unless(both.x == 47 && both.y < 37 && both.y + both.h == 57 && both.w > 40);
  gint lit = 0; /* at this size, a thin font reaches no pure white */
  FOR_EACH_PIXEL (above, x, y)
    lit += y < 47 && PIXEL(above, x, y) > 128;
  fail_unless(lit >= 20, "the caption has no letters: %d bright pixels", lit);
  fail_unless_equals_int(PIXEL(above, 51, 51), 100);

  g_autoptr(Picture) below = draw(rig, in, "scratch", (GstVideoRectangle){192, 4, 4, 4});
  const GstVideoRectangle moved = bounds(below, 100, FALSE);
  fail_unless(moved.y == 1 && moved.h == both.h && moved.w == both.w);

  rig_set(rig, "show-labels=false");
  g_autoptr(Picture) score = draw(rig, in, "scratch", (GstVideoRectangle){50, 50, 4, 4});
  fail_unless(bounds(score, 100, FALSE).w < 20 && bounds(score, 100, FALSE).h == both.h);

  rig_set(rig, "show-labels=true font-size=32");
  g_autoptr(Picture) large = draw(rig, in, "scratch", (GstVideoRectangle){50, 50, 4, 4});
  fail_unless(bounds(large, 255, TRUE).y < 45, "the letters are not white");
}
GST_END_TEST;

GST_START_TEST(any_box_and_label_is_clipped) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autofree gchar *endless = g_strnfill(20000, 'W');
  const gchar *labels[] = {"", "<b>%s%n</b>\n\"", "キズ \xef\xbf\xbf", endless};
  g_autoptr(Rig) rig = rig_new("cloverlay");
  rig->padding = 4;
  for (gint i = 0; i < 60; i++) {
    g_autoptr(Picture) in = picture_new(g_rand_int_range(random, 1, i % 3 ? 60 : 3),
                                        g_rand_int_range(random, 1, 60), 8, 100);
    const GstVideoRectangle box = {g_rand_int_range(random, 0, in->width),
                                   g_rand_int_range(random, 0, in->height), i % 2 ? 1 : G_MAXINT,
                                   g_rand_int_range(random, 1, 99)};
    g_autoptr(GstBuffer) out =
        gst_harness_push_and_pull(rig->harness, buffer_with_box(rig, in, labels[i % 4], box));
    g_autoptr(Picture) drawn = rig_picture(rig, out);
    bounds(drawn, 100, FALSE);
    for (gint y = 0; y < in->height - 1; y++)
      fail_if(
          gst_buffer_memcmp(out, (gsize)y * (in->width + 4) + in->width, "\xff\xff\xff\xff", 4));
  }
}
GST_END_TEST;

GST_START_TEST(a_clean_frame_is_not_mapped_or_copied) {
  g_autoptr(Picture) in = picture_new(16, 16, 8, 100);
  g_autoptr(Rig) rig = rig_new("cloverlay");
  gst_harness_set_src_caps(rig->harness, picture_caps(in));
  g_autoptr(GstBuffer) buffer = picture_to_buffer(in, 0);
  add_result(buffer, 16, 16, "", NULL, 0);

  /* While it is mapped for writing only, a map for reading would fail. */
  GstMapInfo map;
  fail_unless(gst_buffer_map(buffer, &map, GST_MAP_WRITE));
  g_autoptr(GstBuffer) out = gst_harness_push_and_pull(rig->harness, gst_buffer_ref(buffer));
  fail_unless(out == buffer);
  fail_unless(gst_buffer_peek_memory(out, 0) == map.memory);
  gst_buffer_unmap(buffer, &map);
}
GST_END_TEST;

GST_START_TEST(another_holder_of_the_frame_sees_no_box) {
  g_autoptr(Picture) in = picture_new(32, 32, 8, 100);
  const GstVideoRectangle box = {10, 10, 5, 5};
  g_autoptr(Picture) expected = expect_box(in, box, 255);
  g_autoptr(Rig) rig = rig_new(BOXES_ONLY);
  for (gint same_buffer = 0; same_buffer < 2; same_buffer++) {
    g_autoptr(GstBuffer) held = buffer_with_box(rig, in, "", box);
    g_autoptr(GstBuffer) out = gst_harness_push_and_pull(
        rig->harness, same_buffer ? gst_buffer_ref(held) : gst_buffer_copy(held));
    g_autoptr(Picture) drawn = rig_picture(rig, out);
    g_autoptr(Picture) other = rig_picture(rig, held);
    assert_same_picture(drawn, expected, "this branch");
    assert_same_picture(other, in, "the other branch");
    fail_unless_equals_int(count_results(out), 1);
  }
}
GST_END_TEST;

GST_START_TEST(the_next_element_sees_the_box) {
  g_autoptr(Picture) in = picture_new(32, 32, 8, 100);
  PIXEL(in, 15, 15) = 200;
  g_autoptr(Picture) boxed = expect_box(in, (GstVideoRectangle){15, 15, 1, 1}, 255);
  for (gint marked = 0; marked < 2; marked++) {
    g_autoptr(Rig) rig = rig_new("clanomaly output=%s mark-value=200 ! " BOXES_ONLY " ! clsobel",
                                 marked ? "marked" : "input");
    g_autoptr(Rig) plain = rig_new("clsobel");
    g_autoptr(Picture) out = rig_filter(rig, in);
    g_autoptr(Picture) expected = rig_filter(plain, boxed);
    assert_same_picture(out, expected, marked ? "device memory" : "a device copy");
  }
}
GST_END_TEST;

GST_START_TEST(a_cut_frame_is_an_error) {
  g_autoptr(Picture) in = picture_new(16, 16, 8, 100);
  g_autoptr(Rig) rig = rig_new("cloverlay");
  GstBuffer *buffer = buffer_with_box(rig, in, "", (GstVideoRectangle){0, 0, 16, 16});
  gst_buffer_set_size(buffer, 240);
  fail_unless_equals_int(gst_harness_push(rig->harness, buffer), GST_FLOW_ERROR);
  assert_error(rig->bus, "240 bytes", "16x16", NULL);
}
GST_END_TEST;

/* Draws a 200 by 160 frame of 100 with results made from texts: a result's fields, then those of
 * its one detection or NULL, and so on. */
static Picture *draw_results(const gchar *overlay, const gchar *const *texts, gsize count) {
  g_autoptr(Rig) rig = rig_new("%s", overlay);
  g_autoptr(Picture) in = picture_new(200, 160, 8, 100);
  gst_harness_set_src_caps(rig->harness, picture_caps(in));
  GstBuffer *buffer = picture_to_buffer(in, 0);
  for (gsize i = 0; i < count; i += 2) {
    GstStructure *result =
        add_result(buffer, 200, 160, "part", &(GstVideoRectangle){60, 50, 80, 60}, !!texts[i + 1]);
    add_fields(result, texts[i]);
    if (texts[i + 1])
      add_fields((GstStructure *)detection_of(result, 0), texts[i + 1]);
  }
  g_autoptr(GstBuffer) out = gst_harness_push_and_pull(rig->harness, buffer);
  return rig_picture(rig, out);
}
#define DRAW(overlay, ...)                                                                         \
  draw_results(overlay, (const gchar *[]){__VA_ARGS__},                                            \
               G_N_ELEMENTS(((const gchar *[]){__VA_ARGS__})))

static gboolean differ(const Picture *a, const Picture *b) {
  return memcmp(a->pixels, b->pixels, sizeof(gint) * a->width * a->height) != 0;
}

/* At 36.87 degrees anticlockwise, the long side runs 4 to the right for 3 up. */
GST_START_TEST(a_turned_part_gets_a_turned_outline) {
  const gchar *cases[][2] = {
      {"kind=location, model-width=40, model-height=10", "cx=100, cy=80, angle=36.87, scale=2"},
      {"kind=threshold", "cx=100, cy=80, angle=36.87, length=80, breadth=20"}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Picture) out = DRAW(BOXES_ONLY, cases[i][0], cases[i][1]);
    FOR_EACH_PIXEL (out, x, y) {
      const gdouble along = 0.8 * (x - 100) - 0.6 * (y - 80);
      const gdouble across = 0.6 * (x - 100) + 0.8 * (y - 80);
      const gdouble outside = MAX(ABS(along) - 40, ABS(across) - 10);
      if (i == 0 && along > 25 && ABS(across) < 4)
        continue;
      if (outside < -0.8 || outside > 4.8)
        fail_unless(PIXEL(out, x, y) == 100, "%d,%d is painted", x, y);
      else if (ABS(outside - 2) < 0.2 && (ABS(along) < 40 || ABS(across) < 10))
        fail_unless(PIXEL(out, x, y) > 240, "%d,%d is %d", x, y, PIXEL(out, x, y));
    }
    fail_unless_equals_int(PIXEL(out, 128, 59) > 240, i == 0);
  }
}
GST_END_TEST;

GST_START_TEST(tracks_and_the_counting_line_are_shown) {
  g_autoptr(Picture) upright = DRAW(BOXES_ONLY, "line-x=30.5, total=7", NULL);
  g_autoptr(Picture) level = DRAW(BOXES_ONLY, "line-y=30.5, total=7", NULL);
  g_autoptr(Picture) later = DRAW(BOXES_ONLY, "line-y=30.5, total=8", NULL);
  fail_unless(PIXEL(upright, 30, 150) == 255 && PIXEL(upright, 35, 150) == 100);
  fail_unless(PIXEL(level, 190, 31) == 255 && PIXEL(level, 190, 35) == 100);
  fail_unless(differ(level, later));

  g_autoptr(Picture) first = DRAW("cloverlay", "total=2", "track=1");
  g_autoptr(Picture) second = DRAW("cloverlay", "total=2", "track=2");
  fail_unless(differ(first, second));
}
GST_END_TEST;

GST_START_TEST(measurements_are_drawn_where_they_were_taken) {
  g_autoptr(Picture) ruler =
      DRAW(BOXES_ONLY,
           "line=<20.0, 80.5, 180.0, 80.5>, edges=<3.05, 10.05>, mm-per-pixel=0.1, band=21", NULL);
  for (gint x = 0; x < 200; x++)
    fail_unless_equals_int(PIXEL(ruler, x, 72) == 255, x == 50 || x == 51 || x == 120 || x == 121);
  fail_unless_equals_int(PIXEL(ruler, 170, 80), 255);

  g_autoptr(Picture) ring = DRAW(
      BOXES_ONLY, "circle=<90, 70, 50>, cx=100.0, cy=80.0, diameter=6.0, mm-per-pixel=0.1", NULL);
  FOR_EACH_PIXEL (ring, x, y) {
    const gdouble off = fabs(hypot(x - 100, y - 80) - 30);
    fail_unless(off < 0.2 ? PIXEL(ring, x, y) > 240 : off < 2.8 || PIXEL(ring, x, y) == 100);
  }

  g_autoptr(Picture) one = DRAW("cloverlay", "line=<20, 80, 180, 80>, distance=70.25", NULL);
  g_autoptr(Picture) other = DRAW("cloverlay", "line=<20, 80, 180, 80>, distance=70.26", NULL);
  fail_unless(differ(one, other));
}
GST_END_TEST;

GST_START_TEST(results_from_before_a_fixture_are_not_drawn) {
  g_autoptr(Picture) out = DRAW("cloverlay", "kind=threshold", "area=9", "kind=fixture", NULL);
  g_autoptr(Picture) plain = picture_new(200, 160, 8, 100);
  assert_same_picture(out, plain, "a part");
}
GST_END_TEST;

#define VERDICT_IN_RGB "videoconvert ! video/x-raw,format=RGBx ! cloverlay show-verdict=true"

GST_START_TEST(the_verdict_is_shown_on_request) {
  const struct {
    const gchar *fields;
    guint32 corner;
  } cases[] = {{"status=ok", 0x108030}, {"status=learning", 0xa06800}, {"broken=<a>", 0xd02010}};
  g_autoptr(Picture) in = picture_new(200, 160, 8, 100);
  g_autoptr(Rig) rig = rig_new(VERDICT_IN_RGB);
  gst_harness_set_src_caps(rig->harness, picture_caps(in));
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    GstBuffer *buffer = picture_to_buffer(in, 0);
    add_fields(add_result(buffer, 200, 160, "", NULL, 0), cases[i].fields);
    g_autoptr(GstBuffer) out = gst_harness_push_and_pull(rig->harness, buffer);
    guint8 corner[3];
    gst_buffer_extract(out, 0, corner, sizeof corner);
    fail_unless_equals_int(GST_READ_UINT24_BE(corner), cases[i].corner);
  }

  g_autoptr(Picture) unasked = DRAW("cloverlay", "broken=<left>", NULL);
  g_autoptr(Picture) left = DRAW("cloverlay show-verdict=true", "broken=<left>", NULL);
  g_autoptr(Picture) right = DRAW("cloverlay show-verdict=true", "broken=<right>", NULL);
  assert_same_picture(unasked, in, "by default");
  fail_unless(differ(left, right));
  fail_unless(bounds(left, 100, FALSE).h < 50);
}
GST_END_TEST;

SUITE("overlay", TEST(a_turned_part_gets_a_turned_outline),
      TEST(tracks_and_the_counting_line_are_shown),
      TEST(measurements_are_drawn_where_they_were_taken),
      TEST(results_from_before_a_fixture_are_not_drawn), TEST(the_verdict_is_shown_on_request),
      TEST(grey_frames_get_a_box_and_no_other_change), TEST(every_colour_format_gets_the_colour),
      TEST(boxes_follow_a_videoscale), TEST(captions_stay_in_the_frame_and_off_the_defect),
      TEST(any_box_and_label_is_clipped), TEST(a_clean_frame_is_not_mapped_or_copied),
      TEST(another_holder_of_the_frame_sees_no_box), TEST(the_next_element_sees_the_box),
      TEST(a_cut_frame_is_an_error))
