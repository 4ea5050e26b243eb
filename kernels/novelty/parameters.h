/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the novelty kernels both know. Offsets and lengths count cells, which are
 * floats or, with matrix instructions, halves. */
#ifndef GST_CL_NOVELTY_PARAMETERS_H
#define GST_CL_NOVELTY_PARAMETERS_H

enum {
  GST_CL_PLACE_SIDE = 8, /* a place is a square of this many pixels of the scaled picture */
  GST_CL_FINE = 128,     /* a place's features from the network's second stage */
  GST_CL_COARSE = 256,   /* and from its third */
  GST_CL_FEATURES = GST_CL_FINE + GST_CL_COARSE,
  GST_CL_BLOCK = 64,       /* a packed matrix has blocks of this many columns */
  GST_CL_CANDIDATES = 512, /* of which one round of selection picks a block */

  /* The rows of a product that a CPU's item, a GPU's item and a warp work out. */
  GST_CL_SERIAL_ROWS = 6,
  GST_CL_ITEM_ROWS = 4,
  GST_CL_WARP_ROWS = 32,
};

/* The cells of position x, y begin at start + y * pitch + x * step. */
typedef struct {
  int start, pitch, step;
} GstClWalk;

/* Rows times a packed matrix. There is a row for each position of a picture `width` wide. It is
 * made of `runs` runs of `run` cells from `in`, one below the other, and `side_run` cells from
 * `side`. */
typedef struct {
  int rows, width, columns;
  GstClWalk in, side, out;
  int runs, run, run_pitch, side_run;
  int adds_side; /* `side` has a cell for each column, which is added to the product */
  int matrix;    /* where it begins */
} GstClProduct;

/* From a rectangle of the frame to the scaled picture. */
typedef struct {
  int left, top, width, height;
  int scaled_width, scaled_height;
  int planes; /* of the frame */
  int greyed; /* three planes become their luma */
  int masked;
  float white;
} GstClScaling;

/* A picture's verdict in per cent of the limits. A value for each place follows it. */
typedef struct {
  float peak;  /* of the places */
  float score; /* the peak of the pixels that are inspected */
} GstClNoveltyHead;

#endif
