/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The matrix product behind every convolution, linear layer and search. Pictures have their
 * channels side by side and a border of zeros, so a convolution's rows are read where they lie,
 * with no checks. This file has what comes before and after the sums, and includes those that make
 * them. */
#include "nn/task.h"

INLINE int depth_of(GstClOperation op) {
  return op.runs * op.run + op.side_run;
}

INLINE global const NUMBER *weights_of(GstClOperation op, Task task, int column, int k) {
  return task.weights + op.matrix + column / GST_CL_BLOCK * block_numbers(depth_of(op)) +
         weight_index(column % GST_CL_BLOCK, k);
}

INLINE floats biases(GstClOperation op, Task task, int column) {
  global const NUMBER *end = weights_of(op, task, column & -GST_CL_BLOCK, depth_of(op));
  return *(global const floats *)((global const float *)end + column % GST_CL_BLOCK);
}

/* x times the normal distribution function, which is (1 + tanh(y)) / 2 for a y that is fitted here,
 * so that the result is within 4e-6. */
INLINE floats gelu(floats x) {
  const floats s = x * x;
  const floats y =
      x * (0.7978281f +
           s * (0.03646879f + s * (-1.248611e-4f + s * (-3.058112e-5f + s * 1.119089e-6f))));
#if HALVES
  return 0.5f * x * fast_tanh(y) + 0.5f * x;
#else
  return x / (1 + two_to_the(-2 * M_LOG2E_F * y));
#endif
}

/* A bank's bias is minus half its squared length, so the greatest sum is the nearest row's. Floats
 * of one sign are ordered as their bits are. */
INLINE void lower_distance(Task task, int row, float norm, float greatest) {
  const float square = norm - 2 * greatest;
  atomic_min((global uint *)task.nearest + row, as_uint(square < 0 ? 0 : square));
}

#if HALVES
#include "nn/product-mma.h"
#else
/* What a vector of sums begins with. A normed product's get their biases after the norm. */
INLINE floats first_sums(GstClOperation op, Task task, int row, int column) {
  floats sums = 0;
  if (!op.normed)
    sums = biases(op, task, column);
  if (op.adds_side)
    sums += LOAD(task.memory + row_start(op, op.side, row) + column);
  return sums;
}

INLINE float row_factor(GstClOperation op, Task task, int row) {
  global const float *in = task.memory + row_start(op, op.in, row);
  floats squares = 0;
#pragma unroll 4
  for (int at = 0; at < op.run; at += SPAN)
    squares += LOAD(in + at) * LOAD(in + at);
  return norm_factor(float_sum_of(squares), op.run);
}

INLINE void store_activated(GstClOperation op, floats value, global NUMBER *to) {
  if (op.activation == GST_CL_GELU)
    value = gelu(value);
  const floats least = op.activation == GST_CL_RELU ? 0 : -HIGHEST;
  value = GREATER(value, least);
  STORE(LESSER(value, (floats)HIGHEST), to);
}

/* Uses `count` vectors of one row's sums. */
INLINE void finish(GstClOperation op, Task task, const bool searching, int row, int column,
                   const floats *sums, const int count) {
  if (row >= op.rows)
    return;
  if (searching) {
    floats greatest = sums[0];
    UNROLLED (i, count)
      greatest = GREATER(sums[i], greatest);
    lower_distance(task, row, task.norms[row], greatest_of(greatest));
    return;
  }
  global NUMBER *out = task.memory + row_start(op, op.out, row) + column;
  const float factor = op.normed ? row_factor(op, task, row) : 1;
  UNROLLED (i, count) {
    floats value = sums[i];
    if (op.normed)
      value = value * factor + biases(op, task, column + i * SPAN);
    store_activated(op, value, out + i * SPAN);
  }
}

#if SERIAL
#include "nn/product-cpu.h"
#else
#include "nn/product-gpu.h"
#endif
#endif
