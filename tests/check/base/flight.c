/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in flight. */
#include "support.h"

#define FRAMES 24

/* Quiet frames, busy ones and some with a thousand specks, in an order that fools any guess. */
static Picture *frame_of_kind(GRand *random, gint kind) {
  Picture *picture = picture_noise(random, 150, 70, 8, 100, kind == 1 ? 255 : 104);
  for (gint i = 0; i < (kind == 2 ? 2000 : 3); i++)
    PIXEL(picture, g_rand_int_range(random, 0, 75) * 2, g_rand_int_range(random, 0, 35) * 2) = 250;
  return picture;
}

static gchar *describe(Rig *rig, GstBuffer *buffer) {
  g_autoptr(Picture) picture = rig_picture(rig, buffer);
  GString *text = g_string_new(NULL);
  g_autofree gchar *pixels =
      g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)picture->pixels,
                                  sizeof(gint) * picture->width * picture->height);
  g_string_append(text, pixels);
  for (guint i = 0; i < count_results(buffer); i++) {
    g_autofree gchar *result = gst_structure_serialize(result_of(buffer, i), 0);
    g_string_append(text, result);
  }
  gst_buffer_unref(buffer);
  return g_string_free(text, FALSE);
}

/* All frames go in before any is looked at, with a new setting on the way. */
static GPtrArray *run(const gchar *elements, const gchar *change, gint in_flight) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GString) line = g_string_new(elements);
  g_autofree gchar *setting = g_strdup_printf("frames-in-flight=%d", in_flight);
  g_string_replace(line, "@", setting, 0);
  g_autoptr(Rig) rig = rig_new("%s", line->str);
  for (gint i = 0; i < FRAMES; i++) {
    g_autoptr(Picture) in = frame_of_kind(random, i % 7 % 3);
    if (i == FRAMES / 2)
      rig_set(rig, "%s", change);
    fail_unless_equals_int(rig_push(rig, in), GST_FLOW_OK);
  }
  gst_harness_push_event(rig->harness, gst_event_new_eos());
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig->harness), FRAMES);

  GPtrArray *frames = g_ptr_array_new_with_free_func(g_free);
  for (gint i = 0; i < FRAMES; i++)
    g_ptr_array_add(frames, describe(rig, gst_harness_pull(rig->harness)));
  return frames;
}

GST_START_TEST(results_pixels_and_order_are_the_same) {
  static const gchar *const cases[][2] = {
      {"clsobel @", "size=5"},
      {"clanomaly name=a @", "threshold=60"},
      {"clanomaly name=a @ radius=3 min-width=2 min-score=40 output=mask", "roi=5,5,100,60"},
      {"clthreshold name=a @ high=200 max-detections=5000 output=input", "label=late"},
      {"clabsdiff name=a @", "edge-tolerance=1"},
      {"clabsdiff name=a @ learn-frames=5 align=2 normalize=true", "sigma=1"},
      {"clminmax name=a @ health=true", "location-limit=3"},
      {"clminmax name=a @ ! clsobel @ ! clthreshold name=c @ high=40", "high=200"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GPtrArray) expected = run(cases[i][0], cases[i][1], 1);
    for (gint in_flight = 2; in_flight <= 8; in_flight += 3) {
      g_autoptr(GPtrArray) actual = run(cases[i][0], cases[i][1], in_flight);
      for (gint frame = 0; frame < FRAMES; frame++)
        fail_unless(g_str_equal(actual->pdata[frame], expected->pdata[frame]),
                    "%s, %d in flight: frame %d differs", cases[i][0], in_flight, frame);
    }
  }
}
GST_END_TEST;

/* After a few, the download is part of the frame's own commands. */
GST_START_TEST(one_frame_and_then_silence_comes_out) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(Rig) rig = rig_new("clthreshold high=200 frames-in-flight=8");
  for (gint i = 0; i < 20; i++) {
    g_autoptr(Picture) in = picture_noise(random, 37, 11, 8, 0, 255);
    g_autoptr(Picture) out = rig_filter(rig, in);
    FOR_EACH_PIXEL (in, x, y)
      fail_unless_equals_int(PIXEL(out, x, y), PIXEL(in, x, y) > 200 ? 255 : 0);
  }
}
GST_END_TEST;

GST_START_TEST(a_pool_of_three_does_not_stall) {
  g_autoptr(Picture) size = picture_new(32, 8, 8, 0);
  g_autoptr(GstCaps) caps = picture_caps(size);
  g_autoptr(GstBufferPool) pool = gst_buffer_pool_new();
  GstStructure *config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, caps, 32 * 8, 3, 3);
  fail_unless(gst_buffer_pool_set_config(pool, config) && gst_buffer_pool_set_active(pool, TRUE));

  g_autoptr(Rig) rig = rig_new("clthreshold high=0 frames-in-flight=8");
  gst_harness_set_src_caps(rig->harness, gst_caps_ref(caps));
  for (gint i = 0; i < 40; i++) {
    GstBuffer *buffer = NULL;
    fail_unless_equals_int(gst_buffer_pool_acquire_buffer(pool, &buffer, NULL), GST_FLOW_OK);
    gst_buffer_memset(buffer, 0, 0, 32 * 8);
    gst_buffer_memset(buffer, 0, 9, i);
    fail_unless_equals_int(gst_harness_push(rig->harness, buffer), GST_FLOW_OK);
  }
  for (gint i = 0; i < 40; i++) {
    g_autoptr(GstBuffer) out = gst_harness_pull(rig->harness);
    assert_number(result_of(out, 0), "flagged-pixels", i);
  }
  gst_buffer_pool_set_active(pool, FALSE);
}
GST_END_TEST;

GST_START_TEST(upstream_is_asked_for_enough_buffers_and_latency_has_room) {
  g_autoptr(GstCaps) caps =
      gst_caps_from_string("video/x-raw,format=GRAY8,width=8,height=8,framerate=25/1");
  for (gint in_flight = 1; in_flight <= 4; in_flight += 3) {
    g_autoptr(GstElement) pipeline =
        pipeline_new("appsrc is-live=true min-latency=1000 max-latency=2000 format=time name=in ! "
                     "clsobel name=a frames-in-flight=%d ! appsink name=end",
                     in_flight);
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "in");
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), "a");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "end");
    g_autoptr(GstBuffer) frame = gst_buffer_new_wrapped(g_malloc0(64), 64);
    g_autoptr(GstSample) out = NULL;
    g_object_set(source, "caps", caps, NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_signal_emit_by_name(source, "push-buffer", frame, &(GstFlowReturn){0});
    g_signal_emit_by_name(sink, "pull-sample", &out);

    g_autoptr(GstQuery) allocation = gst_query_new_allocation(caps, TRUE);
    g_autoptr(GstQuery) latency = gst_query_new_latency();
    guint least_buffers = 0;
    GstClockTime least = 0;
    GstClockTime most = 0;
    fail_unless(gst_pad_query(element->sinkpads->data, allocation));
    fail_unless(gst_pad_query(element->srcpads->data, latency));
    gst_query_parse_nth_allocation_pool(allocation, 0, NULL, NULL, &least_buffers, NULL);
    gst_query_parse_latency(latency, NULL, &least, &most);
    fail_unless_equals_int(least_buffers, in_flight == 1 ? 0 : 4);
    fail_unless_equals_uint64(least, 1000);
    fail_unless_equals_uint64(most, 2000 + (in_flight - 1) * 40 * GST_MSECOND);
    gst_element_set_state(pipeline, GST_STATE_NULL);
  }
}
GST_END_TEST;

GST_START_TEST(after_an_error_no_frame_comes_out_until_a_flush) {
  g_autoptr(Picture) in = picture_new(64, 8, 8, 0);
  g_autoptr(Rig) rig = rig_new("clanomaly frames-in-flight=4");
  fail_unless_equals_int(rig_push(rig, in), GST_FLOW_OK);
  gst_harness_push(rig->harness, gst_buffer_new_wrapped(g_malloc0(448), 448));
  GstFlowReturn flow = GST_FLOW_OK;
  for (gint i = 0; i < 5; i++)
    flow = rig_push(rig, in);
  fail_unless_equals_int(flow, GST_FLOW_ERROR);
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig->harness), 1);
  assert_error(rig->bus, "448 bytes", NULL);

  gst_buffer_unref(gst_harness_pull(rig->harness));
  rig_flush(rig);
  gst_buffer_unref(rig_process(rig, in));
}
GST_END_TEST;

GST_START_TEST(the_last_frames_failure_downstream_is_an_error) {
  g_autoptr(GstElement) pipeline = pipeline_new(
      "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8 ! clminmax frames-in-flight=4");
  g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
  assert_error(bus, "data stream error", NULL);
}
GST_END_TEST;

SUITE("flight", TEST(results_pixels_and_order_are_the_same),
      TEST(one_frame_and_then_silence_comes_out), TEST(a_pool_of_three_does_not_stall),
      TEST(upstream_is_asked_for_enough_buffers_and_latency_has_room),
      TEST(after_an_error_no_frame_comes_out_until_a_flush),
      TEST(the_last_frames_failure_downstream_is_an_error))
