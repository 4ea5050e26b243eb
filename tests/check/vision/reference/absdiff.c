/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clabsdiff computes. reference.c tests its files, and pairing.c its second stream. */
#include <math.h>

#include "expect-regions.h"
#include "parts.h"

typedef struct {
  gint x, y;
} Shift;

/* What a pixel is compared with. Shifts are by tile, row by row; none means no shift. */
typedef struct {
  const Picture *low, *high;
  gint tolerance, tiles;
  const Shift *shifts;
} Band;

static Shift shift_at(const Band *band, gint x, gint y) {
  gint column = band->tiles - 1;
  gint row = band->tiles - 1;
  while (column > 0 && x < column * band->low->width / band->tiles)
    column--;
  while (row > 0 && y < row * band->low->height / band->tiles)
    row--;
  return band->tiles ? band->shifts[row * band->tiles + column] : (Shift){0, 0};
}

/* The pixel u, v of the reference, or if that is outside, the 8 rows or columns along that side. */
static GstVideoRectangle stands_for(const Picture *reference, gint u, gint v) {
  const gint width = reference->width;
  const gint height = reference->height;
  if (v < 0 || v >= height)
    return (GstVideoRectangle){0, v < 0 ? 0 : height - 8, width, 8};
  if (u < 0 || u >= width)
    return (GstVideoRectangle){u < 0 ? 0 : width - 8, 0, 8, height};
  return (GstVideoRectangle){u, v, 1, 1};
}

static Picture *deviation_from(const Picture *in, const Band *band) {
  Picture *deviation = picture_new(in->width, in->height, in->bits, 0);
  FOR_EACH_PIXEL (in, x, y) {
    const GstVideoRectangle box =
        stands_for(in, x - shift_at(band, x, y).x, y - shift_at(band, x, y).y);
    gint low = G_MAXINT;
    gint high = 0;
    for (gint j = box.y - band->tolerance; j < box.y + box.h + band->tolerance; j++)
      for (gint i = box.x - band->tolerance; i < box.x + box.w + band->tolerance; i++) {
        low = MIN(low, picture_at(band->low, i, j));
        high = MAX(high, picture_at(band->high, i, j));
      }
    PIXEL(deviation, x, y) = PIXEL(in, x, y) - CLAMP(PIXEL(in, x, y), low, high);
  }
  return deviation;
}

static GstBuffer *check(Rig *rig, const Picture *in, const Band *band, const Rules *rules,
                        const gchar *what) {
  g_autoptr(Picture) deviation = deviation_from(in, band);
  set_rules(rig, rules);
  return expect_regions(rig, in, deviation, rules, what);
}

static const Rules whole_map = {PLAIN_RULES, .output = MAP, .threshold = 20};

static Picture *noise_like(GRand *random, const Picture *model) {
  return picture_noise(random, model->width, model->height, model->bits, 0, picture_white(model));
}

GST_START_TEST(the_previous_frame_is_the_default) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(Rig) rig = rig_new("clabsdiff");
  for (gint i = 0; i < scaled(30, 2); i++) {
    g_autoptr(Picture) previous = picture_random(random, scaled(150, 40), scaled(70, 10));
    if (i)
      rig_flush(rig);
    rig_set(rig, "roi=");
    set_rules(rig, &whole_map);
    assert_result(rig, previous, "learning", 0);
    for (gint frame = 0; frame < 3; frame++) {
      g_autoptr(Picture) in = noise_like(random, previous);
      const Band band = {previous, previous, frame == 2 ? g_rand_int_range(random, 1, 4) : 0};
      const Rules rules = frame ? random_rules(random, in, picture_white(in) / 5) : whole_map;
      rig->padding = g_rand_int_range(random, 0, 9);
      gst_buffer_unref(
          check(rig, in, &band, &rules, rig_set(rig, "edge-tolerance=%d", band.tolerance)));
      g_free(previous);
      previous = g_steal_pointer(&in);
    }
  }
}
GST_END_TEST;

GST_START_TEST(without_detect_there_is_only_the_map) {
  g_autoptr(GRand) random = g_rand_new_with_seed(10);
  for (gint bits = 8; bits <= 16; bits += 8) {
    g_autoptr(Picture) good =
        picture_noise(random, scaled(645, 21), scaled(37, 5), bits, 0, (1 << bits) - 1);
    g_autoptr(Picture) in = noise_like(random, good);
    g_autoptr(Picture) expected = picture_copy(in);
    FOR_EACH_PIXEL (in, x, y)
      PIXEL(expected, x, y) = ABS(PIXEL(in, x, y) - PIXEL(good, x, y));
    g_autoptr(Rig) rig = rig_with_reference(good, "detect=false");
    g_autoptr(Picture) actual = rig_filter(rig, in);
    assert_same_picture(actual, expected, "detect=false");
  }
}
GST_END_TEST;

/* The grey levels within `hundredths` / 100 standard deviations of the mean, and the rounded mean.
 */
static void learn_band(const GPtrArray *frames, gint hundredths, Picture *low, Picture *high) {
  const gint64 n = frames->len;
  FOR_EACH_PIXEL (low, x, y) {
    gint64 sum = 0;
    gint64 squares = 0;
    for (gint i = 0; i < n; i++) {
      const gint64 value = PIXEL((Picture *)frames->pdata[i], x, y);
      sum += value;
      squares += value * value;
    }
    const long double reach = sqrtl(n * squares - sum * sum) * hundredths / 100;
    const gint mean = (gint)((2 * sum + n) / (2 * n));
    PIXEL(low, x, y) = CLAMP((gint)ceill((sum - reach) / n), 0, mean);
    PIXEL(high, x, y) = CLAMP((gint)floorl((sum + reach) / n), mean, picture_white(low));
  }
}

GST_START_TEST(a_learned_band_is_exact) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(Rig) rig = rig_new("clabsdiff learn-frames=1");
  for (gint i = 0; i < scaled(24, 2); i++) {
    g_autoptr(Picture) low = picture_random(random, scaled(90, 20), scaled(50, 6));
    g_autoptr(Picture) high = picture_copy(low);
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func(g_free);
    const gint white = picture_white(low);
    const gint count = i % 5 == 4 ? 1 : g_rand_int_range(random, 2, 12);
    rig_set(rig, "learn-frames=%d", count);
    g_signal_emit_by_name(rig->element, "learn");
    for (gint j = 0; j < count; j++) {
      g_ptr_array_add(frames, picture_noise(random, low->width, low->height, low->bits, white / 3,
                                            white / 3 + (i % 2 ? 6 : white / 2)));
      assert_result(rig, frames->pdata[j], "learning", 0);
    }

    for (gint j = 0; j < scaled(4, 2); j++) {
      const gint hundredths = (gint[]){300, g_rand_int_range(random, 1, 400), 0, 10000}[j];
      const Band band = {low, high, j == 1 ? i % 4 : 0};
      learn_band(frames, hundredths, low, high);
      g_autoptr(Picture) in = noise_like(random, low);
      const gchar *what = rig_set(rig, "sigma=%de-2 edge-tolerance=%d", hundredths, band.tolerance);
      gst_buffer_unref(check(rig, in, &band, &whole_map, what));
    }
  }
}
GST_END_TEST;

/* Where the shift uncovers the frame, there is new noise. */
static Picture *shifted(GRand *random, const Band *band) {
  Picture *in = noise_like(random, band->low);
  FOR_EACH_PIXEL (in, x, y) {
    const gint u = x - shift_at(band, x, y).x;
    const gint v = y - shift_at(band, x, y).y;
    if (u >= 0 && v >= 0 && u < in->width && v < in->height)
      PIXEL(in, x, y) = PIXEL(band->low, u, v);
  }
  return in;
}

static void check_shift(Rig *rig, GRand *random, const Band *band, const gchar *what) {
  g_autoptr(Picture) in = shifted(random, band);
  picture_fill(in, in->width / 2, in->height / 2, 5, 3, 0);
  g_autoptr(GstBuffer) buffer = check(rig, in, band, &whole_map, what);
  assert_number(result_of(buffer, 0), "shift-x", band->shifts[0].x);
  assert_number(result_of(buffer, 0), "shift-y", band->shifts[0].y);
}

GST_START_TEST(a_shift_is_found_and_undone) {
  static const gint cases[][3] = {{45, 22, 3},   {33, 17, 1},    {150, 100, 20},
                                  {320, 240, 7}, {300, 200, 64}, {801, 777, 64}};
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (gint i = 0; i < scaled(2 * G_N_ELEMENTS(cases), 2); i++) {
    const gint *size = cases[i / 2];
    const gint limit = size[2];
    const gint bits = i % 2 ? 16 : 8;
    g_autoptr(Picture) good =
        i % 4 < 2 ? picture_noise(random, size[0], size[1], bits, 0, (1 << bits) - 1)
                  : part_new(random, size[0], size[1], bits);
    g_autoptr(Rig) rig = rig_with_reference(good, "");
    for (gint j = 0; j < scaled(3, 1); j++) {
      const Shift shift = j == 1 ? (Shift){-limit, limit}
                                 : (Shift){g_rand_int_range(random, -limit, limit + 1),
                                           g_rand_int_range(random, -limit, limit + 1)};
      const Band band = {good, good, j == 2, 1, &shift};
      check_shift(rig, random, &band,
                  rig_set(rig, "align=%d edge-tolerance=%d", limit, band.tolerance));
    }
  }
}
GST_END_TEST;

GST_START_TEST(one_small_part_on_a_plain_ground_is_enough) {
  g_autoptr(Picture) good = picture_new(scaled(640, 24), scaled(600, 24), 8, 60);
  picture_fill(good, good->width / 3, good->height / 3, 9, 8, 200);
  g_autoptr(Rig) rig = rig_with_reference(good, "");
  for (gint down = -4; down <= scaled(4, -4); down++) {
    g_autoptr(Picture) in = part_moved(good, 3, down);
    rig_set(rig, "align=%d", down % 2 ? 64 : 4);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    assert_number(result_of(buffer, 0), "shift-x", 3);
    assert_number(result_of(buffer, 0), "shift-y", down);
  }
}
GST_END_TEST;

GST_START_TEST(each_tile_has_its_own_shift) {
  static const Shift shifts[] = {{5, -3}, {5, -3}, {11, -3}, {5, -3}, {5, -3},
                                 {4, -9}, {-1, 3}, {5, -3},  {6, -2}};
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  for (gint bits = 8; bits <= 16 && scaled(TRUE, FALSE); bits += 8) {
    g_autoptr(Picture) good = picture_noise(random, 401, 350, bits, 0, (1 << bits) - 1);
    g_autoptr(Rig) rig = rig_with_reference(good, "align=8 align-tiles=3");
    check_shift(rig, random, &(Band){good, good, 0, 3, shifts}, "3x3 tiles");
  }

  g_autoptr(Picture) good = picture_noise(random, 21, 13, 8, 0, 255);
  g_autoptr(Rig) rig = rig_with_reference(good, "align=1 align-tiles=2");
  check_shift(rig, random, &(Band){good, good, 0, 1, &(Shift){1, 0}}, "tiles within a span");
}
GST_END_TEST;

GST_START_TEST(nothing_to_go_by_is_no_shift) {
  static const gint sizes[][2] = {{1, 1}, {70, 1}, {2, 9}, {200, 192}};
  for (guint i = 0; i < G_N_ELEMENTS(sizes); i++) {
    g_autoptr(Picture) good = picture_new(sizes[i][0], sizes[i][1], 8, 100);
    g_autoptr(Rig) rig = rig_with_reference(good, "");
    rig_set(rig, "align=%d align-tiles=%d", scaled(64, i == 3 ? 5 : 1), scaled(16, 1));
    g_autoptr(Picture) in = picture_copy(good);
    PIXEL(in, 0, 0) = 200;
    g_autoptr(GstBuffer) buffer = check(rig, in, &(Band){good, good}, &whole_map, "plain");
    assert_number(result_of(buffer, 0), "shift-x", 0);
    assert_number(result_of(buffer, 0), "shift-y", 0);
    if (scaled(FALSE, i == 2))
      break;
  }
}
GST_END_TEST;

GST_START_TEST(edge_tolerance_forgives_a_pixel_but_no_defect) {
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  g_autoptr(Picture) good = part_new(random, scaled(160, 48), scaled(120, 24), 8);
  g_autoptr(Picture) in = part_moved(good, 1, -1);
  g_autoptr(Rig) strict = rig_with_reference(good, "");
  g_autoptr(GstBuffer) buffer = rig_process(strict, in);
  fail_unless(number_of(result_of(buffer, 0), "count") > 0);

  g_autoptr(Rig) rig = rig_with_reference(good, "edge-tolerance=1");
  assert_result(rig, in, "ok", 0);
  picture_fill(in, 20, 10, 5, 5, 0);
  assert_result(rig, in, "ok", 1);
}
GST_END_TEST;

GST_START_TEST(normalize_forgives_the_light_but_no_defect) {
  static const gdouble lights[][2] = {{1.1, 0}, {0.7, 0}, {1.3, -0.05}, {1, 0.1}};
  g_autoptr(GRand) random = g_rand_new_with_seed(6);
  for (gint i = 0; i < scaled(8, 2); i++) {
    g_autoptr(Picture) good = part_new(random, scaled(160, 40), scaled(120, 24), i % 2 ? 16 : 8);
    const gint white = picture_white(good);
    const gint offset = (gint)(lights[i / 2][1] * white);
    g_autoptr(Picture) in = part_seen(NULL, good, lights[i / 2][0], offset, 0);
    g_autoptr(Rig) rig = rig_with_reference(good, "normalize=true");
    rig_set(rig, "threshold=%d", white / 100);
    assert_result(rig, in, "ok", 0);

    picture_fill(in, 20, 10, in->width / 8, in->height / 8, white / 50);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    const GstStructure *result = result_of(buffer, 0);
    assert_number(result, "count", 1);
    assert_number(detection_of(result, 0), "area", (gint)(in->width / 8 * (in->height / 8)));
    fail_unless(fabs(number_of(result, "gain") - lights[i / 2][0]) < 0.01);
    fail_unless(fabs(number_of(result, "offset") - offset) < white / 100.0);

    g_autoptr(Picture) lit =
        part_seen(NULL, good, number_of(result, "gain"), (gint)number_of(result, "offset"), 0);
    gst_buffer_unref(check(rig, in, &(Band){lit, lit}, &whole_map, "normalize"));
  }
}
GST_END_TEST;

GST_START_TEST(a_covered_lens_fails) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  for (gint plain = 0; plain < 2; plain++) {
    g_autoptr(Picture) good =
        plain ? picture_noise(random, 40, 24, 8, 200, 204) : part_new(random, 40, 24, 8);
    g_autoptr(Rig) rig = rig_with_reference(good, "normalize=true align=2");
    g_autoptr(Picture) brighter = part_seen(NULL, good, 1.15, 0, 0);
    assert_result(rig, brighter, "ok", 0);

    Picture *covered[] = {part_seen(NULL, good, 0, 0, 0), picture_noise(random, 40, 24, 8, 2, 9),
                          part_seen(NULL, good, 0.2, 0, 0),
                          part_seen(NULL, good, 0, plain ? 255 : 140, 0)};
    for (guint i = 0; i < G_N_ELEMENTS(covered); i++) {
      g_autoptr(Picture) in = covered[i];
      g_autoptr(GstBuffer) buffer = rig_process(rig, in);
      fail_unless(number_of(result_of(buffer, 0), "flagged-pixels") > 200, "cover %u", i);
    }
  }
}
GST_END_TEST;

static Picture *with_noise(GRand *random, const Picture *good) {
  Picture *in = picture_copy(good);
  FOR_EACH_PIXEL (in, x, y)
    PIXEL(in, x, y) += x < 16 ? g_rand_int_range(random, -30, 31) : g_rand_int_range(random, -2, 3);
  return in;
}

GST_START_TEST(noise_is_learned_and_a_defect_is_never_absorbed) {
  g_autoptr(GRand) random = g_rand_new_with_seed(8);
  g_autoptr(Picture) good = picture_new(32, scaled(48, 6), 8, 120);
  g_autoptr(Rig) rig = rig_new("clabsdiff learn-frames=30 threshold=8");
  for (gint i = 0; i < scaled(140, 44); i++) {
    g_autoptr(Picture) in = with_noise(random, good);
    if (i >= 40)
      picture_fill(in, 20, 1, 4, 4, 100);
    if (i == 15 || i == 35)
      rig_set(rig, "roi=0,0,32,%d", i % 2 + 5);
    assert_result(rig, in, i < 30 ? "learning" : "ok", i >= 40);
  }
}
GST_END_TEST;

GST_START_TEST(parts_may_move_while_they_are_learned) {
  g_autoptr(GRand) random = g_rand_new_with_seed(9);
  g_autoptr(Picture) good = part_new(random, 48, 32, 8);
  g_autoptr(Rig) rig = rig_new("clabsdiff learn-frames=3 align=3 threshold=0 roi=6,6,36,20");
  for (gint i = 0; i < 4; i++) {
    g_autoptr(Picture) in = part_moved(good, i, -i);
    assert_result(rig, in, i < 3 ? "learning" : "ok", 0);
  }
  g_autoptr(Picture) brighter = part_seen(NULL, good, 1, 1, 0);
  g_autoptr(GstBuffer) buffer = rig_process(rig, brighter);
  assert_number(result_of(buffer, 0), "flagged-pixels", 36 * 20);
}
GST_END_TEST;

SUITE("absdiff", TEST(the_previous_frame_is_the_default),
      TEST(without_detect_there_is_only_the_map), TEST(a_learned_band_is_exact),
      TEST(a_shift_is_found_and_undone), TEST(one_small_part_on_a_plain_ground_is_enough),
      TEST(each_tile_has_its_own_shift), TEST(nothing_to_go_by_is_no_shift),
      TEST(edge_tolerance_forgives_a_pixel_but_no_defect),
      TEST(normalize_forgives_the_light_but_no_defect), TEST(a_covered_lens_fails),
      TEST(noise_is_learned_and_a_defect_is_never_absorbed),
      TEST(parts_may_move_while_they_are_learned))
