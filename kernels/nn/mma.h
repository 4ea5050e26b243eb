/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NVIDIA's matrix instructions, from compute capability 8.0 on, and those that feed them. A quad is
 * four neighbouring lanes of a warp, which share rows `lane / 4` and `lane / 4 + 8` of a product.
 */

/* Adds 16 x 16 halves times 16 x 8. A lane has two columns of its quad's two rows. */
INLINE float4 mma(float4 sums, uint4 left, uint2 right) {
  float a = sums.x, b = sums.y, c = sums.z, d = sums.w;
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
               : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y));
  return (float4)(a, b, c, d);
}

/* Products take their columns in an order that leaves a lane 8 neighbours after four mma(). */
INLINE int permuted_column(int instruction, int column) {
  return column / 2 * 8 + 2 * instruction + column % 2;
}

/* The same for 32 columns, and both halves of a depth of 32. */
INLINE void mma_square(floats *upper, floats *lower, uint4 first, uint4 second,
                       const uint4 *right) {
  float4 t[] = {(float4)((*upper).s01, (*lower).s01), (float4)((*upper).s23, (*lower).s23),
                (float4)((*upper).s45, (*lower).s45), (float4)((*upper).s67, (*lower).s67)};
  UNROLLED (j, 4)
    t[j] = mma(t[j], first, right[j].lo);
  UNROLLED (j, 4)
    t[j] = mma(t[j], second, right[j].hi);
  *upper = (float8)(t[0].lo, t[1].lo, t[2].lo, t[3].lo);
  *lower = (float8)(t[0].hi, t[1].hi, t[2].hi, t[3].hi);
}

INLINE float from_lane(float value, int flipped_bits) {
  asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, 0xffffffff;" : "+f"(value) : "r"(flipped_bits));
  return value;
}

INLINE float sum_in_quad(float value) {
  value += from_lane(value, 1);
  return value + from_lane(value, 2);
}

INLINE float greatest_in_quad(float value) {
  value = fmax(value, from_lane(value, 1));
  return fmax(value, from_lane(value, 2));
}

/* Local memory is used in panels of 64 rows of 32 halves. Each of a group's 256 items copies one
 * chunk of 8 halves into a panel. Chunks change places so that 8 rows never meet in a bank. */
#define PANEL 256
#ifndef PANELS
#define PANELS 8
#endif

INLINE int chunk_at(int row, int chunk) {
  return row * 4 + (chunk ^ (row >> 1 & 3));
}

INLINE void start_copy(local uint4 *to, global const half *from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
               :
               : "r"((uint)(size_t)to), "l"((ulong)from)
               : "memory");
}

/* The copies since the last call become a stage. */
INLINE void end_stage(void) {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

/* Waits until no more than `pending` of this item's stages are under way. */
INLINE void await_stages(const int pending) {
#define AWAIT(count)                                                                               \
  if (pending == count)                                                                            \
  asm volatile("cp.async.wait_group " #count ";" ::: "memory")
  AWAIT(0);
  AWAIT(1);
  AWAIT(2);
  AWAIT(3);
  AWAIT(4);
}

/* Loads four matrices of 8 x 8 as operands. Each 8 lanes give the rows of one. */
#define DEFINE_LOAD_MATRICES(name, how)                                                            \
  INLINE uint4 name(local const uint4 *row) {                                                      \
    uint a, b, c, d;                                                                               \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0, %1, %2, %3}, [%4];"         \
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)                                              \
                 : "r"((uint)(size_t)row)                                                          \
                 : "memory");                                                                      \
    return (uint4)(a, b, c, d);                                                                    \
  }
DEFINE_LOAD_MATRICES(load_matrices, "")
DEFINE_LOAD_MATRICES(load_transposed, ".trans")
