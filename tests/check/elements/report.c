/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <json-glib/json-glib.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "madeup.h"

#define CAPS "video/x-raw,format=GRAY8,width=16,height=8,framerate=30/1"

static const GstVideoRectangle boxes[] = {{1, 2, 3, 4}, {5, 6, 7, 1}};

static Rig *reporter(const gchar *path, const gchar *settings) {
  Rig *rig = rig_new("clreport location=\"%s\" %s", path, settings);
  gst_harness_set_src_caps_str(rig->harness, CAPS);
  return rig;
}

/* A digit is that many detections, L a learning detector, and - no detector. */
static GstBuffer *frame(gchar nature) {
  GstBuffer *buffer = gst_buffer_new_wrapped(g_malloc0(128), 128);
  if (nature == 'L')
    gst_structure_set(add_result(buffer, 16, 8, "spot", NULL, 0), "status", G_TYPE_STRING,
                      "learning", NULL);
  else if (nature != '-')
    add_result(buffer, 16, 8, "spot", boxes, nature - '0');
  return buffer;
}

static void push(Rig *rig, GstBuffer *buffer) {
  fail_unless_equals_int(gst_harness_push(rig->harness, buffer), GST_FLOW_OK);
}

/* Frame i of the call begins at i seconds. */
static void push_frames(Rig *rig, const gchar *natures) {
  for (gint i = 0; natures[i]; i++) {
    GstBuffer *buffer = frame(natures[i]);
    GST_BUFFER_PTS(buffer) = i * GST_SECOND;
    GST_BUFFER_DURATION(buffer) = GST_SECOND;
    push(rig, buffer);
  }
}

/* The first character of the field's JSON in each line. */
static void assert_column(const gchar *path, const gchar *field, const gchar *expected) {
  g_autofree gchar *text = read_file(path, NULL);
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  g_autoptr(GString) column = g_string_new("");
  for (guint i = 0; lines[i] && lines[i + 1]; i++) {
    g_autoptr(JsonNode) line = json_from_string(lines[i], NULL);
    g_autofree gchar *value =
        line ? json_to_string(json_object_get_member(json_node_get_object(line), field), FALSE)
             : g_strdup("?");
    g_string_append_c(column, value[value[0] == '"']);
  }
  fail_unless_equals_string(column->str, expected);
}

static void assert_contains(const gchar *path, const gchar *part) {
  g_autofree gchar *text = read_file(path, NULL);
  fail_unless(strstr(text, part) != NULL, "%s is not in %s", part, text);
}

GST_START_TEST(novelty_is_explained_by_its_strongest_region) {
  const gchar *path = scratch_path("novelty");
  g_autoptr(Rig) rig = reporter(path, "");
  GstBuffer *buffer = frame('-');
  GstStructure *result = add_result(buffer, 16, 8, "novelty", boxes, 2);
  add_fields(result, "element=novelty, kind=novelty");
  add_fields((GstStructure *)detection_of(result, 1), "score=134.0");
  push(rig, buffer);
  assert_contains(path, "\"novelty: 134% of the limit, at 8,6, and 1 more\"");
}
GST_END_TEST

GST_START_TEST(faults_found_in_a_placeholder_count_for_nothing) {
  const gchar *path = scratch_path("placeholder");
  g_autoptr(Rig) rig = reporter(path, "");
  GstBuffer *buffer = frame('-');
  add_fields(add_result(buffer, 16, 8, "spot", NULL, 0),
             "status=blind, why=lost, placeholder=true");
  add_result(buffer, 16, 8, "spot", boxes, 2);
  push(rig, buffer);
  assert_column(path, "verdict", "u");
  assert_contains(path, "\"reasons\":[\"lost\"]");
}
GST_END_TEST

GST_START_TEST(a_line_holds_the_frame_and_its_results) {
  const gchar *path = scratch_path("line");
  g_autoptr(Rig) rig = reporter(path, "source=left");
  push_frames(rig, "01");

  g_autofree gchar *text = read_file(path, NULL);
  g_autoptr(GRegex) time = g_regex_new("\\d{4}-\\d\\d-\\d\\dT[\\d:]{8}\\.\\d{3}Z", 0, 0, NULL);
  g_autofree gchar *timeless = g_regex_replace_literal(time, text, -1, 0, "T", 0, NULL);
  fail_unless_equals_string(
      g_strdelimit(timeless, "\"", '\''),
      "{'source':'left','frame':0,'pts':0,'time':'T','width':16,'height':8,'verdict':'pass',"
      "'alarm':false,'results':[{'status':'ok','width':16,'height':8,'count':0,'detections':[]}]}\n"
      "{'source':'left','frame':1,'pts':1000000000,'time':'T','width':16,'height':8,"
      "'verdict':'fail','alarm':true,'reasons':['spot of 3x4 pixels, at 2,4'],"
      "'results':[{'status':'ok','width':16,'height':8,'count':1,"
      "'detections':[{'label':'spot','x':1,'y':2,'width':3,'height':4,'score':7}]}]}\n");
}
GST_END_TEST;

GST_START_TEST(any_field_is_written) {
  const gchar *path = scratch_path("fields");
  g_autoptr(Rig) rig = reporter(path, "");
  GstBuffer *buffer = frame('-');
  GstStructure *result = add_result(buffer, 16, 8, "", NULL, 0);
  g_autoptr(GstStructure) nested = gst_structure_from_string("s, v=< <1, 2>, <3, 4> >", NULL);
  gst_structure_set_value(result, "min-locations", gst_structure_get_value(nested, "v"));
  gst_structure_set(result, "half", G_TYPE_DOUBLE, -2.5, "whole", G_TYPE_FLOAT, 3.0, "nan",
                    G_TYPE_DOUBLE, NAN, "big", G_TYPE_UINT64, G_GUINT64_CONSTANT(9007199254740993),
                    "rate", GST_TYPE_FRACTION, 30, 1, NULL);
  push(rig, buffer);
  assert_contains(path, "\"pts\":null");
  assert_contains(path, "\"min_locations\":[[1,2],[3,4]],\"half\":-2.5,\"whole\":3,\"nan\":null,"
                        "\"big\":9007199254740993,\"rate\":\"30/1\"}");
}
GST_END_TEST;

GST_START_TEST(text_that_is_not_utf8_gives_valid_json) {
  const gchar *path = scratch_path("latin");
  g_autoptr(Rig) rig = rig_new("clthreshold high=50 ! clreport location=%s", path);
  g_object_set(rig->element, "label", "L\366t", NULL);
  g_autoptr(Picture) in = picture_new(16, 8, 8, 100);
  gst_buffer_unref(rig_process(rig, in));
  assert_contains(path, "\"label\":\"L\uFFFDt\"");
  assert_column(path, "verdict", "f");
}
GST_END_TEST;

GST_START_TEST(only_an_inspected_frame_passes) {
  const gchar *path = scratch_path("verdicts");
  g_autoptr(Rig) rig = reporter(path, "");
  push_frames(rig, "01L-");
  rig_set(rig, "allowed=1");
  push_frames(rig, "12");
  for (const gchar *first = "1L"; *first; first++) {
    for (gint more = 1; more <= 2; more++) {
      GstBuffer *buffer = frame(*first);
      add_result(buffer, 16, 8, "other", boxes, more);
      push(rig, buffer);
    }
  }
  GstBuffer *truncated = frame('-');
  gst_structure_set(add_result(truncated, 16, 8, "", boxes, 1), "count", G_TYPE_INT, 9, NULL);
  push(rig, truncated);
  assert_column(path, "verdict", "pfuupfffuff");
}
GST_END_TEST;

static void assert_alarm(Rig *rig, gboolean raised, gint at_frame) {
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(rig->bus, GST_MESSAGE_ELEMENT);
  fail_unless(message && gst_message_has_name(message, "clinspect-alarm"));
  assert_number(gst_message_get_structure(message), "alarm", raised);
  assert_number(gst_message_get_structure(message), "frame", at_frame);
}

GST_START_TEST(the_alarm_is_debounced) {
  const gchar *path = scratch_path("debounce");
  g_autoptr(Rig) rig = reporter(path, "debounce=3");
  push_frames(rig, "1000111000");
  assert_column(path, "alarm", "fffffftttf");
  assert_alarm(rig, TRUE, 6);
  assert_alarm(rig, FALSE, 9);
  fail_if(gst_bus_pop_filtered(rig->bus, GST_MESSAGE_ELEMENT));
}
GST_END_TEST;

GST_START_TEST(uninspected_frames_do_not_clear_the_alarm) {
  const gchar *path = scratch_path("unknown");
  g_autoptr(Rig) rig = reporter(path, "debounce=2");
  push_frames(rig, "11LL--0L00");
  assert_column(path, "alarm", "fttttttttf");
}
GST_END_TEST;

static gchar *gap_seconds(Rig *rig) {
  GString *seconds = g_string_new("");
  for (GstEvent *event; (event = gst_harness_try_pull_event(rig->harness));) {
    GstClockTime time = 0;
    if (GST_EVENT_TYPE(event) == GST_EVENT_GAP) {
      gst_event_parse_gap(event, &time, NULL);
      g_string_append_printf(seconds, "%d", (gint)(time / GST_SECOND));
    }
    gst_event_unref(event);
  }
  return g_string_free(seconds, FALSE);
}

GST_START_TEST(frames_that_do_not_go_on_become_gaps) {
  const gchar *cases[][2] = {{"all", ""}, {"failed", "0234"}, {"passed", "123"}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    const gchar *path = scratch_path(cases[i][0]);
    g_autoptr(Rig) rig = reporter(path, "");
    rig_set(rig, "forward=%s", cases[i][0]);
    push_frames(rig, "01L-0");
    g_autofree gchar *gaps = gap_seconds(rig);
    fail_unless_equals_string(gaps, cases[i][1]);
    fail_unless_equals_int(gst_harness_buffers_received(rig->harness), 5 - strlen(gaps));
    assert_column(path, "frame", "01234");
  }
}
GST_END_TEST;

GST_START_TEST(gaps_do_not_pile_up_downstream) {
  g_autoptr(Rig) rig = reporter("", "forward=failed");
  for (gint round = 0; round < 2; round++) {
    for (gint i = 0; i < 1500; i++) {
      push(rig, frame('0'));
      fail_unless(round == 0 || gst_harness_push_event(rig->harness, gst_event_new_gap(0, 1)));
    }
    g_autofree gchar *gaps = gap_seconds(rig);
    fail_unless_equals_int(strlen(gaps), 1000);
  }
}
GST_END_TEST;

GST_START_TEST(a_run_appends_even_after_a_torn_line) {
  const gchar *path = scratch_path("torn");
  const gchar *runs[][2] = {{"", "?01"}, {"", "?0101"}, {"append=false", "01"}};
  write_file(path, "{\"frame\":7,\"pt", -1);
  for (gsize i = 0; i < G_N_ELEMENTS(runs); i++) {
    g_autoptr(Rig) rig = reporter(path, runs[i][0]);
    push_frames(rig, "00");
    assert_column(path, "frame", runs[i][1]);
  }
}
GST_END_TEST;

GST_START_TEST(the_file_can_be_rotated) {
  const gchar *path = scratch_path("current");
  const gchar *old = scratch_path("old");
  g_autoptr(Rig) rig = reporter(path, "");
  push_frames(rig, "00");

  g_rename(path, old);
  push_frames(rig, "00");
  assert_column(old, "frame", "01");
  assert_column(path, "frame", "23");

  g_rename(path, old);
  write_file(path, "", 0);
  push_frames(rig, "0");
  assert_column(path, "frame", "4");

  fail_unless_equals_int(truncate(path, 0), 0);
  push_frames(rig, "0");
  assert_column(path, "frame", "5");

  rig_set(rig, "location=%s", old);
  push_frames(rig, "0");
  assert_column(path, "frame", "5");
  assert_column(old, "frame", "236");
}
GST_END_TEST;

GST_START_TEST(an_unwritable_report_is_an_error) {
  const gchar *pipe = scratch_path("unread");
  mkfifo(pipe, 0600);
  const gchar *cases[][2] = {{scratch_path("missing/report"), "No such file"},
                             {g_get_tmp_dir(), "Is a directory"},
                             {pipe, "No program is reading"},
                             {"/dev/full", "No space left"}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GstElement) pipeline =
        pipeline_new("videotestsrc num-buffers=1 ! clreport location=%s ! fakesink", cases[i][0]);
    g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
    assert_error(bus, cases[i][0], cases[i][1], NULL);
  }
}
GST_END_TEST;

GST_START_TEST(a_closed_pipe_is_an_error_and_stops_the_frame) {
  const gchar *pipe = scratch_path("closed");
  mkfifo(pipe, 0600);
  const gint reader = open(pipe, O_RDONLY | O_NONBLOCK);
  g_autoptr(Rig) rig = reporter(pipe, "");
  push_frames(rig, "0");
  close(reader);
  fail_unless_equals_int(gst_harness_push(rig->harness, frame('0')), GST_FLOW_ERROR);
  fail_unless_equals_int(gst_harness_buffers_received(rig->harness), 1);
  assert_error(rig->bus, pipe, "Broken pipe", NULL);
}
GST_END_TEST;

GST_START_TEST(a_stalled_pipe_does_not_prevent_stopping) {
  const gchar *pipe = scratch_path("stalled");
  mkfifo(pipe, 0600);
  const gint reader = open(pipe, O_RDONLY | O_NONBLOCK);
  const gint capacity = fcntl(reader, F_GETPIPE_SZ);
  g_autofree gchar *too_long = g_strnfill((gsize)capacity * 2, 'a');
  g_autoptr(GstElement) pipeline =
      pipeline_new("videotestsrc ! clreport location=%s source=%s ! fakesink", pipe, too_long);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  for (gint waiting = 0; waiting == 0; g_usleep(1000))
    ioctl(reader, FIONREAD, &waiting);
  fail_unless_equals_int(gst_element_set_state(pipeline, GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
  close(reader);
}
GST_END_TEST;

static GstPadProbeReturn add_foreign_meta(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  g_autoptr(GstCaps) clock = gst_caps_new_empty_simple("timestamp/x-camera");
  info->data = gst_buffer_make_writable(info->data);
  gst_buffer_add_reference_timestamp_meta(info->data, clock, 1234, 0);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST(results_survive_conversion_scaling_and_cropping) {
  const gchar *path = scratch_path("converted");
  g_autoptr(Rig) rig = rig_new("clanomaly output=input ! videoconvert ! video/x-raw,format=RGB ! "
                               "videoscale ! video/x-raw,width=32,height=24 ! videocrop left=4 ! "
                               "clreport location=%s",
                               path);
  gst_pad_add_probe(rig->harness->srcpad, GST_PAD_PROBE_TYPE_BUFFER, add_foreign_meta, NULL, NULL);
  g_autoptr(Picture) in = picture_new(64, 48, 8, 100);
  PIXEL(in, 30, 20) = 200;
  g_autoptr(GstBuffer) out = rig_process(rig, in);
  fail_unless(gst_buffer_get_reference_timestamp_meta(out, NULL) != NULL);
  assert_contains(path, "\"width\":28,\"height\":24,\"verdict\":\"fail\"");
  assert_contains(path, "\"width\":64,\"height\":48");
  assert_contains(path, "\"x\":30,\"y\":20,\"width\":1,\"height\":1,\"score\":100");
}
GST_END_TEST;

SUITE("report", TEST(novelty_is_explained_by_its_strongest_region),
      TEST(faults_found_in_a_placeholder_count_for_nothing),
      TEST(a_line_holds_the_frame_and_its_results), TEST(any_field_is_written),
      TEST(text_that_is_not_utf8_gives_valid_json), TEST(only_an_inspected_frame_passes),
      TEST(the_alarm_is_debounced), TEST(uninspected_frames_do_not_clear_the_alarm),
      TEST(frames_that_do_not_go_on_become_gaps), TEST(gaps_do_not_pile_up_downstream),
      TEST(a_run_appends_even_after_a_torn_line), TEST(the_file_can_be_rotated),
      TEST(an_unwritable_report_is_an_error), TEST(a_closed_pipe_is_an_error_and_stops_the_frame),
      TEST(a_stalled_pipe_does_not_prevent_stopping),
      TEST(results_survive_conversion_scaling_and_cropping))
