/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Self-attention in floats. A row of the input has all heads' queries, then their keys, and then
 * their values. The queries are scaled so that a score is a power of 2.
 *
 * A task has a few queries of one head, and takes the keys in chunks. It keeps each query's
 * greatest score so far, and scales its sums down when that rises, so that no matrix of scores is
 * stored. Queries lie side by side in vectors, so nothing is ever summed across a vector. */
#include "nn/task.h"

#define HEAD GST_CL_HEAD
#define QUERIES (SERIAL ? GST_CL_QUERIES : GST_CL_FLOAT_QUERIES)
#define VECTORS (QUERIES / SPAN)
#define KEYS (SERIAL ? 64 : 32)
/* A piece of a product is four rows of this many vectors. */
#if SERIAL && defined(__AVX512F__)
#define WIDE 4
#else
#define WIDE 1
#endif
#define PIECES (VECTORS / WIDE)

/* A CPU's group is one item, and its driver may offer too little local memory. */
#if SERIAL
#define SHARED private
#else
#define SHARED local
#endif

typedef struct {
  floats queries[HEAD][VECTORS], scores[KEYS][VECTORS], sums[HEAD][VECTORS];
  floats greatest[VECTORS], total[VECTORS], shrink[VECTORS];
} Attention;

/* Sets four rows of `scores` from `key` on. Keys past the last get no weight. */
INLINE void score_keys(SHARED Attention *a, global const float *keys, int pitch, int count, int key,
                       int vector) {
  floats sums[4][WIDE];
  global const float *rows[4];
  UNROLLED (r, 4) {
    rows[r] = keys + LESSER(key + r, count - 1) * pitch;
    UNROLLED (i, WIDE)
      sums[r][i] = key + r < count ? 0 : -FLT_MAX;
  }
#pragma unroll 4
  for (long k = 0; k < HEAD; k++)
    UNROLLED (r, 4)
      UNROLLED (i, WIDE)
        sums[r][i] += rows[r][k] * a->queries[k][vector + i];
  UNROLLED (r, 4)
    UNROLLED (i, WIDE)
      a->scores[key + r][vector + i] = sums[r][i];
}

INLINE void raise_greatest(SHARED Attention *a, int vector) {
  floats greatest = a->greatest[vector];
  for (int key = 0; key < KEYS; key++)
    greatest = GREATER(a->scores[key][vector], greatest);
  a->shrink[vector] = two_to_the(a->greatest[vector] - greatest);
  a->greatest[vector] = greatest;
}

INLINE void add_to_total(SHARED Attention *a, int vector) {
  floats total = a->total[vector] * a->shrink[vector];
  for (int key = 0; key < KEYS; key++)
    total += a->scores[key][vector];
  a->total[vector] = total;
}

/* Adds to four rows of `sums` from `channel` on. */
INLINE void add_values(SHARED Attention *a, global const float *values, int pitch, int count,
                       int channel, int vector) {
  floats sums[4][WIDE];
  UNROLLED (r, 4)
    UNROLLED (i, WIDE)
      sums[r][i] = a->sums[channel + r][vector + i] * a->shrink[vector + i];
#pragma unroll 4
  for (long key = 0; key < count; key++)
    UNROLLED (r, 4)
      UNROLLED (i, WIDE)
        sums[r][i] += (values + key * pitch + channel)[r] * a->scores[key][vector + i];
  UNROLLED (r, 4)
    UNROLLED (i, WIDE)
      a->sums[channel + r][vector + i] = sums[r][i];
}

INLINE void attend(GstClOperation op, Task task, SHARED Attention *a) {
  const int down = (op.rows + QUERIES - 1) / QUERIES, pitch = op.in.step;
  const int top = task.index % down * QUERIES, head = task.index / down * HEAD;
  global const float *in = task.memory + op.in.start + head;
  FOR_GROUP (i, QUERIES * HEAD) {
    ((SHARED float *)a->queries[i % HEAD])[i / HEAD] =
        in[LESSER(top + i / HEAD, op.rows - 1) * pitch + i % HEAD];
    ((SHARED float *)a->sums)[i] = 0;
  }
  FOR_GROUP (i, VECTORS) {
    a->greatest[i] = -FLT_MAX / 2;
    a->total[i] = 0;
  }

  for (int first = 0; first < op.rows; first += KEYS) {
    global const float *keys = in + first * pitch + op.columns;
    const int count = LESSER(op.rows - first, KEYS);
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP (i, KEYS / 4 * PIECES)
      score_keys(a, keys, pitch, count, i / PIECES * 4, i % PIECES * WIDE);
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP (i, VECTORS)
      raise_greatest(a, i);
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP (i, KEYS * VECTORS) {
      SHARED floats *score = (SHARED floats *)a->scores + i;
      *score = two_to_the(*score - a->greatest[i % VECTORS]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP (i, VECTORS)
      add_to_total(a, i);
    FOR_GROUP (i, HEAD / 4 * PIECES)
      add_values(a, keys + op.columns, pitch, count, i / PIECES * 4, i % PIECES * WIDE);
  }

  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_GROUP (i, LESSER(op.rows - top, QUERIES) * HEAD)
    task.memory[offset_in(op.out, top + i / HEAD, 0) + head + i % HEAD] =
        ((SHARED float *)a->sums[i % HEAD])[i / HEAD] / ((SHARED float *)a->total)[i / HEAD];
}
