/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pipelines of docs/belts.md on a generated belt, whose parts and faults are known. */
#include <json-glib/json-glib.h>
#include <math.h>

#include "support.h"

enum { WIDTH = 360, HEIGHT = 144, LINE = 180, SPEED = 45, REACH = 42, BELT = 40, METAL = 190 };

typedef enum { GOOD, SPOTTED, WIDE_BORE, MANGLED } Fault;

typedef struct {
  gdouble x, y, angle; /* with the belt at its start */
  Fault fault;
} Part;

static gdouble ink_of(gdouble outside) {
  const gdouble t = CLAMP(0.5 - outside / 4, 0, 1);
  return t * t * (3 - 2 * t);
}

/* A plate of 60x36 with a bore and a notch, in its own coordinates. Only clmeasure can tell the
 * wide bore, and only clabsdiff the spot. */
static gdouble level_of(Fault fault, gdouble x, gdouble y) {
  if (fault == MANGLED)
    return (METAL - BELT) * ink_of(hypot(x, y) - 17 - 6 * sin(5 * atan2(y, x)));
  const gdouble plate = fmax(fabs(x) - 30, fabs(y) - 18);
  const gdouble bore = sqrt((x + 12) * (x + 12) + y * y) - (fault == WIDE_BORE ? 9.2 : 9);
  const gdouble notch = fmax(fabs(x - 16) - 5, y + 6);
  const gdouble spot = fault == SPOTTED ? ink_of(fmax(fabs(x - 14), fabs(y - 7)) - 3) : 0;
  return (METAL - BELT) * ink_of(fmax(plate, -fmin(bore, notch))) - 60 * spot;
}

static void draw_part(Picture *picture, const Part *part, gdouble travel) {
  const gdouble cx = part->x + travel;
  const gdouble cosine = cos(part->angle * G_PI / 180);
  const gdouble sine = sin(part->angle * G_PI / 180);
  for (gint y = MAX((gint)part->y - REACH, 0); y < MIN(part->y + REACH, picture->height); y++)
    for (gint x = MAX((gint)cx - REACH, 0); x < MIN(cx + REACH, picture->width); x++)
      PIXEL(picture, x, y) +=
          (gint)lround(level_of(part->fault, (x - cx) * cosine - (y - part->y) * sine,
                                (x - cx) * sine + (y - part->y) * cosine));
}

static const gchar *save_model(void) {
  g_autoptr(Picture) model = picture_new(72, 48, 8, BELT);
  const gchar *path = scratch_path("part.pgm");
  draw_part(model, &(Part){35.5, 23.5}, 0);
  picture_save(model, path);
  return path;
}

/* In every 100 frames the belt stops dead, and later takes a part back over the line. */
static gdouble speed_at(gint frame) {
  const gint phase = frame % 100;
  if (phase >= 30 && phase < 38)
    return 0;
  return phase >= 70 && phase < 74 ? -SPEED / 2.0 : SPEED;
}

static gdouble member_of_first(JsonObject *line, const gchar *name) {
  JsonArray *results = json_object_get_array_member(line, "results");
  return json_object_get_double_member(json_array_get_object_element(results, 0), name);
}

static void check_report(const gchar *path, const Part *parts, gint count) {
  static const gchar *const culprits[] = {NULL, "marks", "bore"};
  g_autofree gchar *text = read_file(path, NULL);
  g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
  fail_unless_equals_int(g_strv_length(lines), count);
  for (gint i = 0; i < count; i++) {
    g_autoptr(JsonNode) node = json_from_string(lines[i], NULL);
    JsonObject *line = json_node_get_object(node);
    const gchar *verdict = json_object_get_string_member(line, "verdict");
    fail_unless(g_str_equal(verdict, parts[i].fault ? "fail" : "pass"), "part %d with fault %d: %s",
                i, parts[i].fault, lines[i]);
    fail_unless(member_of_first(line, "total") == i + 1, "%s", lines[i]);
    fail_unless(fabs(member_of_first(line, "cy") - parts[i].y) < 5, "%s", lines[i]);
    fail_if(json_object_has_member(line, "missed"), "%s", lines[i]);
    if (parts[i].fault == SPOTTED || parts[i].fault == WIDE_BORE) {
      g_autofree gchar *reasons = json_to_string(json_object_get_member(line, "reasons"), FALSE);
      fail_unless(strstr(reasons, culprits[parts[i].fault]) != NULL, "%s", lines[i]);
    }
  }
}

static void run_belt(const gchar *finders, gint count, Fault worst) {
  g_autoptr(GRand) random = g_rand_new_with_seed(count);
  g_autofree Part *parts = g_new(Part, count);
  for (gint i = 0; i < count; i++)
    parts[i] =
        (Part){(i ? parts[i - 1].x : 0) - g_rand_double_range(random, 145, 230),
               g_rand_double_range(random, 55, HEIGHT - 55), g_rand_double_range(random, -180, 180),
               g_rand_double(random) < 0.7 ? GOOD : g_rand_int_range(random, 1, (gint)worst + 1)};

  const gchar *report = scratch_path(worst == MANGLED ? "all.jsonl" : "located.jsonl");
  g_autoptr(Rig) rig =
      rig_new("%s ! clfixture ! clabsdiff name=marks reference=%s threshold=30 min-area=12 "
              "output=input ! clmeasure name=bore circle=23.5,23.5,9 reach=4 mm-per-pixel=0.1 "
              "expect=diameter=1.78..1.82 ! clreport location=%s append=false",
              finders, save_model(), report);
  gst_harness_set_drop_buffers(rig->harness, TRUE);
  gdouble travel = 0;
  for (gint frame = 0; parts[count - 1].x + travel < WIDTH + REACH; frame++) {
    g_autoptr(Picture) picture = picture_noise(random, WIDTH, HEIGHT, 8, BELT - 3, BELT + 3);
    for (gint i = 0; i < count; i++)
      if (fabs(parts[i].x + travel - LINE) < WIDTH)
        draw_part(picture, &parts[i], travel);
    fail_unless_equals_int(rig_push(rig, picture), GST_FLOW_OK);
    travel += speed_at(frame);
  }
  check_report(report, parts, count);
}

GST_START_TEST(each_of_200_parts_gets_one_right_verdict) {
  g_autofree gchar *finders =
      g_strdup_printf("clthreshold high=100 min-area=100 output=input ! cltrack line=x=%d "
                      "! clfixture size=96x96 ! cllocate model=%s",
                      LINE, save_model());
  run_belt(finders, 200, MANGLED);
}
GST_END_TEST;

GST_START_TEST(located_parts_can_be_tracked_directly) {
  g_autofree gchar *finders =
      g_strdup_printf("cllocate model=%s max-detections=4 ! cltrack line=x=%d", save_model(), LINE);
  run_belt(finders, 30, WIDE_BORE);
}
GST_END_TEST;

GST_START_TEST(a_mangled_part_cannot_borrow_a_neighbours_verdict) {
  static const gchar *const rules[][2] = {{"expect=count=0..,area=1500..2100", ""},
                                          {"", "expect=cx=90..110"}};
  for (gint touching = 0; touching < 2; touching++) {
    g_autoptr(Rig) rig = rig_new(
        "clthreshold high=100 output=input %s ! cltrack line=x=%d "
        "! clfixture size=200x96 ! cllocate model=%s %s ! clreport location=%s append=false",
        rules[!touching][0], LINE, save_model(), rules[!touching][1], scratch_path("pair.jsonl"));
    for (gint travel = 0; travel <= 60; travel += 30) {
      g_autoptr(Picture) picture = picture_new(WIDTH, HEIGHT, 8, 0);
      draw_part(picture, &(Part){LINE - 10, 70, 0, MANGLED}, travel);
      draw_part(picture, &(Part){LINE - (touching ? 58 : 72), 70}, travel);
      FOR_EACH_PIXEL (picture, x, y)
        PIXEL(picture, x, y) = MIN(BELT + PIXEL(picture, x, y), METAL);
      fail_unless_equals_int(rig_push(rig, picture), GST_FLOW_OK);
    }
    g_autofree gchar *text = read_file(scratch_path("pair.jsonl"), NULL);
    fail_unless(strstr(text, touching ? "area is" : "cx is") && !strstr(text, "\"pass\""), "%s",
                text);
  }
}
GST_END_TEST;

SUITE("belt", TEST(a_mangled_part_cannot_borrow_a_neighbours_verdict),
      TEST(each_of_200_parts_gets_one_right_verdict), TEST(located_parts_can_be_tracked_directly))
