/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clmeasure against the geometry that its pictures were drawn from. */
#include <math.h>

#include "shapes.h"
#include "support.h"

#define assert_near(structure, field, expected, tolerance)                                         \
  fail_unless(fabs(number_of(structure, field) - (expected)) <= (tolerance),                       \
              "%s is %g, expected %g", field, number_of(structure, field), (gdouble)(expected))

static const Optics cameras[] = {
    {40, 200, 0, 0}, {200, 50, 0.8, 3}, {60, 190, 1.5, 4}, {40, 200, 2.5, 3}, {300, 3500, 1, 40},
};

static gint contrast_for(const Optics *optics) {
  return optics->ink > 255 ? 400 : 20;
}

static gdouble edge_at(const GstStructure *result, guint index) {
  return g_value_get_double(array_item(result, "edges", index));
}

static gboolean fails(const GstStructure *result) {
  return gst_structure_has_field(result, "broken");
}

GST_START_TEST(widths_at_any_angle) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(Rig) rig = rig_new("clmeasure line=0,0,9,9");
  const gint rounds = scaled(48, 1);
  for (const Optics *optics = cameras; optics < cameras + G_N_ELEMENTS(cameras); optics++) {
    gdouble squares[2] = {0, 0};
    for (gint i = 0; i < rounds; i++) {
      const Bar bar = {g_rand_double_range(random, 47, 49), g_rand_double_range(random, 47, 49),
                       g_rand_double_range(random, 3 + 3 * optics->blur, i % 2 ? 60 : 14), 50,
                       i % 4 ? g_rand_double_range(random, 0, 360) : 45.0 * i / 4};
      const gdouble dx = cos(bar.angle * G_PI / 180);
      const gdouble dy = -sin(bar.angle * G_PI / 180);
      g_autoptr(Picture) in = photograph(random, 96, 96, bar_outline, &bar, *optics);
      rig_set(rig, "contrast=%d line=%f,%f,%f,%f", contrast_for(optics), 48 - 40 * dx, 48 - 40 * dy,
              48 + 40 * dx, 48 + 40 * dy);
      g_autoptr(GstBuffer) buffer = rig_process(rig, in);
      const GstStructure *result = result_of(buffer, 0);
      const gdouble middle = 40 + (bar.x - 48) * dx + (bar.y - 48) * dy;
      assert_number(result, "edge-count", 2);
      squares[0] += pow(number_of(result, "distance") - bar.length, 2);
      squares[1] += pow(edge_at(result, 0) - (middle - bar.length / 2), 2);
    }
    const gdouble errors[2] = {sqrt(squares[0] / rounds), sqrt(squares[1] / rounds)};
    g_print("Blur %g, noise %g: widths within %.3f RMS\n", optics->blur, optics->noise, errors[0]);
    fail_unless(MAX(errors[0], errors[1]) < (rounds > 1 ? 0.05 : 0.15));
  }
}
GST_END_TEST;

GST_START_TEST(diameters_off_the_centre) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(Rig) rig = rig_new("clmeasure circle=9,9,9");
  const gint rounds = scaled(24, 1);
  for (const Optics *optics = cameras; optics < cameras + scaled(G_N_ELEMENTS(cameras), 2);
       optics++) {
    gdouble squares[2] = {0, 0};
    for (gint i = 0; i < rounds; i++) {
      const Disc disc = {g_rand_double_range(random, 60, 68), g_rand_double_range(random, 60, 68),
                         g_rand_double_range(random, 10, scaled(50, 14))};
      g_autoptr(Picture) in = photograph(random, 128, 128, disc_outline, &disc, *optics);
      rig_set(rig, "contrast=%d circle=64,64,%d", contrast_for(optics),
              (gint)disc.radius + i % 5 - 2);
      g_autoptr(GstBuffer) buffer = rig_process(rig, in);
      const GstStructure *result = result_of(buffer, 0);
      squares[0] += pow(number_of(result, "diameter") - 2 * disc.radius, 2);
      squares[1] +=
          pow(hypot(number_of(result, "cx") - disc.x, number_of(result, "cy") - disc.y), 2);
      assert_near(result, "roundness", 0, 0.4);
      assert_number(result, "coverage", 1);
    }
    const gdouble errors[2] = {sqrt(squares[0] / rounds), sqrt(squares[1] / rounds)};
    g_print("Blur %g, noise %g: diameters within %.3f RMS, centres %.3f\n", optics->blur,
            optics->noise, errors[0], errors[1]);
    fail_unless(MAX(errors[0], errors[1]) < (rounds > 1 ? 0.05 : 0.15));
  }
}
GST_END_TEST;

GST_START_TEST(a_burr_or_a_bite_shows_in_the_roundness_alone) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_autoptr(Rig) rig = rig_new("clmeasure circle=64,64,30 expect=roundness=..1");
  static const gdouble burrs[] = {5, -5, 3, 8, 14, -14};
  for (gint i = 0; i < scaled(36, 1); i++) {
    const Disc disc = {65.3, 62.6, 30.4, burrs[i % 6], g_rand_double_range(random, 0, 7)};
    g_autoptr(Picture) in = photograph(random, 128, 128, disc_outline, &disc, cameras[1]);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    const GstStructure *result = result_of(buffer, 0);
    assert_near(result, "cx", disc.x, 0.04);
    assert_near(result, "cy", disc.y, 0.04);
    assert_near(result, "diameter", 2 * disc.radius, 0.05);
    fail_unless(fails(result), "a burr of %g has a roundness of %g", disc.burr,
                number_of(result, "roundness"));
  }
}
GST_END_TEST;

static gdouble oval_outline(gdouble x, gdouble y, gconstpointer unused) {
  return (hypot((x - 48) / 31, (y - 48) / 29) - 1) * 30;
}

static gdouble ring_outline(gdouble x, gdouble y, gconstpointer unused) {
  return fabs(hypot(x - 48, y - 48) - 24) - 4;
}

GST_START_TEST(an_oval_and_the_two_sides_of_a_ring) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  g_autoptr(Picture) oval = photograph(random, 96, 96, oval_outline, NULL, cameras[1]);
  g_autoptr(Picture) ring = photograph(random, 96, 96, ring_outline, NULL, cameras[1]);
  g_autoptr(Rig) rig = rig_new("clmeasure circle=48,48,30 mm-per-pixel=0.5");
  g_autoptr(GstBuffer) buffer = rig_process(rig, oval);
  assert_near(result_of(buffer, 0), "cx", 48, 0.05);
  assert_near(result_of(buffer, 0), "diameter", 30, 0.03);
  assert_near(result_of(buffer, 0), "roundness", 1, 0.08);

  static const struct {
    const gchar *settings;
    gdouble diameter;
  } cases[] = {{"circle=49,47,22", 40}, {"circle=49,47,26", 56}, {"polarity=dark", 40}};
  for (gint i = 0; i < scaled(3, 1); i++) {
    rig_set(rig, "mm-per-pixel=0 %s", cases[i].settings);
    g_autoptr(GstBuffer) side = rig_process(rig, ring);
    assert_near(result_of(side, 0), "diameter", cases[i].diameter, 0.05);
  }
}
GST_END_TEST;

GST_START_TEST(contrast_and_polarity_choose_among_steps) {
  g_autoptr(Picture) in = picture_new(100, 5, 8, 10);
  static const gint steps[][2] = {{2, 50}, {20, 70}, {30, 170}, {60, 155}, {80, 30}};
  for (gint i = 0; i < 5; i++)
    picture_fill(in, steps[i][0], 0, 100, 5, steps[i][1]);
  static const struct {
    const gchar *settings;
    guint count;
    gdouble edges[5];
  } cases[] = {
      {"contrast=20", 4, {1.5, 19.5, 29.5, 79.5}},
      {"contrast=14", 5, {1.5, 19.5, 29.5, 59.5, 79.5}},
      {"contrast=21 polarity=bright", 2, {1.5, 29.5}},
      {"polarity=dark", 1, {79.5}},
      {"line=99,2,10,2", 1, {69.5}},
      {"polarity=both mm-per-pixel=2", 2, {39, 139}},
  };
  g_autoptr(Rig) rig = rig_new("clmeasure line=0,0,99,0");
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    const gchar *what = rig_set(rig, "%s", cases[i].settings);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    const GstStructure *result = result_of(buffer, 0);
    assert_number(result, "edge-count", cases[i].count);
    for (guint j = 0; j < cases[i].count; j++)
      fail_unless(fabs(edge_at(result, j) - cases[i].edges[j]) < 0.02, "%s: edge %u is at %g", what,
                  j, edge_at(result, j));
    fail_unless(gst_structure_has_field(result, "distance") == (cases[i].count > 1));
    fail_if(fails(result));
  }
}
GST_END_TEST;

/* A disc with a notch, or with a tooth if `deep` is negative. */
typedef struct {
  Disc disc;
  gdouble angle, wide, deep;
} Nicked;

static gdouble nicked_outline(gdouble x, gdouble y, gconstpointer shape) {
  const Nicked *part = shape;
  const gdouble plain = disc_outline(x, y, &part->disc);
  if (fabs(plain) > 12)
    return plain;
  const gdouble turn = remainder(atan2(y - part->disc.y, x - part->disc.x) - part->angle, 2 * G_PI);
  const gdouble aside = fabs(turn) * part->disc.radius - part->wide / 2;
  return part->deep > 0 ? fmax(plain, fmin(-aside, plain + part->deep))
                        : fmin(plain, fmax(aside, plain + part->deep));
}

GST_START_TEST(a_nick_or_a_tooth_is_seen_wherever_it_is) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  g_autoptr(Rig) rig = rig_new("clmeasure circle=9,9,9");
  for (gint i = 0; i < scaled(40, 1); i++) {
    const gint radius = i % 10 == 9 ? 200 : 20 + i % 4 * 15, middle = radius + 16;
    const Nicked part = {{middle + 1.3, middle - 0.6, radius + 0.4},
                         g_rand_double_range(random, 0, 7),
                         (gdouble[]){3, 5, 8, 14}[i / 2 % 4],
                         (i % 2 ? 1 : -1) * (gdouble[]){6, 2, 4}[i % 3]};
    g_autoptr(Picture) in =
        photograph(random, 2 * middle, 2 * middle, nicked_outline, &part, cameras[1]);
    const gchar *what =
        rig_set(rig, "circle=%d,%d,%d band=%d", middle, middle, radius, i % 5 ? 9 : 25);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    const gdouble roundness = number_of(result_of(buffer, 0), "roundness");
    fail_unless(fabs(roundness - fabs(part.deep)) < 0.6, "%s: %g wide and %g deep reads %g", what,
                part.wide, part.deep, roundness);
    fail_unless(number_of(result_of(buffer, 0), "coverage") < 1);
    assert_near(result_of(buffer, 0), "diameter", 2 * part.disc.radius, 0.1);
  }
}
GST_END_TEST;

/* The sum of two shapes' pictures, which has `face` where only the first is. */
static Picture *two_steps(GRand *random, Outline outline, gconstpointer outer, gconstpointer inner,
                          gint ground, gint face, gint top) {
  Picture *sum = photograph(random, 96, 96, outline, outer, (Optics){ground, face, 0.7, 2});
  g_autoptr(Picture) step =
      photograph(random, 96, 96, outline, inner, (Optics){1000, 1000 + top - face, 0.7, 0});
  FOR_EACH_PIXEL (sum, x, y)
    PIXEL(sum, x, y) += PIXEL(step, x, y) - 1000;
  return sum;
}

GST_START_TEST(a_chamfer_is_one_edge_whose_outer_step_is_measured) {
  g_autoptr(GRand) random = g_rand_new_with_seed(8);
  g_autoptr(Rig) rig = rig_new("clmeasure line=4,48,92,48 expect=distance=1..");
  g_autoptr(Rig) round = rig_new("clmeasure circle=9,9,9 expect=roundness=..0.7");
  for (gint i = 0; i < scaled(24, 1); i++) {
    const gdouble face = (gdouble[]){3, 4, 5.5, 8}[i % 4], x = g_rand_double_range(random, 47, 49);
    const gint level = (gint[]){150, 90, 185}[i % 3], ground = i / 12 ? 220 : 50;
    g_autoptr(Picture) bar =
        two_steps(random, bar_outline, &(Bar){x, 48, 60, 200}, &(Bar){x, 48, 60 - 2 * face, 200},
                  ground, level, 270 - ground);
    g_autoptr(Picture) disc = two_steps(random, disc_outline, &(Disc){x, 47, 30},
                                        &(Disc){x, 47, 30 - face}, ground, level, 270 - ground);
    for (gint j = 0; j < 3; j++) {
      const gchar *side = (const gchar *[]){"auto", "outer", "inner"}[j];
      /* Dark inside, and with r at the inner edge, it is taken for a bore. */
      const gboolean bore = j == 0 && i >= 12 && i % 2;
      rig_set(rig, "chamfer=%s", side);
      rig_set(round, "chamfer=%s circle=48,48,%f", side, i % 2 ? 30 - face : 30);
      g_autoptr(GstBuffer) width = rig_process(rig, bar), diameter = rig_process(round, disc);
      assert_near(result_of(width, 0), "distance", j == 2 ? 60 - 2 * face : 60, 0.3);
      assert_near(result_of(diameter, 0), "diameter", j == 2 || bore ? 60 - 2 * face : 60, 0.2);
      fail_if(fails(result_of(width, 0)) || fails(result_of(diameter, 0)), "case %d, %s", i, side);
    }
  }
}
GST_END_TEST;

GST_START_TEST(an_edge_that_motion_has_blurred_is_no_chamfer) {
  g_autoptr(GRand) random = g_rand_new_with_seed(9);
  g_autoptr(Rig) rig = rig_new("clmeasure line=4,8,92,8");
  for (gint smear = 2; smear <= scaled(12, 2); smear++) {
    g_autoptr(Picture) still =
        photograph(random, 96, 16, bar_outline, &(Bar){44.3, 8, 50, 99}, (Optics){40, 200, 0.5, 0});
    g_autoptr(Picture) in = picture_copy(still);
    FOR_EACH_PIXEL (in, x, y) {
      gdouble level = 2 * gaussian(random);
      for (gint i = 0; i < smear; i++)
        level += (gdouble)picture_at(still, x - i, y) / smear;
      PIXEL(in, x, y) = (gint)lround(level);
    }
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    assert_near(result_of(buffer, 0), "distance", 50, 0.2);
  }
}
GST_END_TEST;

static gdouble thin_ring_outline(gdouble x, gdouble y, gconstpointer unused) {
  return fabs(hypot(x - 48, y - 48) - 24) - 0.6;
}

GST_START_TEST(a_thin_wire_is_measured_rightly_or_fails) {
  g_autoptr(GRand) random = g_rand_new_with_seed(10);
  g_autoptr(Rig) rig = rig_new("clmeasure line=4,8,60,8");
  for (gint i = 0; i < scaled(96, 1); i++) {
    const Optics optics = {200, 50, (gdouble[]){0.7, 0, 1.5, 2.5}[i % 4], 2};
    const Bar wire = {g_rand_double_range(random, 31, 33), 8, 1 + (i - i % 4) / 10.0, 99};
    g_autoptr(Picture) in = photograph(random, 64, 16, bar_outline, &wire, optics);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    if (fails(result_of(buffer, 0)))
      fail_if(wire.length > 3.1 + 2 * optics.blur, "%g at a blur of %g", wire.length, optics.blur);
    else
      assert_near(result_of(buffer, 0), "distance", wire.length, 0.25 + 0.1 * optics.blur);
  }

  g_autoptr(Picture) hair = photograph(random, 96, 96, thin_ring_outline, NULL, cameras[1]);
  g_autoptr(Rig) counting = rig_new("clmeasure line=10,48,40,48 expect=edge-count=2");
  g_autoptr(Rig) round = rig_new("clmeasure circle=48,48,25");
  g_autoptr(GstBuffer) counted = rig_process(counting, hair), ring = rig_process(round, hair);
  fail_if(fails(result_of(counted, 0)));
  fail_unless(fails(result_of(ring, 0)));
}
GST_END_TEST;

static gdouble specked_outline(gdouble x, gdouble y, gconstpointer speck) {
  return fmin(fabs(x - 35) - 25, disc_outline(x, y, speck));
}

GST_START_TEST(a_speck_is_not_measured_with_the_part) {
  g_autoptr(GRand) random = g_rand_new_with_seed(11);
  g_autoptr(Rig) rig = rig_new("clmeasure line=2,12,92,12");
  for (gint i = 0; i < scaled(16, 1); i++) {
    const Disc speck = {75 - (i - i % 2) * 0.9, 12 + i % 3, 2 + i % 2};
    g_autoptr(Picture) in = photograph(random, 96, 24, specked_outline, &speck, cameras[1]);
    rig_set(rig, "expect=distance=52..");
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    fail_unless(fails(result_of(buffer, 0)), "a speck at %g passes as %g", speck.x,
                number_of(result_of(buffer, 0), "distance"));
    rig_set(rig, "expect=distance=52..,edge-count=4");
    g_autoptr(GstBuffer) meant = rig_process(rig, in);
    fail_if(i < 6 && fails(result_of(meant, 0)));
  }
}
GST_END_TEST;

GST_START_TEST(a_missing_edge_fails) {
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  g_autoptr(Picture) shaded = picture_noise(random, 96, 96, 8, 0, 15);
  FOR_EACH_PIXEL (shaded, x, y)
    PIXEL(shaded, x, y) += 2 * x;
  g_autoptr(Picture) half =
      photograph(random, 96, 96, bar_outline, &(Bar){96, 48, 96, 200}, cameras[1]);
  const struct {
    const gchar *settings;
    const Picture *picture;
  } cases[] = {{"line=25,48,70,48", shaded},
               {"line=25,48,70,48 expect=edge-count=..3", shaded},
               {"line=5,48,90,48 expect=distance=..100", half},
               {"line=5,48,45,48", half},
               {"circle=48,48,20", shaded},
               {"circle=40,48,12", half}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_new("clmeasure %s", cases[i].settings);
    g_autoptr(GstBuffer) buffer = rig_process(rig, cases[i].picture);
    fail_unless(fails(result_of(buffer, 0)), "%s passes", cases[i].settings);
    fail_if(gst_structure_has_field(result_of(buffer, 0), "diameter"));
  }
}
GST_END_TEST;

GST_START_TEST(a_rough_surface_is_no_circle) {
  g_autoptr(GRand) random = g_rand_new_with_seed(6);
  g_autoptr(Rig) rig = rig_new("clmeasure circle=9,9,9");
  for (gint i = 0; i < scaled(60, 1); i++) {
    const gint grain = 1 + i % 4;
    g_autoptr(Picture) grains = picture_noise(random, 96, 96, 8, 0, 255);
    g_autoptr(Picture) in = picture_copy(grains);
    FOR_EACH_PIXEL (in, x, y)
      PIXEL(in, x, y) = PIXEL(grains, x / grain, y / grain);
    const gchar *what = rig_set(rig, "circle=48,48,%d reach=%d", 12 + i % 3 * 12, i % 5 ? 10 : 4);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    fail_unless(fails(result_of(buffer, 0)), "%s passes on grains of %d", what, grain);
  }
}
GST_END_TEST;

GST_START_TEST(straight_edges_at_any_angle) {
  g_autoptr(GRand) random = g_rand_new_with_seed(11);
  g_autoptr(Rig) rig = rig_new("clmeasure edge=0,0,20,20");
  for (gint i = 0; i < scaled(40, 1); i++) {
    const Optics *optics = &cameras[i % G_N_ELEMENTS(cameras)];
    const gdouble drawn = g_rand_double_range(random, -170, 170), beside = 30 + i % 9 - 4;
    const gdouble dx = cos(drawn * G_PI / 180), dy = -sin(drawn * G_PI / 180);
    const Bar bar = {48 - beside * dy, 48 + beside * dx, 200, 60,
                     drawn + g_rand_double_range(random, -5, 5)};
    g_autoptr(Picture) in = photograph(random, 96, 96, bar_outline, &bar, *optics);
    rig_set(rig, "contrast=%d edge=%f,%f,%f,%f", contrast_for(optics), 48 - 35 * dx, 48 - 35 * dy,
            48 + 35 * dx, 48 + 35 * dy);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    const GstStructure *result = result_of(buffer, 0);
    fail_unless(fabs(bar_outline(number_of(result, "cx"), number_of(result, "cy"), &bar)) < 0.06);
    assert_near(result, "angle", bar.angle, 0.2);
    assert_near(result, "straightness", 0, 0.5);
    assert_number(result, "coverage", 1);
  }
}
GST_END_TEST;

GST_START_TEST(a_nick_shows_in_the_straightness_alone) {
  g_autoptr(Rig) rig = rig_new("clmeasure edge=5,18,90,18");
  for (gint x = 5; x < scaled(89, 7); x += 3) {
    g_autoptr(Picture) in = picture_new(96, 40, 8, 40);
    picture_fill(in, 0, 20, 96, 20, 200);
    picture_fill(in, x, x % 2 ? 20 : 16, 3, 4, x % 2 ? 40 : 200);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    assert_near(result_of(buffer, 0), "straightness", 4, 0.5);
    assert_near(result_of(buffer, 0), "cy", 19.5, 0.02);
    assert_near(result_of(buffer, 0), "angle", 0, 0.05);
  }
}
GST_END_TEST;

GST_START_TEST(a_plain_or_rough_surface_or_a_stub_is_no_straight_edge) {
  g_autoptr(GRand) random = g_rand_new_with_seed(12);
  g_autoptr(Rig) rig = rig_new("clmeasure edge=5,18,90,18");
  for (gint i = 0; i < scaled(40, 3); i++) {
    g_autoptr(Picture) in = picture_noise(random, 96, 40, 8, 0, i < 2 ? 0 : 255);
    picture_fill(in, 0, 20, i == 1 ? 35 : 0, 20, 200);
    rig_set(rig, "edge=5,18,%d,18", i < 2 ? 90 : 15 + 2 * i - 2);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    fail_unless(fails(result_of(buffer, 0)), "picture %d", i);
  }
}
GST_END_TEST;

GST_START_TEST(a_wrong_shape_is_an_error_at_the_start_and_blind_later) {
  static const gchar *const cases[][3] = {
      {"line=10,10,320,10", "from 10 to 320 in x", "320x240"},
      {"circle=100,230,20", "from 210 to 250 in y", "320x240"},
      {"line=1,2,3", "\"1,2,3\"", "x1,y1,x2,y2"},
      {"line=5,5,5,5", "a pixel apart", ""},
      {"circle=50,50,inf", "cx,cy,r", ""},
      {"line=1,2,3,4 circle=50,50,9", "either", ""},
      {"", "either", ""},
      {"edge=1,2,3,4", "1,2,3,4", "12 pixels"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GstElement) pipeline =
        pipeline_new("videotestsrc ! clmeasure %s ! fakesink", cases[i][0]);
    g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
    assert_error(bus, cases[i][1], cases[i][2], NULL);
  }

  g_autoptr(Picture) in = picture_new(20, 4, 8, 0);
  g_autoptr(Rig) rig = rig_new("clmeasure line=0,0,19,0");
  for (gint i = 0; i < 3; i++) {
    rig_set(rig, "line=0,0,%d,0", 19 + i % 2);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    fail_unless_equals_string(gst_structure_get_string(result_of(buffer, 0), "status"),
                              i % 2 ? "blind" : "ok");
  }
}
GST_END_TEST;

SUITE("measure", TEST(widths_at_any_angle), TEST(diameters_off_the_centre),
      TEST(a_burr_or_a_bite_shows_in_the_roundness_alone),
      TEST(an_oval_and_the_two_sides_of_a_ring), TEST(contrast_and_polarity_choose_among_steps),
      TEST(a_nick_or_a_tooth_is_seen_wherever_it_is),
      TEST(a_chamfer_is_one_edge_whose_outer_step_is_measured),
      TEST(an_edge_that_motion_has_blurred_is_no_chamfer),
      TEST(a_thin_wire_is_measured_rightly_or_fails), TEST(a_speck_is_not_measured_with_the_part),
      TEST(a_missing_edge_fails), TEST(a_rough_surface_is_no_circle),
      TEST(straight_edges_at_any_angle), TEST(a_nick_shows_in_the_straightness_alone),
      TEST(a_plain_or_rough_surface_or_a_stub_is_no_straight_edge),
      TEST(a_wrong_shape_is_an_error_at_the_start_and_blind_later))
