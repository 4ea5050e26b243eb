/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Paints lines and text straight into a mapped frame, in the frame's own format, so that no
 * other pixel changes. Everything is clipped to the frame. */
#pragma once

#include <gst/video/video.h>

#define GST_CL_CANVAS_FORMATS                                                                      \
  "{ GRAY8, GRAY16_LE, NV12, NV21, I420, YV12, Y42B, Y444, YUY2, UYVY, YVYU, AYUV, RGB, BGR, "     \
  "RGBx, BGRx, xRGB, xBGR, RGBA, BGRA, ARGB, ABGR }"

typedef struct {
  guint components[GST_VIDEO_MAX_COMPONENTS];
} GstClInk;

/* `rgb` is 0xRRGGBB. On grey frames, anything but black becomes the white of `grey_bits` bits. */
GstClInk gst_cl_canvas_ink(const GstVideoFrame *frame, guint32 rgb, guint grey_bits);

void gst_cl_canvas_fill(GstVideoFrame *frame, GstVideoRectangle area, const GstClInk *ink);

/* Blends one pixel with the ink. `cover` is how much of it the ink hides, from 0 to 255. */
void gst_cl_canvas_tint(GstVideoFrame *frame, gint x, gint y, const GstClInk *ink, guint cover);

/* Paints a border of `width` pixels along the inside of `area`. */
void gst_cl_canvas_border(GstVideoFrame *frame, GstVideoRectangle area, gint width,
                          const GstClInk *ink);

/* Pixel (0, 0) reaches from 0 to 1 here. */
typedef struct {
  gdouble x, y;
} GstClPoint;

/* Paints a smooth line through the points, and returns the area that it may have touched. */
GstVideoRectangle gst_cl_canvas_stroke(GstVideoFrame *frame, const GstClPoint *points, gsize count,
                                       gint width, const GstClInk *ink);

/* The room that one line of UTF-8 text needs, with a margin, at a font size in pixels. */
GstVideoRectangle gst_cl_canvas_measure(const gchar *text, gint font_size);

/* Writes into `area`, from its top left. On YUV frames the text takes the colour of its ground. */
void gst_cl_canvas_write(GstVideoFrame *frame, GstVideoRectangle area, const gchar *text,
                         gint font_size, const GstClInk *ink);
