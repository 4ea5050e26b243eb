/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The matrix product behind every convolution and search. Pictures have their channels side by side
 * and a border of zeros, so a convolution's rows are read where they lie, with no checks. */
#include "novelty/cells.h"

INLINE int depth_of(GstClProduct p) {
  return p.runs * p.run + p.side_run;
}

INLINE int row_start(GstClProduct p, GstClWalk way, int row) {
  row = min(row, p.rows - 1);
  return walk(way, row % p.width, row / p.width);
}

INLINE global const CELL *block_of(GstClProduct p, global const CELL *matrix, int column) {
  return matrix + p.matrix + column / GST_CL_BLOCK * block_cells(depth_of(p));
}

INLINE global const CELL *weights_of(GstClProduct p, global const CELL *matrix, int column, int k) {
  return block_of(p, matrix, column) + weight_index(column % GST_CL_BLOCK, k);
}

INLINE floats biases(GstClProduct p, global const CELL *matrix, int column) {
  global const CELL *end = block_of(p, matrix, column) + GST_CL_BLOCK * depth_of(p);
  return *(global const floats *)((global const float *)end + column % GST_CL_BLOCK);
}

/* Uses `count` vectors of one row's sums. A search, which has `norms`, lowers the row's squared
 * distance; floats of one sign are ordered as their bits are. A convolution stores them rectified.
 */
INLINE void finish(GstClProduct p, global CELL *cells, global const CELL *matrix,
                   global const float *norms, global uint *nearest, const bool searching, int row,
                   int column, const floats *sums, const int count) {
  if (row >= p.rows)
    return;
  if (searching) {
    floats least = INFINITY;
#pragma unroll
    for (int i = 0; i < count; i++)
      least = LESSER(biases(p, matrix, column + i * SPAN) - 2 * sums[i], least);
    const float square = least_of(least) + norms[row];
    atomic_min(nearest + row, as_uint(square < 0 ? 0 : square));
    return;
  }
  global const CELL *side = cells + row_start(p, p.side, row) + column;
  global CELL *out = cells + row_start(p, p.out, row) + column;
#pragma unroll
  for (int i = 0; i < count; i++) {
    floats value = sums[i] + biases(p, matrix, column + i * SPAN);
    if (p.adds_side)
      value += LOAD(side + i * SPAN);
    value = GREATER(value, (floats)0);
    STORE(LESSER(value, (floats)HIGHEST), out + i * SPAN);
  }
}

#if SERIAL
#include "novelty/product-cpu.h"
#else
#include "novelty/product-gpu.h"
#endif

kernel void convolve(GstClProduct p, global CELL *cells, global const CELL *matrix,
                     local floats *shared) {
  multiply(p, cells, matrix, 0, 0, false, shared);
}

kernel void search(GstClProduct p, global CELL *cells, global const CELL *matrix,
                   local floats *shared, global const float *norms, global uint *nearest) {
  multiply(p, cells, matrix, norms, nearest, true, shared);
}

/* An item packs one column. Where `biased`, a bias follows its weights. Otherwise it is a place of
 * the bank, and its squared length takes the bias's part. */
kernel void pack(global const float *columns, int from, int count, int depth, int biased,
                 global CELL *matrix, int to) {
  const int column = get_global_id(0);
  if (column >= count || get_global_id(1) > 0)
    return;
  columns += from + column * (depth + biased);
  matrix += to + column / GST_CL_BLOCK * block_cells(depth);

#pragma unroll 8
  for (int k = 0; k < depth; k++)
    STORE_ONE(columns[k], matrix + weight_index(column % GST_CL_BLOCK, k));
  float square = 0;
#pragma unroll 8
  for (int k = 0; k < (biased ? 0 : depth); k++) {
    const float stored = LOAD_ONE(matrix + weight_index(column % GST_CL_BLOCK, k));
    square += stored * stored;
  }
  ((global float *)(matrix + GST_CL_BLOCK * depth))[column % GST_CL_BLOCK] =
      biased ? columns[depth] : square;
}
