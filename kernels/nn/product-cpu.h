/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* multiply() for a CPU; part of product.h. A task works out a few rows of one block, with as many
 * sums in registers as fit. Tasks that follow one another share a block, which stays in the cache.
 */
#define TILE_ROWS GST_CL_SERIAL_ROWS
#ifdef __AVX512F__
#define TILE_VECTORS 4
#else
#define TILE_VECTORS 1
#endif

typedef floats Tile[TILE_ROWS][TILE_VECTORS];

#define DEFINE_ADD_RUN(name, space)                                                                \
  INLINE void name(Tile sums, space const float *in, const int *starts,                            \
                   global const float *weights, int length) {                                      \
    _Pragma("unroll 2") for (long k = 0; k < length; k++) {                                        \
      floats by[TILE_VECTORS];                                                                     \
      UNROLLED (i, TILE_VECTORS)                                                                   \
        by[i] = LOAD(weights + k * GST_CL_BLOCK + i * SPAN);                                       \
      UNROLLED (r, TILE_ROWS)                                                                      \
        UNROLLED (i, TILE_VECTORS)                                                                 \
          sums[r][i] += (in + starts[r])[k] * by[i];                                               \
    }                                                                                              \
  }
DEFINE_ADD_RUN(add_run, global)
DEFINE_ADD_RUN(add_private_run, private)

INLINE void begin_tile(GstClOperation op, Task task, const int *rows, int column, Tile sums) {
  UNROLLED (r, TILE_ROWS)
    UNROLLED (i, TILE_VECTORS)
      sums[r][i] = first_sums(op, task, rows[r], column + i * SPAN);
}

/* Adds the side's run to the sums of `rows`, and uses them. */
INLINE void finish_tile(GstClOperation op, Task task, const bool searching, const int *rows,
                        int column, Tile sums) {
  if (!searching && op.side_run) {
    int starts[TILE_ROWS];
    UNROLLED (r, TILE_ROWS)
      starts[r] = row_start(op, op.side, rows[r]);
    add_run(sums, task.memory, starts, weights_of(op, task, column, op.runs * op.run), op.side_run);
  }
  UNROLLED (r, TILE_ROWS)
    finish(op, task, searching, rows[r], column, sums[r], TILE_VECTORS);
}

INLINE void multiply(GstClOperation op, Task task, const bool searching, local floats *unused) {
  const int down = op.tasks / (op.columns / GST_CL_BLOCK), first = task.index / down * GST_CL_BLOCK;
  int rows[TILE_ROWS], starts[TILE_ROWS];
  UNROLLED (r, TILE_ROWS) {
    rows[r] = task.index % down * TILE_ROWS + r;
    starts[r] = row_start(op, op.in, rows[r]);
  }
#pragma nounroll
  for (int column = first; column < first + GST_CL_BLOCK; column += TILE_VECTORS * SPAN) {
    Tile sums;
    begin_tile(op, task, rows, column, sums);
    for (int run = 0; run < op.runs; run++)
      add_run(sums, task.memory + run * op.run_pitch, starts,
              weights_of(op, task, column, run * op.run), op.run);
    finish_tile(op, task, searching, rows, column, sums);
  }
}

#include "nn/winograd.h"
