/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clabsdiff's "adapt", "settle" and "shadows", and the motion preset that has all three. */
#include <math.h>

#include "parts.h"

GST_START_TEST(it_follows_at_its_rate_where_nothing_is_flagged) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (gint bits = 8; bits <= 16; bits += 8) {
    const gint unit = bits == 8 ? 1 : 257;
    const gdouble rate = bits == 8 ? 0.1 : 0.3;
    g_autoptr(Picture) good =
        picture_noise(random, scaled(75, 19), scaled(21, 3), bits, 60 * unit, 180 * unit);
    g_autoptr(Picture) step =
        picture_noise(random, good->width, good->height, bits, -40 * unit, 40 * unit);
    g_autoptr(Picture) in = picture_copy(good);
    FOR_EACH_PIXEL (in, x, y)
      PIXEL(in, x, y) += PIXEL(step, x, y);
    g_autoptr(Rig) rig = rig_with_reference(good, "");
    rig_set(rig, "adapt=%de-1 threshold=%d", (gint)lround(10 * rate), 20 * unit);
    for (gint frame = 0; frame < scaled(30, 3); frame++) {
      g_autoptr(Picture) map = rig_filter(rig, in);
      FOR_EACH_PIXEL (in, x, y) {
        const gint first = ABS(PIXEL(step, x, y));
        const gdouble expected = first > 20 * unit ? first : first * pow(1 - rate, frame);
        fail_if(fabs(PIXEL(map, x, y) - expected) > 0.51, "frame %d: %d, expected %.2f", frame,
                PIXEL(map, x, y), expected);
      }
      if (frame == 1)
        rig_set(rig, "roi=0,0,%d,%d", in->width, in->height);
    }
  }
}
GST_END_TEST;

GST_START_TEST(a_learned_band_moves_with_the_scene_and_keeps_its_width) {
  g_autoptr(Picture) in = picture_new(20, 4, 8, 96);
  g_autoptr(Rig) rig =
      rig_new("clabsdiff learn-frames=2 sigma=2 edge-tolerance=1 adapt=1 threshold=5");
  assert_result(rig, in, "learning", 0);
  picture_fill(in, 0, 0, 20, 4, 104);
  assert_result(rig, in, "learning", 0);
  for (gint level = 113; level <= 152; level += 13) {
    picture_fill(in, 0, 0, 20, 4, level);
    assert_result(rig, in, "ok", 0);
  }
  picture_fill(in, 0, 0, 20, 4, 152 + 14);
  assert_result(rig, in, "ok", 1);
}
GST_END_TEST;

GST_START_TEST(what_stays_is_absorbed_only_by_settle) {
  g_autoptr(Picture) good = picture_new(20, 6, 8, 100);
  g_autoptr(Picture) in = picture_copy(good);
  picture_fill(in, 4, 1, 5, 4, 130);
  g_autoptr(Rig) rig = rig_with_reference(good, "adapt=0.5");
  for (gint frame = 0; frame < scaled(300, 2); frame++)
    assert_result(rig, in, "ok", 1);

  rig_set(rig, "settle=3");
  assert_result(rig, in, "ok", 1);
  assert_result(rig, good, "ok", 0);
  for (gint frame = 0; frame < 5; frame++)
    assert_result(rig, in, "ok", frame < 3);
  rig_set(rig, "reference=%s", scratch_path("good.pgm"));
  assert_result(rig, in, "ok", 1);
}
GST_END_TEST;

GST_START_TEST(a_part_that_moves_is_followed_in_its_own_place) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(Picture) good = part_new(random, scaled(96, 32), scaled(64, 20), 8);
  for (gint flex = 0; flex <= 2; flex += 2) {
    g_autoptr(Rig) rig = rig_with_reference(good, "align=2 adapt=0.5");
    rig_set(rig, "flex=%d roi=4,4,%d,%d", flex, good->width - 8, good->height - 8);
    for (gint frame = 0; frame < scaled(20, 2); frame++) {
      g_autoptr(Picture) moved = part_moved(good, frame % 5 - 2, 1 - frame % 3);
      g_autoptr(Picture) in = part_seen(random, moved, 1, -2 * frame, 0);
      g_autoptr(GstBuffer) buffer = rig_process(rig, in);
      assert_number(result_of(buffer, 0), "count", 0);
      assert_number(result_of(buffer, 0), "shift-x", frame % 5 - 2);
    }
  }
}
GST_END_TEST;

GST_START_TEST(what_settles_is_kept_in_the_light_of_the_reference) {
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  g_autoptr(Picture) part = part_new(random, 40, 24, 8);
  g_autoptr(Rig) rig = rig_with_reference(part, "normalize=true settle=2");
  picture_fill(part, 20, 10, 4, 4, PIXEL(part, 21, 11) > 128 ? 20 : 250);
  for (gint frame = 0; frame < 4; frame++) {
    g_autoptr(Picture) in = part_seen(random, part, frame < 3 ? 0.6 : 1, 0, 0);
    assert_result(rig, in, "ok", frame < 2);
  }
}
GST_END_TEST;

/* Outdoors */

typedef struct {
  gdouble gain;
  gint offset;
  gdouble shadow; /* the x of its middle, or 0 */
  gint person;    /* their level, or 0 */
} Weather;

/* Textured ground on the left and a plain wall on the right, where the person stands. */
static Picture *street_new(GRand *random) {
  Picture *street = picture_noise(random, scaled(192, 40), scaled(128, 20), 8, 90, 130);
  picture_fill(street, street->width / 3, 0, street->width, street->height, 150);
  return street;
}

static const gchar *judge(Rig *rig, GRand *random, const Picture *street, Weather weather) {
  g_autoptr(Picture) scene = picture_copy(street);
  if (weather.person)
    picture_fill(scene, scaled(112, 16), scaled(32, 0), 48, 64, weather.person);
  FOR_EACH_PIXEL (scene, x, y)
    if (weather.shadow)
      PIXEL(scene, x, y) = (gint)(PIXEL(scene, x, y) *
                                  (1 - 0.5 * exp(-pow(hypot(x - weather.shadow, y - 60) / 70, 2))));
  g_autoptr(Picture) in = part_seen(random, scene, weather.gain, weather.offset, 2);
  return rig_judge(rig, in);
}

static Rig *watch(GRand *random, const Picture *street) {
  Rig *rig = rig_new("clabsdiff @preset=motion");
  if (scaled(FALSE, TRUE))
    rig_set(rig, "learn-frames=1");
  for (gint frame = 0; !g_str_equal(judge(rig, random, street, (Weather){1}), "pass"); frame++)
    fail_unless(frame < 30);
  return rig;
}

GST_START_TEST(dusk_and_a_shadow_raise_no_alarm_and_a_person_stays_detected) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_autoptr(Picture) street = street_new(random);
  g_autoptr(Rig) rig = watch(random, street);
  for (gint frame = 0; frame < scaled(500, 2); frame++) {
    const gboolean someone = frame >= scaled(100, 1) && frame < 400;
    const Weather weather = {1 - frame / 1000.0, 0, frame % 125 * 5 - 201, someone ? 50 : 0};
    fail_unless(g_str_equal(judge(rig, random, street, weather), someone ? "fail" : "pass"),
                "frame %d", frame);
  }
}
GST_END_TEST;

GST_START_TEST(a_sudden_change_of_light_settles) {
  static const Weather changes[] = {{0.35}, {1}, {1.6}, {1, 50}, {1, 0, 60}};
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  g_autoptr(Picture) street = street_new(random);
  g_autoptr(Rig) rig = watch(random, street);
  for (gint i = 0; i < scaled(G_N_ELEMENTS(changes), 1); i++) {
    for (gint frame = 0; frame < scaled(15, 2); frame++)
      judge(rig, random, street, changes[i]);
    fail_unless(g_str_equal(judge(rig, random, street, changes[i]), "pass"), "change %d", i);
  }
  for (gint frame = 0; frame < scaled(15, 1); frame++)
    fail_unless_equals_string(judge(rig, random, street, (Weather){0, 3}), "fail");
}
GST_END_TEST;

GST_START_TEST(the_sharp_edge_of_a_switched_light_settles_but_no_person) {
  g_autoptr(GRand) random = g_rand_new_with_seed(6);
  g_autoptr(Picture) street = street_new(random);
  g_autoptr(Rig) rig = watch(random, street);
  for (gint frame = 0; frame < scaled(120, 3); frame++) {
    if (frame == scaled(20, 1))
      FOR_EACH_PIXEL (street, x, y)
        PIXEL(street, x, y) /= x < 55 ? 2 : 1;
    const gboolean someone = frame < 100;
    fail_unless(g_str_equal(judge(rig, random, street, (Weather){1, .person = someone ? 50 : 0}),
                            someone ? "fail" : "pass"),
                "frame %d", frame);
  }
}
GST_END_TEST;

SUITE("absdiff-adapt", TEST(it_follows_at_its_rate_where_nothing_is_flagged),
      TEST(a_learned_band_moves_with_the_scene_and_keeps_its_width),
      TEST(what_stays_is_absorbed_only_by_settle),
      TEST(a_part_that_moves_is_followed_in_its_own_place),
      TEST(dusk_and_a_shadow_raise_no_alarm_and_a_person_stays_detected),
      TEST(a_sudden_change_of_light_settles),
      TEST(the_sharp_edge_of_a_switched_light_settles_but_no_person),
      TEST(what_settles_is_kept_in_the_light_of_the_reference))
