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
  const gint trials = scaled(48, 1);
  for (const Optics *optics = cameras; optics < cameras + G_N_ELEMENTS(cameras); optics++) {
    gdouble squares[2] = {0, 0};
    for (gint i = 0; i < trials; i++) {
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
    const gdouble errors[2] = {sqrt(squares[0] / trials), sqrt(squares[1] / trials)};
    g_print("Blur %g, noise %g: widths within %.3f RMS\n", optics->blur, optics->noise, errors[0]);
    fail_unless(MAX(errors[0], errors[1]) < (trials > 1 ? 0.05 : 0.15));
  }
}
GST_END_TEST;

GST_START_TEST(diameters_off_the_centre) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(Rig) rig = rig_new("clmeasure circle=9,9,9");
  const gint trials = scaled(24, 1);
  for (const Optics *optics = cameras; optics < cameras + scaled(G_N_ELEMENTS(cameras), 2);
       optics++) {
    gdouble squares[2] = {0, 0};
    for (gint i = 0; i < trials; i++) {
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
    const gdouble errors[2] = {sqrt(squares[0] / trials), sqrt(squares[1] / trials)};
    g_print("Blur %g, noise %g: diameters within %.3f RMS, centres %.3f\n", optics->blur,
            optics->noise, errors[0], errors[1]);
    fail_unless(MAX(errors[0], errors[1]) < (trials > 1 ? 0.05 : 0.15));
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

GST_START_TEST(a_wrong_shape_is_an_error_at_the_start_and_blind_later) {
  static const gchar *const cases[][3] = {
      {"line=10,10,320,10", "from 10 to 320 in x", "320x240"},
      {"circle=100,230,20", "from 210 to 250 in y", "320x240"},
      {"line=1,2,3", "\"1,2,3\"", "x1,y1,x2,y2"},
      {"line=5,5,5,5", "a pixel apart", ""},
      {"circle=50,50,inf", "cx,cy,r", ""},
      {"line=1,2,3,4 circle=50,50,9", "either", ""},
      {"", "either", ""},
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
      TEST(a_missing_edge_fails), TEST(a_rough_surface_is_no_circle),
      TEST(a_wrong_shape_is_an_error_at_the_start_and_blind_later))
