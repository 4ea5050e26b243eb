/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model, prepared for searching. Its own edges decide how coarse the search may be. */
#pragma once

#include <gst/video/video.h>

#include "vision/locate/gradients.h"
#include "vision/locate/pose.h"

enum { GST_CL_PATTERN_CORNERS = 64 };

typedef struct {
  gint width, height;
  GstClVector outline[GST_CL_PATTERN_CORNERS]; /* its outermost pixels, from the centre */

  gint top; /* the level that is scanned */

  gint judged; /* the coarsest level that is fitted and scored */
  /* Turning about this point moves the edges least, so a symmetric model's is its middle. */
  GstClVector pivot;
  gdouble radius;                 /* of the edges about the pivot, RMS */
  gdouble reach;                  /* of the farthest probe, in its own pixels */
  gdouble angle_step, scale_step; /* that the scan needs */
  gdouble period;                 /* the angles that it must try, in radians; 0 if round */
  GstClGradients gradients;

  GArray *points; /* of GstClLocatePoint; these say which are which: */
  struct {
    gint first, count;
  } levels[GST_CL_LOCATE_LEVELS], probes, even;
  GArray *checks, *symmetries, *marks; /* of GstClLocateCheck, and what those refer to */

  gdouble extent;      /* of the outline, from the centre */
  gdouble edge_extent; /* of the edges, from the pivot */
  gdouble clearance;   /* from the pivot to the nearest tangent of an outermost edge */
  gdouble sheltered;   /* the share of the edges that nothing can touch */
  gdouble ground;      /* the grey level on the outline */
  gdouble least_shown; /* the share of its agreement that a part keeps, whatever touches it */
} GstClPattern;

/* A model without contrast is an error. */
GstClPattern *gst_cl_pattern_new(const GstClModel *model, GError **error);
void gst_cl_pattern_free(GstClPattern *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClPattern, gst_cl_pattern_free)

static inline GstClVector gst_cl_pattern_centre(const GstClPattern *self) {
  return (self->width - 1) / 2.0 + I * ((self->height - 1) / 2.0);
}

static inline GstClLocatePoint *gst_cl_pattern_point(const GstClPattern *self, gint index) {
  return &g_array_index(self->points, GstClLocatePoint, index);
}

/* A threshold from 0 to 1 that picks pixels evenly, by Roberts' low-discrepancy sequence. */
static inline gdouble gst_cl_dither(gint x, gint y) {
  const gdouble sum = 0.5 + 0.7548776662466927 * x + 0.5698402909980532 * y;
  return sum - floor(sum);
}

/* Between the top level and itself, turned about the pivot and shifted by its own pixels. */
gdouble gst_cl_pattern_self_agreement(const GstClPattern *self, GstClVector turn,
                                      GstClVector shift);

/* Fills `probes.count` probes for a field with rows of `pitch`. Returns their lengths' sum. */
gdouble gst_cl_pattern_probe(const GstClPattern *self, GstClVector turn, gint pitch,
                             GstClLocateProbe *probes);

/* The share of the edges of a part at `pose` that a part at `other` would show by itself. */
gdouble gst_cl_pattern_resemblance(const GstClPattern *self, GstClPose pose, GstClPose other);
