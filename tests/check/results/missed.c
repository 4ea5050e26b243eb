/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "judged.h"

#define CAPS "video/x-raw,format=GRAY8,width=16,height=8,framerate="
#define REPORT "clreport name=report location=\"\""
#define NONE G_MAXUINT64
#define PERIOD (40 * GST_MSECOND)
enum { SIZE = 128 };

/* A character for each line: its "missed", or a dot. */
static void note_line(GstElement *report, const GstStructure *line, GString *column) {
  guint64 missed = 0;
  const gboolean present = gst_structure_get_uint64(line, "missed", &missed);
  g_string_append_c(column, present ? '0' + MIN(missed, 9) : '.');
}

static GString *follow(gpointer bin) {
  g_autoptr(GstElement) report = gst_bin_get_by_name(bin, "report");
  GString *column = g_string_new("");
  g_signal_connect(report, "line", G_CALLBACK(note_line), column);
  return column;
}

static GString *start(Rig *rig, const gchar *caps) {
  gst_harness_set_src_caps_str(rig->harness, caps);
  gst_harness_set_drop_buffers(rig->harness, TRUE);
  return follow(rig->harness->element);
}

/* A negative `beat` gives no timestamp. */
static void push(Rig *rig, gdouble beat, guint64 offset, guint64 offset_end) {
  GstBuffer *buffer = gst_buffer_new_wrapped(g_malloc0(SIZE), SIZE);
  GST_BUFFER_PTS(buffer) = beat < 0 ? NONE : (GstClockTime)(beat * PERIOD);
  GST_BUFFER_OFFSET(buffer) = offset;
  GST_BUFFER_OFFSET_END(buffer) = offset_end;
  fail_unless_equals_int(gst_harness_push(rig->harness, buffer), GST_FLOW_OK);
}

static const gint arrivals[] = {3, 4, 6, 7, 11, 12};

GST_START_TEST(offsets_show_lost_frames_with_one_warning) {
  for (gint with_end = 0; with_end < 2; with_end++) {
    g_autoptr(Rig) rig = rig_new(REPORT);
    g_autoptr(GString) column = start(rig, CAPS "0/1");
    for (gsize i = 0; i < G_N_ELEMENTS(arrivals); i++)
      push(rig, -1, arrivals[i], with_end ? (guint64)arrivals[i] + 1 : NONE);
    fail_unless_equals_string(column->str, "..1.3.");
    fail_unless_equals_int(take_warnings(rig->bus, ""), 1);
  }
}
GST_END_TEST

GST_START_TEST(offsets_in_bytes_show_nothing) {
  g_autoptr(Rig) rig = rig_new(REPORT);
  g_autoptr(GString) column = start(rig, CAPS "0/1");
  for (guint64 i = 0; i < 6; i++)
    push(rig, -1, i * SIZE / 2, i < 3 ? NONE : (i + 1) * SIZE / 2);
  fail_unless_equals_string(column->str, "......");
}
GST_END_TEST

GST_START_TEST(only_a_fixed_rate_shows_lost_frames) {
  const gchar *cases[][2] = {
      {CAPS "25/1", "..1.3."},
      {"video/x-bayer,format=rggb,width=16,height=8,framerate=25/1", "..1.3."},
      {CAPS "0/1", "......"}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_new(REPORT);
    g_autoptr(GString) column = start(rig, cases[i][0]);
    for (gsize j = 0; j < G_N_ELEMENTS(arrivals); j++)
      push(rig, arrivals[j], NONE, NONE);
    fail_unless_equals_string(column->str, cases[i][1]);
  }
}
GST_END_TEST

GST_START_TEST(a_long_duration_excuses_only_the_time_after_it) {
  const gint beats[] = {0, 1, 2, 5, 6, 8, 9, 10};
  for (gint backwards = 0; backwards < 2; backwards++) {
    g_autoptr(Rig) rig = rig_new(REPORT);
    g_autoptr(GString) column = start(rig, CAPS "25/1");
    for (gsize i = 1; i + 1 < G_N_ELEMENTS(beats); i++) {
      GstBuffer *buffer = gst_buffer_new_wrapped(g_malloc0(SIZE), SIZE);
      GST_BUFFER_PTS(buffer) = beats[i] * PERIOD;
      GST_BUFFER_DURATION(buffer) = (beats[i + 1 - backwards] - beats[i - backwards]) * PERIOD;
      fail_unless_equals_int(gst_harness_push(rig->harness, buffer), GST_FLOW_OK);
    }
    fail_unless_equals_string(column->str, backwards ? "..2.1." : "......");
  }
}
GST_END_TEST

/* Each frame is up to `jitter` periods early or late, and frames 60 to 59 + `lost` never come. */
static void assert_jittery(guint32 seed, gdouble jitter, gint lost) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(Rig) rig = rig_new(REPORT);
  g_autoptr(GString) column = start(rig, CAPS "25/1");
  for (gint i = 0; i < 120; i++)
    push(rig, 1 + i + (i < 60 ? 0 : lost) + g_rand_double_range(random, -jitter, jitter), NONE,
         NONE);
  const gint found = column->str[60] == '.' ? 0 : column->str[60] - '0';
  column->str[60] = '.';
  fail_unless(strspn(column->str, ".") == 120 && ABS(found - lost) <= (lost && jitter > 0.25),
              "seed %u, jitter %g: %d of %d, and %s", seed, jitter, found, lost, column->str);
}

GST_START_TEST(jitter_is_no_loss_and_hides_few) {
  for (guint32 seed = 0; seed < 20; seed++) {
    assert_jittery(seed, 0.1, 1);
    assert_jittery(seed, 0.3, 0);
    assert_jittery(seed, 0.49, 0);
    assert_jittery(seed, 0.49, 5);
  }
}
GST_END_TEST

GST_START_TEST(a_camera_that_is_slower_than_its_caps_misses_nothing) {
  g_autoptr(Rig) rig = rig_new(REPORT);
  g_autoptr(GString) column = start(rig, CAPS "25/1");
  for (gint i = 0; i < 6; i++)
    push(rig, i * 2.001, i, i + 1);
  fail_unless_equals_string(column->str, "......");
}
GST_END_TEST

GST_START_TEST(a_seek_is_no_loss) {
  g_autoptr(Rig) rig = rig_new("clminmax ! " REPORT);
  g_autoptr(GString) column = start(rig, CAPS "25/1");
  const gint frames[] = {0, 1, 50, 51, 10, 12};
  for (gsize i = 0; i < G_N_ELEMENTS(frames); i++) {
    if (i % 2 == 0)
      rig_flush(rig);
    push(rig, frames[i], frames[i], frames[i] + 1);
  }
  fail_unless_equals_string(column->str, ".....1");
}
GST_END_TEST

GST_START_TEST(only_our_own_gaps_are_no_loss) {
  g_autoptr(Rig) rig =
      rig_new("clthreshold low=1 ! clreport location=\"\" forward=failed ! " REPORT);
  g_autoptr(GString) column = start(rig, CAPS "25/1");
  for (gint i = 0; i < 13; i++) {
    rig_set(rig, "low=%d", i % 4 == 0);
    if (i != 6)
      push(rig, i, i, i + 1);
    else
      gst_harness_push_event(rig->harness, gst_event_new_gap(i * PERIOD, PERIOD));
  }
  fail_unless_equals_string(column->str, "..1.");
}
GST_END_TEST

static void assert_pipeline(const gchar *elements, const gchar *pattern) {
  g_autoptr(GstElement) pipeline = pipeline_new(
      "videotestsrc num-buffers=12 ! " CAPS "30/1 ! %s ! " REPORT " ! fakesink", elements);
  g_autoptr(GString) column = follow(pipeline);
  pipeline_run(pipeline);
  fail_unless(g_pattern_match_simple(pattern, column->str), "%s gives %s", elements, column->str);
}

GST_START_TEST(results_show_what_videorate_drops) {
  assert_pipeline("clminmax ! videorate ! " CAPS "10/1", ".222*");
  assert_pipeline("clminmax ! videorate ! " CAPS "10/1 ! clminmax", ".222*");
  assert_pipeline("clminmax ! videorate ! " CAPS "60/1", "......................*");
  assert_pipeline("jpegenc ! jpegdec ! clminmax", "............");
}
GST_END_TEST

SUITE("missed", TEST(offsets_show_lost_frames_with_one_warning),
      TEST(offsets_in_bytes_show_nothing), TEST(only_a_fixed_rate_shows_lost_frames),
      TEST(a_long_duration_excuses_only_the_time_after_it), TEST(jitter_is_no_loss_and_hides_few),
      TEST(a_camera_that_is_slower_than_its_caps_misses_nothing), TEST(a_seek_is_no_loss),
      TEST(only_our_own_gaps_are_no_loss), TEST(results_show_what_videorate_drops))
