/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What minmax.cl is told and what it finds, for the host and the kernels alike. */
#pragma once

#include "../common/types.h"

enum { END_MIN, END_MAX, ENDS };

typedef struct {
  cl_int bands;        /* of the frame */
  cl_int limit;        /* locations to list for each end */
  cl_int black, white; /* a pixel at or beyond either is clipped */
} SummaryParameters;

/* A key is the pixel's value at the maximum and white less that at the minimum, so that a greater
 * key is further out at both ends. It means nothing if the count is 0. */
typedef struct {
  cl_int key;
  cl_uint count;
} Extreme;

/* Of the inspected pixels in some part of the frame. */
typedef struct {
  cl_ulong count, sum, squares;

  /* These are 0 unless the health is measured. */
  cl_ulong gradient; /* the absolute differences of neighbours, across and down */
  cl_uint clipped;
  cl_uint hash; /* of the values and their places */
} Sums;

typedef struct {
  Sums sums;
  Extreme ends[ENDS];
  /* `limit` locations follow for each end, as y << 16 | x. */
} Summary;
