/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inspects frames that the application has in memory, one at a time, and prints what was found.
 *
 *   cc push-frames.c $(pkg-config --cflags --libs gstreamer-clinspect-1.0 gstreamer-app-1.0)
 */
#include <gst/app/app.h>
#include <gst/clinspect/clinspect.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 640, HEIGHT = 480, PARTS = 5 };

/* Stands in for a camera's SDK. Every other part has a dark spot; then the lamp fails. */
static GstBuffer *photograph(gint part) {
  const gsize size = (gsize)WIDTH * HEIGHT;
  guint8 *pixels = memset(g_malloc(size), part < 4 ? 160 : 5, size);
  if (part % 2 == 1)
    for (gssize y = 200; y < 203; y++)
      memset(pixels + y * WIDTH + 100 * (gssize)part, 40, 5);
  return gst_buffer_new_wrapped(pixels, size);
}

static void print_verdict(gint part, GstBuffer *frame) {
  g_auto(GStrv) reasons = gst_cl_buffer_get_reasons(frame);
  g_print("part %d: %s\n", part, gst_cl_verdict_get_name(gst_cl_buffer_get_verdict(frame)));
  for (gchar **reason = reasons; *reason; reason++)
    g_print("  %s\n", *reason);
}

static void print_detections(const GstStructure *result) {
  for (guint i = 0; i < gst_cl_result_get_n_detections(result); i++) {
    const GstStructure *detection = gst_cl_result_get_detection(result, i);
    gint x, y, width, height;
    gst_structure_get(detection, "x", G_TYPE_INT, &x, "y", G_TYPE_INT, &y, "width", G_TYPE_INT,
                      &width, "height", G_TYPE_INT, &height, NULL);
    g_print("  %s of %dx%d at %d,%d\n", gst_structure_get_string(detection, "label"), width, height,
            x, y);
  }
}

/* An error does not wake appsink, so look at the bus between waits. */
static GstSample *pull(GstElement *pipeline, GstAppSink *sink, GError **error) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  for (;;) {
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    if (message) {
      gst_message_parse_error(message, error, NULL);
      return NULL;
    }
    GstSample *sample = gst_app_sink_try_pull_sample(sink, 100 * GST_MSECOND);
    if (sample)
      return sample;
  }
}

static void inspect_parts(GstElement *pipeline, GError **error) {
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "in");
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  for (gint part = 0; part < PARTS; part++) {
    gst_app_src_push_buffer(GST_APP_SRC(source), photograph(part));
    g_autoptr(GstSample) sample = pull(pipeline, GST_APP_SINK(sink), error);
    if (!sample)
      break;
    GstBuffer *frame = gst_sample_get_buffer(sample);
    print_verdict(part, frame);
    for (guint i = 0; i < gst_cl_buffer_get_n_results(frame); i++)
      print_detections(gst_cl_buffer_get_result(frame, i));
  }
  gst_element_set_state(pipeline, GST_STATE_NULL);
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  gst_cl_register_elements(NULL);

  g_autoptr(GError) error = NULL;
  g_autofree gchar *description = g_strdup_printf(
      "appsrc name=in format=time caps=video/x-raw,format=GRAY8,width=%d,height=%d,framerate=0/1"
      " ! clminmax name=light expect=mean=100..220"
      " ! clanomaly name=surface radius=15 label=spot output=input ! appsink name=out sync=false",
      WIDTH, HEIGHT);
  g_autoptr(GstElement) pipeline = gst_parse_launch(description, &error);
  if (!error)
    inspect_parts(pipeline, &error);
  if (error)
    g_printerr("%s\n", error->message);
  return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
