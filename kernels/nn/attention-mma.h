/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What attention.h does, on NVIDIA's matrix units. A stage has 64 keys and their values, in two
 * panels each. Four warps have 16 queries each and the first half of a stage's keys. The other four
 * have the same queries and the second half, and the pairs join their sums at the end. */
#include "nn/mma.h"

#define KEY_STAGES (PANELS / 4)

/* A lane's share. Each float4 has two neighbours in the quad's upper row, and two in its lower. */
typedef struct {
  uint4 queries[4];
  float4 sums[8];
  float2 greatest, total;
} Attention;

INLINE float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

INLINE float2 two_to_both(float2 x) {
  return (float2)(fast_exp2(x.x), fast_exp2(x.y));
}

INLINE void copy_keys(GstClOperation op, global const half *in, int first, local uint4 *stage) {
  const int id = get_local_id(0);
  in += min(first + id / 4, op.rows - 1) * op.in.step + id % 4 * 8;
  if (first < op.rows)
    UNROLLED (i, 4)
      start_copy(stage + i * PANEL + chunk_at(id / 4, id % 4),
                 in + (1 + i / 2) * op.columns + i % 2 * 32);
  end_stage();
}

/* Adds 32 keys, of which `count` exist. */
INLINE void add_keys(Attention *a, local const uint4 *keys, int count) {
  const int lane = get_local_id(0) % 32;
  float4 scores[4] = {(float4)0, (float4)0, (float4)0, (float4)0};
  UNROLLED (panel, 2) {
    uint4 by[4];
    UNROLLED (j, 4)
      by[j] = load_matrices(keys + panel * PANEL + 32 * j + chunk_at(lane % 8, lane / 8));
    UNROLLED (j, 4)
      scores[j] = mma(scores[j], a->queries[2 * panel], by[j].lo);
    UNROLLED (j, 4)
      scores[j] = mma(scores[j], a->queries[2 * panel + 1], by[j].hi);
  }
  if (count < 32)
    UNROLLED (j, 4)
      scores[j] = 8 * j + lane % 4 * 2 + (int4)(0, 1, 0, 1) < count ? scores[j] : (float4)-FLT_MAX;

  const float4 most = fmax(fmax(scores[0], scores[1]), fmax(scores[2], scores[3]));
  const float2 greatest = fmax(a->greatest, (float2)(greatest_in_quad(fmax(most.x, most.y)),
                                                     greatest_in_quad(fmax(most.z, most.w))));
  const float2 shrink = two_to_both(a->greatest - greatest);
  a->greatest = greatest;
  a->total *= shrink;
  UNROLLED (j, 8)
    a->sums[j] *= shrink.xxyy;

  UNROLLED (k, 2) {
    uint2 weights[2];
    UNROLLED (j, 2) {
      const float2 upper = two_to_both(scores[2 * k + j].lo - greatest.x);
      const float2 lower = two_to_both(scores[2 * k + j].hi - greatest.y);
      a->total += (float2)(upper.x + upper.y, lower.x + lower.y);
      weights[j] = (uint2)(pack_halves(upper), pack_halves(lower));
    }
    UNROLLED (j, 4) {
      const uint4 values = load_transposed(keys + (2 + j / 2) * PANEL + 64 * k +
                                           chunk_at(lane % 16, j % 2 * 2 + lane / 16));
      a->sums[2 * j] = mma(a->sums[2 * j], (uint4)(weights[0], weights[1]), values.lo);
      a->sums[2 * j + 1] = mma(a->sums[2 * j + 1], (uint4)(weights[0], weights[1]), values.hi);
    }
  }
}

/* `row` is the quad's upper one. */
INLINE void join_pairs(Attention *a, GstClOperation op, global half *out, int row,
                       local float4 *shared) {
  const int id = get_local_id(0), pairs = GST_CL_NN_GROUP / 2;
  const float2 total = (float2)(sum_in_quad(a->total.x), sum_in_quad(a->total.y));
  shared += id % pairs;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id >= pairs) {
    UNROLLED (j, 8)
      shared[j * pairs] = a->sums[j];
    shared[8 * pairs] = (float4)(a->greatest, total);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id >= pairs)
    return;

  const float4 other = shared[8 * pairs];
  const float2 greatest = fmax(a->greatest, other.lo);
  const float4 shares =
      (float4)(two_to_both(a->greatest - greatest), two_to_both(other.lo - greatest));
  const float4 factors = shares / (shares.lo * total + shares.hi * other.hi).xyxy;
  UNROLLED (j, 8) {
    const float4 sums = a->sums[j] * factors.xxyy + shared[j * pairs] * factors.zzww;
    UNROLLED (i, 2)
      if (row + 8 * i < op.rows)
        *(global uint *)(out + (row + 8 * i) * op.out.step + 8 * j + id % 4 * 2) =
            pack_halves(i ? sums.hi : sums.lo);
  }
}

INLINE void attend(GstClOperation op, Task task, local uint4 *panels) {
  const int id = get_local_id(0), down = (op.rows + GST_CL_QUERIES - 1) / GST_CL_QUERIES;
  const int head = task.index / down * GST_CL_HEAD, own = id / 128 * 32;
  const int row = task.index % down * GST_CL_QUERIES + id / 32 % 4 * 16 + id % 32 / 4;
  global const half *in = task.memory + op.in.start + head;
  UNROLLED (i, KEY_STAGES - 1)
    copy_keys(op, in, 64 * i, panels + i * 4 * PANEL);

  Attention a;
  a.greatest = -FLT_MAX / 2;
  a.total = 0;
  global const uint *upper = (global const uint *)(in + min(row, op.rows - 1) * op.in.step);
  global const uint *lower = (global const uint *)(in + min(row + 8, op.rows - 1) * op.in.step);
  UNROLLED (k, 4) {
    const int at = 8 * k + id % 4;
    a.queries[k] = (uint4)(upper[at], lower[at], upper[at + 4], lower[at + 4]);
    a.sums[2 * k] = a.sums[2 * k + 1] = 0;
  }

  for (int first = 0, now = 0, vacant = KEY_STAGES - 1; first < op.rows; first += 64) {
    await_stages(KEY_STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    copy_keys(op, in, first + 64 * (KEY_STAGES - 1), panels + vacant * 4 * PANEL);
    add_keys(&a, panels + now * 4 * PANEL + own * 4, op.rows - first - own);
    vacant = now;
    now = now == KEY_STAGES - 1 ? 0 : now + 1;
  }
  join_pairs(&a, op, task.memory + op.out.start + head, row, (local float4 *)panels);
}
