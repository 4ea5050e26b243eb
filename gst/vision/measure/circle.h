/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits a circle to the edges that were found on rays from about its centre. */
#pragma once

#include "vision/measure/edges.h"

/* Ray i of n leaves the origin at 360 * i / n degrees, from x towards y. */
typedef struct {
  guint rays;
  gboolean parallel; /* instead, they lie side by side across a straight edge */
  gdouble spread;    /* the standard deviation of the angles that a ray averages, in radians */
  gdouble reach;     /* how far to either side of the expected radius the rays were searched */

  /* Ray i has the edges from starts[i] up to starts[i + 1]. Their positions are radii. */
  const GstClEdge *edges;
  const guint *starts;

  /* Each ray is the mean of `strands` evenly spread rows of `length` levels, from the radius
   * `start` outwards. */
  const gfloat *levels;
  guint strands;
  gint length;
  gdouble start;
} GstClRays;

/* What a ray has to do with a fitted shape. */
typedef struct {
  gdouble cosine, sine;
  const GstClEdge *edge; /* NULL if the ray has none */
  gdouble error;         /* how far beyond the shape that is */
  gdouble blur;          /* the picture's share of the edge's */
  gboolean on_shape;
} GstClRayFit;

typedef struct {
  gdouble x, y, radius;
  gdouble roundness; /* the largest radius less the smallest, outliers included */
  gdouble coverage;  /* the share of the outline that lies on the circle */
  gboolean too_thin; /* it is a side of a ring whose width is lost in the blur */
} GstClCircle;

/* Uses the edges whose height has this `sign`. FALSE unless most rays agree on a circle. */
gboolean gst_cl_fit_circle(const GstClRays *rays, gint sign, GstClCircle *circle);
