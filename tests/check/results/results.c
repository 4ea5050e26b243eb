/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The carriers of a result: the custom meta, ROI metas and bus messages. */
#include <malloc.h>

#include "spots.h"

static const gchar *const box_fields[] = {"x", "y", "width", "height"};

static void assert_box(const GstStructure *detection, GstVideoRectangle box) {
  const gint expected[] = {box.x, box.y, box.w, box.h};
  for (guint i = 0; i < G_N_ELEMENTS(box_fields); i++)
    assert_number(detection, box_fields[i], expected[i]);
}

static guint count_rois(GstBuffer *buffer) {
  return gst_buffer_get_n_meta(buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
}

static void assert_roi(GstBuffer *buffer, const GstStructure *detection, gint id,
                       const gchar *label, GstVideoRectangle box) {
  assert_box(detection, box);
  assert_number(detection, "id", id);
  GstVideoRegionOfInterestMeta *roi = gst_buffer_get_video_region_of_interest_meta_id(buffer, id);
  fail_unless(roi != NULL, "no ROI %d", id);
  fail_unless_equals_string(g_quark_to_string(roi->roi_type), label);
  const GstVideoRectangle actual = {(gint)roi->x, (gint)roi->y, (gint)roi->w, (gint)roi->h};
  fail_unless(memcmp(&actual, &box, sizeof box) == 0, "ROI %d is misplaced", id);
  fail_unless(gst_structure_is_equal(gst_video_region_of_interest_meta_get_param(roi, "detection"),
                                     detection));
}

static void assert_both_results(GstBuffer *buffer) {
  fail_unless_equals_int(count_results(buffer), 2);
  for (guint i = 0; i < 2; i++) {
    const GstStructure *result = result_of(buffer, i);
    fail_unless(gst_structure_has_name(result, "clinspect-result"));
    fail_unless_equals_string(gst_structure_get_string(result, "element"), i ? "dark" : "bright");
    fail_unless_equals_string(gst_structure_get_string(result, "kind"), "threshold");
    fail_unless_equals_string(gst_structure_get_string(result, "status"), "ok");
    assert_number(result, "width", SPOTS_WIDTH);
    assert_number(result, "height", SPOTS_HEIGHT);
    assert_number(result, "count", i ? 1 : 2);
    assert_number(result, "truncated", FALSE);
  }
  for (guint i = 0; i < N_SPOTS; i++)
    assert_box(spot_detection(buffer, i), spots[i].box);
}

static void assert_all_rois(GstBuffer *buffer, const gint *ids) {
  for (guint i = 0; i < N_SPOTS; i++)
    assert_roi(buffer, spot_detection(buffer, i), ids[i], spots[i].label, spots[i].box);
}

GST_START_TEST(two_detectors_fill_every_carrier) {
  const gchar *lines[] = {FIND_BRIGHT " ! " FIND_DARK, FIND_BRIGHT " ! " FIND_DARK " ! clsobel",
                          FIND_BRIGHT " ! queue ! " FIND_DARK " output=mask"};
  for (guint i = 0; i < G_N_ELEMENTS(lines); i++) {
    g_autoptr(Rig) rig = rig_new("%s", lines[i]);
    g_autoptr(GstBuffer) buffer = process_spots(rig, NULL);
    assert_both_results(buffer);
    fail_unless_equals_int(count_rois(buffer), N_SPOTS);
    assert_all_rois(buffer, (gint[]){0, 1, 2});
  }
}
GST_END_TEST

static void add_foreign_rois(GstBuffer *buffer) {
  gst_buffer_add_video_region_of_interest_meta(buffer, "face", 1, 1, 2, 2)->id = 1;
  gst_buffer_add_video_region_of_interest_meta(buffer, "track", 1, 1, 2, 2)->id = G_MAXINT;
}

GST_START_TEST(ids_avoid_those_of_other_elements) {
  g_autoptr(Rig) rig = rig_new(FIND_BRIGHT " ! " FIND_DARK " output=mask");
  g_autoptr(GstBuffer) buffer = process_spots(rig, add_foreign_rois);
  fail_unless_equals_int(count_rois(buffer), N_SPOTS + 2);
  assert_all_rois(buffer, (gint[]){2, 3, 4});
  fail_unless_equals_int(gst_buffer_get_video_region_of_interest_meta_id(buffer, 1)->roi_type,
                         g_quark_from_string("face"));
}
GST_END_TEST

GST_START_TEST(results_survive_converting_scaling_and_cropping) {
  g_autoptr(Rig) rig =
      rig_new(FIND_BRIGHT " ! " FIND_DARK " ! videoconvert ! video/x-raw,format=RGB ! videoscale"
                          " ! video/x-raw,width=32,height=24 ! videocrop left=4 top=2");
  g_autoptr(GstBuffer) buffer = process_spots(rig, NULL);
  fail_unless_equals_int(gst_buffer_get_size(buffer), 28 * 22 * 3);
  assert_both_results(buffer);
}
GST_END_TEST

static const gchar *camera_metas[] = {"CameraChunks", "CameraExposure", "CameraFocusArea"};

static void add_camera_metas(GstBuffer *buffer) {
  g_autoptr(GstCaps) clock = gst_caps_new_empty_simple("timestamp/x-ptp");
  gst_buffer_add_reference_timestamp_meta(buffer, clock, 1234, GST_CLOCK_TIME_NONE);
  for (guint i = 0; i < G_N_ELEMENTS(camera_metas); i++)
    gst_structure_set(
        gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, camera_metas[i])), "value",
        G_TYPE_UINT, 70 + i, NULL);
}

GST_START_TEST(a_cameras_metas_are_kept_whatever_their_tags) {
  static const gchar *tags[][3] = {{NULL}, {"video", NULL}, {"video", "size", NULL}};
  for (guint i = 0; i < G_N_ELEMENTS(camera_metas); i++)
    gst_meta_register_custom(camera_metas[i], tags[i], NULL, NULL, NULL);

  const gchar *lines[] = {
      "clsobel",
      "clanomaly",
      "clabsdiff",
      "clminmax output=stretched",
      FIND_BRIGHT,
      "clthreshold ! clreport location=/dev/null",
      "clthreshold low=1 ! clreport location=/dev/null forward=passed ! clsobel"};
  for (guint i = 0; i < G_N_ELEMENTS(lines); i++) {
    g_autoptr(Rig) rig = rig_new("%s", lines[i]);
    g_autoptr(GstBuffer) buffer = process_spots(rig, add_camera_metas);
    fail_unless_equals_uint64(gst_buffer_get_reference_timestamp_meta(buffer, NULL)->timestamp,
                              1234);
    for (guint m = 0; m < G_N_ELEMENTS(camera_metas); m++) {
      GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, camera_metas[m]);
      fail_unless(meta != NULL, "%s drops %s", lines[i], camera_metas[m]);
      assert_number(gst_custom_meta_get_structure(meta), "value", 70 + m);
    }
  }
}
GST_END_TEST

/* The reference that the test keeps is what a tee's other branch has. */
GST_START_TEST(a_shared_buffer_is_left_alone) {
  const gchar *outputs[] = {"input", "marked"};
  g_autoptr(Picture) picture = spots_picture();
  g_autoptr(GstCaps) caps = picture_caps(picture);
  for (guint i = 0; i < G_N_ELEMENTS(outputs); i++) {
    g_autoptr(Rig) first = rig_new(FIND_BRIGHT);
    g_autoptr(Rig) second = rig_new(FIND_DARK " output=%s mark-value=77", outputs[i]);
    g_autoptr(GstBuffer) shared = process_spots(first, NULL);
    gst_harness_set_src_caps(second->harness, gst_caps_ref(caps));
    g_autoptr(GstBuffer) own = gst_harness_push_and_pull(second->harness, gst_buffer_ref(shared));
    assert_both_results(own);

    g_autoptr(Picture) after = picture_from_buffer(shared, caps);
    assert_same_picture(after, picture, outputs[i]);
    fail_unless_equals_int(count_results(shared), 1);
    fail_unless_equals_int(count_rois(shared), 2);
  }
}
GST_END_TEST

static void set_times(GstBuffer *buffer) {
  GST_BUFFER_PTS(buffer) = 12 * GST_SECOND;
  GST_BUFFER_DURATION(buffer) = 40 * GST_MSECOND;
}

static GstStructure *pop_result(Rig *rig) {
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(rig->bus, GST_MESSAGE_ELEMENT);
  fail_unless(!message || GST_MESSAGE_SRC(message) == GST_OBJECT(rig->element));
  return message ? gst_structure_copy(gst_message_get_structure(message)) : NULL;
}

GST_START_TEST(a_message_is_the_result_with_its_times) {
  g_autoptr(Rig) rig = rig_new(FIND_BRIGHT);
  gst_buffer_unref(process_spots(rig, NULL));
  fail_unless(pop_result(rig) == NULL);

  rig_set(rig, "post-messages=true");
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.start = 10 * GST_SECOND;
  segment.time = 100 * GST_SECOND;
  segment.base = 5 * GST_SECOND;
  gst_harness_push_event(rig->harness, gst_event_new_segment(&segment));
  g_autoptr(GstBuffer) buffer = process_spots(rig, set_times);
  g_autoptr(GstStructure) posted = pop_result(rig);
  assert_number(posted, "timestamp", 12e9);
  assert_number(posted, "stream-time", 102e9);
  assert_number(posted, "running-time", 7e9);
  assert_number(posted, "duration", 40e6);
  gst_structure_remove_fields(posted, "timestamp", "stream-time", "running-time", "duration", NULL);
  fail_unless(gst_structure_is_equal(posted, result_of(buffer, 0)));
  fail_unless(pop_result(rig) == NULL);

  rig_set(rig, "high=254");
  gst_buffer_unref(process_spots(rig, NULL));
  g_autoptr(GstStructure) clean = pop_result(rig);
  fail_unless_equals_string(gst_structure_get_string(clean, "status"), "ok");
  assert_number(clean, "count", 0);
  assert_number(clean, "running-time", (gdouble)GST_CLOCK_TIME_NONE);
}
GST_END_TEST

typedef struct {
  gint frames, settled;
  gssize heap_when_settled, heap;
} Soak;

static void note_clean_frame(GstElement *sink, GstBuffer *buffer, GstPad *pad, Soak *soak) {
  /* Without fail_unless(), which keeps a record of every call. */
  g_autoptr(GstStructure) empty = gst_structure_from_string(
      "clinspect-result, status=ok, count=0, truncated=false, detections=< >", NULL);
  GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, "GstClInspectMeta");
  const GValue *results = gst_structure_get_value(gst_custom_meta_get_structure(meta), "results");
  gboolean clean = gst_value_array_get_size(results) == 2 && count_rois(buffer) == 0;
  for (guint i = 0; clean && i < 2; i++)
    clean = gst_structure_can_intersect(
        empty, gst_value_get_structure(gst_value_array_get_value(results, i)));
  g_atomic_int_add(&soak->frames, clean);

  const struct mallinfo2 heap = mallinfo2();
  soak->heap = (gssize)(heap.uordblks + heap.hblkhd);
  if (soak->frames == soak->settled)
    soak->heap_when_settled = soak->heap;
}

/* A pool's buffers come round again, so anything left on them would add up too. */
GST_START_TEST(clean_frames_have_empty_results_and_use_no_memory) {
  Soak soak = {.settled = 500};
  const gint frames = 8000;
  g_autoptr(GstElement) pipeline = pipeline_new(
      "videotestsrc pattern=white num-buffers=%d ! video/x-raw,format=GRAY8,width=32,height=16"
      " ! clanomaly output=input ! clthreshold low=1 ! clreport location=/dev/null"
      " ! fakesink name=out signal-handoffs=true",
      frames);
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");
  g_signal_connect(sink, "handoff", G_CALLBACK(note_clean_frame), &soak);

  /* Waiting for the end on the bus would read it. */
  g_autoptr(GstPad) pad = gst_element_get_static_pad(sink, "sink");
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  for (gint waits = 0, seen = 0; !GST_PAD_IS_EOS(pad) && waits < 12000; g_usleep(10000)) {
    const gint now = g_atomic_int_get(&soak.frames);
    waits = now == seen ? waits + 1 : 0;
    seen = now;
  }
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ELEMENT);
  gst_element_set_state(pipeline, GST_STATE_NULL);

  fail_unless(message == NULL);
  fail_unless_equals_int(soak.frames, frames);
  const gssize growth = soak.heap - soak.heap_when_settled;
  fail_unless(growth < (gssize)16 * (frames - soak.settled),
              "the heap grew by %" G_GSSIZE_FORMAT " bytes", growth);
}
GST_END_TEST

SUITE("results", TEST(two_detectors_fill_every_carrier), TEST(ids_avoid_those_of_other_elements),
      TEST(results_survive_converting_scaling_and_cropping),
      TEST(a_cameras_metas_are_kept_whatever_their_tags), TEST(a_shared_buffer_is_left_alone),
      TEST(a_message_is_the_result_with_its_times),
      TEST(clean_frames_have_empty_results_and_use_no_memory))
