/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is made of a picture's features and of their distances from the bank. */
#include "nn/numbers.h"
#include "novelty/parameters.h"

/* A picture's gist is each coarse feature's greatest value anywhere. A group finds a vector of it.
 */
kernel void summarize(global const NUMBER *features, int first, int places, global floats *gists,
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
