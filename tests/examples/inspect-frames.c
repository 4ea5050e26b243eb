/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads a job, inspects frames that the application has in memory, and prints each part's verdict.
 *
 *   cc inspect-frames.c $(pkg-config --cflags --libs gstreamer-clinspect-1.0)
 *   ./a.out pipelines/jobs/presence
 */
#include <gst/clinspect/job.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 320, HEIGHT = 240 };

/* Stands in for a camera's SDK: a blister with so many tablets. */
static GstSample *photograph(gssize tablets) {
  const gsize size = (gsize)WIDTH * HEIGHT;
  guint8 *pixels = memset(g_malloc(size), 60, size);
  for (gssize tablet = 0; tablet < tablets; tablet++)
    for (gssize y = 100; y < 125; y++)
      memset(pixels + y * WIDTH + 40 + 70 * tablet, 200, 25);
  g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(pixels, size);
  g_autoptr(GstCaps) caps =
      gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, "GRAY8", "width", G_TYPE_INT,
                          WIDTH, "height", G_TYPE_INT, HEIGHT, NULL);
  return gst_sample_new(buffer, caps, NULL, NULL);
}

static gboolean inspect(GstClJob *job, gint tablets, GError **error) {
  g_autoptr(GstSample) frame = photograph(tablets);
  g_autoptr(GPtrArray) parts = gst_cl_job_inspect(job, frame, error);
  for (guint i = 0; parts && i < parts->len; i++) {
    g_auto(GStrv) reasons = gst_cl_part_get_reasons(parts->pdata[i]);
    g_print("%s\n", gst_cl_verdict_get_name(gst_cl_part_get_verdict(parts->pdata[i])));
    for (gchar **reason = reasons; *reason; reason++)
      g_print("  %s\n", *reason);
  }
  return parts != NULL;
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  g_autoptr(GError) error = NULL;
  g_autoptr(GstClJob) job = gst_cl_job_load(argc > 1 ? argv[1] : ".", &error);
  if (job && inspect(job, 4, &error) && inspect(job, 3, &error))
    return EXIT_SUCCESS;
  g_printerr("%s\n", error->message);
  return EXIT_FAILURE;
}
