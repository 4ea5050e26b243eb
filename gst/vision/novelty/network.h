/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the network: from a frame to the features of its places, and from their distances to a map.
 */
#pragma once

#include "files/noveltyfile.h"
#include "vision/novelty/product.h"

/* A picture among the network's cells, with its channels side by side and zeros around it. */
typedef struct {
  gint start, width, height, channels, border;
} GstClActivation;

/* Zeroed, it is empty. */
typedef struct {
  GstClMath math;
  gint across, down; /* places */
  GstClBuffer cells;
  GstClActivation picture, stem, stages[3], halfway[3];
} GstClNetwork;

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

GstClScaling gst_cl_shot_scaling(const GstClShot *shot);

/* Packs the floats of files/resnet.h into `weights`. It waits. */
void gst_cl_network_pack(const GstClMath *math, const gfloat *floats, GstClBuffer *weights);

/* Costs nothing if it is prepared for the same already. */
void gst_cl_network_prepare(GstClNetwork *self, const GstClMath *math, const GstClSight *sight);
void gst_cl_network_release(GstClNetwork *self);

/* Scales the shot into `picture`, in the shot's queue. */
void gst_cl_network_show(const GstClNetwork *self, const GstClShot *shot);

/* Gives each place of that picture a cl_float4 in `out`, from `first` on: its mean colour. */
void gst_cl_network_thumbnail(const GstClNetwork *self, const GstClBuffer *out, gint first);

/* From `picture` to `stages`. */
void gst_cl_network_run(const GstClNetwork *self, const GstClBuffer *weights);

/* Writes the picture's places from row `first` on, and its gist as number `index` of `gists`. */
void gst_cl_network_describe(const GstClNetwork *self, const GstClPlaces *places, gint first,
                             const GstClBuffer *gists, gint index);

/* The floats of a GstClNoveltyHead and a map. */
static inline gint gst_cl_rating_floats(gint places) {
  return (gint)(sizeof(GstClNoveltyHead) / sizeof(gfloat)) + places;
}

/* Rates the picture whose places begin at row `first`, as number `index` of `ratings`. */
void gst_cl_network_rate(const GstClNetwork *self, const GstClPlaces *places, gint first,
                         const GstClBuffer *gist, const GstClYardstick *yardstick,
                         const GstClBuffer *ratings, gint index);
