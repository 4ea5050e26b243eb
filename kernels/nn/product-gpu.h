/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* multiply() for a GPU in floats; part of product.h. A team of 32 items covers a square tile, each
 * with 8 neighbouring columns of 4 rows that lie 8 apart, and loads its operands straight into
 * registers.
 *
 * Small products have too few tiles to fill a chip. So a tile may have several teams, which take
 * turns at the depth, 32 numbers at a time, and add up their sums at the end. */
#define TILE GST_CL_TILE

/* add_turn() adds 32 numbers of the depth. `starts` lead to them, and `weights` to those of the
 * tile's first column. */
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
  for (int k = TILE * team; k < depth_of(op); k += TILE * teams) {
    const int run = (k + 1) * runs_per_number;
    int starts[4];
    UNROLLED (i, 4)
      starts[i] = (run < op.runs ? firsts[i] + run * op.run_pitch : sides[i]) + k - run * op.run;
    add_turn(sums, lane, task.memory, starts, weights + k * GST_CL_BLOCK);
  }
}

/* In a group that is smaller than a team, each item takes several lanes. */
INLINE void multiply(GstClOperation op, Task task, const bool searching, local floats *shared) {
  const int id = get_local_id(0), size = get_local_size(0);
  const int team = id / TILE, teams = max(size / TILE, 1), across = op.columns / TILE;
  const int top = task.index / across * TILE, left = task.index % across * TILE;
  for (int lane = id % TILE; lane < TILE && team < teams; lane += size) {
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
