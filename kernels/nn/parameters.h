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
  GST_CL_DESCRIBED = 8,      /* patches, with halves; with floats, one */
  GST_CL_QUERIES = 64,       /* of one head, on a CPU or with halves */
  GST_CL_FLOAT_QUERIES = 32, /* and with floats on a GPU */
};

/* The tiles of a product on matrix units: index, rows, columns and teams. */
/* clang-format off */
#define GST_CL_TILES(X)                                                                            \
  X(0, 128, 128, 1) X(1, 96, 128, 1) X(2, 128, 64, 1) \
  X(3, 64, 64, 2) X(4, 64, 32, 4) X(5, 32, 32, 8)
/* clang-format on */
/* Whether local memory holds two stages of it. */
#define GST_CL_TILE_FITS(rows, columns, teams, bytes)                                              \
  (2 * 64 * ((rows) + (columns)) * (teams) <= (bytes))

typedef enum {
  GST_CL_OP_PRODUCT,
  GST_CL_OP_STRIPS, /* a product by winograd.h */
  GST_CL_OP_POOL,
  GST_CL_OP_ATTEND,
  GST_CL_OP_JOIN,
  GST_CL_OP_AVERAGE,
  GST_CL_OP_SEARCH, /* a product of the patches with a bank */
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
  cl_float per_width; /* its inverse */
  GstClStrides in, side, out;
  cl_int runs, run, run_pitch, side_run;
  cl_float side_gain; /* for JOIN */

  /* For products. */
  cl_int adds_side; /* `side` has a number for each column, which is added to the product */
  cl_int normed;    /* the input's rows are divided by their root mean square */
  cl_int activation;
  cl_int matrix; /* where it begins among the weights */
  cl_int teams;  /* that share a tile's depth, on a GPU */
  cl_int tile;   /* with halves, one of GST_CL_TILES */
} GstClOperation;

/* The pictures of a batch. */
typedef struct {
  cl_int count;
  cl_int numbers; /* of working memory for each */
  cl_int patches; /* of each */
  cl_int first;   /* the row of the first patch, in the output */
} GstClPictures;

/* Of a launch that runs a whole network. All are 0 between launches. */
typedef struct {
  cl_uint taken, done; /* tasks */
  cl_uint left;        /* groups */
} GstClProgress;

/* From a rectangle of the frame to the scaled picture. */
typedef struct {
  cl_int left, top, width, height;
  cl_int scaled_width, scaled_height;
  cl_int planes; /* of the frame */
  cl_int greyed; /* three planes become their luma */
  cl_int masked;
  cl_float white;
} GstClScaling;
