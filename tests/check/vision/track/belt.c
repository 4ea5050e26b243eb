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
      rig_new("%s ! clabsdiff name=marks reference=%s threshold=30 min-area=12 "
              "output=input ! clmeasure name=bore circle=23.5,23.5,9 reach=4 mm-per-pixel=0.1 "
              "expect=diameter=1.78..1.82 ! clreport location=%s append=false",
              finders, save_model(), report);
  gst_harness_set_drop_buffers(rig->harness, TRUE);
  g_autoptr(Picture) noise = picture_noise(random, 2 * WIDTH, 2 * HEIGHT, 8, BELT - 3, BELT + 3);
  gdouble travel = 0;
  for (gint frame = 0; parts[count - 1].x + travel < WIDTH + REACH; frame++) {
    g_autoptr(Picture) picture = picture_new(WIDTH, HEIGHT, 8, 0);
    const gint left = g_rand_int_range(random, 0, WIDTH), top = g_rand_int_range(random, 0, HEIGHT);
    FOR_EACH_PIXEL (picture, x, y)
      PIXEL(picture, x, y) = PIXEL(noise, left + x, top + y);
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
                      "! clfixture size=96x96 ! cllocate model=%s max-detections=4 ! clfixture",
                      LINE, save_model());
  run_belt(finders, 200, MANGLED);
}
GST_END_TEST;

GST_START_TEST(located_parts_are_tracked_only_on_purpose) {
  g_autofree gchar *finders = g_strdup_printf(
      "cllocate model=%s max-detections=4 ! cltrack line=x=%d ! clfixture", save_model(), LINE);
  g_autoptr(Rig) rig = rig_new("%s", finders);
  g_autoptr(Picture) empty = picture_new(WIDTH, HEIGHT, 8, BELT);
  assert_refused(rig, empty, "crushed part", "whole=false");
  g_autofree gchar *meant = g_strconcat(finders, " whole=false", NULL);
  run_belt(meant, 12, WIDE_BORE);
}
GST_END_TEST;

#define HEALTH "clhealth repeated-frames=good" /* these frames have no noise */

/* The README's line, which has no rules. */
static Rig *new_safe_line(const gchar *first, gint size) {
  return rig_new("%s ! clthreshold high=100 min-area=100 output=input ! cltrack line=x=%d "
                 "! clfixture size=%dx%d ! cllocate model=%s max-detections=4 ! clfixture "
                 "! clabsdiff reference=%s threshold=30 min-area=12 output=input "
                 "! clreport location=%s append=false",
                 first, LINE, size, size, save_model(), save_model(), scratch_path("safe.jsonl"));
}

static void show(Rig *rig, const Part *parts, gint count, gdouble travel) {
  g_autoptr(Picture) picture = picture_new(WIDTH, HEIGHT, 8, 0);
  for (gint i = 0; i < count; i++)
    draw_part(picture, &parts[i], travel);
  FOR_EACH_PIXEL (picture, x, y)
    PIXEL(picture, x, y) = MIN(BELT + PIXEL(picture, x, y), METAL);
  fail_unless_equals_int(rig_push(rig, picture), GST_FLOW_OK);
}

/* `expected` has the first letter of each line's verdict. */
static void assert_verdicts(const gchar *expected) {
  g_autofree gchar *text = read_file(scratch_path("safe.jsonl"), NULL);
  g_autoptr(GString) letters = g_string_new(NULL);
  for (const gchar *at = text; (at = strstr(at, "\"verdict\":\"")); at++)
    g_string_append_c(letters, at[strlen("\"verdict\":\"")]);
  fail_unless(g_str_equal(letters->str, expected), "%s, expected %s: %.1500s", letters->str,
              expected, text);
}

GST_START_TEST(no_part_borrows_a_neighbours_verdict) {
  static const struct {
    Part parts[2];
    const gchar *verdicts;
  } cases[] = {
      {{{160, 70, 0, MANGLED}, {98, 70}}, "fp"}, /* close together */
      {{{160, 70}, {98, 70, 0, MANGLED}}, "pf"},
      {{{160, 70, 0, SPOTTED}, {90, 70}}, "fp"},
      {{{160, 70}, {90, 70}}, "pp"},
      {{{160, 70, 0, MANGLED}, {112, 70}}, "f"}, /* touching */
      {{{160, 70}, {101, 70}}, "f"},
      {{{160, 55, 45}, {185, 80, 45}}, "f"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = new_safe_line(HEALTH, 224);
    for (gint travel = -30; travel <= 120; travel += 30)
      show(rig, cases[i].parts, 2, travel);
    assert_verdicts(cases[i].verdicts);
  }
}
GST_END_TEST;

static const gchar *outage_of_last_gap(Rig *rig) {
  const gchar *cause = "no gap";
  for (GstEvent *event; (event = gst_harness_try_pull_event(rig->harness)); gst_event_unref(event))
    if (GST_EVENT_TYPE(event) == GST_EVENT_GAP)
      cause = g_intern_string(gst_structure_get_string(gst_event_get_structure(event), "outage"));
  return cause;
}

GST_START_TEST(an_outage_gives_one_unknown_line_and_marks_its_gaps) {
  static const gchar *const checks[][2] = {
      {HEALTH, "black"}, {"clminmax expect=mean=20..", "mean is 0"}, {"clminmax low=20", ""}};
  g_autoptr(Picture) dark = picture_new(WIDTH, HEIGHT, 8, 0);
  for (gsize i = 0; i < G_N_ELEMENTS(checks); i++) {
    g_autoptr(Rig) rig = new_safe_line(checks[i][0], 96);
    show(rig, NULL, 0, 0);
    fail_unless(outage_of_last_gap(rig) == NULL);
    for (gint frame = 0; frame < 8; frame++)
      fail_unless_equals_int(rig_push(rig, dark), GST_FLOW_OK);
    const gchar *cause = outage_of_last_gap(rig);
    fail_unless(cause && strstr(cause, checks[i][1]), "%s", cause);
    for (gint travel = 0; travel <= 90; travel += 30)
      show(rig, &(Part){130, 70}, 1, travel);
    fail_unless(outage_of_last_gap(rig) == NULL);
    assert_verdicts("up");
  }
}
GST_END_TEST;

GST_START_TEST(a_part_that_is_lost_as_the_stream_ends_gets_its_line) {
  g_autoptr(Rig) rig = new_safe_line(HEALTH, 96);
  for (gint travel = 0; travel <= 90; travel += 30)
    show(rig, &(Part){110, 70}, travel < 60, travel);
  assert_verdicts("");
  fail_unless(gst_harness_push_event(rig->harness, gst_event_new_eos()));
  assert_verdicts("u");
}
GST_END_TEST;

SUITE("belt", TEST(no_part_borrows_a_neighbours_verdict),
      TEST(an_outage_gives_one_unknown_line_and_marks_its_gaps),
      TEST(a_part_that_is_lost_as_the_stream_ends_gets_its_line),
      TEST(each_of_200_parts_gets_one_right_verdict),
      TEST(located_parts_are_tracked_only_on_purpose))
