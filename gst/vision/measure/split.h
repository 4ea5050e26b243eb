/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits two steps that are so close that their blurs overlap: a narrow chamfer, or a thin bar. */
#pragma once

#include "vision/measure/edges.h"
#include "vision/measure/profile.h"

/* The standard deviation of the noise in a smoothed profile. */
gdouble gst_cl_profile_noise(GstClProfile profile);

/* Whether `edge`, which has no other between the samples `start` and `end`, is two steps of at
 * least `contrast`. If so, they are put in `steps`. With a `noise` of 0, any two steps will do that
 * fit; otherwise they must fit clearly better than one that is blurred in some other way. */
gboolean gst_cl_split_edge(GstClProfile profile, const GstClEdge *edge, gint start, gint end,
                           gdouble contrast, gdouble noise, GstClEdge steps[2]);

/* Improves the positions of the two sides of a bar, which has no other edge between `start` and
 * `end`. FALSE if it is too thin for that: its width cannot be told from its contrast. */
gboolean gst_cl_fit_bar(GstClProfile profile, GstClEdge sides[2], gint start, gint end,
                        gdouble noise);
