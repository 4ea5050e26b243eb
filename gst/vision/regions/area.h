/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of a frame that is inspected: inside the "roi" and not zero in the "mask". */
#pragma once

#include <gst/video/video.h>

#include "cl/queue.h"

/* A bit plane has a bit for each pixel, the leftmost lowest, in rows of whole 32-bit words. */
static inline gint gst_cl_plane_words(const GstClFormat *format) {
  return (gint)gst_cl_div_up(format->width, 32);
}

static inline GstClBuffer *gst_cl_plane(GstClQueue *queue, const gchar *name) {
  return gst_cl_queue_buffer(
      queue, name, sizeof(guint32) * gst_cl_plane_words(&queue->format) * queue->format.height);
}

/* The plane that gst_cl_area_configure() fills. */
static inline GstClBuffer *gst_cl_area(GstClQueue *queue) {
  return gst_cl_plane(queue, "area");
}

/* Reads "x,y,w,h", which must lie in the frame. NULL is the whole frame. */
gboolean gst_cl_parse_roi(const gchar *text, const GstClFormat *format, GstVideoRectangle *roi,
                          GError **error);

/* `roi` and `mask`, a picture file, can be NULL. */
gboolean gst_cl_area_configure(GstClQueue *queue, const gchar *roi, const gchar *mask,
                               GError **error);
