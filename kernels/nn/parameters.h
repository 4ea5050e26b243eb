/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the network's kernels both know. Offsets and lengths count numbers, which are
 * floats or, with matrix units, halves. */
#pragma once

#include "../common/types.h"

enum {
  GST_CL_FEATURES = 384,   /* that describe a patch */
  GST_CL_BLOCK = 64,       /* a packed matrix has blocks of this many columns */
  GST_CL_HEAD = 64,        /* channels of an attention head */
  GST_CL_MAX_AVERAGED = 8, /* tensors that AVERAGE takes */
  GST_CL_MAX_MIXED = 256,  /* channels that STRIPS takes */
};

/* An operation is cut into tasks, each for one work-group. These are their sizes. */
enum {
  GST_CL_NN_GROUP = 256,     /* items in a GPU's group, at most */
  GST_CL_SERIAL_ROWS = 6,    /* of a product, on a CPU */
  GST_CL_TILE = 32,          /* rows and columns of a product on a GPU, and items in a team */
  GST_CL_STRIP = 4,          /* outputs in a row, for which winograd.h takes */
  GST_CL_MIXES = 6,          /* products */
  GST_CL_POOLED = 32,        /* positions */
  GST_CL_DESCRIBED = 8,      /* patches */
  GST_CL_QUERIES = 64,       /* of one head, on a CPU or with halves */
  GST_CL_FLOAT_QUERIES = 32, /* and with floats on a GPU */
};

typedef enum {
  GST_CL_OP_PRODUCT,
  GST_CL_OP_STRIPS, /* a product by winograd.h */
  GST_CL_OP_POOL,
  GST_CL_OP_ATTEND,
  GST_CL_OP_JOIN,
  GST_CL_OP_AVERAGE,
} GstClOperationType;

typedef enum { GST_CL_LINEAR, GST_CL_RELU, GST_CL_GELU } GstClActivation;

/* The channels of position x, y begin at start + y * pitch + x * step. */
typedef struct {
  cl_int start, pitch, step;
} GstClStrides;

/* An operation's output has a row for each position of a picture `width` wide. The input's row is
 * made of `runs` runs of `run` numbers from `in`, and `side_run` numbers from `side`. */
typedef struct {
  cl_int type;
  cl_int tasks, tasks_before; /* for one picture: its own, and the earlier operations' */
  cl_int rows, width, columns;
  GstClStrides in, side, out;
  cl_int runs, run, run_pitch, side_run;
  cl_float side_gain; /* for JOIN */

  /* For products. */
  cl_int adds_side; /* `side` has a number for each column, which is added to the product */
  cl_int normed;    /* the input's rows are divided by their root mean square */
  cl_int activation;
  cl_int matrix; /* where it begins among the weights */
  cl_int teams;  /* that share a tile's depth, in product-gpu.h */
  cl_int
      blocks; /* if not 0, product-staged.h does it, this many squares of a block's side a task */
} GstClOperation;

/* The pictures of a batch. */
typedef struct {
  cl_int count;
  cl_int numbers; /* of working memory for each */
  cl_int patches; /* of each */
  cl_int first;   /* the row of the first patch, in the output */
} GstClPictures;

/* From a rectangle of the frame to the scaled picture. */
typedef struct {
  cl_int left, top, width, height;
  cl_int scaled_width, scaled_height;
  cl_int planes; /* of the frame */
  cl_int greyed; /* three planes become their luma */
  cl_int masked;
  cl_float white;
} GstClScaling;
