/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the distances of a picture's places to its map and its score. */
#pragma once

#include "files/noveltyfile.h"
#include "nn/extractor.h"

/* A frame as the network is to see it. */
typedef struct {
  GstClQueue *queue; /* that the frame belongs to */
  const GstClFrame *frame;
  const GstClBuffer *area; /* a bit plane, or NULL if there is no mask */
  GstClSight sight;
  gint white;
} GstClShot;

/* What a picture's distances are measured by. With no `gists`, its own gist is ignored. */
typedef struct {
  const GstClBuffer *coverage, *gists;
  gint n_gists;
  gfloat scale, gist_scale;
} GstClYardstick;

GstClCrop gst_cl_shot_crop(const GstClShot *shot);

/* Writes the gist of the picture whose places begin at row `first`, as number `index` of `gists`.
 */
void gst_cl_summarize(const GstClGraph *graph, const GstClPatches *places, gint first,
                      const GstClBuffer *gists, gint index);

/* The floats of a GstClNoveltyHead and a map. */
static inline gint gst_cl_rating_floats(gint places) {
  return (gint)(sizeof(GstClNoveltyHead) / sizeof(gfloat)) + places;
}

/* Rates the picture whose places begin at row `first`, as number `index` of `ratings`. */
void gst_cl_rate(const GstClGraph *graph, const GstClPatches *places, gint first,
                 const GstClBuffer *gist, const GstClYardstick *yardstick,
                 const GstClBuffer *ratings, gint index);
