/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The shape of a HOG descriptor, as OpenCV defines it. */
#pragma once

#include "cl/error.h"
#include "files/pair.h"

#define GST_CL_HOG_MAX_SIDE 2048
#define GST_CL_HOG_MAX_BINS 64
#define GST_CL_HOG_MAX_BLOCK_LENGTH 1024
#define GST_CL_HOG_MAX_BLOCKS_A_PIXEL 256
#define GST_CL_HOG_MAX_LENGTH (1 << 20)

typedef struct {
  GstClPair window, block, block_stride, cell; /* in pixels */
  gint bins;
  gdouble sigma; /* of the Gaussian over a block; 0 or less means an eighth of width + height */
  gdouble clip;  /* of L2-Hys */
  gboolean gamma, is_signed;
} GstClHogGeometry;

/* OpenCV's defaults. */
GstClHogGeometry gst_cl_hog_geometry_default(void);

/* An error's text continues a sentence that begins with the model's name. The functions below need
 * a geometry that has passed. */
gboolean gst_cl_hog_geometry_check(const GstClHogGeometry *geometry, GError **error);

static inline GstClPair gst_cl_hog_block_cells(const GstClHogGeometry *g) {
  return (GstClPair){g->block.x / g->cell.x, g->block.y / g->cell.y};
}

static inline GstClPair gst_cl_hog_window_blocks(const GstClHogGeometry *g) {
  return (GstClPair){(g->window.x - g->block.x) / g->block_stride.x + 1,
                     (g->window.y - g->block.y) / g->block_stride.y + 1};
}

static inline gsize gst_cl_hog_block_length(const GstClHogGeometry *g) {
  return (gsize)gst_cl_hog_block_cells(g).x * gst_cl_hog_block_cells(g).y * g->bins;
}

static inline gsize gst_cl_hog_length(const GstClHogGeometry *g) {
  return gst_cl_hog_block_length(g) * gst_cl_hog_window_blocks(g).x * gst_cl_hog_window_blocks(g).y;
}

static inline gdouble gst_cl_hog_sigma(const GstClHogGeometry *g) {
  return g->sigma > 0 ? g->sigma : (g->block.x + g->block.y) / 8.0;
}
