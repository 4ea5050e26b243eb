/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* multiply() for NVIDIA's matrix units, from compute capability 8.0 on; part of product.cl.
 *
 * A group works out 32 rows by 32 columns. The network's matrices are too small to fill the chip
 * that way, so its warps share out the depth, 32 cells at a time, and add up their sums at the end.
 *
 * The instruction does not care which cell of the depth is which, if both sides agree. So each lane
 * loads 8 neighbouring cells straight into its operands, with no detour through local memory. The
 * columns are permuted as well, so that a lane ends up with 8 neighbours in each of 4 rows. */

/* Adds to two columns of rows 8 apart. */
INLINE float4 mma(float4 sums, uint2 upper, uint2 lower, uint2 weights) {
  float a = sums.x, b = sums.y, c = sums.z, d = sums.w;
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
               : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(weights.x),
                 "r"(weights.y));
  return (float4)(a, b, c, d);
}

INLINE void multiply(GstClProduct p, global CELL *cells, global const CELL *matrix,
                     global const float *norms, global uint *nearest, const bool searching,
                     local floats *shared) {
  const int lane = get_local_id(0) % 32, warp = get_local_id(0) / 32;
  const int warps = get_local_size(0) / 32, quad = lane / 4, eighth = lane % 4 * 8;
  const int row = get_group_id(0) * GST_CL_WARP_ROWS + quad, column = get_group_id(1) * 32;
  global const CELL *weights =
      block_of(p, matrix, column) +
      weight_index(column % GST_CL_BLOCK + quad / 2 * 8 + quad % 2, eighth);

  int starts[4], side_starts[4];
  float4 tiles[2][4];
#pragma unroll
  for (int i = 0; i < 4; i++) {
    starts[i] = row_start(p, p.in, row + 8 * i) + eighth;
    side_starts[i] = row_start(p, p.side, row + 8 * i) + eighth;
    tiles[0][i] = tiles[1][i] = 0;
  }

#pragma unroll 3
  for (int k = 32 * warp; k < depth_of(p); k += 32 * warps) {
    const int run = searching ? 0 : (uint)k / p.run, within = k - run * p.run;
    uint4 in[4], by[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const int start = run < p.runs ? starts[i] + run * p.run_pitch : side_starts[i];
      in[i] = *(global const uint4 *)(cells + start + within);
      by[i] = *(global const uint4 *)(weights + k * GST_CL_BLOCK + weight_index(2 * i, 0));
    }
#pragma unroll
    for (int i = 0; i < 8; i++) {
      const int pair = i / 4, j = i % 4;
      tiles[pair][j] = mma(tiles[pair][j], in[2 * pair].lo, in[2 * pair + 1].lo, by[j].lo);
      tiles[pair][j] = mma(tiles[pair][j], in[2 * pair].hi, in[2 * pair + 1].hi, by[j].hi);
    }
  }

#pragma unroll
  for (int pair = 0; pair < 2; pair++) {
    const float4 *t = tiles[pair];
    shared[(warp * 4 + 2 * pair) * 32 + lane] = (float8)(t[0].lo, t[1].lo, t[2].lo, t[3].lo);
    shared[(warp * 4 + 2 * pair + 1) * 32 + lane] = (float8)(t[0].hi, t[1].hi, t[2].hi, t[3].hi);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = warp; i < 4; i += warps) {
    floats sums = 0;
    for (int other = 0; other < warps; other++)
      sums += shared[(other * 4 + i) * 32 + lane];
    finish(p, cells, matrix, norms, nearest, searching, row + 8 * i, column + eighth, &sums, 1);
  }
}
