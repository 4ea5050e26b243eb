/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks the bank from rows of patches, each the farthest from those picked before: a greedy
 * coreset.
 *
 * Done one by one, every pick would read all the rows. So a round nominates the farthest of each
 * slice of them, picks a block from those alone, and leaves the rest to one matrix product. */
#include "nn/numbers.h"
#include "novelty/parameters.h"

/* An item resets one of `count` rows from `first` on, so that nothing is near it. Those from
 * `carried` on are also filled from the earlier bank. */
kernel void restart(global NUMBER *rows, int first, int count, int carried,
                    global const floats *earlier, global float *norms, global float *nearest) {
  const int row = first + get_global_id(0);
  if (get_global_id(0) >= count || get_global_id(1) > 0)
    return;
  nearest[row] = INFINITY;
  if (row < carried)
    return;
  floats squares = 0;
  for (int at = 0; at < GST_CL_FEATURES; at += SPAN) {
    const floats value = earlier[((row - carried) * GST_CL_FEATURES + at) / SPAN];
    STORE(value, rows + row * GST_CL_FEATURES + at);
    squares += value * value;
  }
  norms[row] = float_sum_of(squares);
}

/* An item nominates a row of its slice, or -1. The rows before `carried` are those of pictures of
 * `patches` rows. A picture whose owner is negative is left out. */
kernel void nominate(global const float *nearest, int rows, int carried, int patches,
                     global const int *owners, global int *candidates, int count) {
  const int slice = get_global_id(0);
  if (slice >= count || get_global_id(1) > 0)
    return;
  int best = -1;
  float farthest = -1;
  for (int row = slice * rows / count; row < (slice + 1) * rows / count; row++) {
    if (nearest[row] > farthest && (row >= carried || owners[row / patches] >= 0)) {
      farthest = nearest[row];
      best = row;
    }
  }
  candidates[slice] = best;
}

/* One group picks a block of the candidates, and puts it in the bank from row `first` on. `origins`
 * gets the row that each came from. */
kernel void pick(global const NUMBER *rows, global const float *nearest,
                 global const int *candidates, int count, global floats *bank, global int *origins,
                 int first, local float *shared) {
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

    if (id == 0)
      origins[row] = candidates[best];
    global const NUMBER *picked = rows + candidates[best] * GST_CL_FEATURES;
    for (int at = id * SPAN; at < GST_CL_FEATURES; at += size * SPAN)
      bank[(row * GST_CL_FEATURES + at) / SPAN] = LOAD(picked + at);
    for (int i = id; i < count; i += size) {
      if (distances[i] <= 0)
        continue;
      global const NUMBER *other = rows + candidates[i] * GST_CL_FEATURES;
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

/* An item copies one vector of the bank. Rows whose owner has a bit in `frames` are replaced by row
 * `substitute`. */
kernel void hold_out(global const floats *bank, int rows, global const int *owners, ulong frames,
                     int substitute, global floats *out) {
  const int vectors = GST_CL_FEATURES / SPAN, at = get_global_id(0), row = get_global_id(1);
  if (at >= vectors || row >= rows)
    return;
  const bool held = owners[row] >= 0 && (frames >> owners[row] & 1);
  out[row * vectors + at] = bank[(held ? substitute : row) * vectors + at];
}
