/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What all OpenCL elements have in common: the context, transfers, and the frames that they take.
 */
#include "support.h"

#define FRAMES 12
#define SOURCE "videotestsrc pattern=snow num-buffers=12 ! video/x-raw,width=70,height=38,format="

typedef struct {
  guint contexts;
  guint64 uploads, downloads;
  gboolean in_place; /* a CPU device with buffers needs no transfers */
} Traffic;

static void count_context(GstBus *bus, GstMessage *message, Traffic *traffic) {
  traffic->contexts++;
}

static void read_frame(GstElement *sink, GstBuffer *buffer, GstPad *pad, Traffic *traffic) {
  guint8 pixel;
  for (gint twice = 0; twice < 2; twice++)
    fail_unless_equals_int(gst_buffer_extract(buffer, 0, &pixel, 1), 1);
}

static void note_storage(GstElement *element, GParamSpec *pspec, Traffic *traffic) {
  gint storage = 0;
  g_object_get(element, "active-storage", &storage, NULL);
  traffic->in_place = storage == 2;
}

/* The elements find their context by themselves. The first is named "first". */
static Traffic traffic_of(const gchar *line) {
  g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(line, NULL));
  g_autoptr(GstElement) first = gst_bin_get_by_name(GST_BIN(pipeline), "first");
  g_autoptr(GstElement) end = gst_bin_get_by_name(GST_BIN(pipeline), "end");
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  Traffic traffic = {0};
  gst_bus_enable_sync_message_emission(bus);
  g_signal_connect(bus, "sync-message::have-context", G_CALLBACK(count_context), &traffic);
  g_signal_connect(first, "notify::active-storage", G_CALLBACK(note_storage), &traffic);
  g_signal_connect(end, "handoff", G_CALLBACK(read_frame), &traffic);

  gst_element_set_state(pipeline, GST_STATE_PAUSED);
  g_autoptr(GstContext) context = gst_element_get_context(first, "gst.cl.context");
  pipeline_run(pipeline);
  traffic.uploads = transfers(context, "uploads");
  traffic.downloads = transfers(context, "downloads");
  traffic.in_place &= traffic.uploads == 0;
  return traffic;
}

GST_START_TEST(a_frame_crosses_once_each_way) {
  static const struct {
    const gchar *line;
    guint downloads;
  } cases[] = {
      {"GRAY8 ! clsobel name=first ! queue ! clanomaly ! clsobel ! fakesink signal-handoffs=true",
       FRAMES},
      {"GRAY16_LE ! clsobel name=first ! clthreshold output=mask ! clminmax ! fakesink", 0},
      {"NV12 ! clanomaly name=first output=input ! queue ! clminmax ! clabsdiff output=input ! "
       "fakesink signal-handoffs=true",
       0},
      {"GRAY8 ! clsobel name=first ! tee name=t ! queue ! clanomaly ! fakesink t. ! queue ! "
       "clminmax ! fakesink signal-handoffs=true",
       FRAMES},
  };
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree gchar *line = g_strdup_printf(SOURCE "%s name=end", cases[i].line);
    const Traffic traffic = traffic_of(line);
    fail_unless_equals_int(traffic.contexts, 1);
    fail_unless_equals_int(traffic.uploads, traffic.in_place ? 0 : FRAMES);
    fail_unless_equals_int(traffic.downloads, traffic.in_place ? 0 : cases[i].downloads);
  }
}
GST_END_TEST;

GST_START_TEST(storages_mix_in_one_pipeline) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(Picture) in = picture_noise(random, 37, 9, 8, 0, 60);
  g_autoptr(Rig) alike = rig_new("clsobel ! clsobel ! clsobel");
  g_autoptr(Rig) mixed =
      rig_new("clsobel storage=image ! clsobel storage=buffer ! clsobel storage=image");
  g_autoptr(Picture) expected = rig_filter(alike, in);
  g_autoptr(Picture) actual = rig_filter(mixed, in);
  assert_same_picture(actual, expected, "mixed storages");
}
GST_END_TEST;

static GstPadProbeReturn draw_a_spot(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  info->data = gst_buffer_make_writable(info->data);
  gst_buffer_memset(info->data, 0, 255, 1);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST(what_the_host_writes_between_two_elements_is_seen) {
  g_autoptr(Picture) in = picture_new(20, 6, 8, 0);
  for (gint i = 0; i < 2; i++) {
    g_autoptr(Rig) rig = rig_new("clthreshold output=%s ! clminmax", i ? "input" : "map");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(rig->element, "src");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, draw_a_spot, NULL, NULL);
    g_autoptr(GstBuffer) buffer = rig_process(rig, in);
    assert_number(result_of(buffer, 1), "max", 255);
  }
}
GST_END_TEST;

/* With a threshold of `low=0 high=0`, the map is the frame as the device got it. */
#define COPY "clthreshold high=0 output=map detect=false"

GST_START_TEST(any_stride_is_the_plain_frame) {
  static const gint cases[][3] = {{1282, 8, 0}, {1280, 8, 640}, {33, 16, 1}, {33, 16, 0}};
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(Rig) rig = rig_new(COPY);
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Picture) in =
        picture_noise(random, cases[i][0], 5, cases[i][1], 0, cases[i][1] == 8 ? 254 : 4095);
    rig->padding = cases[i][2];
    g_autoptr(Picture) out = rig_filter(rig, in);
    assert_same_picture(out, in, "with a video meta");
    if (rig->padding)
      continue;

    GstBuffer *bare = picture_to_buffer(in, 0);
    gst_buffer_remove_meta(bare, &gst_buffer_get_video_meta(bare)->meta);
    g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, bare);
    g_autoptr(Picture) unpadded = rig_picture(rig, buffer);
    assert_same_picture(unpadded, in, "tight rows and no meta");
  }
}
GST_END_TEST;

GST_START_TEST(a_long_buffer_is_processed_and_a_short_one_is_an_error) {
  g_autoptr(Picture) in = picture_new(64, 8, 8, 9);
  g_autoptr(Rig) rig = rig_new(COPY);
  gst_buffer_unref(rig_process(rig, in));

  GstBuffer *longer = gst_buffer_new_allocate(NULL, 700, NULL);
  gst_buffer_memset(longer, 0, 0xFF, 700);
  gst_buffer_memset(longer, 0, 9, 512);
  g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, longer);
  g_autoptr(Picture) out = rig_picture(rig, buffer);
  assert_same_picture(out, in, "a long buffer");

  fail_unless_equals_int(gst_harness_push(rig->harness, gst_buffer_new_allocate(NULL, 448, NULL)),
                         GST_FLOW_ERROR);
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig->harness), 0);
  assert_error(rig->bus, "448 bytes", "64x8", NULL);
}
GST_END_TEST;

GST_START_TEST(colour_frames_are_inspected_on_their_luma_and_go_on_untouched) {
  static const gchar *const formats[] = {"NV12", "I420", "Y42B", "Y444", "YUY2", "UYVY"};
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (guint i = 0; i < 2 * G_N_ELEMENTS(formats); i++) {
    GstVideoInfo info;
    gst_video_info_set_format(&info, gst_video_format_from_string(formats[i / 2]), 37, 11);
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
    g_autofree guint8 *bytes = g_malloc0(info.size);
    for (gsize j = 0; j < info.size; j++)
      bytes[j] = g_rand_int(random);
    g_autoptr(Picture) luma = picture_new(37, 11, 8, 0);
    FOR_EACH_PIXEL (luma, x, y)
      PIXEL(luma, x, y) = bytes[y * info.stride[0] + (i / 2 < 4 ? x : 2 * x + (i / 2 == 5))];

    g_autoptr(Rig) rig = rig_new("%s", i % 2 ? "clminmax" : COPY);
    gst_harness_set_src_caps(rig->harness, gst_caps_ref(caps));
    g_autoptr(GstBuffer) buffer =
        gst_harness_push_and_pull(rig->harness, gst_buffer_new_memdup(bytes, info.size));
    g_autoptr(GstCaps) out_caps = gst_pad_get_current_caps(rig->harness->sinkpad);
    fail_unless_equals_string(
        gst_structure_get_string(gst_caps_get_structure(out_caps, 0), "format"),
        i % 2 ? formats[i / 2] : "GRAY8");
    g_autoptr(Picture) out = rig_picture(rig, buffer);
    assert_same_picture(out, luma, formats[i / 2]);
    if (i % 2)
      fail_unless_equals_int(gst_buffer_memcmp(buffer, 0, bytes, info.size), 0);
  }
}
GST_END_TEST;

GST_START_TEST(a_late_sink_skips_no_frame) {
  g_autoptr(Picture) in = picture_new(20, 6, 8, 0);
  g_autoptr(Rig) rig = rig_new("clanomaly");
  gst_buffer_unref(rig_process(rig, in));
  gst_harness_push_upstream_event(
      rig->harness, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 9, 100 * GST_SECOND, GST_SECOND));
  for (gint i = 0; i < 5; i++) {
    GstBuffer *buffer = picture_to_buffer(in, 0);
    GST_BUFFER_PTS(buffer) = i * GST_SECOND;
    fail_unless_equals_int(gst_harness_push(rig->harness, buffer), GST_FLOW_OK);
  }
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig->harness), 5);
}
GST_END_TEST;

GST_START_TEST(an_unknown_device_is_an_error_that_lists_the_devices) {
  g_autoptr(Rig) rig = rig_new("clsobel");
  g_autofree gchar *name = NULL;
  g_object_get(rig->element, "device-name", &name, NULL);
  for (gint i = 0; i < 2; i++) {
    const gchar *device = i ? "97" : "abacus";
    g_autoptr(GstElement) pipeline =
        pipeline_new(SOURCE "GRAY8 ! clsobel device=%s ! fakesink", device);
    g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
    assert_error(bus, "No OpenCL device matches", device, name, NULL);
  }
}
GST_END_TEST;

GST_START_TEST(a_failed_build_shows_its_log) {
  g_autoptr(Picture) in = picture_new(20, 6, 8, 0);
  g_autoptr(Rig) rig = rig_new("clsobel");
  g_setenv("GST_CL_BUILD_OPTIONS", "-Dget_global_id=0+no_such_name+", TRUE);
  const GstFlowReturn flow = rig_push(rig, in);
  g_unsetenv("GST_CL_BUILD_OPTIONS");
  fail_if(flow == GST_FLOW_OK);
  assert_error(rig->bus, "sobel.cl", "Build log", "error", NULL);
}
GST_END_TEST;

/* The loader reads its drivers once, so this takes a process of its own. */
static gchar *run_without_drivers(const gchar *command, gboolean succeeds) {
  g_autofree gchar *line = g_strdup_printf("sh -c 'OCL_ICD_VENDORS=%s OCL_ICD_FILENAMES= %s 2>&1'",
                                           scratch_path("none"), command);
  gchar *output = NULL;
  gint status = 0;
  fail_unless(g_spawn_command_line_sync(line, &output, NULL, &status, NULL));
  fail_unless((status == 0) == succeeds, "%s", output);
  return output;
}

GST_START_TEST(without_a_driver_the_elements_are_listed_and_name_the_package) {
  g_autofree gchar *list = run_without_drivers("gst-inspect-1.0 clinspect", TRUE);
  static const gchar *const elements[] = {
      "clabsdiff", "clanomaly", "clhogdetect", "clminmax",  "clreport",  "clsobel", "clthreshold",
      "clfixture", "clkernel",  "cllocate",    "clmeasure", "clnovelty", "cltrack"};
  for (guint i = 0; i < G_N_ELEMENTS(elements); i++)
    fail_unless(strstr(list, elements[i]) != NULL, "%s", list);
  g_autofree gchar *error =
      run_without_drivers("gst-launch-1.0 videotestsrc ! clsobel ! fakesink", FALSE);
  fail_unless(strstr(error, "No usable OpenCL device") && strstr(error, "pocl-opencl-icd"), "%s",
              error);
}
GST_END_TEST;

/* Mesa 25.0 loses rows of such a frame in a rectangular copy. */
GST_START_TEST(a_frame_whose_stride_equals_its_height_stays_whole) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (gint width = 41; width <= 64; width++) {
    g_autoptr(Rig) rig = rig_new("clthreshold high=127");
    g_autoptr(Picture) in = picture_noise(random, width, GST_ROUND_UP_4(width), 8, 0, 255);
    rig->padding = in->height - width;
    g_autoptr(Picture) out = rig_filter(rig, in);
    FOR_EACH_PIXEL (in, x, y)
      PIXEL(in, x, y) = PIXEL(in, x, y) > 127 ? 255 : 0;
    assert_same_picture(out, in, "mask");
  }
}
GST_END_TEST;

GST_START_TEST(a_frame_that_was_painted_by_default_is_refused) {
  static const struct {
    const gchar *chain;
    gboolean refused;
  } cases[] = {{"clthreshold name=it high=250 ! clthreshold high=100", TRUE},
               {"clthreshold name=it high=250 ! clminmax high=100", TRUE},
               {"clanomaly name=it ! videoconvert ! queue ! clthreshold high=100", TRUE},
               {"clabsdiff name=it ! clsobel ! clthreshold high=100", TRUE},
               {"clthreshold high=250 ! clthreshold high=100 detect=false", FALSE},
               {"clthreshold high=250 output=input ! clthreshold high=100", FALSE},
               {"clthreshold high=250 output=mask ! clthreshold high=100", FALSE},
               {"clabsdiff detect=false ! clthreshold high=100", FALSE}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GstElement) pipeline = pipeline_new(
        "videotestsrc num-buffers=2 ! video/x-raw,format=GRAY8,width=16,height=8 ! %s ! fakesink",
        cases[i].chain);
    if (cases[i].refused) {
      g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
      assert_error(bus, "Give it output=input", NULL);
      g_autoptr(GstElement) painter = gst_bin_get_by_name(GST_BIN(pipeline), "it");
      gint output = 0;
      g_object_get(painter, "output", &output, NULL);
      g_object_set(painter, "output", output, NULL);
    }
    pipeline_run(pipeline);
  }
}
GST_END_TEST;

static void keep_line(GstDebugCategory *category, GstDebugLevel level, const gchar *file,
                      const gchar *function, gint line, GObject *object, GstDebugMessage *message,
                      gpointer log) {
  if (g_str_equal(gst_debug_category_get_name(category), "clinspect"))
    g_string_append_printf(log, "%s\n", gst_debug_message_get(message));
}

GST_START_TEST(the_debug_log_tells_negotiation_and_each_frames_path) {
  g_autoptr(Picture) in = picture_new(16, 8, 8, 9);
  g_autoptr(GString) log = g_string_new(NULL);
  g_autoptr(Rig) rig = rig_new(COPY " ! clminmax");
  gst_debug_remove_log_function(gst_debug_log_default);
  gst_debug_add_log_function(keep_line, log, NULL);
  gst_debug_set_threshold_for_name("clinspect", GST_LEVEL_DEBUG);
  gst_caps_unref(gst_pad_peer_query_caps(rig->harness->srcpad, NULL));
  gst_buffer_unref(rig_process(rig, in));
  fail_unless(g_pattern_match_simple(
                  "*offers to take *takes video/x-raw*inspects luma of 16x8 pixels with 8 bits*"
                  "is configured*starts in slot 0*frame * is *gives a new frame*"
                  "starts in slot 0*is on the device already*goes on untouched\n",
                  log->str),
              "%.2000s", log->str);

  gst_debug_unset_threshold_for_name("clinspect");
  g_string_truncate(log, 0);
  gst_buffer_unref(rig_process(rig, in));
  gst_debug_remove_log_function(keep_line);
  gst_debug_add_log_function(gst_debug_log_default, NULL, NULL);
  fail_unless_equals_string(log->str, "");
}
GST_END_TEST;

SUITE("core", TEST(a_frame_that_was_painted_by_default_is_refused),
      TEST(the_debug_log_tells_negotiation_and_each_frames_path),
      TEST(a_frame_whose_stride_equals_its_height_stays_whole), TEST(a_frame_crosses_once_each_way),
      TEST(storages_mix_in_one_pipeline), TEST(what_the_host_writes_between_two_elements_is_seen),
      TEST(any_stride_is_the_plain_frame),
      TEST(a_long_buffer_is_processed_and_a_short_one_is_an_error),
      TEST(colour_frames_are_inspected_on_their_luma_and_go_on_untouched),
      TEST(a_late_sink_skips_no_frame), TEST(an_unknown_device_is_an_error_that_lists_the_devices),
      TEST(a_failed_build_shows_its_log),
      TEST(without_a_driver_the_elements_are_listed_and_name_the_package))
