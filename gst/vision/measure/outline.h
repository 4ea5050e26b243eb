/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows an outline strand by strand, for the nicks and burrs that a ray's band averages away. */
#pragma once

#include "vision/measure/circle.h"

typedef struct {
  gdouble spread;    /* the largest deviation from the fitted shape less the smallest */
  gdouble coverage;  /* the share of the outline that lies on the shape */
  gboolean too_thin; /* most of its edges are */
} GstClOutlineSummary;

/* The position at which the fitted `shape` crosses a strand, whose number may be a fraction. */
typedef gdouble (*GstClShapeAt)(const GstClRays *rays, gconstpointer shape, gdouble strand);

/* Sets `on_shape` of the `fits` whose error is within `tolerance`. FALSE if those are under half.
 */
gboolean gst_cl_follow_outline(const GstClRays *rays, GstClRayFit *fits, GstClShapeAt shape_at,
                               gconstpointer shape, gdouble tolerance,
                               GstClOutlineSummary *summary);
