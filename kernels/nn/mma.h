/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NVIDIA's matrix instructions, from compute capability 8.0 on, and those that feed them. The host
 * defines LOCAL_BYTES, the local memory that a group may use.
 *
 * A group has 8 warps, in teams that each have a share of that memory. A quad is four neighbouring
 * lanes of a warp, which share rows `lane / 4` and `lane / 4 + 8` of a product. Operands are arrays
 * of scalars, since the compiler copies vectors from register to register in every turn of a loop.
 */

/* Adds 16 x 16 halves times 16 x 8. A lane has two columns of its quad's two rows. */
INLINE void mma(float *sums, const uint *left, const uint *right) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]),
                 "r"(right[1]));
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

INLINE void team_barrier(uint team, const int size) {
  if (size == 32)
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
  else
    asm volatile("bar.sync %0, %1;" : : "r"(team + 1), "r"(size) : "memory");
}

/* Keeps a value in a register, where the compiler would work it out anew in a loop. */
INLINE uint kept(uint value) {
  asm volatile("shfl.sync.bfly.b32 %0, %0, 0, 31, 0xffffffff;" : "+r"(value));
  return value;
}

/* Operands lie in local memory in rows of 32 halves, which are four chunks of 16 bytes. Chunks
 * change places so that 8 rows never meet in a bank. Returns a byte's offset. */
#define ROW_BYTES 64
#define TWO_CHUNKS 32 /* an exclusive or with this leads two chunks on */
INLINE uint chunk_at(uint row, uint chunk) {
  return row * ROW_BYTES + (chunk ^ (row >> 1 & 3)) * 16;
}

INLINE uint address_of(local void *pointer) {
  return (uint)(size_t)pointer;
}

INLINE void start_copy(uint to, global const half *from, bool wanted) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16; }"
      :
      : "r"(to), "l"((ulong)from), "r"((uint)wanted)
      : "memory");
}

/* The copies since the last call become a stage. */
INLINE void end_stage(void) {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

#define MAX_STAGES 6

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

INLINE uint4 load_chunk(uint from) {
  uint a, b, c, d;
  asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "r"(from)
               : "memory");
  return (uint4)(a, b, c, d);
}

/* Loads four matrices of 8 x 8 as operands. Each 8 lanes give the rows of one. */
#define DEFINE_LOAD_MATRICES(name, how)                                                            \
  INLINE void name(uint *to, uint row) {                                                           \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0, %1, %2, %3}, [%4];"         \
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])                              \
                 : "r"(row)                                                                        \
                 : "memory");                                                                      \
  }
DEFINE_LOAD_MATRICES(load_matrices, "")
DEFINE_LOAD_MATRICES(load_transposed, ".trans")
