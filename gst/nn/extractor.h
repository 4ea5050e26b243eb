/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a network on a batch of pictures: from rectangles of frames to their patches' features. */
#pragma once

#include "nn/graph.h"
#include "nn/search.h"

/* How a picture is turned after it is scaled: transposed first, and then mirrored. */
typedef enum {
  GST_CL_MIRROR_X = 1, /* left becomes right */
  GST_CL_MIRROR_Y = 2,
  GST_CL_TRANSPOSE = 4,
} GstClTurn;

/* A rectangle of a frame, which is scaled to fill the grid. */
typedef struct {
  GstClQueue *queue; /* that the frame belongs to */
  const GstClFrame *frame;
  const GstClBuffer *mask; /* a bit plane of the frame, or NULL. What it hides becomes grey */
  gint left, top, width, height;
  gint white;
  gboolean grey; /* only a colour frame's luma is shown */
  GstClTurn turn;
} GstClCrop;

/* One stream's working memory for one network. Zeroed, it is empty. */
typedef struct {
  GstClGraph graph; /* has `math`, `across` and `down` */
  gint capacity;    /* pictures in a batch */

  /* private */
  gint *alike;           /* atomic: how many extractors of the context have this architecture */
  GstClOperation search; /* which follows the graph's in `operations` */
  GstClBuffer memory, operations, progress;
} GstClExtractor;

/* Puts the weights on the device. Once the queue has been waited for, extractors of any grid can
 * share them, if they have the same context, `halves` and tiling. */
void gst_cl_network_upload(const GstClNetwork *network, const GstClMath *math,
                           GstClBuffer *weights);

/* It waits, unless it is prepared for the same already. It keeps a reference to the network. */
void gst_cl_extractor_prepare(GstClExtractor *self, const GstClMath *math,
                              const GstClNetwork *network, gint across, gint down, gint capacity);
void gst_cl_extractor_release(GstClExtractor *self);

/* Makes the crop picture number `index` of the batch, in the crop's queue. */
void gst_cl_extractor_set_picture(const GstClExtractor *self, gint index, const GstClCrop *crop);

/* Gives each patch of that picture a cl_float4 in `out`, from `first` on: its mean colour. */
void gst_cl_extractor_thumbnail(const GstClExtractor *self, gint index, const GstClBuffer *out,
                                gint first);

/* Describes the first `count` pictures, one after another and each row by row, from row `first` of
 * `patches` on. Their `nearest` becomes infinite. */
void gst_cl_extractor_run(const GstClExtractor *self, const GstClBuffer *weights, gint count,
                          const GstClPatches *patches, gint first);

/* gst_cl_extractor_run() and then gst_cl_patches_search() of those rows, but faster. It waits if
 * the bank has another size than last time. */
void gst_cl_extractor_search(GstClExtractor *self, const GstClBuffer *weights, gint count,
                             const GstClPatches *patches, gint first, const GstClBuffer *packed,
                             gint bank_rows);
