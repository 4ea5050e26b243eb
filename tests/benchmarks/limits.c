/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints, as JSON, the device's name and the least microseconds that it takes to move one 8-bit
 * frame: what no element can beat. "sustained" is the mean of many uploads back to back.
 * Usage: bench-limits WIDTH HEIGHT */
#include <stdio.h>

#include "cl/memory/frame.h"
#include "cl/open.h"

#define REPEATS 400

static GError *error;

static void require(gboolean done) {
  if (!done)
    g_error("%s", error->message);
}

static void check(cl_int status) {
  require(gst_cl_check(status, &error, "measuring"));
}

/* A copy from `from`, or if that is NULL an upload. */
static gdouble least_time(cl_command_queue queue, const GstClFrame *frame, const GstClFrame *from,
                          gpointer pixels) {
  cl_ulong least = CL_ULONG_MAX;
  for (gint i = 0; i < REPEATS; i++) {
    cl_event event = NULL;
    cl_ulong start = 0;
    cl_ulong end = 0;
    check(from ? clEnqueueCopyBuffer(queue, from->planes[0], frame->planes[0], 0, 0,
                                     frame->pitch * frame->format.height, 0, NULL, &event)
               : gst_cl_frame_enqueue_transfer(frame, queue, GST_CL_UPLOAD, pixels, frame->pitch,
                                               NULL, &event));
    check(clWaitForEvents(1, &event));
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    clReleaseEvent(event);
    least = MIN(least, end - start);
  }
  return (gdouble)least / 1000;
}

/* As a stream's, the frames come from several blocks, and so not all from the processor's cache. */
static gdouble sustained_time(GstClContext *context, const GstClFrame *frame) {
  cl_command_queue queue = gst_cl_context_new_queue(context, &error);
  GstClHostBlock blocks[16];
  require(queue != NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(blocks); i++)
    require(
        gst_cl_host_block_init(&blocks[i], context, frame->pitch * frame->format.height, &error));
  const gint64 start = g_get_monotonic_time();
  for (gsize i = 0; i < REPEATS; i++)
    check(gst_cl_frame_enqueue_transfer(frame, queue, GST_CL_UPLOAD,
                                        blocks[i % G_N_ELEMENTS(blocks)].data, frame->pitch, NULL,
                                        NULL));
  check(clFinish(queue));
  return (gdouble)(g_get_monotonic_time() - start) / REPEATS;
}

int main(int argc, char **argv) {
  gst_init(NULL, NULL);
  gst_cl_debug_init();
  GstClDevice device;
  require(gst_cl_device_pick(&device, gst_cl_device_selector(NULL), &error));
  g_autoptr(GstClContext) context = gst_cl_context_new_for_device(&device, &error);
  require(context != NULL);
  gst_debug_set_threshold_for_name("clprofile", GST_LEVEL_LOG);
  cl_command_queue queue = gst_cl_context_new_queue(context, &error);
  require(queue != NULL && argc == 3);

  const GstClFormat format = {(gint)g_ascii_strtoll(argv[1], NULL, 10),
                              (gint)g_ascii_strtoll(argv[2], NULL, 10), 8, GST_CL_STORAGE_BUFFER};
  GstClFrame frames[2];
  GstClHostBlock host;
  for (gint i = 0; i < 2; i++)
    require(gst_cl_frame_init(&frames[i], context, &format, &error));
  require(gst_cl_host_block_init(&host, context, frames->pitch * format.height, &error));
  for (gsize i = 0; i < host.size; i++)
    host.data[i] = (guint8)(i * i >> 5);

  printf("{\"device\": \"%s\", \"gpu\": %s", device.name,
         gst_cl_device_is_cpu(&device) ? "false" : "true");
  printf(", \"upload\": %f", least_time(queue, frames, NULL, host.data));
  printf(", \"copy\": %f", least_time(queue, frames + 1, frames, NULL));
  gst_debug_set_threshold_for_name("clprofile", GST_LEVEL_NONE);
  printf(", \"sustained\": %f}\n", sustained_time(context, frames));
  return 0;
}
