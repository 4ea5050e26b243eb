/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's darkest and brightest pixels, and exact sums over it, in two launches and one read. */
#pragma once

#include "cl/launch.h"
#include "kernels/measure/summary.h"

typedef struct {
  gboolean health; /* the caller sets it. A change builds another program */

  /* private */
  GstClBuffer sums, ends; /* of each band of rows */
  GstClBuffer summary;
} GstClExtremes;

/* Returns where the summary of the pixels in `area`, a bit plane, will be. It fills in the
 * parameters' `bands`. `stretched`, if not NULL, gets the frame with 0 to 255 for min to max. */
const Summary *gst_cl_extremes_enqueue(GstClExtremes *self, GstClQueue *queue, const GstClFrame *in,
                                       const GstClBuffer *area, SummaryParameters parameters,
                                       const GstClFrame *stretched);
void gst_cl_extremes_clear(GstClExtremes *self);

/* The rest are for a summary of at least one pixel. */

static inline gint gst_cl_summary_value(const Summary *summary, gint end, gint white) {
  return end == END_MAX ? summary->ends[end].key : white - summary->ends[end].key;
}

gdouble gst_cl_summary_deviation(const Summary *summary);

/* The clipped pixels' share. A maximum that is the white of 10, 12 or 14 bits, in the low or the
 * high bits of 16, counts as clipped too. */
gdouble gst_cl_summary_clipped(const Summary *summary);
