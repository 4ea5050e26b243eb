/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clgeometry against the drawing of a plate with two holes. */
#include <math.h>

#include "../measure/shapes.h"
#include "judged.h"

#define LEFT "clmeasure name=left circle=50,60,10 "
#define RIGHT "clmeasure name=right circle=110,50,10 "
#define TOP "clmeasure name=top edge=40,20,120,20 "
#define BOTTOM "clmeasure name=bottom edge=40,100,120,100 "
#define SIDE "clmeasure name=side edge=20,90,20,30 "

/* The top edge rises by 1 in 20, and the bottom is level. */
static gdouble plate_outline(gdouble x, gdouble y, gconstpointer has_right_hole) {
  const gdouble top = (20.3 - (x - 80) / 20 - y) / hypot(1, 0.05);
  const gdouble plate = fmax(fmax(top, y - 100.6), fmax(20.2 - x, x - 140));
  const gdouble right = has_right_hole ? 10 - hypot(x - 110.4, y - 49.2) : -INFINITY;
  return fmax(plate, fmax(10 - hypot(x - 50.3, y - 60.7), right));
}

static Picture *plate(gboolean has_right_hole) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  return photograph(random, 160, 120, plate_outline, GINT_TO_POINTER(has_right_hole),
                    (Optics){40, 200, 1, 2});
}

GST_START_TEST(holes_and_edges) {
  const gdouble slant = atan(0.05) * 180 / G_PI;
  const gdouble depth = (60.7 - 20.3 + (50.3 - 80) / 20) / hypot(1, 0.05);
  const struct {
    const gchar *elements, *between;
    gdouble dx, dy, angle;
  } cases[] = {
      {LEFT "! " RIGHT, "left,right", 60.1, -11.5, atan2(11.5, 60.1) * 180 / G_PI},
      {LEFT "mm-per-pixel=0.5 ! " RIGHT, "\"right, left\"", -30.05, 5.75,
       atan2(-11.5, -60.1) * 180 / G_PI},
      {LEFT "! " BOTTOM, "left,bottom", 0, 39.9, -90},
      {LEFT "! " TOP, "top,left", depth * sin(atan(0.05)), depth * cos(atan(0.05)), slant - 90},
      {BOTTOM "! " TOP, "bottom,top", 0, -80.3, slant},
      {BOTTOM "! " SIDE, "bottom,side", 0, -40.6, 90},
      {"clthreshold name=hole low=120 roi=95,35,30,30 expect=count=1 output=input ! " SIDE,
       "side,hole", 90.2, 0, 0},
  };
  g_autoptr(Picture) in = plate(TRUE);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_new("%s ! clgeometry between=%s", cases[i].elements, cases[i].between);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    const GstStructure *result = result_of(buffer, 2);
    const gdouble errors[] = {number_of(result, "dx") - cases[i].dx,
                              number_of(result, "dy") - cases[i].dy,
                              number_of(result, "distance") - hypot(cases[i].dx, cases[i].dy),
                              number_of(result, "angle") - cases[i].angle};
    for (gsize j = 0; j < G_N_ELEMENTS(errors); j++)
      fail_unless(fabs(errors[j]) < 0.1, "%s: figure %zu is off by %g", cases[i].between, j,
                  errors[j]);
    fail_unless_equals_string(gst_structure_get_string(result, "unit"), i == 1 ? "mm" : "px");
  }
}
GST_END_TEST;

GST_START_TEST(without_both_sides_nothing_passes) {
  static const gchar *const cases[][2] = {
      {LEFT "! " RIGHT, "fail | right: no round edge* | g: right was not found"},
      {LEFT "! clthreshold name=right high=250 output=input", "fail | g: right was not found"},
      {LEFT "! clthreshold name=right low=100 expect=count=0.. output=input",
       "fail | g: right found 2 things, expected 1"},
      {LEFT, "unknown | g: No element named \"right\"*"},
      {LEFT "! clmeasure name=right line=5,90,150,90", "unknown | g: right measures along a line*"},
      {LEFT "! clthreshold name=right high=300 output=input",
       "unknown | *g: right could not judge*"},
      {LEFT "! clthreshold high=100 output=input ! clfixture size=160x120 ! clmeasure name=right "
            "circle=50,60,10",
       "unknown | g: The picture has been cut*left*"},
      {LEFT "mm-per-pixel=1 ! clmeasure name=right edge=40,20,120,20 mm-per-pixel=2",
       "unknown | g: *differ in mm-per-pixel*"},
  };
  g_autoptr(Picture) in = plate(FALSE);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_new("%s ! clgeometry name=g between=left,right", cases[i][0]);
    assert_judged(rig, in, cases[i][1]);
  }
  g_autoptr(Rig) rig = rig_new(LEFT "! clgeometry between=left,left");
  assert_refused(rig, in, "two different elements");
}
GST_END_TEST;

SUITE("geometry", TEST(holes_and_edges), TEST(without_both_sides_nothing_passes))
