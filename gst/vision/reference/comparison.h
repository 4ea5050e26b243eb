/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Registers a reference to a frame (shift, bend and light), and gives the region stage the
 * difference. It also registers frames to a reference that learns from them, or adapts to them. */
#pragma once

#include "vision/reference/align.h"
#include "vision/reference/flex.h"
#include "vision/reference/headroom.h"
#include "vision/reference/lighting.h"

/* The properties of the same names. */
typedef struct {
  gint align, align_tiles, flex, edge_tolerance, settle;
  gdouble sigma, adapt;
  gboolean normalize, shadows;
} GstClTolerances;

/* A zeroed one is ready. It serves one reference. */
typedef struct {
  GstClAlignment alignment;
  GstClFlex flex;
  GstClLighting lighting;
  GstClHeadroom headroom;
  GstClFrame centre, low, high; /* bent */
  GstClFrame straightened;
} GstClComparison;

/* What is read back from the device for one frame. Zeroed, nothing is. */
typedef struct {
  const GstClShift *shift;
  const GstClLightFit *fit;
  GstClHeadroomQuery headroom;
  GstClFlexField field; /* only if all that is inspected lies near the border */
} GstClFindings;

typedef struct {
  const GstClFrame *frame;
  const GstClRegions *regions;
  const GstClStage *stage;
  gboolean follow; /* the reference moves towards the frame, by "adapt" and "settle" */
} GstClCompareInput;

/* For a PICTURE or a LEARNED reference. */
GstClFindings gst_cl_compare(GstClComparison *self, GstClReference *reference,
                             const GstClTolerances *tolerances, const GstClCompareInput *input);

/* For a frame that has no reference: the map is 0. */
void gst_cl_compare_with_itself(const GstClCompareInput *input);

/* Adds the frame to what is learned, fitted to the first one. */
void gst_cl_comparison_learn(GstClComparison *self, GstClReference *reference,
                             const GstClTolerances *tolerances, const GstClCompareInput *input);

/* Adds the findings to a result that has its detections. */
void gst_cl_comparison_collect(GstClComparison *self, const GstClFindings *findings,
                               const GstClRegions *regions, GstClResult *result);

/* Forgets the light of earlier frames, and the headroom of the inspected area. */
void gst_cl_comparison_reset(GstClComparison *self);
void gst_cl_comparison_clear(GstClComparison *self, GstClQueue *queue);
