/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cltrack on made-up results, so that each part's true identity is known. */
#include <malloc.h>

#include "madeup.h"

enum { WIDTH = 640, HEIGHT = 200, SIDE = 30, MAX_IN_VIEW = 32 };

static Rig *new_tracker(const gchar *settings) {
  Rig *rig = rig_new("cltrack %s", settings);
  gst_harness_set_src_caps_str(rig->harness, "video/x-raw,format=GRAY8,width=640,height=200");
  return rig;
}

static GstBuffer *new_frame(const GstVideoRectangle *boxes, gint count) {
  GstBuffer *buffer = gst_buffer_new();
  const GstStructure *result = add_result(buffer, WIDTH, HEIGHT, "part", boxes, count);
  for (gint i = 0; i < count; i++)
    gst_structure_set((GstStructure *)detection_of(result, i), "id", G_TYPE_INT, i, NULL);
  return buffer;
}

/* A frame with one part whose centre is at x, or with none if x is negative. */
static GstBuffer *see(Rig *rig, gint x) {
  return gst_harness_push_and_pull(rig->harness,
                                   new_frame(&(GstVideoRectangle){x - 10, 50, 21, 21}, x >= 0));
}

/* `expected` has a character for each position: its track, + where it crosses, and - for no part.
 */
static void assert_story(const gchar *settings, const gint *positions, const gchar *expected) {
  g_autoptr(Rig) rig = new_tracker(settings);
  g_autoptr(GString) story = g_string_new(NULL);
  for (gsize i = 0; expected[i]; i++) {
    g_autoptr(GstBuffer) buffer = see(rig, positions[i]);
    const GstStructure *part = positions[i] < 0 ? NULL : detection_of(result_of(buffer, 0), 0);
    if (!part)
      g_string_append_c(story, '-');
    else if (gst_structure_has_field(part, "crossed") && number_of(part, "crossed"))
      g_string_append_c(story, '+');
    else
      g_string_append_printf(story, "%g", number_of(part, "track"));
  }
  fail_unless_equals_string(story->str, expected);
}

GST_START_TEST(a_part_crosses_once_in_either_direction) {
  assert_story("line=x=300", (gint[]){270, 290, 310, 290, 310, 330}, "11+111");
  assert_story("line=x=300", (gint[]){330, 310, 290, 270}, "11+1");
  assert_story("line=x=300", (gint[]){310, 330, 350}, "111");
  assert_story("line=y=100", (gint[]){270, 290, 310, 330}, "1111");
  assert_story("line=x=300", (gint[]){260, 280, -1, -1, 340}, "11--+");
}
GST_END_TEST;

GST_START_TEST(patience_and_distance_bound_the_matching) {
  assert_story("patience=2", (gint[]){100, 120, -1, -1, 180, -1, -1, -1, 260}, "11--1---2");
  assert_story("patience=0", (gint[]){100, -1, 100}, "1-2");
  assert_story("max-distance=25", (gint[]){100, 125, 175, 251}, "1112");
  assert_story("", (gint[]){250, 260, 270, 180}, "1112");
}
GST_END_TEST;

GST_START_TEST(a_fast_part_that_is_first_seen_past_the_line_has_crossed) {
  assert_story("line=x=60 patience=0", (gint[]){20, 120, 220, -1, 90, 190}, "1+1-+2");
  assert_story("line=x=320 patience=0", (gint[]){100, 400, -1, 200, 500}, "1+-2+");
}
GST_END_TEST;

GST_START_TEST(a_part_that_vanishes_before_the_line_is_lost) {
  g_autoptr(Rig) rig = new_tracker("line=x=300 patience=1");
  static const gint positions[] = {260, 285, -1};
  for (gint i = 0; i < 3; i++)
    gst_buffer_unref(see(rig, positions[i]));
  g_autoptr(GstBuffer) buffer = see(rig, -1);
  assert_number(result_of(buffer, 0), "lost", 1);
  assert_number(result_of(buffer, 0), "total", 0);
  g_autoptr(GstMessage) warning = gst_bus_pop_filtered(rig->bus, GST_MESSAGE_WARNING);
  fail_unless(warning != NULL);
}
GST_END_TEST;

typedef struct {
  gint parts, least_gap, most_gap; /* from centre to centre */
  gint speed, first_speed;
  gboolean interrupted;    /* by abrupt stops and reversals */
  gdouble unseen, dropped; /* the shares of detections and of frames that go missing */
  gint taller;             /* than wide */
} Belt;

static gint speed_at(const Belt *belt, gint frame) {
  const gint phase = frame % 50;
  if (belt->interrupted && phase >= 20 && phase < 28)
    return phase < 24 ? 0 : -belt->speed / 2;
  if (belt->interrupted && phase == 40)
    return -belt->speed;
  return MIN(belt->first_speed + frame * 4, belt->speed);
}

/* Every part must keep a number of its own in the middle half of the frame, and cross once. */
static void run_belt(const Belt *belt, guint seed) {
  g_autoptr(Rig) rig = new_tracker("line=x=320");
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autofree gint *lefts = g_new(gint, belt->parts);
  g_autofree gint *tracks = g_new0(gint, belt->parts);
  g_autofree gint *crossings = g_new0(gint, belt->parts);
  for (gint i = 0; i < belt->parts; i++)
    lefts[i] =
        (i ? lefts[i - 1] : 0) - g_rand_int_range(random, belt->least_gap, belt->most_gap + 1);

  gint total = 0, lost = 0, overtaken = 0;
  for (gint frame = 0, travel = 0; lefts[belt->parts - 1] + travel < WIDTH;
       travel += speed_at(belt, frame++)) {
    GstVideoRectangle boxes[MAX_IN_VIEW];
    gint parts[MAX_IN_VIEW];
    gint count = 0;
    if (frame > 10 && g_rand_double(random) < belt->dropped)
      continue;
    for (gint i = 0; i < belt->parts; i++) {
      const gint left = MAX(lefts[i] + travel, 0);
      const gint right = MIN(lefts[i] + travel + SIDE, WIDTH);
      if (right <= left || g_rand_double(random) < belt->unseen)
        continue;
      parts[count] = i;
      boxes[count++] = (GstVideoRectangle){left, g_rand_int_range(random, 10, 13), right - left,
                                           SIDE + belt->taller};
    }
    GstBuffer *in = new_frame(boxes, count);
    GST_BUFFER_PTS(in) = frame * GST_MSECOND;
    GST_BUFFER_DURATION(in) = GST_MSECOND;
    g_autoptr(GstBuffer) out = gst_harness_push_and_pull(rig->harness, in);
    for (gint i = 0; i < count; i++) {
      const GstStructure *detection = detection_of(result_of(out, 0), i);
      gint *track = &tracks[parts[i]];
      crossings[parts[i]] += (gint)number_of(detection, "crossed");
      if (ABS(boxes[i].x - WIDTH / 2) > WIDTH / 4)
        continue;
      const gint number = (gint)number_of(detection, "track");
      if (*track && *track != number)
        fail("seed %u, speed %d: part %d changes its number in frame %d", seed, belt->speed,
             parts[i], frame);
      *track = number;
    }
    total = (gint)number_of(result_of(out, 0), "total");
    lost = (gint)number_of(result_of(out, 0), "lost");
  }
  /* A part that is still hidden when the next one crosses is given up, to keep their order. */
  for (gint i = 0; i < belt->parts; i++) {
    fail_unless(crossings[i] == 1 || (crossings[i] == 0 && belt->dropped > 0),
                "seed %u, speed %d: part %d crosses %d times", seed, belt->speed, i, crossings[i]);
    overtaken += crossings[i] == 0;
  }
  fail_unless(overtaken <= MIN(lost, 2));
  fail_unless_equals_int(total + overtaken, belt->parts);
}

GST_START_TEST(parts_on_a_belt_keep_their_numbers) {
  static const Belt belts[] = {
      {100, 40, 300, 12, 12, TRUE},
      {100, 60, 60, 45, 45}, /* nearer to where the next part was than to its own last position */
      {100, 50, 50, 130, 10},
      {100, 50, 120, 40, 40, TRUE},
      {100, 50, 120, 35, 35, TRUE, .taller = 140},
      {100, 200, 900, 50, 50, TRUE},
      {100, 50, 200, 35, 35, TRUE, 0.05},
      {100, 70, 70, 41, 41, FALSE, 0.05, 0.05},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(belts); i++)
    for (guint seed = 0; seed < 3; seed++)
      run_belt(&belts[i], seed);
}
GST_END_TEST;

GST_START_TEST(parts_that_pass_each_other_keep_their_numbers) {
  g_autoptr(Rig) rig = new_tracker("");
  for (gint i = 0; i < 20; i++) {
    const GstVideoRectangle boxes[] = {
        {50 + 25 * i, 80, SIDE, SIDE}, {560 - 22 * i, 86, SIDE, SIDE}, {300, 74, SIDE, SIDE}};
    g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, new_frame(boxes, 3));
    for (gint j = 0; j < 3; j++)
      assert_number(detection_of(result_of(buffer, 0), j), "track", j + 1);
    assert_number(result_of(buffer, 0), "total", 3);
  }
}
GST_END_TEST;

typedef void (*Scene)(gint frame, gint part, gdouble setting, gdouble centre[2]);

/* Returns a character for each crossing: the part's letter, or ? if it cannot pass. */
static gchar *play(const gchar *settings, Scene scene, gdouble setting, gint parts, gint frames) {
  g_autoptr(Rig) rig = new_tracker(settings);
  GString *story = g_string_new(NULL);
  for (gint frame = 0; frame < frames; frame++) {
    GstVideoRectangle boxes[MAX_IN_VIEW];
    gchar letters[MAX_IN_VIEW];
    gint count = 0;
    for (gint i = 0; i < parts; i++) {
      gdouble centre[2];
      scene(frame, i, setting, centre);
      const gint left = (gint)lround(centre[0]) - SIDE / 2;
      letters[count] = (gchar)('a' + i);
      boxes[count] = (GstVideoRectangle){MAX(left, 0), (gint)centre[1] - SIDE / 2,
                                         MIN(left + SIDE, WIDTH) - MAX(left, 0), SIDE};
      count += boxes[count].w > 0;
    }
    g_autoptr(GstBuffer) out = gst_harness_push_and_pull(rig->harness, new_frame(boxes, count));
    const GstStructure *result = result_of(out, 0);
    for (guint i = 0;
         gst_structure_has_field(result, "crossings") && i < array_length(result, "crossings");
         i++) {
      const GstStructure *crossing = gst_value_get_structure(array_item(result, "crossings", i));
      gchar letter = '?';
      for (gint j = 0; j < count && !gst_structure_has_field(crossing, "why"); j++)
        if (number_of(detection_of(result, j), "track") == number_of(crossing, "track"))
          letter = letters[j];
      g_string_append_c(story, letter);
    }
  }
  return g_string_free(story, FALSE);
}

#define assert_play(expected, ...)                                                                 \
  G_STMT_START {                                                                                   \
    g_autofree gchar *story = play(__VA_ARGS__);                                                   \
    fail_unless_equals_string(story, expected);                                                    \
  }                                                                                                \
  G_STMT_END

/* One pitch of 120 in two steps, of which `first` is the first, and a rest. */
static void indexing(gint frame, gint part, gdouble first, gdouble centre[2]) {
  const gint turn = frame / 5;
  centre[0] = 120 * (turn - part) + (frame % 5 ? 120 : first) - 130;
  centre[1] = 100;
}

/* It brakes by 50 pixels a frame, and to go on so would look just like its next step. */
static void braking(gint frame, gint part, gdouble pitch, gdouble centre[2]) {
  const gint turn = frame / 3;
  centre[0] = pitch * (turn - part) + (frame % 3 ? pitch : pitch - 50) - 130;
  centre[1] = 100;
}

GST_START_TEST(an_indexing_belt_gives_each_part_once) {
  assert_play("abcdefgh", "line=x=320", braking, 150, 8, 45);
  for (gint first = 20; first <= 100; first += 20)
    assert_play("abcdefghijkl", "line=x=320", indexing, first, 12, 100);
}
GST_END_TEST;

static void steady(gint frame, gint part, gdouble speed, gdouble centre[2]) {
  centre[0] = speed * frame - 120 * part - 50;
  centre[1] = 100;
}

GST_START_TEST(parts_that_cannot_be_told_apart_do_not_pass) {
  for (gint i = 0; i < 2; i++) {
    g_autofree gchar *story = play("line=x=320", i ? indexing : steady, 120, 20, 130);
    fail_unless(strchr(story, '?') && !strpbrk(story, "ghijklmn"), "%s", story);
  }
}
GST_END_TEST;

static void opposed(gint frame, gint part, gdouble speed, gdouble centre[2]) {
  const gint rank = part / 2;
  centre[0] = part % 2 ? 700 + 150 * rank - speed * frame : speed * frame - 50 - 150 * rank;
  centre[1] = part % 2 ? 135 : 65;
}

GST_START_TEST(parts_may_go_both_ways) {
  for (gint speed = 15; speed <= 135; speed += 30)
    assert_play("abcdefghijklmnop", "line=x=320", opposed, speed, 16, 1900 / speed);
}
GST_END_TEST;

static void falling(gint frame, gint part, gdouble gravity, gdouble centre[2]) {
  const gdouble time = MAX(frame - 1.4 * part - 0.4 * (part % 3), 0);
  centre[0] = gravity * time * time / 2 + 20 * time - 20;
  centre[1] = 40 + 40 * (part % 4);
}

GST_START_TEST(parts_may_accelerate) {
  for (gint gravity = 6; gravity <= 36; gravity += 10)
    assert_play("abcdefghijklmnop", "line=x=300", falling, gravity, 16, 45);
}
GST_END_TEST;

static void abreast(gint frame, gint part, gdouble lead, gdouble centre[2]) {
  centre[0] = 40 * frame - 10 + lead * part;
  centre[1] = 40 + 60 * part;
}

GST_START_TEST(parts_of_one_frame_are_in_the_order_of_their_crossing) {
  assert_play("cba", "line=x=320", abreast, 2, 3, 18);
  assert_play("abc", "line=x=320", abreast, -2, 3, 18);
}
GST_END_TEST;

static void covered(gint frame, gint part, gdouble frames, gdouble centre[2]) {
  centre[0] = frame >= 18 && frame < 18 + frames ? -100 : 40 * frame - 50 - 160 * part;
  centre[1] = 100;
}

GST_START_TEST(a_part_that_crosses_hidden_keeps_its_turn) {
  assert_play("abcdefgh", "line=x=320", covered, 3, 8, 50);
  assert_play("ab???fgh", "line=x=320", covered, 10, 8, 50);
}
GST_END_TEST;

static void flying(gint frame, gint part, gdouble position, gdouble centre[2]) {
  centre[0] = position + 700 * (frame - 2 - 3 * part);
  centre[1] = 100;
}

GST_START_TEST(a_part_that_is_seen_only_once_is_not_lost_in_silence) {
  for (gint position = 5; position < WIDTH; position += 125)
    assert_play("???", "line=x=320", flying, position, 3, 20);
}
GST_END_TEST;

static void under_way(gint frame, gint part, gdouble speed, gdouble centre[2]) {
  centre[0] = part == 4 ? 500 : 560 - 170 * part + speed * frame;
  centre[1] = part == 4 ? 170 : 60;
}

GST_START_TEST(parts_past_the_line_at_the_start_are_reported_but_fixed_things_are_not) {
  assert_play("??cd", "line=x=320", under_way, 15, 5, 60);
  assert_play("??ba", "line=x=320", under_way, -15, 5, 60);
}
GST_END_TEST;

GST_START_TEST(another_cltrack_can_take_over) {
  g_autoptr(Rig) old = new_tracker("line=x=300");
  g_autoptr(Rig) new = new_tracker("line=x=300");
  for (gint x = 250; x <= 310; x += 20)
    gst_buffer_unref(see(old, x));
  g_signal_emit_by_name(new->element, "take-over", old->element);
  for (gint x = 330; x < 430; x += 20) {
    g_autoptr(GstBuffer) buffer = see(new, x);
    assert_number(result_of(buffer, 0), "total", 1);
    fail_if(gst_structure_has_field(result_of(buffer, 0), "crossings"));
  }
}
GST_END_TEST;

GST_START_TEST(a_seek_ends_the_tracks_but_not_the_count) {
  g_autoptr(Rig) rig = new_tracker("line=x=300");
  gst_buffer_unref(see(rig, 290));
  gst_buffer_unref(see(rig, 310));
  rig_flush(rig);
  g_autoptr(GstBuffer) buffer = see(rig, 320);
  assert_number(detection_of(result_of(buffer, 0), 0), "track", 2);
  assert_number(result_of(buffer, 0), "total", 1);
}
GST_END_TEST;

GST_START_TEST(a_real_detector_is_amended_in_this_branch_alone) {
  g_autoptr(Picture) in = picture_new(64, 48, 8, 0);
  picture_fill(in, 10, 10, 5, 5, 255);
  g_autoptr(Rig) detector = rig_new("clthreshold high=100 output=input");
  g_autoptr(Rig) rig = new_tracker("line=y=20.5");
  g_autoptr(GstBuffer) shared = rig_process(detector, in);
  g_autoptr(GstBuffer) out = gst_harness_push_and_pull(rig->harness, gst_buffer_ref(shared));
  fail_unless_equals_int(count_results(out), 1);
  assert_number(result_of(out, 0), "line-y", 20.5);
  GstVideoRegionOfInterestMeta *meta = gst_buffer_get_video_region_of_interest_meta_id(out, 0);
  assert_number(gst_video_region_of_interest_meta_get_param(meta, "detection"), "track", 1);
  fail_unless(gst_buffer_peek_memory(out, 0) == gst_buffer_peek_memory(shared, 0));
  fail_if(gst_structure_has_field(detection_of(result_of(shared, 0), 0), "track"));
}
GST_END_TEST;

static void assert_status(Rig *rig, GstBuffer *in, const gchar *status) {
  g_autoptr(GstBuffer) out = gst_harness_push_and_pull(rig->harness, in);
  fail_unless_equals_string(gst_structure_get_string(result_of(out, 0), "status"), status);
}

GST_START_TEST(a_line_that_could_miss_parts_is_blind) {
  g_autoptr(Rig) rig = new_tracker("line=x=300");
  assert_status(rig, new_frame(NULL, 0), "ok");
  rig_set(rig, "line=y=300");
  assert_status(rig, new_frame(NULL, 0), "blind");
  rig_set(rig, "line=300");
  assert_status(rig, new_frame(NULL, 0), "blind");
  rig_set(rig, "line=y=100");
  assert_status(rig, new_frame(NULL, 0), "ok");

  GstBuffer *truncated = gst_buffer_new();
  gst_structure_set(add_result(truncated, WIDTH, HEIGHT, "part", NULL, 0), "count", G_TYPE_INT, 1,
                    NULL);
  assert_status(rig, truncated, "blind");
}
GST_END_TEST;

GST_START_TEST(mistakes_are_errors_at_the_start) {
  static const gchar *const cases[][2] = {
      {"clthreshold ! cltrack line=x=400", "\"x=400\" is not inside the 320x240 frame"},
      {"clthreshold ! cltrack line=y=0", "320x240"},
      {"clthreshold ! cltrack line=z=4", "Use x=N"},
      {"clthreshold ! cltrack line=x=nan", "Use x=N"},
      {"clthreshold ! cltrack line=x=1,5", "Use x=N"},
      {"cltrack", "Put a detector"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GstElement) pipeline = pipeline_new("videotestsrc ! %s ! fakesink", cases[i][0]);
    g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
    assert_error(bus, cases[i][1], NULL);
  }
}
GST_END_TEST;

GST_START_TEST(memory_is_flat_over_many_frames) {
  g_autoptr(Rig) rig = new_tracker("line=x=320");
  g_autoptr(GstBuffer) buffer = new_frame(&(GstVideoRectangle){0, 80, SIDE, SIDE}, 1);
  GstStructure *part = (GstStructure *)detection_of(result_of(buffer, 0), 0);
  gsize settled = 0;
  for (gint frame = 0; frame < 100000; frame++) {
    gst_structure_set(part, "x", G_TYPE_INT, 10 + frame % 5 * 140, NULL);
    if (gst_harness_push(rig->harness, buffer) != GST_FLOW_OK)
      fail("frame %d was refused", frame);
    buffer = gst_harness_pull(rig->harness);
    if (frame == 1000)
      settled = mallinfo2().uordblks + mallinfo2().hblkhd;
  }
  assert_number(result_of(buffer, 0), "total", 20000);
  fail_unless(mallinfo2().uordblks + mallinfo2().hblkhd < settled + 8192);
}
GST_END_TEST;

SUITE("track", TEST(a_part_crosses_once_in_either_direction),
      TEST(patience_and_distance_bound_the_matching),
      TEST(a_fast_part_that_is_first_seen_past_the_line_has_crossed),
      TEST(a_part_that_vanishes_before_the_line_is_lost), TEST(parts_on_a_belt_keep_their_numbers),
      TEST(parts_that_pass_each_other_keep_their_numbers),
      TEST(an_indexing_belt_gives_each_part_once),
      TEST(parts_that_cannot_be_told_apart_do_not_pass), TEST(parts_may_go_both_ways),
      TEST(parts_may_accelerate), TEST(parts_of_one_frame_are_in_the_order_of_their_crossing),
      TEST(a_part_that_crosses_hidden_keeps_its_turn),
      TEST(a_part_that_is_seen_only_once_is_not_lost_in_silence),
      TEST(parts_past_the_line_at_the_start_are_reported_but_fixed_things_are_not),
      TEST(another_cltrack_can_take_over), TEST(a_seek_ends_the_tracks_but_not_the_count),
      TEST(a_real_detector_is_amended_in_this_branch_alone),
      TEST(a_line_that_could_miss_parts_is_blind), TEST(mistakes_are_errors_at_the_start),
      TEST(memory_is_flat_over_many_frames))
