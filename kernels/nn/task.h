/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the operations have in common. Each is a function that a work-group calls for one task. */
#include "nn/numbers.h"
#if HALVES
#include "nn/progress.h"
#endif

/* All for the task's own picture. */
typedef struct {
  int index;
  global NUMBER *memory;
  global const NUMBER *weights;
  global NUMBER *features;
  global float *norms, *nearest;
#if HALVES
  Ticket ticket;
#endif
} Task;

#define BUFFERS                                                                                    \
  GstClPictures pictures, global NUMBER *memory, global const NUMBER *weights,                     \
      global NUMBER *features, global float *norms, global float *nearest
#define TASK(index, picture)                                                                       \
  task_of(index, picture, pictures, memory, weights, features, norms, nearest)

INLINE Task task_of(int index, int picture, BUFFERS) {
  const long row = pictures.first + picture * pictures.patches;
  return (Task){index,       memory + (long)picture * pictures.numbers,
                weights,     features + row * GST_CL_FEATURES,
                norms + row, nearest + row};
}

/* Rows past the end repeat the last. */
INLINE int row_start(GstClOperation op, GstClStrides strides, int row) {
  row = LESSER(row, op.rows - 1);
  const int y = (row + 0.5f) * op.per_width;
  return offset_in(strides, row - y * op.width, y);
}

/* For numbers whose mean is 0, a layer norm without weights is this factor. */
INLINE float norm_factor(float squares, int count) {
  return rsqrt(squares / count + 1e-6f);
}

/* 2 to the power of x, within 3e-7 of it from -100 to 100, and level beyond. A CPU's driver would
 * call a function for exp2(), and save every register. */
INLINE floats two_to_the(floats x) {
  x = GREATER(x, (floats)-100);
  x = LESSER(x, (floats)100);
  const floats rounded = x + 0x1.8p23f; /* its lowest bits are the nearest whole number */
  const floats f = x - (rounded - 0x1.8p23f);
  const floats power =
      1 + f * (0.6931472f +
               f * (0.2402221f + f * (0.05550340f + f * (0.009670868f + f * 0.001339540f))));
  return AS(float)(AS(int)(power) + (AS(int)(rounded) << 23));
}
