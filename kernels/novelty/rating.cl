/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the patches' distances to a frame's map and score. */
#include "nn/numbers.h"
#include "novelty/parameters.h"

/* The first cell of the map that belongs to a tile. Neighbours meet in the middle of their overlap.
 */
INLINE int first_cell(GstClTileAxis axis, int tile) {
  if (tile == 0 || tile == axis.count)
    return tile ? axis.cells : 0;
  const int pixel =
      (GST_CL_TILE_START(axis, tile - 1) + GST_CL_TILE_START(axis, tile) + axis.side) / 2;
  return (pixel * axis.cells + axis.length / 2) / axis.length;
}

INLINE int patch_at(GstClTileAxis axis, int tile, int cell) {
  const float pixel = (cell + 0.5f) * axis.length / axis.cells - GST_CL_TILE_START(axis, tile);
  return clamp((int)(pixel * axis.patches / axis.side), 0, axis.patches - 1);
}

INLINE void copy_distances(global const float *nearest, GstClGathering g, int tile,
                           global float *map) {
  const int column = tile % g.x.count, row = tile / g.x.count;
  const int left = first_cell(g.x, column), width = first_cell(g.x, column + 1) - left;
  const int top = first_cell(g.y, row), height = first_cell(g.y, row + 1) - top;
  for (int i = get_global_id(0); i < width * height; i += get_global_size(0)) {
    const int x = left + i % width, y = top + i / width;
    map[y * g.x.cells + x] =
        sqrt(nearest[patch_at(g.y, row, y) * g.x.patches + patch_at(g.x, column, x)]);
  }
}

/* Adds some tiles to a frame's map of distances and to its global descriptor. A group pools one
 * vector of features, and all share the map. `shared` has two vectors for each item. */
kernel void gather(global const NUMBER *features, global const float *nearest, GstClGathering g,
                   global float *distances, global floats *descriptors, local floats *shared) {
  const int id = get_local_id(0), size = get_local_size(0), patches = g.x.patches * g.y.patches;
  for (int i = 0; i < g.tiles; i++)
    copy_distances(nearest + g.first_row + i * patches, g, g.first_tile + i,
                   distances + g.distances);

  features += (g.first_row + 1) * GST_CL_FEATURES - g.deep + get_group_id(0) * SPAN;
  floats greatest = -HIGHEST, sum = 0;
#pragma unroll 4
  for (int patch = id; patch < g.tiles * patches; patch += size) {
    const floats value = LOAD(features + patch * GST_CL_FEATURES);
    greatest = GREATER(value, greatest);
    sum += value;
  }
  local floats *maxima = shared, *sums = shared + size;
  maxima[id] = greatest;
  sums[id] = sum;
  for (int left = size, step = (size + 1) / 2; left > 1; left = step, step = (step + 1) / 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id + step < left) {
      maxima[id] = GREATER(maxima[id], maxima[id + step]);
      sums[id] += sums[id + step];
    }
  }
  if (id > 0)
    return;
  global floats *most = descriptors + g.descriptor / SPAN + get_group_id(0);
  global floats *mean = most + g.deep / SPAN;
  const floats share = sums[0] / (float)(patches * g.x.count * g.y.count);
  if (g.first_tile == 0) {
    *most = maxima[0];
    *mean = share;
  } else {
    *most = GREATER(*most, maxima[0]);
    *mean += share;
  }
}

/* What a frame is rated by. Each item finds it for its share of the work, and one reduction joins
 * them all, since PoCL takes minutes to compile a kernel with many. */
typedef struct {
  float4 largest[GST_CL_MAX_NETWORKS];    /* distances of patches, falling */
  float nearest[GST_CL_MAX_NETWORKS * 2]; /* squared, to a known descriptor, for each pooling */
  int cell[GST_CL_MAX_NETWORKS];          /* the first with the largest distance */
} Extremes;

/* A patch can cover several cells, so equal distances count once. */
INLINE float4 insert(float4 largest, float distance) {
  return any(largest == distance) ? largest
                                  : fmax(largest, fmin((float4)(FLT_MAX, largest.xyz), distance));
}

INLINE float mean_of_first(float4 largest, int count) {
  largest.y = largest.y < 0 ? largest.x : largest.y;
  largest.z = largest.z < 0 ? largest.y : largest.z;
  largest.w = largest.w < 0 ? largest.z : largest.w;
  return dot(largest, (float4)(1, count > 1, count > 2, count > 3)) / count;
}

INLINE float squared_distance(global const float *a, global const float *b, int length) {
  floats sum = 0;
#pragma unroll 16
  for (int k = 0; k < length; k += SPAN) {
    const floats difference = *(global const floats *)(a + k) - *(global const floats *)(b + k);
    sum += difference * difference;
  }
  return float_sum_of(sum);
}

/* The result is in `shared[0]`, for all items. */
INLINE void find_extremes(global const float *distances, global const float *descriptors,
                          global const float *known, global const float *coverage, GstClRating r,
                          local Extremes *shared) {
  const int id = get_local_id(0), size = get_local_size(0), cells = r.across * r.down;
  local Extremes *own = shared + id;
  UNROLLED (n, GST_CL_MAX_NETWORKS) {
    float4 largest = -1;
    int cell = 0;
#pragma unroll 4
    for (int i = id; i < (n < r.networks ? cells : 0); i += size) {
      const float found = fmin(distances[n * cells + i], FLT_MAX);
      const float distance = coverage[i] > 0 ? found : -1;
      cell = distance > largest.x ? i : cell;
      largest = insert(largest, distance);
    }
    own->largest[n] = largest;
    own->cell[n] = cell;
    own->nearest[2 * n] = own->nearest[2 * n + 1] = FLT_MAX;
  }
  for (int i = id; i < r.networks * 2 * r.known; i += size) {
    const int n = i / r.known / 2, pooling = i / r.known % 2;
    const int deep = n ? r.deep[1] : r.deep[0];
    global const float *other = known + 2 * (n * r.known * r.deep[0] + i % r.known * deep);
    const float distance = squared_distance(
        descriptors + n * GST_CL_MAX_DESCRIPTOR + pooling * deep, other + pooling * deep, deep);
    own->nearest[2 * n + pooling] = fmin(own->nearest[2 * n + pooling], distance);
  }

  for (int left = size, step = (size + 1) / 2; left > 1; left = step, step = (step + 1) / 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id + step < left) {
      UNROLLED (n, GST_CL_MAX_NETWORKS) {
        const float4 mine = own->largest[n], others = own[step].largest[n];
        if (others.x > mine.x || (others.x == mine.x && own[step].cell[n] < own->cell[n]))
          own->cell[n] = own[step].cell[n];
        own->largest[n] =
            insert(insert(insert(insert(mine, others.x), others.y), others.z), others.w);
        for (int k = 2 * n; k < 2 * n + 2; k++)
          own->nearest[k] = fmin(own->nearest[k], own[step].nearest[k]);
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

/* For learning: one group finds a frame's patch distance. `r` has one network, and none known. */
kernel void patch_distance(global const float *distances, global const float *coverage,
                           GstClRating r, global float *out, local Extremes *shared) {
  find_extremes(distances, distances, distances, coverage, r, shared);
  if (get_local_id(0) == 0)
    *out = mean_of_first(shared->largest[0], r.top[0]);
}

INLINE float deviations(const GstClNorm *norm, int kind, float distance) {
  return (log(clamp(distance, GST_CL_LEAST_DISTANCE, FLT_MAX)) - norm->centres[kind]) /
         norm->spreads[kind];
}

/* `excess` is in standard deviations above the limit. */
INLINE float per_cent(float excess) {
  return 100 * (excess > 0 ? 1 + GST_CL_SCORE_SLOPE * excess : exp(GST_CL_SCORE_SLOPE * excess));
}

/* One group scores a frame. Each cell of the map tells how novel it is to the network that minds it
 * most. The highest gets the frame's score, but ordinary cells are not lifted with it. */
kernel void rate(global const float *distances, global const float *descriptors,
                 global const float *known, global const float *coverage, GstClRating r,
                 global GstClNoveltyHead *head, local Extremes *shared) {
  find_extremes(distances, descriptors, known, coverage, r, shared);
  float joined = -r.limits.margin, whole = -FLT_MAX, peak = -FLT_MAX;
  int cell = 0;
  UNROLLED (n, GST_CL_MAX_NETWORKS) {
    if (n < r.networks) {
      const GstClNorm norm = r.limits.norms[n];
      const float4 largest = shared->largest[n];
      joined +=
          norm.weight * deviations(&norm, GST_CL_PATCH_DISTANCE, mean_of_first(largest, r.top[n]));
      whole = fmax(whole, deviations(&norm, GST_CL_MAX_DISTANCE, sqrt(shared->nearest[2 * n])));
      whole =
          fmax(whole, deviations(&norm, GST_CL_MEAN_DISTANCE, sqrt(shared->nearest[2 * n + 1])));
      const float highest = deviations(&norm, GST_CL_PATCH_DISTANCE, largest.x);
      cell = highest > peak ? shared->cell[n] : cell;
      peak = fmax(peak, highest);
    }
  }
  const float excess = fmax(joined, whole - r.limits.global_margin);
  const float stretch = fmax((excess + r.limits.margin) / fmax(peak, 1), 1);

  global float *map = (global float *)(head + 1);
  const int cells = r.across * r.down;
  FOR_GROUP (i, cells) {
    float most = -FLT_MAX;
    UNROLLED (n, GST_CL_MAX_NETWORKS) {
      const GstClNorm norm = r.limits.norms[n];
      if (n < r.networks)
        most = fmax(most, deviations(&norm, GST_CL_PATCH_DISTANCE, distances[n * cells + i]));
    }
    map[i] = per_cent(excess + stretch * fmin(most - peak, 0));
  }
  if (get_local_id(0) == 0)
    *head = (GstClNoveltyHead){per_cent(excess), per_cent(excess), cell};
}

INLINE float smoothed(global const float *distances, int x, int y, int width, int height) {
  float sum = 0, weights = 0;
#pragma unroll
  for (int i = 0; i < 25; i++) {
    const int dx = i % 5 - 2, dy = i / 5 - 2;
    if (x + dx < 0 || x + dx >= width || y + dy < 0 || y + dy >= height)
      continue;
    const float weight = (3 - GREATER(dx, -dx)) * (3 - GREATER(dy, -dy));
    sum += weight * distances[(y + dy) * width + x + dx];
    weights += weight;
  }
  return sum / weights;
}

/* How a model of format 1 is scored: by the peak of the smoothed distances, or else by the distance
 * of the max-pooled descriptor, to which the map's highest cells are then lifted. */
kernel void rate_format_1(global const float *distances, global const float *descriptor,
                          global const float *known, global const float *coverage, GstClRating r,
                          float scale, float global_scale, global GstClNoveltyHead *head,
                          local float *shared) {
  global float *map = (global float *)(head + 1);
  float peak = FLT_MIN;
  FOR_GROUP (i, r.across * r.down) {
    map[i] = scale * smoothed(distances, i % r.across, i / r.across, r.across, r.down) + FLT_MIN;
    peak = coverage[i] > 0 ? fmax(peak, map[i]) : peak;
  }
  peak = greatest_in_group(peak, shared);

  float least = INFINITY;
  FOR_GROUP (i, r.known) {
    least = fmin(least, squared_distance(descriptor, known + i * r.deep[0], r.deep[0]));
  }
  const float whole = sqrt(-greatest_in_group(-least, shared));
  const float lift = fmax(whole * global_scale - peak, 0);
  FOR_GROUP (i, r.across * r.down) {
    map[i] += lift * pown(fmin(map[i] / peak, 1), 16);
  }
  if (get_local_id(0) == 0)
    *head = (GstClNoveltyHead){peak + lift, 0, -1};
}
