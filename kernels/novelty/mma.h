/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* add_cells() of product-gpu.h for NVIDIA's matrix units, from compute capability 8.0 on. A team is
 * a warp.
 *
 * The instruction does not care which cell of the depth is which, if both sides agree. So each lane
 * loads 8 neighbouring cells straight into its operands, with no detour through local memory. The
 * columns are permuted as well, so that the lane's sums are those that it has with floats. */

/* Adds to two columns of two rows. */
INLINE float4 mma(float4 sums, uint2 upper, uint2 lower, uint2 weights) {
  float a = sums.x, b = sums.y, c = sums.z, d = sums.w;
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
               : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(weights.x),
                 "r"(weights.y));
  return (float4)(a, b, c, d);
}

INLINE void add_cells(floats *sums, int lane, global const half *cells, const int *starts,
                      global const half *weights) {
  const int quad = lane / 4, own = lane % 4 * 8;
  uint4 in[4], by[4];
#pragma unroll
  for (int i = 0; i < 4; i++) {
    in[i] = *(global const uint4 *)(cells + starts[i] + own);
    by[i] = *(global const uint4 *)(weights + weight_index(quad / 2 * 8 + quad % 2 + 2 * i, own));
  }
#pragma unroll
  for (int i = 0; i < 4; i += 2) {
    const float8 upper = sums[i], lower = sums[i + 1];
    float4 t[] = {(float4)(upper.s01, lower.s01), (float4)(upper.s23, lower.s23),
                  (float4)(upper.s45, lower.s45), (float4)(upper.s67, lower.s67)};
#pragma unroll
    for (int j = 0; j < 4; j++) {
      t[j] = mma(t[j], in[i].lo, in[i + 1].lo, by[j].lo);
      t[j] = mma(t[j], in[i].hi, in[i + 1].hi, by[j].hi);
    }
    sums[i] = (float8)(t[0].lo, t[1].lo, t[2].lo, t[3].lo);
    sums[i + 1] = (float8)(t[0].hi, t[1].hi, t[2].hi, t[3].hi);
  }
}
