/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the novelty kernels both know. Offsets and lengths count cells, which are
 * floats or, with matrix instructions, halves. */
#pragma once

#include "../common/types.h"

enum {
  GST_CL_PLACE_SIDE = 8, /* a place is a square of this many pixels of the scaled picture */
  GST_CL_FINE = 128,     /* a place's features from the network's second stage */
  GST_CL_COARSE = 256,   /* and from its third */
  GST_CL_FEATURES = GST_CL_FINE + GST_CL_COARSE,
  GST_CL_BLOCK = 64,       /* a packed matrix has blocks of this many columns */
  GST_CL_CANDIDATES = 512, /* of which one round of selection picks a block */

  GST_CL_SERIAL_ROWS = 6, /* of a product, that a CPU's item works out */
  GST_CL_TILE = 32, /* the rows and the columns that a GPU's group does, and the items in a team */
  GST_CL_STRIP = 4, /* of outputs, for which winograd.h takes */
  GST_CL_MIXES = 6, /* products */
};

/* The cells of position x, y begin at start + y * pitch + x * step. */
typedef struct {
  cl_int start, pitch, step;
} GstClWalk;

/* Rows times a packed matrix. There is a row for each position of a picture `width` wide. It is
 * made of `runs` runs of `run` cells from `in`, one below the other, and `side_run` cells from
 * `side`. */
typedef struct {
  cl_int rows, width, columns;
  GstClWalk in, side, out;
  cl_int runs, run, run_pitch, side_run;
  cl_int adds_side; /* `side` has a cell for each column, which is added to the product */
  cl_int matrix;    /* where it begins */
} GstClProduct;

/* From a rectangle of the frame to the scaled picture. */
typedef struct {
  cl_int left, top, width, height;
  cl_int scaled_width, scaled_height;
  cl_int planes; /* of the frame */
  cl_int greyed; /* three planes become their luma */
  cl_int masked;
  cl_float white;
} GstClScaling;

/* A picture's verdict in per cent of the limits. A value for each place follows it. */
typedef struct {
  cl_float peak;  /* of the places */
  cl_float score; /* the peak of the pixels that are inspected */
} GstClNoveltyHead;
