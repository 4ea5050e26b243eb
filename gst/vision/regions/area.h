/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of a frame that is inspected: inside the "roi" and not zero in the "mask". */
#pragma once

#include <gst/video/video.h>

#include "cl/launch.h"

/* A bit plane has a bit for each pixel, the leftmost lowest, in rows of whole 32-bit words. */
static inline gint gst_cl_plane_words(const GstClFormat *format) {
  return (gint)gst_cl_div_up(format->width, 32);
}

static inline gsize gst_cl_plane_bytes(const GstClFormat *format) {
  return sizeof(guint32) * gst_cl_plane_words(format) * format->height;
}

static inline gboolean gst_cl_plane_bit(const guint32 *bits, gint width, gint x, gint y) {
  return (bits[y * gst_cl_div_up(width, 32) + x / 32] >> x % 32 & 1) != 0;
}

/* A zeroed one is empty. */
typedef struct {
  GstClBuffer plane;
  guint32 *bits; /* the same on the host */
  gsize pixels;
  GstVideoRectangle roi;
  gchar *warning; /* about the mask file, or NULL */
} GstClArea;

/* Reads "x,y,w,h", which must lie in the frame. NULL is the whole frame. */
gboolean gst_cl_parse_roi(const gchar *text, const GstClFormat *format, GstVideoRectangle *roi,
                          GError **error);

/* What can be checked without a frame. `roi` and `mask`, a picture file, can be NULL. */
gboolean gst_cl_area_check(const gchar *roi, const gchar *mask, GError **error);

gboolean gst_cl_area_load(GstClArea *self, GstClQueue *queue, const GstClFormat *format,
                          const gchar *roi, const gchar *mask, GError **error);

/* Whether any inspected pixel lies in `box`, which may reach outside the frame or be empty. */
gboolean gst_cl_area_meets(const GstClArea *self, const GstClFormat *format, GstVideoRectangle box);

void gst_cl_area_clear(GstClArea *self);
