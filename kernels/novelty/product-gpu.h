/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* multiply() for a GPU; part of product.cl. A group works out a square tile. A team of 32 items
 * covers it, each with 8 neighbouring columns of 4 rows that lie 8 apart.
 *
 * The network's matrices have too few tiles to fill a chip. So a group may have several teams,
 * which take turns at the depth, 32 cells at a time, and add up their sums at the end. */
#define TILE GST_CL_TILE

/* add_cells() adds 32 cells of the depth. `starts` lead to them, and `weights` to those of the
 * tile's first column. */
#if HALVES
#include "novelty/mma.h"
#else
INLINE void add_cells(floats *sums, int lane, global const float *cells, const int *starts,
                      global const float *weights) {
#pragma unroll 4
  for (int k = 0; k < TILE; k += 4) {
    floats by[4];
#pragma unroll
    for (int j = 0; j < 4; j++)
      by[j] = LOAD(weights + weight_index(lane % 4 * 8, k + j));
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const float4 in = LOAD_FOUR(cells + starts[i] + k);
      sums[i] = in.w * by[3] + (in.z * by[2] + (in.y * by[1] + (in.x * by[0] + sums[i])));
    }
  }
}
#endif

INLINE void add_turns(floats *sums, GstClProduct p, global const CELL *cells,
                      global const CELL *weights, const bool searching, int row, int lane, int team,
                      int teams) {
  int firsts[4], sides[4];
#pragma unroll
  for (int i = 0; i < 4; i++) {
    firsts[i] = row_start(p, p.in, row + 8 * i);
    sides[i] = row_start(p, p.side, row + 8 * i);
    sums[i] = 0;
  }
#if HALVES
#pragma unroll 3
#endif
  for (int k = TILE * team; k < depth_of(p); k += TILE * teams) {
    const int run = searching ? 0 : (uint)k / p.run;
    int starts[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
      starts[i] = (run < p.runs ? firsts[i] + run * p.run_pitch : sides[i]) + k - run * p.run;
    add_cells(sums, lane, cells, starts, weights + k * GST_CL_BLOCK);
  }
}

/* In a group that is smaller than a team, each item takes several lanes. */
INLINE void multiply(GstClProduct p, global CELL *cells, global const CELL *matrix,
                     global const float *norms, global uint *nearest, const bool searching,
                     local floats *shared) {
  const int id = get_local_id(0), size = get_local_size(0);
  const int team = id / TILE, teams = max(size / TILE, 1);
  const int top = get_group_id(0) * TILE, left = get_group_id(1) * TILE;
  global const CELL *weights = weights_of(p, matrix, left, 0);

  for (int lane = id % TILE; lane < TILE && team < teams; lane += size) {
    floats sums[4];
    add_turns(sums, p, cells, weights, searching, top + lane / 4, lane, team, teams);
#pragma unroll
    for (int i = 0; i < 4; i++) {
      if (teams > 1)
        shared[(team * 4 + i) * TILE + lane] = sums[i];
      else
        finish(p, cells, matrix, norms, nearest, searching, top + lane / 4 + 8 * i,
               left + lane % 4 * 8, sums + i, 1);
    }
  }

  barrier(CLK_LOCAL_MEM_FENCE);
  for (int at = id; teams > 1 && at < 4 * TILE; at += size) {
    floats sum = 0;
    for (int other = 0; other < teams; other++)
      sum += shared[other * 4 * TILE + at];
    finish(p, cells, matrix, norms, nearest, searching, top + at % TILE / 4 + at / TILE * 8,
           left + at % 4 * 8, &sum, 1);
  }
}
