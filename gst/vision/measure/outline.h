/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows an outline strand by strand, for the nicks and burrs that a ray's band averages away. */
#pragma once

#include "vision/measure/circle.h"

typedef struct {
  gdouble spread;    /* the largest deviation from the fitted shape less the smallest */
  gdouble coverage;  /* the share of the outline that lies on the shape */
  gboolean too_thin; /* most of its edges are */
} GstClOutlineSummary;

#define GST_CL_LEAST_TOLERANCE 0.1 /* pixels; a smaller error never makes an outlier */

/* How large an error of the `fits` is no outlier yet. `values` has room for a number a ray. */
gdouble gst_cl_outlier_limit(const GstClRays *rays, const GstClRayFit *fits, gdouble *values);

/* Writes where the fitted `shape` crosses each strand, or the lines between them: `first` is the
 * number of the first, and may be a fraction. */
typedef void (*GstClTrace)(const GstClRays *rays, gconstpointer shape, gdouble first,
                           gdouble *positions);

/* Sets `on_shape` of the `fits` that are no outliers. FALSE if those are under half, or if the
 * edges do not line up. */
gboolean gst_cl_follow_outline(const GstClRays *rays, GstClRayFit *fits, GstClTrace trace,
                               gconstpointer shape, GstClOutlineSummary *summary);
