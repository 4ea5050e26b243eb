/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clabsdiff's "flex". Scenes are functions of the plane, so a frame under any warp is drawn afresh
 * and owes nothing to an interpolation. */
#include <math.h>

#include "parts.h"

typedef struct {
  gdouble x, y, radius;
  gint level;
} Disc;

typedef struct {
  gdouble x, y; /* the shift */
  gdouble bend; /* the height of slow waves on top of it */
} Warp;

typedef gdouble (*Scene)(gdouble x, gdouble y);

static gdouble edge(gdouble inside) {
  return inside > 4 ? 1 : inside < -4 ? 0 : 0.5 + 0.5 * erf(inside / 1.1);
}

/* Tracks 10 wide along x = 64 i + 20 and y = 64 j + 12, and pads at 64 i + 52, 64 j + 44. */
static gdouble board(gdouble x, gdouble y) {
  const gdouble track = 5 - MIN(fabs(remainder(x - 20, 64)), fabs(remainder(y - 12, 64)));
  const gdouble pad = 11 - hypot(remainder(x - 52, 64), remainder(y - 44, 64));
  return 40 + 160 * edge(MAX(track, pad));
}

static gdouble print(gdouble x, gdouble y) {
  return 130 + 28 * sin(0.71 * x + 0.2 * y) + 25 * sin(0.13 * x - 0.63 * y) +
         22 * sin(0.29 * x + 0.33 * y) + 15 * sin(0.11 * x - 0.07 * y);
}

static void unwarp(Warp warp, gdouble *x, gdouble *y) {
  const gdouble across = warp.x + warp.bend * sin(*y / 70 + *x / 130);
  *y -= warp.y + warp.bend * cos(*x / 80);
  *x -= across;
}

static Picture *draw(GRand *random, Scene scene, gint bits, Warp warp, const Disc *faults,
                     gint count) {
  Picture *picture = picture_new(scaled(330, 35), scaled(250, 26), bits, 0);
  FOR_EACH_PIXEL (picture, column, row) {
    gdouble x = column;
    gdouble y = row;
    unwarp(warp, &x, &y);
    gdouble level = scene(x, y);
    for (const Disc *fault = faults; fault < faults + count; fault++)
      level += (fault->level - level) * edge(fault->radius - hypot(x - fault->x, y - fault->y));
    PIXEL(picture, column, row) =
        (gint)lround((level + 1.5 * gaussian(random)) * (bits == 8 ? 1 : 16));
  }
  return picture;
}

static gboolean is_found(const GstStructure *result, Warp warp, const Disc *fault) {
  for (guint i = 0; i < array_length(result, "detections"); i++) {
    gdouble x = number_of(detection_of(result, i), "cx");
    gdouble y = number_of(detection_of(result, i), "cy");
    unwarp(warp, &x, &y);
    if (hypot(x - fault->x, y - fault->y) < MIN(fault->radius, 4))
      return TRUE;
  }
  return FALSE;
}

GST_START_TEST(it_bends_to_the_part_and_not_to_its_defects) {
  static const Disc faults[] = {
      {79, 105, 3, 40},   {180, 81, 3, 40},  {105, 108, 3.5, 40}, /* nicks */
      {217, 170, 3, 200}, {50, 135, 3, 200}, {255, 44, 3.5, 200}, /* spurs */
      {180, 172, 15, 40},                                         /* a missing pad */
  };
  static const Warp warps[] = {{0.4, -0.3, 2}, {6.5, -4.2, 3}, {-3, 2, 1}, {0, 0, 4}};
  const gint count = G_N_ELEMENTS(faults);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (gint i = 0; i < scaled(G_N_ELEMENTS(warps), 0); i++) {
    const gint bits = i == 2 ? 16 : 8;
    g_autoptr(Picture) good = draw(random, board, bits, (Warp){0}, NULL, 0);
    g_autoptr(Picture) bent = draw(random, board, bits, warps[i], NULL, 0);
    g_autoptr(Picture) bad = draw(random, board, bits, warps[i], faults, count);
    g_autoptr(Rig) rig = rig_with_reference(good, "min-area=4");
    rig_set(rig, "align=%d threshold=%d", i == 3 ? 0 : 12, bits == 8 ? 50 : 800);
    fail_unless_equals_string(rig_judge(rig, bent), "fail");

    rig_set(rig, "flex=8");
    assert_result(rig, bent, "ok", 0);
    g_autoptr(GstBuffer) buffer = rig_process(rig, bad);
    assert_number(result_of(buffer, 0), "count", count);
    for (gint j = 0; j < count; j++)
      fail_unless(is_found(result_of(buffer, 0), warps[i], &faults[j]), "warp %d, fault %d", i, j);
  }
}
GST_END_TEST;

/* A spot is a 3x3 square less two corners, and 35 levels off. */
GST_START_TEST(small_spots_show_under_any_shift) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  for (gint kind = 0; kind < scaled(2, 1); kind++) {
    const Scene scene = kind ? board : print;
    g_autoptr(Picture) good = draw(random, scene, 8, (Warp){0}, NULL, 0);
    g_autoptr(Rig) rig = rig_with_reference(good, "flex=2 threshold=20 min-area=4");
    rig_set(rig, "align=%d", scaled(4, 1));
    for (gint i = 0; i < scaled(10, 1); i++) {
      const gdouble reach = scaled(3, 1);
      const Warp warp = {g_rand_double_range(random, -reach, reach),
                         g_rand_double_range(random, -reach, reach)};
      g_autoptr(Picture) in = draw(random, scene, 8, warp, NULL, 0);
      assert_result(rig, in, "ok", 0);
      for (gint spot = 0; spot < scaled(6, 1); spot++) {
        const gint x = 10 + 50 * spot + g_rand_int_range(random, 0, scaled(40, 10));
        const gint y = g_rand_int_range(random, 10, in->height - 10);
        const gint step = PIXEL(in, x, y) > 128 ? -35 : 35;
        for (gint j = 1; j < 8; j++)
          PIXEL(in, x + j % 3, y + j / 3) += step;
      }
      assert_result(rig, in, "ok", scaled(6, 1));
    }
  }
}
GST_END_TEST;

GST_START_TEST(it_bends_no_further_than_it_may) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_autoptr(Picture) good = draw(random, board, 8, (Warp){0}, NULL, 0);
  g_autoptr(Picture) in = draw(random, board, 8, (Warp){2.5, 0}, NULL, 0);
  g_autoptr(Rig) rig = rig_with_reference(good, "flex=1 threshold=50");
  fail_unless_equals_string(rig_judge(rig, in), "fail");
  for (gint flex = 4; flex <= scaled(32, 4); flex *= 2) {
    rig_set(rig, "flex=%d", flex);
    assert_result(rig, in, "ok", 0);
  }
}
GST_END_TEST;

GST_START_TEST(it_works_with_learning_and_a_change_of_light) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  g_autoptr(Rig) rig =
      rig_new("clabsdiff learn-frames=3 flex=4 normalize=true threshold=30 min-area=4");
  rig_set(rig, "align=%d roi=4,4,%d,%d", scaled(4, 0), scaled(322, 27), scaled(242, 18));
  for (gint i = 0; i < 3; i++) {
    g_autoptr(Picture) in = draw(random, board, 8, (Warp){0.7 * i, -0.4 * i, 0.5 * i}, NULL, 0);
    assert_result(rig, in, "learning", 0);
  }
  for (gint faults = 0; faults < 2; faults++) {
    g_autoptr(Picture) in =
        draw(random, board, 8, (Warp){-1.3, 0.6, 1}, &(Disc){15, 20, 2.5, 40}, faults);
    g_autoptr(Picture) dim = part_seen(random, in, 0.7, 10, 0);
    assert_result(rig, dim, "ok", faults);
  }
}
GST_END_TEST;

GST_START_TEST(an_equal_frame_of_any_size_differs_by_nothing) {
  static const gint sizes[][2] = {{1, 1}, {17, 3}, {2, 35}, {70, 66}, {129, 31}};
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  for (gint i = 0; i < scaled(G_N_ELEMENTS(sizes), 2); i++) {
    const gint bits = i % 2 ? 16 : 8;
    g_autoptr(Picture) good =
        picture_noise(random, sizes[i][0], sizes[i][1], bits, 0, (1 << bits) - 1);
    g_autoptr(Rig) rig = rig_with_reference(good, "flex=32 threshold=0");
    assert_result(rig, good, "ok", 0);
  }
}
GST_END_TEST;

GST_START_TEST(both_storages_give_the_same_map) {
  g_autoptr(GRand) random = g_rand_new_with_seed(6);
  g_autoptr(Picture) good = draw(random, print, 8, (Warp){0}, NULL, 0);
  g_autoptr(Picture) in = draw(random, print, 8, (Warp){1.2, 0.3, 1.5}, &(Disc){20, 12, 4, 0}, 1);
  g_autoptr(Rig) one = rig_with_reference(good, "flex=8 storage=buffer");
  g_autoptr(Rig) other = rig_with_reference(good, "flex=8 storage=image");
  g_autoptr(Picture) expected = rig_filter(one, in);
  g_autoptr(Picture) actual = rig_filter(other, in);
  assert_same_picture(actual, expected, "flex=8");
}
GST_END_TEST;

SUITE("absdiff-flex", TEST(it_bends_to_the_part_and_not_to_its_defects),
      TEST(small_spots_show_under_any_shift), TEST(it_bends_no_further_than_it_may),
      TEST(it_works_with_learning_and_a_change_of_light),
      TEST(an_equal_frame_of_any_size_differs_by_nothing), TEST(both_storages_give_the_same_map))
