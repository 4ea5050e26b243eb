/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a network's work runs, and whether its numbers are kept as floats or as halves. */
#pragma once

#include "cl/launch.h"
#include "kernels/nn/parameters.h"

typedef struct {
  GstClQueue *queue;
  gboolean halves;
} GstClMath;

/* Whether the device has the matrix units that halves need, and its driver gives right results with
 * them. The first call for a context tests that, and waits. */
gboolean gst_cl_math_can_halve(GstClContext *context);

/* With halves, the local memory that a group may use. */
gint gst_cl_math_local_bytes(const GstClMath *math);

static inline gsize gst_cl_math_bytes(const GstClMath *math, gsize numbers) {
  return numbers * (math->halves ? 2 : 4);
}

/* A program that includes kernels/nn/numbers.h. `format` may be NULL if it touches no frame. */
GstClProgram *gst_cl_math_program(const GstClMath *math, const gchar *file,
                                  const GstClFormat *format);
