/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scores frames against a model: one stream's working memory, and the map for the region stage. */
#pragma once

#include "results/heat.h"
#include "vision/novelty/model.h"
#include "vision/novelty/tiler.h"
#include "vision/regions/regions.h"

/* The depth of the map. */
#define GST_CL_NOVELTY_BITS 16

/* Zeroed, it is empty. */
typedef struct {
  GstClTiler tilers[GST_CL_MAX_NETWORKS];
  GstClPatches patches;
  GstClBuffer plain, floats, distances, descriptors, rating;
} GstClScorer;

/* The patches of some of a frame's tiles. Zeroed, it asks for the first. */
typedef struct {
  gint count;
  const gfloat *features;
  const gfloat *plain, *weighed; /* squared distances, without and with regard to known defects */
  gint next_tile;                /* 0 after the last */
} GstClPatchesOnHost;

/* Returns where the frame's score will be, and behind that the values of its map's cells. */
const GstClNoveltyHead *gst_cl_scorer_run(GstClScorer *self, const GstClNoveltyModel *model,
                                          const GstClCrop *roi, const GstClStage *stage);

/* Takes the next tiles through one network, and waits. They last until the next call. After the
 * last ones, `descriptors` has the frame's. */
gboolean gst_cl_scorer_fetch(GstClScorer *self, const GstClNoveltyModel *model, gint network,
                             const GstClCrop *roi, GstClPatchesOnHost *patches, GError **error);

/* Gives the stage a map of zeros. */
void gst_cl_scorer_skip(GstClScorer *self, const GstClCrop *roi, const GstClStage *stage);

void gst_cl_scorer_release(GstClScorer *self);

GstClHeat *gst_cl_scorer_heat(const GstClNoveltyHead *head, const GstClGeometry *geometry,
                              gint threshold);
