/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the edges in a profile of grey levels, to a fraction of a sample.
 *
 * Peaks of the slope say where edges are. A blurred step is then fitted to each by least squares,
 * with its neighbours' steps taken away. That uses every sample of a soft edge, which the peak
 * alone does not, and keeps the two sides of a thin bar from pushing each other apart. */
#pragma once

#include "vision/measure/profile.h"

typedef struct {
  gdouble position;  /* in samples */
  gdouble height;    /* positive where it gets brighter */
  gdouble blur;      /* the variance of the Gaussian that blurs the step */
  gdouble level;     /* halfway up the step */
  gboolean too_thin; /* it is a side of a bar whose width is lost in the blur */

  /* private */
  gdouble peak, width; /* of the slope */
  gdouble sharpness;   /* 1 / sigma, in the smoothed profile */
  gboolean settled;
} GstClEdge;

/* An edge needs this many samples beyond it to be placed well. */
#define GST_CL_EDGE_MARGIN 8

/* The variance of the filter 1 2 1, and the least sigma that it leaves a step. */
#define GST_CL_EDGE_SMOOTHING 0.5
#define GST_CL_EDGE_LEAST_SIGMA 0.7

/* Smooths `levels`, and appends the edges that are at least `contrast` high to `edges`, in order.
 */
void gst_cl_find_edges(gfloat *levels, gint length, gdouble contrast, GArray *edges);

/* When an edge that may be two steps close together is taken for two. */
typedef enum { GST_CL_SPLIT_CLEAR, GST_CL_SPLIT_POSSIBLE } GstClSplitting;

/* Of the edges from `first` on, which were found in `profile`, splits those that are two steps. */
void gst_cl_split_edges(GstClProfile profile, gdouble contrast, GstClSplitting splitting,
                        GArray *edges, guint first);
