/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints, as JSON, the device's name and the median microseconds that it takes to move one 8-bit
 * frame: what no element can beat. Usage: bench-limits WIDTH HEIGHT */
#include <stdio.h>

#include "cl/queue.h"
#include "usage.h"

#define REPEATS 40
#define STREAMS 16

static GError *error;

static void require(gboolean done) {
  if (!done)
    g_error("%s", error->message);
}

static void check(cl_int status) {
  require(gst_cl_check(status, &error, "measuring"));
}

/* A copy from `from`, or if that is NULL a transfer. */
static gdouble median_time(cl_command_queue queue, const GstClFrame *frame, const GstClFrame *from,
                           GstClDirection direction, gpointer pixels) {
  g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(gdouble));
  for (gint i = 0; i < REPEATS; i++) {
    cl_event event = NULL;
    cl_ulong start = 0;
    cl_ulong end = 0;
    check(from ? clEnqueueCopyBuffer(queue, from->mem, frame->mem, 0, 0,
                                     frame->pitch * frame->format.height, 0, NULL, &event)
               : gst_cl_frame_enqueue_transfer(frame, queue, direction, pixels, frame->pitch,
                                               &event));
    check(clWaitForEvents(1, &event));
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    clReleaseEvent(event);
    g_array_append_vals(times, &(gdouble){(gdouble)(end - start) / 1000}, 1);
  }
  return percentile(times, 50);
}

/* Microseconds a frame for a detector's four commands, with kernels that only copy. One thread
 * serves all streams and nothing else, so this is what the driver alone costs. */
static gdouble driver_time(GstClContext *context, GstClFormat format, gpointer pixels) {
  GstClQueue *queues[STREAMS];
  format.storage = GST_CL_STORAGE_AUTO;
  require(gst_cl_format_choose_storage(&format, context, &error));
  for (gint i = 0; i < STREAMS; i++)
    require((queues[i] = gst_cl_queue_new(context, &format, &error)) != NULL);

  gint64 start = 0;
  for (gint i = -2 * STREAMS; i < REPEATS * STREAMS; i++) {
    GstClQueue *queue = queues[(i + 2 * STREAMS) % STREAMS];
    require(gst_cl_queue_wait(queue, &error));
    if (i == 0)
      start = g_get_monotonic_time();
    const GstClFrame *in = gst_cl_queue_frame(queue, "in");
    const GstClFrame *out = gst_cl_queue_frame(queue, "out");
    GstClProgram *program = gst_cl_queue_program(queue, "reference/reference.cl", NULL);
    gst_cl_queue_transfer(queue, in, GST_CL_UPLOAD, pixels, gst_cl_format_stride(&format));
    for (gint launch = 0; launch < 2; launch++)
      gst_cl_launch(program, "copy", gst_cl_patches(queue), GST_CL_FRAME(in), GST_CL_FRAME(out));
    gst_cl_queue_read(queue, gst_cl_queue_buffer(queue, "result", 64), 64);
    check(clFlush(queue->handle));
  }
  const gdouble time = (gdouble)(g_get_monotonic_time() - start) / (REPEATS * STREAMS);
  for (gint i = 0; i < STREAMS; i++)
    gst_cl_queue_free(queues[i]);
  return time;
}

int main(int argc, char **argv) {
  gst_init(NULL, NULL);
  gst_cl_debug_init();
  gst_debug_set_threshold_for_name("clprofile", GST_LEVEL_LOG);
  const gchar *selector = g_getenv("GST_CL_DEVICE");
  GstClDevice device;
  require(gst_cl_device_pick(&device, selector ? selector : "auto", &error));
  g_autoptr(GstClContext) context = gst_cl_context_new_for_device(&device, &error);
  require(context != NULL);
  cl_command_queue queue = gst_cl_context_new_queue(context, &error);
  require(queue != NULL && argc == 3);

  const GstClFormat format = {(gint)g_ascii_strtoll(argv[1], NULL, 10),
                              (gint)g_ascii_strtoll(argv[2], NULL, 10), 8, GST_CL_STORAGE_BUFFER};
  GstClFrame frames[2];
  GstClHostBlock host;
  for (gint i = 0; i < 2; i++)
    require(gst_cl_frame_init(&frames[i], context, &format, &error));
  require(gst_cl_host_block_init(&host, context, queue, frames->pitch * format.height, &error));
  for (gsize i = 0; i < host.size; i++)
    host.data[i] = (guint8)(i * i >> 5);

  printf("{\"device\": \"%s\", \"gpu\": %s", device.name,
         gst_cl_device_is_cpu(&device) ? "false" : "true");
  printf(", \"upload\": %f", median_time(queue, frames, NULL, GST_CL_UPLOAD, host.data));
  printf(", \"copy\": %f", median_time(queue, frames + 1, frames, GST_CL_UPLOAD, NULL));
  printf(", \"download\": %f", median_time(queue, frames, NULL, GST_CL_DOWNLOAD, host.data));
  gst_debug_unset_threshold_for_name("clprofile");
  printf(", \"driver\": %f}\n", driver_time(context, format, host.data));
  return 0;
}
