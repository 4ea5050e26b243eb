/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs kernels/hog/hog.cl over a pyramid. */
#pragma once

#include "files/hogmodel.h"
#include "vision/hog/hogpyramid.h"
#include "vision/regions/rank.h"

/* Windows, one below another, that are scored together. */
typedef struct {
  gint windows;
  GstClPair blocks; /* that they cover */
  GstClPair step;   /* in blocks, from window to window */
} GstClHogStack;

typedef struct {
  GstClQueue *queue;
  GstClHogGeometry geometry;
  GstClHogPyramid *pyramid;
  GstClHogStack stack;
  gfloat bias;
  gdouble highest_score; /* that any window could have */
  gchar *options;
  GstClBuffer shares, weights, layouts, taps, hits;
  GstClRanker ranker;
} GstClHogScanner;

typedef struct {
  GstClHogLevel window;
  GstVideoRectangle box;
  gfloat score;
} GstClHogHit;

typedef struct {
  const GstClFrame *frame;
  gint bit_depth; /* of a 16-bit frame */
  gdouble threshold;
  guint limit;
} GstClHogScan;

/* Prepares to scan `levels` of frames of that size, and copies the model. The queue must outlive
 * the scanner. */
GstClHogScanner *gst_cl_hog_scanner_new(GstClQueue *queue, const GstClHogModel *model,
                                        GstClPair frame, GArray *levels, GstClPair stride,
                                        GError **error);
void gst_cl_hog_scanner_free(GstClHogScanner *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClHogScanner, gst_cl_hog_scanner_free)

void gst_cl_hog_scanner_enqueue(GstClHogScanner *self, const GstClHogScan *scan);

/* Returns that scan's `limit` best GstClHogHits, best first, and in `total` how many there were.
 * Equal scores are ordered by level, row and column. */
GArray *gst_cl_hog_scanner_collect(GstClHogScanner *self, guint slot, guint *total, GError **error);

/* Appends the descriptor of each level's first window to `descriptors`, an array of gfloat. It
 * waits, and is for training. */
gboolean gst_cl_hog_scanner_describe(GstClHogScanner *self, const GstClHogScan *scan,
                                     GArray *descriptors, GError **error);
