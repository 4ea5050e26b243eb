/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* multiply() for a CPU; part of product.cl. An item works out a few rows of one block, with as many
 * sums in registers as fit. Items that follow one another share a block, which stays in the cache.
 */
#define TILE_ROWS GST_CL_SERIAL_ROWS
#ifdef __AVX512F__
#define TILE_VECTORS 4
#else
#define TILE_VECTORS 1
#endif

#define UNROLLED(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

typedef floats Tile[TILE_ROWS][TILE_VECTORS];

#define DEFINE_ADD_RUN(name, space)                                                                \
  INLINE void name(Tile sums, space const float *cells, const int *starts,                         \
                   global const float *weights, int length) {                                      \
    _Pragma("unroll 2") for (long k = 0; k < length; k++) {                                        \
      floats by[TILE_VECTORS];                                                                     \
      UNROLLED (i, TILE_VECTORS)                                                                   \
        by[i] = LOAD(weights + k * GST_CL_BLOCK + i * SPAN);                                       \
      UNROLLED (r, TILE_ROWS)                                                                      \
        UNROLLED (i, TILE_VECTORS)                                                                 \
          sums[r][i] += (cells + starts[r])[k] * by[i];                                            \
    }                                                                                              \
  }
DEFINE_ADD_RUN(add_run, global)
DEFINE_ADD_RUN(add_private_run, private)

INLINE void clear(Tile sums) {
  UNROLLED (r, TILE_ROWS)
    UNROLLED (i, TILE_VECTORS)
      sums[r][i] = 0;
}

/* Adds the side's run to the sums of `rows`, and uses them. */
INLINE void finish_tile(GstClProduct p, global CELL *cells, global const CELL *matrix,
                        global const float *norms, global uint *nearest, const bool searching,
                        const int *rows, int column, Tile sums) {
  if (!searching && p.side_run) {
    int starts[TILE_ROWS];
    UNROLLED (r, TILE_ROWS)
      starts[r] = row_start(p, p.side, rows[r]);
    add_run(sums, cells, starts, weights_of(p, matrix, column, p.runs * p.run), p.side_run);
  }
  UNROLLED (r, TILE_ROWS)
    finish(p, cells, matrix, norms, nearest, searching, rows[r], column, sums[r], TILE_VECTORS);
}

INLINE void multiply(GstClProduct p, global CELL *cells, global const CELL *matrix,
                     global const float *norms, global uint *nearest, const bool searching,
                     local floats *unused) {
  const int first = get_global_id(1) * GST_CL_BLOCK;
  int rows[TILE_ROWS], starts[TILE_ROWS];
  UNROLLED (r, TILE_ROWS) {
    rows[r] = get_global_id(0) * TILE_ROWS + r;
    starts[r] = row_start(p, p.in, rows[r]);
  }
#pragma nounroll
  for (int column = first; column < first + GST_CL_BLOCK; column += TILE_VECTORS * SPAN) {
    Tile sums;
    clear(sums);
    for (int run = 0; run < p.runs; run++)
      add_run(sums, cells + run * p.run_pitch, starts, weights_of(p, matrix, column, run * p.run),
              p.run);
    finish_tile(p, cells, matrix, norms, nearest, searching, rows, column, sums);
  }
}

#include "novelty/winograd.h"
