/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clabsdiff's second stream. */
#include "parts.h"

#define CAPS "video/x-raw,format=GRAY8,width=32,height=16"
#define SNOW "videotestsrc pattern=snow"
#define BALL "videotestsrc pattern=ball ! " CAPS
#define DIFF "clabsdiff name=diff threshold=0 ! appsink name=end sync=false"

/* Each frame of snow equals only its own partner. Returns how many frames got theirs. */
static guint count_equal(GstElement *pipeline, guint frames) {
  g_autoptr(GPtrArray) buffers = pipeline_collect(pipeline);
  fail_unless_equals_int(buffers->len, frames);
  guint equal = 0;
  for (guint i = 0; i < frames; i++) {
    const GstStructure *result = result_of(buffers->pdata[i], 0);
    equal += g_str_equal(gst_structure_get_string(result, "status"), "ok") &&
             number_of(result, "flagged-pixels") == 0;
  }
  return equal;
}

GST_START_TEST(one_tee_feeds_both_pads_in_any_order_with_or_without_queues) {
  for (gint i = 0; i < 16; i++) {
    g_autofree gchar *first = g_strdup_printf("t. ! %s ! diff.sink", i & 1 ? "queue" : "identity");
    g_autofree gchar *second =
        g_strdup_printf("t. ! %s ! diff.reference", i & 2 ? "queue" : "identity");
    g_autoptr(GstElement) pipeline =
        pipeline_new(DIFF " " SNOW " num-buffers=300 ! " CAPS " ! tee name=t %s %s",
                     i & 4 ? first : second, i & 4 ? second : first);
    g_autoptr(GstElement) diff = gst_bin_get_by_name(GST_BIN(pipeline), "diff");
    g_object_set(diff, "frames-in-flight", i & 8 ? 4 : 1, NULL);
    fail_unless_equals_int(count_equal(pipeline, 300), 300);
  }
}
GST_END_TEST;

GST_START_TEST(a_tee_whose_branches_drop_or_hold_frames_does_not_stall) {
  static const struct {
    const gchar *main, *second;
    guint frames;
  } cases[] = {{"identity", "valve drop=true drop-mode=forward-sticky-events", 90},
               {"identity", "queue ! valve drop=true drop-mode=forward-sticky-events", 90},
               {"identity", "videorate ! video/x-raw,framerate=10/1", 90},
               {"videorate drop-only=true ! video/x-raw,framerate=1/1", "identity", 3}};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GstElement) pipeline =
        pipeline_new(DIFF " " SNOW " num-buffers=90 ! " CAPS ",framerate=30/1 ! tee name=t "
                          "t. ! %s ! diff.sink t. ! %s ! diff.reference",
                     cases[i].main, cases[i].second);
    g_autoptr(GPtrArray) buffers = pipeline_collect(pipeline);
    fail_unless(buffers->len >= cases[i].frames, "case %u: %u frames", i, buffers->len);
    fail_unless_equals_string(
        gst_structure_get_string(result_of(buffers->pdata[cases[i].frames - 1], 0), "status"),
        i < 2 ? "learning" : "ok");
  }
}
GST_END_TEST;

/* Frame n is all n + 1, and starts at n / rate; with a rate of 0 it has no time. */
static void feed(GstElement *pipeline, const gchar *name, gint frames, gint rate, gboolean end) {
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), name);
  GstFlowReturn flow;
  for (gint i = 0; i < frames; i++) {
    g_autoptr(Picture) picture = picture_new(32, 16, 8, g_str_equal(name, "main") ? 0 : i + 1);
    g_autoptr(GstBuffer) buffer = picture_to_buffer(picture, 0);
    if (rate)
      GST_BUFFER_PTS(buffer) = gst_util_uint64_scale(i, GST_SECOND, rate);
    g_signal_emit_by_name(source, "push-buffer", buffer, &flow);
  }
  if (end)
    g_signal_emit_by_name(source, "end-of-stream", &flow);
}

GST_START_TEST(frames_pair_by_running_time_or_else_in_order) {
  /* The two rates, the second stream's length, and whether it ends or falls silent. */
  static const gint cases[][4] = {{30, 10, 20, TRUE}, {10, 30, 70, TRUE}, {30, 25, 5, TRUE},
                                  {0, 0, 12, TRUE},   {30, 0, 30, TRUE},  {30, 30, 2, FALSE}};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    const gint *c = cases[i];
    g_autoptr(GstElement) pipeline = pipeline_new(
        DIFF " appsrc name=main is-live=%d format=time caps=" CAPS ",framerate=0/1 ! diff.sink "
             "appsrc name=second format=time caps=" CAPS ",framerate=0/1 ! diff.reference",
        !c[3]);
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    feed(pipeline, "second", c[2], c[1], c[3]);
    feed(pipeline, "main", 20, c[0], TRUE);
    g_autoptr(GPtrArray) buffers = pipeline_collect(pipeline);
    fail_unless_equals_int(buffers->len, 20);
    for (gint frame = 0; frame < 20; frame++)
      assert_number(detection_of(result_of(buffers->pdata[frame], 0), 0), "score",
                    MIN((c[0] && c[1] ? frame * c[1] / c[0] : frame) + 1, c[2]));
  }
}
GST_END_TEST;

static GstPadProbeReturn jitter(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  GstBuffer *buffer = info->data;
  GST_BUFFER_PTS(buffer) += GST_BUFFER_OFFSET(buffer) % 2 * 3 * GST_MSECOND;
  return GST_PAD_PROBE_OK;
}

GST_START_TEST(a_frame_that_comes_early_still_gets_its_own_partner) {
  g_autoptr(GstElement) pipeline =
      pipeline_new(DIFF " " SNOW " name=camera num-buffers=20 ! " CAPS
                        " ! tee name=t ! diff.sink t. ! diff.reference");
  g_autoptr(GstElement) camera = gst_bin_get_by_name(GST_BIN(pipeline), "camera");
  gst_pad_add_probe(camera->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, jitter, NULL, NULL);
  fail_unless_equals_int(count_equal(pipeline, 20), 20);
}
GST_END_TEST;

GST_START_TEST(a_file_waits_for_a_second_stream_that_is_slow_to_start) {
  g_autoptr(GstElement) pipeline =
      pipeline_new(DIFF " " SNOW " num-buffers=1 ! " CAPS " ! diff.sink " SNOW
                        " num-buffers=1 ! " CAPS " ! identity sleep-time=1500000 ! diff.reference");
  fail_unless_equals_int(count_equal(pipeline, 1), 1);
}
GST_END_TEST;

GST_START_TEST(a_silent_second_stream_is_a_warning) {
  g_autoptr(GstElement) pipeline =
      pipeline_new(DIFF " " SNOW " is-live=true ! " CAPS " ! diff.sink appsrc ! diff.reference");
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstMessage) message =
      gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  g_autoptr(GError) warning = NULL;
  gst_message_parse_warning(message, &warning, NULL);
  fail_unless(strstr(warning->message, "reference pad has had no frame for 1 s") != NULL);
}
GST_END_TEST;

GST_START_TEST(a_last_frame_that_was_set_aside_does_not_fail_in_silence) {
  g_autoptr(GstElement) pipeline =
      pipeline_new("clabsdiff name=diff " SNOW " num-buffers=1 ! " CAPS
                   " ! tee name=t ! diff.sink t. ! diff.reference t. ! fakesink");
  g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
  assert_error(bus, "data stream error", NULL);
}
GST_END_TEST;

GST_START_TEST(an_endless_second_stream_ends_with_the_main_one) {
  g_autoptr(GstElement) pipeline =
      pipeline_new(DIFF " videotestsrc pattern=ball num-buffers=40 ! " CAPS " ! diff.sink " BALL
                        " ! diff.reference");
  for (gint run = 0; run < 2; run++)
    fail_unless_equals_int(count_equal(pipeline, 40), 40);
}
GST_END_TEST;

GST_START_TEST(frames_on_the_device_pair_too) {
  g_autoptr(GstElement) pipeline =
      pipeline_new(DIFF " " SNOW " num-buffers=20 ! " CAPS " ! clsobel ! diff.sink " SNOW
                        " num-buffers=20 ! " CAPS " ! clsobel ! diff.reference");
  fail_unless_equals_int(count_equal(pipeline, 20), 20);
}
GST_END_TEST;

static const gchar *const endless[] = {
    DIFF " " BALL " ! diff.sink " BALL " ! diff.reference",
    DIFF " " BALL " ! tee name=t ! diff.sink t. ! diff.reference",
    DIFF " " BALL " ! tee name=t ! queue ! diff.sink t. ! queue ! diff.reference",
    DIFF " " BALL " ! diff.sink appsrc ! diff.reference",
    DIFF " appsrc ! diff.sink " BALL " ! diff.reference",
};

GST_START_TEST(seeks_move_both_streams) {
  for (guint i = 0; i < 3; i++) {
    g_autoptr(GstElement) pipeline = pipeline_new("%s", endless[i]);
    g_autoptr(GstElement) end = gst_bin_get_by_name(GST_BIN(pipeline), "end");
    g_object_set(end, "max-buffers", 2, NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (gint seek = 0; seek < 20; seek++) {
      const GstClockTime start = seek * 7 % 10 * GST_SECOND;
      for (gint frame = 0; frame < 4; frame++) {
        g_autoptr(GstSample) sample = NULL;
        g_signal_emit_by_name(end, "try-pull-sample", 60 * GST_SECOND, &sample);
        fail_unless(sample != NULL);
        const GstStructure *result = result_of(gst_sample_get_buffer(sample), 0);
        fail_unless_equals_string(gst_structure_get_string(result, "status"), "ok");
        assert_number(result, "flagged-pixels", 0);
      }
      fail_unless(
          gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, (gint64)start));
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
  }
}
GST_END_TEST;

GST_START_TEST(it_stops_whoever_is_waiting) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (guint i = 0; i < G_N_ELEMENTS(endless); i++) {
    g_autoptr(GstElement) pipeline = pipeline_new("%s", endless[i]);
    for (gint run = 0; run < 20; run++) {
      gst_element_set_state(pipeline, run % 2 ? GST_STATE_PLAYING : GST_STATE_PAUSED);
      g_usleep(g_rand_int_range(random, 0, 20000));
      fail_unless_equals_int(gst_element_set_state(pipeline, GST_STATE_NULL),
                             GST_STATE_CHANGE_SUCCESS);
    }
  }
}
GST_END_TEST;

static void hold_frame(GstElement *identity, GstBuffer *buffer, GAsyncQueue *frames) {
  g_async_queue_push(frames, gst_buffer_ref(buffer));
}

/* The first frame is set aside for a partner that never comes, and the second waits behind it. */
GST_START_TEST(a_stop_lets_go_of_a_frame_that_waits_behind_another) {
  g_autoptr(GAsyncQueue) frames = g_async_queue_new_full((GDestroyNotify)gst_mini_object_unref);
  g_autoptr(GstElement) pipeline =
      pipeline_new(DIFF " " SNOW " ! " CAPS " ! tee name=t t. ! queue ! identity "
                        "name=door ! diff.sink t. ! queue ! valve drop=true "
                        "drop-mode=forward-sticky-events ! diff.reference");
  g_autoptr(GstElement) door = gst_bin_get_by_name(GST_BIN(pipeline), "door");
  g_signal_connect(door, "handoff", G_CALLBACK(hold_frame), frames);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstBuffer) first = g_async_queue_pop(frames);
  g_autoptr(GstBuffer) second = g_async_queue_pop(frames);
  g_usleep(100000);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  ASSERT_BUFFER_REFCOUNT(first, "first", 1);
  ASSERT_BUFFER_REFCOUNT(second, "second", 1);
}
GST_END_TEST;

GST_START_TEST(without_its_pad_it_is_blind) {
  g_autoptr(Picture) in = picture_new(32, 16, 8, 0);
  g_autoptr(Rig) rig = rig_new("clabsdiff");
  g_autoptr(GstPad) pad = gst_element_request_pad_simple(rig->element, "reference");
  assert_result(rig, in, "learning", 0);
  assert_result(rig, in, "learning", 0);
  gst_element_release_request_pad(rig->element, pad);
  assert_result(rig, in, "blind", 0);
  assert_result(rig, in, "blind", 0);
  g_signal_emit_by_name(rig->element, "learn");
  assert_result(rig, in, "learning", 0);
  assert_result(rig, in, "ok", 0);
}
GST_END_TEST;

static GstPadProbeReturn keep_three(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  return GST_BUFFER_OFFSET(info->data) < 3 ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
}

/* All frames are equal, so only the status can show it. */
GST_START_TEST(a_stale_partner_passes_nothing) {
  static const gchar *const branches[] = {"identity name=cut", "queue name=cut"};
  for (guint i = 0; i < G_N_ELEMENTS(branches); i++) {
    g_autoptr(GstElement) pipeline =
        pipeline_new(DIFF " videotestsrc pattern=white num-buffers=30 ! " CAPS
                          ",framerate=10/1 ! tee name=t ! diff.sink t. ! %s ! diff.reference",
                     branches[i]);
    g_autoptr(GstElement) cut = gst_bin_get_by_name(GST_BIN(pipeline), "cut");
    gst_pad_add_probe(cut->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, keep_three, NULL, NULL);
    g_autoptr(GPtrArray) buffers = pipeline_collect(pipeline);
    for (guint frame = 0; frame < 29; frame += frame == 2 ? 11 : 1)
      fail_unless_equals_string(
          gst_structure_get_string(result_of(buffers->pdata[frame], 0), "status"),
          frame < 3 ? "ok" : "blind");
  }
}
GST_END_TEST;

static gpointer try_lock(gpointer pad) {
  const gboolean was_free = GST_PAD_STREAM_TRYLOCK(pad);
  if (was_free)
    GST_PAD_STREAM_UNLOCK(pad);
  return was_free ? pad : NULL;
}

static GstPadProbeReturn count_locked(GstPad *pad, GstPadProbeInfo *info, gpointer count) {
  g_autoptr(GstPad) sink = gst_element_get_static_pad(GST_PAD_PARENT(pad), "sink");
  *(gint *)count += !g_thread_join(g_thread_new("rival", try_lock, sink));
  return GST_PAD_PROBE_OK;
}

GST_START_TEST(a_frame_that_was_set_aside_has_the_main_stream_lock) {
  for (gint queue = 0; queue < 2; queue++) {
    g_autoptr(GstElement) pipeline =
        pipeline_new(DIFF " " SNOW " num-buffers=20 ! " CAPS
                          " ! tee name=t ! diff.sink t. ! %s ! diff.reference",
                     queue ? "queue" : "identity");
    g_autoptr(GstElement) diff = gst_bin_get_by_name(GST_BIN(pipeline), "diff");
    gint locked = 0;
    gst_pad_add_probe(diff->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, count_locked, &locked, NULL);
    fail_unless_equals_int(count_equal(pipeline, 20), 20);
    fail_unless_equals_int(locked, 20);
  }
}
GST_END_TEST;

GST_START_TEST(a_stream_that_does_not_fit_and_a_rival_reference_are_errors) {
  static const gchar *const cases[][4] = {
      {"", "format=GRAY8,width=64,height=48", "is 64x48", "is 32x16"},
      {"", "format=GRAY16_LE,width=32,height=16", "has 16 bits", "has 8"},
      {"learn-frames=3", "format=GRAY8,width=32,height=16", "two references", "learning"}};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GstElement) pipeline =
        pipeline_new(SNOW " ! " CAPS " ! clabsdiff name=diff %s ! fakesink " SNOW
                          " ! video/x-raw,%s ! diff.reference",
                     cases[i][0], cases[i][1]);
    g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
    assert_error(bus, "reference pad", cases[i][2], cases[i][3], NULL);
  }
}
GST_END_TEST;

SUITE("pairing", TEST(one_tee_feeds_both_pads_in_any_order_with_or_without_queues),
      TEST(a_tee_whose_branches_drop_or_hold_frames_does_not_stall),
      TEST(frames_pair_by_running_time_or_else_in_order),
      TEST(a_frame_that_comes_early_still_gets_its_own_partner),
      TEST(a_file_waits_for_a_second_stream_that_is_slow_to_start),
      TEST(a_silent_second_stream_is_a_warning),
      TEST(a_last_frame_that_was_set_aside_does_not_fail_in_silence),
      TEST(an_endless_second_stream_ends_with_the_main_one), TEST(frames_on_the_device_pair_too),
      TEST(seeks_move_both_streams), TEST(it_stops_whoever_is_waiting),
      TEST(a_stop_lets_go_of_a_frame_that_waits_behind_another), TEST(without_its_pad_it_is_blind),
      TEST(a_stale_partner_passes_nothing),
      TEST(a_frame_that_was_set_aside_has_the_main_stream_lock),
      TEST(a_stream_that_does_not_fit_and_a_rival_reference_are_errors))
