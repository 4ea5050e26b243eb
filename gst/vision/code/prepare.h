/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ways to prepare a picture so that zxing-cpp can read a code in it, done on the device. */
#pragma once

#include "kernels/code/filters.h"
#include "vision/resize/resize.h"

typedef struct {
  gdouble scale, angle;
  GstClCodeFilter filter;
  gint radius;
  gboolean invert;
  gboolean margin; /* adds a quiet zone. It would make a barcode that is cut off look whole */
  guint32 formats; /* that it is for */
  guint rank;      /* its index in the list below */
} GstClPreparation;

/* Those that suit `formats` in an area of this size, the plain picture first, then the likeliest
 * and cheapest. */
GArray *gst_cl_preparations_new(GstVideoRectangle area, guint32 formats);

/* A zeroed one is empty. */
typedef struct {
  GstClBuffer scaled, filtered[2], range, picture;
  GstClResize resize; /* that made `scaled`. Zero it for a new frame */
  gint margin, width, height;
} GstClPreparer;

/* Returns where the picture will be, with the preparer's `width` and `height`. */
const guint8 *gst_cl_prepare(GstClPreparer *self, GstClQueue *queue, const GstClFrame *frame,
                             GstVideoRectangle area, const GstClPreparation *preparation);

/* Where a point of the last picture lies in the frame. */
double complex gst_cl_preparer_to_frame(const GstClPreparer *self, double complex point);

void gst_cl_preparer_clear(GstClPreparer *self);
