/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* multiply() for a GPU; part of product.h. A team of 32 items covers a square tile, each with 8
 * neighbouring columns of 4 rows that lie 8 apart, and loads its operands straight into registers.
 *
 * Small products have too few tiles to fill a chip. So a tile may have several teams, which take
 * turns at the depth, 32 numbers at a time, and add up their sums at the end. */
#define TILE GST_CL_TILE

/* add_turn() adds 32 numbers of the depth. `starts` lead to them, and `weights` to those of the
 * tile's first column. */
#if HALVES
#include "nn/mma.h"
/* The instruction does not care which number of the depth is which, if both sides agree. So each
 * lane loads 8 neighbours. */
INLINE void add_turn(floats *sums, int lane, global const half *in, const int *starts,
                     global const half *weights) {
  const int own = lane % 4 * 8;
  uint4 rows[4], by[4];
  UNROLLED (i, 4) {
    rows[i] = *(global const uint4 *)(in + starts[i] + own);
    by[i] = *(global const uint4 *)(weights + weight_index(permuted_column(i, lane / 4), own));
  }
  UNROLLED (i, 2) {
    const uint4 upper = rows[2 * i], lower = rows[2 * i + 1];
    mma_square(sums + 2 * i, sums + 2 * i + 1, (uint4)(upper.x, lower.x, upper.y, lower.y),
               (uint4)(upper.z, lower.z, upper.w, lower.w), by);
  }
}
#else
INLINE void add_turn(floats *sums, int lane, global const float *in, const int *starts,
                     global const float *weights) {
#pragma unroll 4
  for (int k = 0; k < TILE; k += 4) {
    floats by[4];
    UNROLLED (j, 4)
      by[j] = LOAD(weights + weight_index(lane % 4 * 8, k + j));
    UNROLLED (i, 4) {
      const float4 row = LOAD_FOUR(in + starts[i] + k);
      sums[i] = row.w * by[3] + (row.z * by[2] + (row.y * by[1] + (row.x * by[0] + sums[i])));
    }
  }
}
#endif

INLINE void add_turns(floats *sums, GstClOperation op, Task task, int top, int left, int lane,
                      int team, int teams) {
  global const NUMBER *weights = weights_of(op, task, left, 0);
  int firsts[4], sides[4];
  UNROLLED (i, 4) {
    const int row = top + lane / 4 + 8 * i;
    firsts[i] = row_start(op, op.in, row);
    sides[i] = row_start(op, op.side, row);
    sums[i] = 0;
    if (team == teams - 1)
      sums[i] = first_sums(op, task, row, left + lane % 4 * 8);
  }
  const float runs_per_number = 1.0f / op.run;
#if HALVES
#pragma unroll 3
#endif
  for (int k = TILE * team; k < depth_of(op); k += TILE * teams) {
    const int run = (k + 1) * runs_per_number;
    int starts[4];
    UNROLLED (i, 4)
      starts[i] = (run < op.runs ? firsts[i] + run * op.run_pitch : sides[i]) + k - run * op.run;
    add_turn(sums, lane, task.memory, starts, weights + k * GST_CL_BLOCK);
  }
}

/* `size` items share the tile. If they are fewer than a team, each takes several lanes. */
INLINE void multiply_tile(GstClOperation op, Task task, const bool searching, int tile, int id,
                          int size, local floats *shared) {
  const int team = id / TILE, teams = max(size / TILE, 1), across = op.columns / TILE;
  const int top = tile / across * TILE, left = tile % across * TILE;
  for (int lane = id % TILE; lane < TILE && team < teams; lane += HALVES ? TILE : size) {
    floats sums[4];
    add_turns(sums, op, task, top, left, lane, team, teams);
    UNROLLED (i, 4) {
      if (teams > 1)
        shared[(team * 4 + i) * TILE + lane] = sums[i];
      else
        finish(op, task, searching, top + lane / 4 + 8 * i, left + lane % 4 * 8, sums + i, 1);
    }
  }

  barrier(CLK_LOCAL_MEM_FENCE);
  for (int at = id; teams > 1 && at < 4 * TILE; at += size) {
    floats sum = 0;
    for (int other = 0; other < teams; other++)
      sum += shared[other * 4 * TILE + at];
    finish(op, task, searching, top + at % TILE / 4 + at / TILE * 8, left + at % 4 * 8, &sum, 1);
  }
}

#if HALVES
#include "nn/product-staged.h"
/* The group is always whole, and has as many tiles as it has teams for. */
INLINE void multiply(GstClOperation op, Task task, const bool searching, local floats *shared) {
  const int id = get_local_id(0), size = op.teams * TILE, own = id / size;
  if (op.blocks == 4)
    multiply_staged(op, task, searching, 2, 2, (local uint4 *)shared);
  else if (op.blocks == 2)
    multiply_staged(op, task, searching, 2, 1, (local uint4 *)shared);
  else if (op.blocks == 1)
    multiply_staged(op, task, searching, 1, 1, (local uint4 *)shared);
  else
    multiply_tile(op, task, searching, task.index * (GST_CL_NN_GROUP / size) + own, id - own * size,
                  size, shared + own * size * 4);
}
#else
INLINE void multiply(GstClOperation op, Task task, const bool searching, local floats *shared) {
  multiply_tile(op, task, searching, task.index, get_local_id(0), get_local_size(0), shared);
}
#endif
