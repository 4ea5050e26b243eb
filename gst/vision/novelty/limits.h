/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The statistics of learning: what each taught frame scored against the others, and the limits that
 * follow from that. */
#pragma once

#include "files/noveltyfile.h"

/* With fewer different parts, nothing is known of how they vary. */
#define GST_CL_LEAST_PARTS 4

typedef struct {
  gfloat distances[GST_CL_MAX_NETWORKS][GST_CL_DISTANCES];
  gint part; /* the first frame that shows the same part */
  gboolean scored, left_out;
  gboolean is_suspect; /* of a part's first frame: the limits take no notice of it */
} GstClExample;

/* How many different parts among the examples were scored. */
gint gst_cl_examples_count_parts(const GArray *examples);

/* No limit of a network comes under its `least` distance. */
GstClLimits gst_cl_examples_fit_limits(const GArray *examples, const GstClTaught *taught,
                                       const gfloat *least);

/* In standard deviations above the centre. */
gfloat gst_cl_norm_deviations(const GstClNorm *norm, GstClDistance kind, gfloat distance);

/* The patch distance that lies so many above it. */
gfloat gst_cl_norm_distance(const GstClNorm *norm, gfloat deviations);

/* In per cent of the limits, as the kernel "rate" finds it. */
gdouble gst_cl_example_score(const GstClExample *example, const GstClLimits *limits, gint networks);
