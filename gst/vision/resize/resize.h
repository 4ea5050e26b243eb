/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resamples a rectangle of a frame on the device, into planes of floats for a model or a reader. */
#pragma once

#include <complex.h>
#include <gst/video/video.h>

#include "cl/launch.h"

typedef struct {
  GstVideoRectangle from; /* in the frame */
  GstVideoRectangle to;   /* in the output. It may be smaller, or reach outside */
  gint width, height;     /* of the output */
  gdouble angle;          /* in degrees: `from` is turned about its centre, and fills the output */
  gboolean antialias;     /* averages as Pillow's bilinear filter does. Else it is OpenCV's */
  gfloat gain, bias;      /* for each level, `fill` too */
  gfloat fill;            /* the level outside `to` */
} GstClResize;

/* Where a point of the output lies in the frame. */
double complex gst_cl_resize_to_frame(const GstClResize *resize, double complex point);

/* Writes plane `out_plane` of `out`, which has room for it. */
void gst_cl_resize(GstClQueue *queue, const GstClResize *resize, const GstClFrame *in,
                   gint in_plane, GstClBuffer *out, gint out_plane);

/* Makes one plane for each of `order`, such as "BGR", and reads them back. A grey frame gives the
 * same for each. Here `resize` takes levels from 0 to 1, where 1 is the frame's level `white`. */
gfloat *gst_cl_resize_to_tensor(GstClQueue *queue, const GstClResize *resize, const GstClFrame *in,
                                gint white, const gchar *order, GstClBuffer *tensor);
