/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random belts, whose parts and true crossings are known. Every part that crosses must get one line
 * or be covered by an unknown one, in order, and no bad part may pass.
 *
 * BELT_SEEDS=N plays N belts of each kind, and BELT_SEED=N only that one, with a trace. */
#include <math.h>

#include "madeup.h"

enum { LENGTH = 400, BREADTH = 100, PARTS = 40, MAX_LINES = 400 };
enum { BELT = 50, METAL = 200 };

typedef struct {
  gdouble along, across; /* of its centre, with the belt at its start */
  gboolean bad;
} Part;

typedef enum { CLEAR, HIDDEN, DARK, FROZEN, CORRUPT, DROPPED } Trouble;

typedef struct {
  gint part; /* that it shows, or -1 */
  gboolean unknown, passed;
} Line;

typedef struct {
  guint seed;
  GRand *random;
  gboolean troubled, even, upright, backwards;
  gint side, line;
  gdouble pitch, usual_speed;
  Part parts[PARTS];

  gint frame;
  gdouble travel, furthest, speed, target, ramp;
  gint phase_left, trouble_left;
  Trouble trouble;
  gdouble pushed_travel; /* in the last frame that came */
  gdouble shown_travel;  /* which a frozen camera keeps */

  Line lines[MAX_LINES];
  gint n_lines;
} Belt;

static gdouble uniform(Belt *belt, gdouble low, gdouble high) {
  return g_rand_double_range(belt->random, low, high);
}

static gboolean chance(Belt *belt, gdouble probability) {
  return g_rand_double(belt->random) < probability;
}

/* The world */

static void belt_init(Belt *belt, guint seed, gboolean troubled) {
  *belt = (Belt){seed, g_rand_new_with_seed(seed), troubled, .even = seed % 3 == 0};
  belt->upright = chance(belt, 0.3);
  belt->backwards = chance(belt, 0.5);
  belt->side = (gint)uniform(belt, 12, 34);
  belt->line = (gint)uniform(belt, 150, 250);
  belt->pitch = belt->side + uniform(belt, 16, 130);
  belt->usual_speed = uniform(belt, 6, belt->even ? MIN(0.8 * belt->pitch, 75) : 75);
  belt->speed = belt->target = belt->usual_speed;
  belt->phase_left = 12;
  for (gint i = 0; i < PARTS; i++) {
    gdouble gap = belt->even ? belt->pitch : belt->side + uniform(belt, 8, 2 * belt->pitch);
    gap += chance(belt, 0.08) ? belt->pitch * (gint)uniform(belt, 1, 9) : 0;
    belt->parts[i] =
        (Part){(i ? belt->parts[i - 1].along : 0) - gap,
               belt->even ? BREADTH / 2.0 : uniform(belt, 25, BREADTH - 25), chance(belt, 0.2)};
  }
}

/* Evenly spaced parts could hide a jump in speed, so their belt only takes up its usual speed at
 * once, and backs up slowly and from rest. */
static void change_speed(Belt *belt) {
  const gdouble choice = uniform(belt, 0, 1);
  const gboolean may_reverse = !belt->even || belt->speed == 0;
  belt->phase_left = (gint)uniform(belt, 4, 25);
  belt->ramp = chance(belt, 0.5) ? INFINITY : uniform(belt, 2, 8);
  if (belt->target < 0 || (choice < 0.3 && belt->target > 0)) {
    belt->target = 0;
  } else if (choice < 0.45 && may_reverse) {
    belt->target = -uniform(belt, 3, MIN(belt->even ? belt->pitch / 8 : 25, belt->usual_speed));
    belt->phase_left = (gint)uniform(belt, 1, 5);
  } else {
    belt->target = belt->usual_speed * (belt->even ? 1 : uniform(belt, 0.5, 1.2));
  }
}

static void advance(Belt *belt) {
  if (belt->phase_left-- == 0)
    change_speed(belt);
  belt->speed += CLAMP(belt->target - belt->speed, -belt->ramp, belt->ramp);
  belt->frame++;

  if (belt->trouble_left-- <= 0) {
    const gboolean begins =
        belt->troubled && belt->frame > 8 && belt->travel == belt->furthest && chance(belt, 0.04);
    belt->trouble = begins ? (Trouble)uniform(belt, HIDDEN, DROPPED + 1) : CLEAR;
    /* Nothing can tell of a part that is hidden all its way through the view. */
    const gint longest = belt->trouble == HIDDEN ? MIN(120 / belt->usual_speed, 12) : 25;
    belt->trouble_left = begins && chance(belt, 0.6) ? (gint)uniform(belt, 0, longest) : 0;
  }
  /* Nor can anything tell that a part is one which the belt has taken back unseen, or from afar. */
  if (belt->speed < 0 && (belt->trouble != CLEAR || belt->furthest - belt->travel > 80))
    belt->speed = belt->target = 0;
  belt->travel += belt->speed;
  belt->furthest = MAX(belt->furthest, belt->travel);
  if (belt->trouble != FROZEN)
    belt->shown_travel = belt->travel;
}

/* Only a later frame can show that some were dropped. */
static gboolean belt_is_done(const Belt *belt) {
  return belt->parts[PARTS - 1].along + belt->pushed_travel > LENGTH + belt->side;
}

/* The camera */

static gboolean box_of(const Belt *belt, const Part *part, GstVideoRectangle *box) {
  const gdouble along = part->along + belt->shown_travel;
  const gint low = (gint)lround((belt->backwards ? LENGTH - along : along) - belt->side / 2.0);
  const gint from = MAX(low, 0), to = MIN(low + belt->side, LENGTH);
  const gint across = (gint)lround(part->across - belt->side / 2.0);
  *box = belt->upright ? (GstVideoRectangle){across, from, belt->side, to - from}
                       : (GstVideoRectangle){from, across, to - from, belt->side};
  return to > from && belt->trouble != HIDDEN && belt->trouble != DARK;
}

static gint part_at(const Belt *belt, gdouble x, gdouble y) {
  GstVideoRectangle box;
  for (gint i = 0; i < PARTS; i++)
    if (box_of(belt, &belt->parts[i], &box) && x >= box.x - 1 && x <= box.x + box.w &&
        y >= box.y - 1 && y <= box.y + box.h)
      return i;
  return -1;
}

static gchar *line_of(const Belt *belt) {
  return g_strdup_printf("line=%c=%d", belt->upright ? 'y' : 'x',
                         belt->backwards ? LENGTH - belt->line : belt->line);
}

static Rig *set_up(Rig *rig, const Belt *belt) {
  g_autofree gchar *caps =
      g_strdup_printf("video/x-raw,format=GRAY8,width=%d,height=%d",
                      belt->upright ? BREADTH : LENGTH, belt->upright ? LENGTH : BREADTH);
  gst_harness_set_src_caps_str(rig->harness, caps);
  return rig;
}

static void push(Rig *rig, Belt *belt, GstBuffer *buffer) {
  belt->pushed_travel = belt->travel;
  GST_BUFFER_PTS(buffer) = belt->frame * GST_MSECOND;
  GST_BUFFER_DURATION(buffer) = GST_MSECOND;
  if (belt->trouble == CORRUPT)
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
  if (gst_harness_push(rig->harness, buffer) != GST_FLOW_OK)
    fail("seed %u: frame %d was refused", belt->seed, belt->frame);
}

/* The property */

static void add_line(Belt *belt, Line line, const gchar *why) {
  fail_unless(belt->n_lines < MAX_LINES, "seed %u: a flood of lines", belt->seed);
  belt->lines[belt->n_lines++] = line;
  if (g_getenv("BELT_SEED"))
    g_print("  line for part %d: %s\n", line.part, why ? why : "inspected");
}

/* Returns what is wrong, or NULL. The parts cross in the order of their indices. */
static const gchar *find_fault(const Belt *belt, gint *part) {
  gboolean covered = FALSE;
  *part = 0;
  for (const Line *line = belt->lines; line < belt->lines + belt->n_lines; line++) {
    if (line->passed && (line->part < 0 || belt->parts[line->part].bad))
      return "a bad part passes";
    covered |= line->unknown;
    if (line->unknown)
      continue;
    if (line->part < *part)
      return "a part comes twice, or out of order";
    if (line->part > *part && !covered)
      return "a part has no line";
    if (!line->passed && !belt->parts[line->part].bad)
      return "a good part fails";
    *part = line->part + 1;
    covered = FALSE;
  }
  return *part < PARTS && !covered ? "the last part has no line" : NULL;
}

static void play_belts(void (*play)(Belt *), guint seeds, gboolean troubled, gdouble least_share) {
  const gchar *many = g_getenv("BELT_SEEDS"), *one = g_getenv("BELT_SEED");
  const guint first = one ? atoi(one) : 0, count = one ? 1 : many ? (guint)atoi(many) : seeds;
  guint faults = 0, inspected = 0, lines = 0;
  for (guint seed = first; seed < first + count; seed++) {
    Belt belt;
    gint part;
    belt_init(&belt, seed, troubled);
    play(&belt);
    g_rand_free(belt.random);
    const gchar *fault = find_fault(&belt, &part);
    if (fault)
      g_printerr("seed %u, at part %d: %s\n", seed, part, fault);
    faults += fault != NULL;
    lines += belt.n_lines;
    for (gint i = 0; i < belt.n_lines; i++)
      inspected += !belt.lines[i].unknown;
  }
  g_print("%u belts: %u wrong; %u parts, %u lines, %u of them not unknown\n", count, faults,
          count * PARTS, lines, inspected);
  fail_unless_equals_int(faults, 0);
  fail_unless(inspected >= least_share * lines);
}

/* cltrack alone, on made-up results */

/* These two assert nothing, as each assertion takes longer than a frame. */
static guint length_of(const GstStructure *fields, const gchar *name) {
  const GValue *array = gst_structure_get_value(fields, name);
  return array ? gst_value_array_get_size(array) : 0;
}

static GstStructure *item_of(const GstStructure *fields, const gchar *name, guint index) {
  return g_value_get_boxed(gst_value_array_get_value(gst_structure_get_value(fields, name), index));
}

static GstBuffer *make_up_frame(Belt *belt) {
  const gint width = belt->upright ? BREADTH : LENGTH, height = belt->upright ? LENGTH : BREADTH;
  GstBuffer *buffer = gst_buffer_new();
  GstVideoRectangle boxes[PARTS];
  gint count = 0;
  if (g_getenv("BELT_SEED"))
    g_print("frame %d, speed %.1f, trouble %d:", belt->frame, belt->speed, belt->trouble);
  for (gint i = 0; i < PARTS; i++) {
    if (!box_of(belt, &belt->parts[i], &boxes[count]) || (belt->troubled && chance(belt, 0.02)))
      continue;
    if (g_getenv("BELT_SEED"))
      g_print(" %d at %.0f", i, belt->parts[i].along + belt->shown_travel);
    count++;
  }
  if (g_getenv("BELT_SEED"))
    g_print("\n");
  if (belt->trouble == DARK || belt->trouble == FROZEN)
    add_fields(add_result(buffer, width, height, "", NULL, 0),
               "kind=health, status=blind, why=Off");
  const GstStructure *result = add_result(buffer, width, height, "part", boxes, count);
  for (gint i = 0; i < count; i++)
    gst_structure_set(item_of(result, "detections", i), "id", G_TYPE_INT, i, NULL);
  return buffer;
}

static void read_crossings(Belt *belt, const GstStructure *result) {
  for (guint i = 0; i < length_of(result, "crossings"); i++) {
    const GstStructure *crossing = item_of(result, "crossings", i);
    const gchar *why = gst_structure_get_string(crossing, "why");
    Line line = {-1, why != NULL};
    for (guint j = 0; !why && j < length_of(result, "detections"); j++) {
      const GstStructure *box = item_of(result, "detections", j);
      if (gst_value_compare(gst_structure_get_value(box, "track"),
                            gst_structure_get_value(crossing, "track")) == GST_VALUE_EQUAL)
        line.part = part_at(belt, number_of(box, "x"), number_of(box, "y"));
    }
    line.passed = line.part >= 0 && !belt->parts[line.part].bad;
    add_line(belt, line, why);
  }
}

static void play_made_up(Belt *belt) {
  g_autofree gchar *line = line_of(belt);
  g_autoptr(Rig) rig = set_up(rig_new("cltrack %s", line), belt);
  if (g_getenv("BELT_SEED"))
    g_print("side %d, pitch %.1f, line %d\n", belt->side, belt->pitch, belt->line);
  for (; !belt_is_done(belt); advance(belt)) {
    if (belt->trouble == DROPPED)
      continue;
    push(rig, belt, make_up_frame(belt));
    g_autoptr(GstBuffer) out = gst_harness_pull(rig->harness);
    const GstStructure *meta =
        gst_custom_meta_get_structure(gst_buffer_get_custom_meta(out, "GstClInspectMeta"));
    read_crossings(belt, item_of(meta, "results", length_of(meta, "results") - 1));
  }
  gst_harness_push_event(rig->harness, gst_event_new_eos());
  for (GstEvent *event; (event = gst_harness_try_pull_event(rig->harness)); gst_event_unref(event))
    if (GST_EVENT_TYPE(event) == GST_EVENT_CUSTOM_DOWNSTREAM)
      read_crossings(belt, gst_event_get_structure(event));
}

GST_START_TEST(each_part_in_plain_view_is_inspected_once) {
  play_belts(play_made_up, 60, FALSE, 0.997);
}
GST_END_TEST;

GST_START_TEST(no_part_slips_by_in_any_trouble) {
  play_belts(play_made_up, 60, TRUE, 0.4);
}
GST_END_TEST;

/* On these belts a missed part falls together with a change of speed, or with an outage. */
GST_START_TEST(a_misread_motion_gives_no_second_line) {
  static const guint seeds[] = {163,  215,  387,  399,  533,  663,  678,  848,  1017,
                                1140, 1464, 1800, 1218, 1701, 1739, 1808, 1949, 2116,
                                2607, 3045, 3357, 3477, 4835, 5437, 6122, 9238, 11265};
  for (guint i = 0; i < G_N_ELEMENTS(seeds); i++) {
    Belt belt;
    gint part;
    belt_init(&belt, seeds[i], TRUE);
    play_made_up(&belt);
    g_rand_free(belt.random);
    const gchar *fault = find_fault(&belt, &part);
    fail_if(fault, "seed %u, at part %d: %s", seeds[i], part, fault);
  }
}
GST_END_TEST;

/* The whole line, on pixels. A bad part has a dark spot. */

static GstBuffer *photograph(Belt *belt, GstBuffer *last) {
  if (belt->trouble == FROZEN)
    return gst_buffer_copy(last);
  const gint width = belt->upright ? BREADTH : LENGTH;
  guint8 *pixels = g_malloc(LENGTH * BREADTH);
  for (gint i = 0; i < LENGTH * BREADTH; i++)
    pixels[i] = belt->trouble == DARK ? 0 : BELT + (i + belt->frame) % 251 / 16;
  GstVideoRectangle box;
  for (const Part *part = belt->parts; part < belt->parts + PARTS; part++) {
    if (!box_of(belt, part, &box))
      continue;
    for (gint y = box.y; y < box.y + box.h; y++)
      memset(pixels + y * width + box.x, METAL, box.w);
    if (part->bad && MIN(box.w, box.h) > 2)
      pixels[(box.y + box.h / 2) * width + box.x + box.w / 2] = BELT;
  }
  return gst_buffer_new_wrapped(pixels, LENGTH * BREADTH);
}

static void read_verdict(GstElement *report, const GstStructure *fields, Belt *belt) {
  const gchar *verdict = gst_structure_get_string(fields, "verdict");
  Line line = {-1, g_str_equal(verdict, "unknown"), g_str_equal(verdict, "pass")};
  for (guint i = 0; i < array_length(fields, "results"); i++) {
    const GstStructure *result = gst_value_get_structure(array_item(fields, "results", i));
    if (!g_str_equal(gst_structure_get_string(result, "kind"), "fixture"))
      continue;
    if (gst_structure_has_field(result, "cx"))
      line.part = part_at(belt, number_of(result, "cx"), number_of(result, "cy"));
    /* A part that came late still fails by its spot. */
    line.unknown |= gst_structure_has_field(result, "why") && !line.passed &&
                    (line.part >= 0 && belt->parts[line.part].bad);
  }
  add_line(belt, line, verdict);
}

static void play_pixels(Belt *belt) {
  g_autofree gchar *line = line_of(belt);
  g_autoptr(Rig) rig = set_up(
      rig_new("clhealth repeated-frames=unknown ! clthreshold high=128 output=input ! cltrack %s "
              "! clfixture size=40x40 ! clthreshold low=150 roi=17,17,6,6 output=input "
              "! clreport name=report location=\"\"",
              line),
      belt);
  g_autoptr(GstElement) report = gst_bin_get_by_name(GST_BIN(rig->bin), "report");
  g_signal_connect(report, "line", G_CALLBACK(read_verdict), belt);
  gst_harness_set_drop_buffers(rig->harness, TRUE);
  g_autoptr(GstBuffer) last = NULL;
  for (; !belt_is_done(belt); advance(belt)) {
    if (belt->trouble == DROPPED)
      continue;
    GstBuffer *frame = photograph(belt, last);
    gst_clear_buffer(&last);
    last = gst_buffer_copy(frame);
    push(rig, belt, frame);
  }
  gst_harness_push_event(rig->harness, gst_event_new_eos());
}

GST_START_TEST(no_bad_part_passes_the_whole_line) {
  play_belts(play_pixels, 6, TRUE, 0.4);
}
GST_END_TEST;

SUITE("random-belts", TEST(each_part_in_plain_view_is_inspected_once),
      TEST(no_part_slips_by_in_any_trouble), TEST(a_misread_motion_gives_no_second_line),
      TEST(no_bad_part_passes_the_whole_line))
