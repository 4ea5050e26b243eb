/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search for a pattern in frames of one format. It runs wholly on the device, in six launches
 * and one for each level of the pyramid, and reads back once. */
#pragma once

#include "cl/launch.h"
#include "vision/locate/parts.h"

typedef struct {
  GstClLocateLevel levels[GST_CL_LOCATE_LEVELS];
  GstClLocateScan scan;
  GstClLocateFit fit;
  GstClProgram *scanning, *fitting;
  GstClBuffer level_list, points, poses, probes, checks, symmetries, marks;
  GstClBuffer pyramid, field, best, peaks, peak_count, chosen, candidates, matches;
} GstClSearch;

/* A pattern that fits the area at no angle and scale is an error. It may wait. */
gboolean gst_cl_search_configure(GstClSearch *self, GstClQueue *queue, const GstClFormat *format,
                                 const GstClPattern *pattern, const GstClWanted *wanted,
                                 GError **error);

/* Returns where gst_cl_search_count() matches will be once the frame's commands have run. */
const GstClLocateMatch *gst_cl_search_enqueue(GstClSearch *self, GstClQueue *queue,
                                              const GstClFrame *in);

static inline gint gst_cl_search_count(const GstClSearch *self) {
  return self->fit.candidates;
}

void gst_cl_search_clear(GstClSearch *self);
