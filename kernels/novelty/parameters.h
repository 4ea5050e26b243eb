/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the novelty kernels both know. */
#pragma once

#include "../nn/parameters.h"

enum {
  GST_CL_MAX_NETWORKS = 2,
  GST_CL_CANDIDATES = 512, /* of which one round of selection picks a block of the bank */
};

/* How far a frame is from the good ones, as one network sees it. */
typedef enum {
  GST_CL_PATCH_DISTANCE, /* the mean of its patches' largest distances from the bank */
  GST_CL_MAX_DISTANCE,   /* of its max-pooled global descriptor, from the nearest known one */
  GST_CL_MEAN_DISTANCE,  /* the same for the mean-pooled one */
  GST_CL_DISTANCES,
} GstClDistance;

/* A global descriptor has the greatest value of each deep feature, and then the mean of each. */
#define GST_CL_MAX_DESCRIPTOR (2 * GST_CL_FEATURES)

/* So that a distance of 0 has a logarithm. */
#define GST_CL_LEAST_DISTANCE 1e-6f
/* A standard deviation of the good frames is worth this share of the limit in a score. */
#define GST_CL_SCORE_SLOPE 0.08f

/* The mean and the standard deviation of the logarithms of the good frames' distances. */
typedef struct {
  cl_float centres[GST_CL_DISTANCES], spreads[GST_CL_DISTANCES];
  cl_float weight; /* of the network. All add up to 1 */
} GstClNorm;

/* A frame fails if the weighted mean of its patch distances is more than `margin` standard
 * deviations above the centre, or if any global distance is more than `global_margin`. */
typedef struct {
  GstClNorm norms[GST_CL_MAX_NETWORKS];
  cl_float margin, global_margin;
} GstClLimits;

/* Along one side of the roi: `count` tiles of `side` pixels, evenly spaced over `length` pixels. A
 * frame that is inspected whole has one tile. */
typedef struct {
  cl_int length, side, count;
  cl_int patches; /* of a tile */
  cl_int cells;   /* of the map */
} GstClTileAxis;

#define GST_CL_TILE_START(axis, index)                                                             \
  ((axis).count > 1 ? (index) * ((axis).length - (axis).side) / ((axis).count - 1) : 0)

/* Where the patches of some tiles are, and where their results go. Offsets count floats. */
typedef struct {
  GstClTileAxis x, y;
  cl_int first_tile, tiles, first_row;
  cl_int deep; /* features, the last ones, that the global descriptor pools */
  cl_int descriptor, distances;
} GstClGathering;

/* What a frame is rated by. Each network has a descriptor of GST_CL_MAX_DESCRIPTOR floats, a map of
 * distances, and `known` descriptors of good frames, which follow the earlier network's. */
typedef struct {
  GstClLimits limits;
  cl_int networks, across, down, known;
  cl_int deep[GST_CL_MAX_NETWORKS], top[GST_CL_MAX_NETWORKS];
} GstClRating;

/* The local memory that an item needs for that. */
#define GST_CL_RATING_BYTES 64

/* A frame's verdict in per cent of the limit. A value for each cell of the map follows it. */
typedef struct {
  cl_float peak;    /* of the cells */
  cl_float score;   /* the peak of the pixels that are inspected */
  cl_int peak_cell; /* all of whose pixels get `peak`, or -1 */
} GstClNoveltyHead;
