/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the edges in a profile of grey levels, to a fraction of a sample.
 *
 * Peaks of the slope say where edges are. A blurred step is then fitted to each by least squares,
 * with its neighbours' steps taken away. That uses every sample of a soft edge, which the peak
 * alone does not, and keeps the two sides of a thin bar from pushing each other apart. */
#pragma once

#include <glib.h>

typedef struct {
  gdouble place;  /* in samples */
  gdouble height; /* positive where it gets brighter */
  gdouble blur;   /* the variance of the Gaussian that blurs the step */

  /* private */
  gdouble peak, width; /* of the slope */
  gdouble sharpness;   /* 1 / sigma, in the smoothed profile */
  gboolean settled;
} GstClEdge;

/* An edge needs this many samples beyond it to be placed well. */
#define GST_CL_EDGE_MARGIN 8

/* Appends the edges that are at least `contrast` high to `edges`, in order. `profile` is smoothed
 * in place. */
void gst_cl_find_edges(gfloat *profile, gint length, gdouble contrast, GArray *edges);
