/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The matrix product behind every convolution and search. Pictures have their channels side by side
 * and a border of zeros, so a convolution's rows are read where they lie, with no checks.
 *
 * An item keeps the sums of a few rows by a few vectors of columns in registers. On a CPU they are
 * as many as fit; on a GPU they are few, so that there are many items. */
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

#if HALVES
#include "novelty/mma.h"
#else

#if !SERIAL
#define TILE_ROWS GST_CL_ITEM_ROWS
#define TILE_VECTORS 1
#elif defined(__AVX512F__)
#define TILE_ROWS GST_CL_SERIAL_ROWS
#define TILE_VECTORS 4
#else
#define TILE_ROWS GST_CL_SERIAL_ROWS
#define TILE_VECTORS 1
#endif

/* A CPU spreads a cell over a vector as it loads it. A GPU is better off loading four. */
#define AT_ONCE (SERIAL ? 1 : 4)

INLINE void add_run(floats sums[TILE_ROWS][TILE_VECTORS], global const float *cells,
                    const int *starts, global const float *weights, int length) {
#pragma unroll 2
  for (long k = 0; k < length; k += AT_ONCE) {
    floats column[AT_ONCE][TILE_VECTORS];
#pragma unroll
    for (int j = 0; j < AT_ONCE * TILE_VECTORS; j++)
      column[j / TILE_VECTORS][j % TILE_VECTORS] =
          LOAD(weights + (k + j / TILE_VECTORS) * GST_CL_BLOCK + j % TILE_VECTORS * SPAN);
#pragma unroll
    for (int r = 0; r < TILE_ROWS; r++) {
#if SERIAL
      const float in[] = {(cells + starts[r])[k]};
#else
      const float4 four = LOAD_FOUR(cells + starts[r] + k);
      const float in[] = {four.x, four.y, four.z, four.w};
#endif
#pragma unroll
      for (int j = 0; j < AT_ONCE * TILE_VECTORS; j++)
        sums[r][j % TILE_VECTORS] +=
            in[j / TILE_VECTORS] * column[j / TILE_VECTORS][j % TILE_VECTORS];
    }
  }
}

/* Items that follow one another share a block, which stays in the cache. */
INLINE void multiply(GstClProduct p, global CELL *cells, global const CELL *matrix,
                     global const float *norms, global uint *nearest, const bool searching,
                     local floats *unused) {
  const int across = SERIAL ? 1 : GST_CL_BLOCK / SPAN, down = (p.rows + TILE_ROWS - 1) / TILE_ROWS;
  const int id = get_global_id(0), row = id / across % down * TILE_ROWS;
  const int first = id / across / down * GST_CL_BLOCK + id % across * SPAN;
  if (first >= p.columns || get_global_id(1) > 0)
    return;

#pragma nounroll
  for (int column = first; column < first + GST_CL_BLOCK / across; column += TILE_VECTORS * SPAN) {
    floats sums[TILE_ROWS][TILE_VECTORS];
    int starts[TILE_ROWS];
#pragma unroll
    for (int r = 0; r < TILE_ROWS; r++) {
      starts[r] = row_start(p, p.in, row + r);
#pragma unroll
      for (int i = 0; i < TILE_VECTORS; i++)
        sums[r][i] = 0;
    }

    global const float *weights = block_of(p, matrix, column) + column % GST_CL_BLOCK;
    for (int run = 0; run < p.runs; run++, weights += p.run * GST_CL_BLOCK)
      add_run(sums, cells + run * p.run_pitch, starts, weights, p.run);
    if (!searching && p.side_run) {
#pragma unroll
      for (int r = 0; r < TILE_ROWS; r++)
        starts[r] = row_start(p, p.side, row + r);
      add_run(sums, cells, starts, weights, p.side_run);
    }

#pragma unroll
    for (int r = 0; r < TILE_ROWS; r++)
      finish(p, cells, matrix, norms, nearest, searching, row + r, column, sums[r], TILE_VECTORS);
  }
}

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

  float square = 0;
  for (int k = 0; k < depth; k++) {
    global CELL *cell = matrix + weight_index(column % GST_CL_BLOCK, k);
    STORE_ONE(columns[k], cell);
    if (!biased)
      square += LOAD_ONE(cell) * LOAD_ONE(cell);
  }
  ((global float *)(matrix + GST_CL_BLOCK * depth))[column % GST_CL_BLOCK] =
      biased ? columns[depth] : square;
}
