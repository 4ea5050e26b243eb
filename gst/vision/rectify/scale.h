/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a rectified frame, or a part cut from one, says of itself. It is a meta and not a result,
 * because a frame that was only rectified has not been inspected. */
#pragma once

#include "results/result.h"

typedef struct {
  gdouble mm_per_pixel; /* 0 if only the lens is calibrated */
  gint width, height;   /* of the frame for which that holds */
  guint first_result;   /* earlier results are about the picture before it was rectified */
} GstClScale;

void gst_cl_scale_attach(const GstClScale *scale, GstBuffer *writable);

/* All zeros if the frame was not rectified. */
GstClScale gst_cl_scale_of(GstBuffer *buffer);

/* The millimetres of a pixel in the frame of `result`, or 0 if lengths are in pixels. If the frame
 * has been resized since it was rectified, that makes the result blind. */
gdouble gst_cl_scale_for(GstBuffer *buffer, GstClResult *result);

/* Gives `result` its "unit" and "mm-per-pixel", and returns what turns pixels into that unit. */
gdouble gst_cl_result_set_unit(GstClResult *result, gdouble mm_per_pixel);
