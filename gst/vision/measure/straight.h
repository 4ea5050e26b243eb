/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits a straight edge to the edges that were found on parallel rays. */
#pragma once

#include "vision/measure/circle.h"

typedef struct {
  gdouble offset;       /* along the rays, half way between the first and the last */
  gdouble slope;        /* what that grows by from one strand to the next */
  gdouble straightness; /* the largest deviation less the smallest, outliers included */
  gdouble coverage;     /* the share of the edge that lies on the line */
  gboolean too_thin;    /* it is a side of a bar whose width is lost in the blur */
} GstClStraightEdge;

/* Uses the edges whose height has this `sign`. FALSE unless most rays agree on a line. */
gboolean gst_cl_fit_straight_edge(const GstClRays *rays, gint sign, GstClStraightEdge *line);
