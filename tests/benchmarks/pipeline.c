/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times elements in real pipelines, from a frame in host memory to the sink, and prints JSON.
 *
 * The source stands in for a camera: it fills a few buffers once and then sends them in turn, so
 * that no time goes into making frames. Each is uploaded anew every time. */
#include <gst/base/gstpushsrc.h>
#include <gst/video/video.h>
#include <stdio.h>
#include <sys/resource.h>

#include "percentile.h"
#include "usage.h"

#define WARM_UP_FRAMES 4
#define MIN_TIMED_FRAMES 5

static struct {
  gint width, height, streams, rate;
  gdouble seconds;
  gboolean pageable, download, profile, bayer;
  GBytes *frames;
} options = {.streams = 1, .seconds = 1};

G_DECLARE_FINAL_TYPE(Camera, camera, BENCH, CAMERA, GstPushSrc)

struct _Camera {
  GstPushSrc parent;
  GPtrArray *filled;
  guint sent, received;
  gint64 sent_at, first_out;
  GArray *latencies; /* in microseconds, of the frames in the timed stretch */
};

G_DEFINE_TYPE(Camera, camera, GST_TYPE_PUSH_SRC)

static gint warm_streams;
static gint timing, timed_frames;

static gint64 nanoseconds(void) {
  return (gint64)gst_util_get_timestamp();
}

static void fill(Camera *self) {
  const gsize size = (gsize)options.width * options.height;
  g_autoptr(GstBufferPool) pool = gst_base_src_get_buffer_pool(GST_BASE_SRC(self));
  for (gsize at = 0; at < g_bytes_get_size(options.frames); at += size) {
    GstBuffer *buffer = NULL;
    if (options.pageable)
      buffer = gst_buffer_new_allocate(NULL, size, NULL);
    else if (!pool || gst_buffer_pool_acquire_buffer(pool, &buffer, NULL) != GST_FLOW_OK)
      g_error("The elements offered no pool");
    gst_buffer_fill(buffer, 0, (const guint8 *)g_bytes_get_data(options.frames, NULL) + at, size);
    g_ptr_array_add(self->filled, buffer);
  }
}

static GstFlowReturn create(GstPushSrc *source, GstBuffer **buffer) {
  Camera *self = BENCH_CAMERA(source);
  if (!self->filled->len)
    fill(self);
  if (options.rate && self->sent >= WARM_UP_FRAMES)
    g_usleep(MAX(self->sent_at + GST_SECOND / options.rate - nanoseconds(), 1000) / 1000);
  *buffer = gst_buffer_copy(self->filled->pdata[self->sent++ % self->filled->len]);
  GST_BUFFER_OFFSET_END(*buffer) = self->sent_at = nanoseconds();
  return GST_FLOW_OK;
}

static void receive(GstElement *sink, GstBuffer *buffer, GstPad *pad, Camera *self) {
  guint8 pixel;
  if (options.download)
    gst_buffer_extract(buffer, 0, &pixel, 1);
  const gdouble latency = (gdouble)(nanoseconds() - GST_BUFFER_OFFSET_END(buffer)) / 1000;
  if (g_atomic_int_get(&timing)) {
    g_array_append_val(self->latencies, latency);
    g_atomic_int_inc(&timed_frames);
  }
  if (++self->received == 1)
    self->first_out = nanoseconds();
  if (self->received == WARM_UP_FRAMES)
    g_atomic_int_inc(&warm_streams);
}

static void camera_init(Camera *self) {
  self->filled = g_ptr_array_new();
}

static void camera_class_init(CameraClass *klass) {
  g_autoptr(GstCaps) caps = gst_caps_new_simple(
      options.bayer ? "video/x-bayer" : "video/x-raw", "format", G_TYPE_STRING,
      options.bayer ? "rggb" : "GRAY8", "width", G_TYPE_INT, options.width, "height", G_TYPE_INT,
      options.height, "framerate", GST_TYPE_FRACTION, 0, 1, NULL);
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass), gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
  GST_PUSH_SRC_CLASS(klass)->create = create;
}

static Camera *add_stream(GstBin *pipeline, const gchar *elements) {
  g_autoptr(GError) error = NULL;
  Camera *camera = g_object_new(camera_get_type(), NULL);
  GstElement *bin = gst_parse_bin_from_description(elements, TRUE, &error);
  if (error)
    g_error("%s", error->message);
  GstElement *sink = gst_element_factory_make_full("fakesink", "signal-handoffs", TRUE, "async",
                                                   FALSE, "enable-last-sample", FALSE, NULL);
  camera->latencies = g_array_new(FALSE, FALSE, sizeof(gdouble));
  g_signal_connect(sink, "handoff", G_CALLBACK(receive), camera);
  gst_bin_add_many(pipeline, GST_ELEMENT(camera), bin, sink, NULL);
  gst_element_link_many(GST_ELEMENT(camera), bin, sink, NULL);
  return camera;
}

/* Sleeps, unless the pipeline fails. */
static void pass_time(GstElement *pipeline, gdouble seconds) {
  g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
      GST_ELEMENT_BUS(pipeline), (GstClockTime)(seconds * GST_SECOND), GST_MESSAGE_ERROR);
  GError *error = NULL;
  if (message) {
    gst_message_parse_error(message, &error, NULL);
    g_error("%s", error->message);
  }
}

static gdouble processor_seconds(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return (gdouble)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         (gdouble)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static void measure(const gchar *elements) {
  const gint64 begun = nanoseconds();
  g_autoptr(GstElement) pipeline = gst_pipeline_new(NULL);
  g_autoptr(GPtrArray) cameras = g_ptr_array_new();
  for (gint i = 0; i < options.streams; i++)
    g_ptr_array_add(cameras, add_stream(GST_BIN(pipeline), elements));
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  while (g_atomic_int_get(&warm_streams) < options.streams)
    pass_time(pipeline, 0.01);

  const gint64 start = nanoseconds();
  gdouble processor = -processor_seconds();
  g_atomic_int_set(&timing, TRUE);
  usage_time_commands(options.profile);
  do
    pass_time(pipeline, options.seconds);
  while (g_atomic_int_get(&timed_frames) < MIN_TIMED_FRAMES);
  usage_time_commands(FALSE);
  g_atomic_int_set(&timing, FALSE);
  processor += processor_seconds();
  const gdouble seconds = (gdouble)(nanoseconds() - start) / GST_SECOND;
  gst_element_set_state(pipeline, GST_STATE_NULL);

  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(gdouble));
  for (guint i = 0; i < cameras->len; i++) {
    const GArray *latencies = BENCH_CAMERA(cameras->pdata[i])->latencies;
    g_array_append_vals(all, latencies->data, latencies->len);
  }
  printf("{\"fps\": %f, \"median\": %f, \"p99\": %f, \"cores\": %f, \"first\": %f, ",
         all->len / seconds, percentile(all, 50), percentile(all, 99), processor / seconds,
         (gdouble)(BENCH_CAMERA(cameras->pdata[0])->first_out - begun) / GST_SECOND);
  usage_print();
  printf("}\n");
}

int main(int argc, char **argv) {
  const GOptionEntry entries[] = {
      {"width", 0, 0, G_OPTION_ARG_INT, &options.width, "A multiple of 4"},
      {"height", 0, 0, G_OPTION_ARG_INT, &options.height, "Of the frames"},
      {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &options.seconds, "How long to measure"},
      {"streams", 0, 0, G_OPTION_ARG_INT, &options.streams, "Cameras in the pipeline"},
      {"rate", 0, 0, G_OPTION_ARG_INT, &options.rate, "Frames a second; 0 is flat out"},
      {"pageable", 0, 0, G_OPTION_ARG_NONE, &options.pageable, "Ignore the offered pool"},
      {"bayer", 0, 0, G_OPTION_ARG_NONE, &options.bayer, "Send the frames as a mosaic"},
      {"download", 0, 0, G_OPTION_ARG_NONE, &options.download, "Read the frame that comes out"},
      {"profile", 0, 0, G_OPTION_ARG_NONE, &options.profile, "Time each command on the device"},
      {NULL}};
  g_autoptr(GOptionContext) parser = g_option_context_new("FRAMES.raw ELEMENTS");
  g_autoptr(GError) error = NULL;
  g_autoptr(GMappedFile) file = NULL;
  g_option_context_add_main_entries(parser, entries, NULL);
  if (!g_option_context_parse(parser, &argc, &argv, &error) || argc != 3 ||
      !(file = g_mapped_file_new(argv[1], FALSE, &error)))
    g_error("%s", error ? error->message : "See --help");

  options.frames = g_mapped_file_get_bytes(file);
  gst_init(NULL, NULL);
  if (options.profile)
    usage_listen_to_commands();
  measure(argv[2]);
  return 0;
}
