/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks the bank from a pool of places, each the farthest from those picked before.
 *
 * Done one by one, every pick would read the whole pool. So a round nominates the farthest of each
 * slice of the pool, picks a block from those alone, and leaves the rest to one matrix product. */
#include "nn/numbers.h"
#include "novelty/parameters.h"

/* An item measures one row of the pool, to which nothing is near yet. The first `kept` rows are
 * taken from the bank. */
kernel void restart(global NUMBER *pool, int rows, global const floats *bank, int kept,
                    global float *norms, global float *nearest) {
  const int row = get_global_id(0);
  if (row >= rows || get_global_id(1) > 0)
    return;
  nearest[row] = INFINITY;
  if (row >= kept)
    return;
  floats squares = 0;
  for (int at = row * GST_CL_FEATURES; at < (row + 1) * GST_CL_FEATURES; at += SPAN) {
    STORE(bank[at / SPAN], pool + at);
    squares += bank[at / SPAN] * bank[at / SPAN];
  }
  norms[row] = float_sum_of(squares);
}

/* An item nominates a row of its slice, or -1. After `kept` rows the pool has pictures of `places`
 * rows, and `left_out` has a bit for each. */
kernel void nominate(global const float *nearest, int rows, int kept, int places, ulong left_out,
                     global int *candidates, int count) {
  const int slice = get_global_id(0);
  if (slice >= count || get_global_id(1) > 0)
    return;
  int best = -1;
  float farthest = -1;
  for (int row = slice * rows / count; row < (slice + 1) * rows / count; row++) {
    if (nearest[row] > farthest && (row < kept || !(left_out >> (row - kept) / places & 1))) {
      farthest = nearest[row];
      best = row;
    }
  }
  candidates[slice] = best;
}

/* One group picks a block of the candidates, and puts it in the bank from row `first` on. */
kernel void pick(global const NUMBER *pool, global const float *nearest,
                 global const int *candidates, int count, global floats *bank, int first,
                 local float *shared) {
  local float distances[GST_CL_CANDIDATES];
  const int id = get_local_id(0), size = get_local_size(0);
  for (int i = id; i < count; i += size)
    distances[i] = candidates[i] < 0 ? -1 : nearest[candidates[i]];

  for (int row = first; row < first + GST_CL_BLOCK; row++) {
    int own = 0;
    float farthest = -1;
    for (int i = id; i < count; i += size) {
      own = distances[i] > farthest ? i : own;
      farthest = fmax(farthest, distances[i]);
    }
    /* The first of equals wins, however large the group is. */
    const bool tied = greatest_in_group(farthest, shared) == farthest;
    const int best = -greatest_in_group(tied ? -own : -count, shared);

    global const NUMBER *picked = pool + candidates[best] * GST_CL_FEATURES;
    for (int at = id * SPAN; at < GST_CL_FEATURES; at += size * SPAN)
      bank[(row * GST_CL_FEATURES + at) / SPAN] = LOAD(picked + at);
    for (int i = id; i < count; i += size) {
      if (distances[i] <= 0)
        continue;
      global const NUMBER *other = pool + candidates[i] * GST_CL_FEATURES;
      floats sum = 0;
#pragma unroll 8
      for (int at = 0; at < GST_CL_FEATURES; at += SPAN) {
        const floats difference = LOAD(other + at) - LOAD(picked + at);
        sum += difference * difference;
      }
      distances[i] = fmin(distances[i], float_sum_of(sum));
    }
  }
}
