/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How long a pixel is in a frame that clrectify or clfixture has made. It is a meta and not a
 * result, because a frame that was only rectified has not been inspected. */
#pragma once

#include "results/result.h"

typedef struct {
  gdouble mm_per_pixel; /* 0 unless a plane is calibrated */
  gint width, height;   /* of the frame for which that holds */
  guint first_result;   /* earlier results are about the picture before it was rectified */
  gdouble shrinking;    /* by how much clfixture has shrunk the part to its model's size, or 1 */
} GstClScale;

void gst_cl_scale_attach(const GstClScale *scale, GstBuffer *writable);

/* Its width is 0 if the frame has none. */
GstClScale gst_cl_scale_of(GstBuffer *buffer);

/* The millimetres of a pixel in the frame of `result`, or 0 if lengths are in pixels. `given`,
 * unless it is 0, is what the user says of the camera's pixels. Without it, a frame that has been
 * resized since it was rectified makes the result blind. */
gdouble gst_cl_scale_for(GstBuffer *buffer, gdouble given, GstClResult *result);

/* Gives `result` its "unit" and "mm-per-pixel", and returns what turns pixels into that unit. */
gdouble gst_cl_result_set_unit(GstClResult *result, gdouble mm_per_pixel);
