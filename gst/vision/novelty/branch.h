/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One network's side of learning: its bank, and the global descriptors of the good frames. It works
 * on a batch of frames. Their features are kept if there is room, and else found again when they
 * are needed. Calls that take a GError wait. */
#pragma once

#include "vision/novelty/bank.h"
#include "vision/novelty/tiler.h"

/* Of a batch's features that are kept: 300 MB of floats. */
#define GST_CL_MAX_KEPT_ROWS 200000
/* The ways to mirror a picture: GST_CL_MIRROR_X, GST_CL_MIRROR_Y and both. */
#define GST_CL_MIRRORS 3

/* Work is counted in multiplications, roughly. `report` may end it by failing. */
typedef struct {
  gdouble done, planned;
  gboolean (*report)(gpointer data, GError **error);
  gpointer data;
} GstClWork;

/* Zeroed, it is empty. */
typedef struct {
  GstClTiler tiler;
  GstClBank bank;
  gfloat least_distance; /* below this, rounding errors differ between devices */
  gint known;            /* descriptors, of the good frames of earlier batches */
  gfloat descriptors[GST_CL_MAX_DESCRIPTORS * GST_CL_MAX_DESCRIPTOR];

  /* private */
  GstClWork *work;
  gdouble network_cost, search_cost; /* for a tile */
  gint map_size;
  const GstClCrop *frames;
  gint count;
  gboolean keeps_features, is_described;
  gfloat own[GST_CL_MAX_BATCH * GST_CL_MAX_DESCRIPTOR];
  GstClBuffer weights, coverage, distances, batch_descriptors, result;
} GstClBranch;

void gst_cl_branch_init(GstClBranch *self, const GstClMath *math, const GstClTaught *taught,
                        gint network, GstClWork *work);
void gst_cl_branch_release(GstClBranch *self);

/* It borrows `frames` until the batch ends. With `mirrors`, there is room for mirrored copies. */
void gst_cl_branch_begin_batch(GstClBranch *self, const GstClCrop *frames, gint count,
                               gboolean mirrors);

/* Keeps the bank, and the descriptors of all frames but those that are `left_out`. */
void gst_cl_branch_end_batch(GstClBranch *self, guint64 left_out);

/* The work of picking with `copies` mirrored pictures and then scoring every frame, and that of
 * scoring one mirrored copy. */
gdouble gst_cl_branch_round_cost(const GstClBranch *self, gint copies);
gdouble gst_cl_branch_mirror_cost(const GstClBranch *self);

/* Picks the bank without the frames that are `left_out`. `mirrored` has, for copy 1 and the
 * later ones until one has none, the frames whose copies join them. Those have been scored. */
gboolean gst_cl_branch_pick(GstClBranch *self, guint64 left_out, const guint64 *mirrored,
                            GError **error);

/* A frame's patch distance from the bank without the frames `held`; NAN if it has no others. With a
 * `turn`, it is that of the mirrored frame, which is kept as its `copy`, from 1. Else that is 0. */
gboolean gst_cl_branch_score(GstClBranch *self, gint frame, GstClTurn turn, gint copy, guint64 held,
                             gfloat *distance, GError **error);

/* These need a first pick. From a frame's global descriptor to another's, and to the nearest among
 * the known ones and the frames that are not `held`. */
gfloat gst_cl_branch_distance_between(const GstClBranch *self, GstClDistance kind, gint a, gint b);
gfloat gst_cl_branch_global_distance(const GstClBranch *self, GstClDistance kind, gint frame,
                                     guint64 held);
