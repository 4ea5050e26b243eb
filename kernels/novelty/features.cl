/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The network's steps that are no products, and what is made of its last two stages. */
#include "novelty/cells.h"

/* The third stage sees farther, and tells good from bad a little better. */
#define COARSE_WEIGHT 1.25f

/* An item takes the greatest of 3 x 3 in one vector of 64 channels; on a CPU, in a row of them.
 * `in` leads to the first of the nine. */
kernel void pool(global CELL *cells, GstClWalk in, int in_pitch, GstClWalk out, int width,
                 int height) {
  const int y = get_global_id(1), first = get_global_id(0) * SPAN;
  if (first >= width * 64 || y >= height)
    return;
  for (int at = first; at < (SERIAL ? width * 64 : first + 1); at += SPAN) {
    global const CELL *corner = cells + walk(in, at / 64, y) + at % 64;
    floats greatest = 0;
#pragma unroll
    for (int i = 0; i < 9; i++) {
      const floats value = LOAD(corner + i / 3 * in_pitch + i % 3 * 64);
      greatest = GREATER(value, greatest);
    }
    STORE(greatest, cells + walk(out, 0, y) + at);
  }
}

/* Along one side, a mean of 3 and a linear enlargement by 2 come to four weights. Returns where the
 * first applies. Beyond the outermost centres, the enlargement repeats the last mean. */
INLINE int enlarge(int at, int count, float *weights) {
  const int first = clamp((at + 1) / 2 - 1, 0, count - 1);
  const float next = at == 0 || first == count - 1 ? 0 : at % 2 ? 0.25f : 0.75f;
  weights[0] = (1 - next) / 3;
  weights[1] = weights[2] = 1.0f / 3;
  weights[3] = next / 3;
  return first - 1;
}

/* A group describes one place, as a row of `features` from row `first` on, with its squared length.
 * No row of the bank is near it yet. */
kernel void describe(global const CELL *cells, GstClWalk fine, GstClWalk coarse, int first,
                     global CELL *features, global float *norms, global float *nearest) {
  local float squares[GST_CL_FEATURES / SPAN];
  const int x = get_group_id(0), y = get_group_id(1);
  const int width = get_num_groups(0), height = get_num_groups(1), row = first + y * width + x;
  float across[4], down[4];
  const int left = enlarge(x, width / 2, across), top = enlarge(y, height / 2, down);

  for (int at = get_local_id(0) * SPAN; at < GST_CL_FEATURES; at += get_local_size(0) * SPAN) {
    floats sum = 0;
    if (at < GST_CL_FINE) {
#pragma unroll
      for (int i = 0; i < 9; i++)
        sum += LOAD(cells + walk(fine, x + i % 3 - 1, y + i / 3 - 1) + at) * (1.0f / 9);
    } else {
#pragma unroll
      for (int i = 0; i < 16; i++) {
        const int from = walk(coarse, min(left + i % 4, width / 2), min(top + i / 4, height / 2));
        sum +=
            LOAD(cells + from + at - GST_CL_FINE) * (COARSE_WEIGHT * across[i % 4] * down[i / 4]);
      }
    }
    global CELL *out = features + row * GST_CL_FEATURES + at;
    STORE(sum, out);
    const floats stored = LOAD(out);
    squares[at / SPAN] = float_sum_of(stored * stored);
  }

  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) > 0)
    return;
  float norm = 0;
  for (int i = 0; i < GST_CL_FEATURES / SPAN; i++)
    norm += squares[i];
  norms[row] = norm;
  nearest[row] = INFINITY;
}

/* A picture's gist is each coarse feature's greatest value anywhere. A group finds a vector of it.
 */
kernel void summarize(global const CELL *features, int first, int places, global floats *gists,
                      int picture, local floats *shared) {
  const int id = get_local_id(0), size = get_local_size(0);
  features += first * GST_CL_FEATURES + GST_CL_FINE + get_group_id(0) * SPAN;
  floats greatest = 0;
#pragma unroll 4
  for (int place = id; place < places; place += size) {
    const floats value = LOAD(features + place * GST_CL_FEATURES);
    greatest = GREATER(value, greatest);
  }
  shared[id] = greatest;
  for (int step = 1; step < size; step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id % (2 * step) == 0 && id + step < size)
      shared[id] = GREATER(shared[id], shared[id + step]);
  }
  if (id == 0)
    gists[picture * get_num_groups(0) + get_group_id(0)] = shared[0];
}

INLINE float smoothed(global const float *squares, int x, int y, int width, int height) {
  float sum = 0, weights = 0;
#pragma unroll
  for (int i = 0; i < 25; i++) {
    const int dx = i % 5 - 2, dy = i / 5 - 2;
    if (x + dx < 0 || x + dx >= width || y + dy < 0 || y + dy >= height)
      continue;
    const float weight = (3 - GREATER(dx, -dx)) * (3 - GREATER(dy, -dy));
    sum += weight * native_sqrt(squares[(y + dy) * width + x + dx]);
    weights += weight;
  }
  return sum / weights;
}

INLINE float distance_to_gists(global const floats *gist, global const floats *known, int count,
                               local float *shared) {
  float least = INFINITY;
  for (int i = get_local_id(0); i < count; i += get_local_size(0)) {
    floats sum = 0;
#pragma unroll 8
    for (int k = 0; k < GST_CL_COARSE / SPAN; k++) {
      const floats difference = gist[k] - known[i * (GST_CL_COARSE / SPAN) + k];
      sum += difference * difference;
    }
    least = fmin(least, float_sum_of(sum));
  }
  return sqrt(-greatest_in_group(-least, shared));
}

/* One group turns a picture's squared distances, from row `first` on, into a GstClNoveltyHead and
 * its map, at float `to` of `out`.
 *
 * Where a part is missing, every place may look like the good pictures' background. Then only the
 * gist is far from the `count` known ones, and the map's highest places are lifted to that level.
 */
kernel void rate(global const float *nearest, int first, int width, int height,
                 global const float *coverage, float scale, global const floats *gist,
                 global const floats *known, int count, float gist_scale, global float *out, int to,
                 local float *shared) {
  const int id = get_local_id(0), size = get_local_size(0);
  global GstClNoveltyHead *head = (global GstClNoveltyHead *)(out + to);
  global float *map = (global float *)(head + 1);

  float peak = FLT_MIN;
  for (int i = id; i < width * height; i += size) {
    map[i] = scale * smoothed(nearest + first, i % width, i / width, width, height) + FLT_MIN;
    peak = coverage[i] > 0 ? fmax(peak, map[i]) : peak;
  }
  peak = greatest_in_group(peak, shared);

  const float whole = distance_to_gists(gist, known, count, shared) * gist_scale;
  const float lift = count ? whole - peak : 0;
  for (int i = id; lift > 0 && i < width * height; i += size)
    map[i] += lift * pown(fmin(map[i] / peak, 1), 16);
  if (id == 0)
    *head = (GstClNoveltyHead){peak + fmax(lift, 0), 0};
}
