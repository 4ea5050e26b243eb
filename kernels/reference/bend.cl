/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resamples a plane through the field that flex.cl found, with Catmull-Rom's cubic. A block of 8x4
 * pixels moves as one, so its weights are scalars and its rows are shared. */
#include "reference/sides.h"

#define NODE GST_CL_FLEX_NODE

/* The field at a position. Both are in 256ths of a pixel. */
INLINE int2 field_at(global const int2 *field, int2 nodes, int2 position) {
  const int2 at = clamp((position - (NODE - 1) * 128) / NODE, (int2)0, (nodes - 1) * 256);
  const int2 node = at >> 8, next = min(node + 1, nodes - 1), part = at & 255;
  global const int2 *above = field + node.y * nodes.x, *below = field + next.y * nodes.x;
  const int2 top = above[node.x] * (256 - part.x) + above[next.x] * part.x;
  const int2 bottom = below[node.x] * (256 - part.x) + below[next.x] * part.x;
  return (top * (256 - part.y) + bottom * part.y + (1 << 15)) >> 16;
}

/* For the pixels at -1, 0, 1 and 2. They add up to 256. */
INLINE int4 weights_of(int part) {
  const int rest = 256 - part;
  const int4 outer = ((int4)(-part * rest * rest, 0, part * (65536 + 1024 * part - 3 * part * part),
                             -part * part * rest) +
                      (1 << 16)) >>
                     17;
  return (int4)(outer.x, 256 - outer.x - outer.z - outer.w, outer.zw);
}

/* An item does a patch of SPAN x ROWS pixels. Where the reference would be read beyond its border,
 * `lower` and `upper` get the range of that side. */
kernel void bend(INPUT(in), global const int2 *field, int nodes_across, int nodes_down,
                 global const int2 *shifts, global const GstClSideRange *sides, GstClBend how,
                 OUTPUT(lower), OUTPUT(upper)) {
  const int2 at = patch_origin(), nodes = (int2)(nodes_across, nodes_down);
  if (outside(at, in_size))
    return;
  const int2 shift = how.shifted ? shifts[0] : (int2)0;
  for (int top = at.y; top < min(at.y + ROWS, in_size.y); top += 4) {
    span sums[4] = {0}, inside[4] = {0}, beside[4] = {0};
#pragma unroll
    for (int left = 0; left < SPAN; left += 8) {
      const int2 middle = ((int2)(at.x + left, top) - shift) * 256 + (int2)(7, 3) * 128;
      int2 motion = field_at(field, nodes, middle);
      if (!how.backwards)
        motion = -field_at(field, nodes, middle - motion);
      const int2 from = (int2)(at.x, top) + (motion >> 8),
                 nearest = (int2)(at.x, top) + ((motion + 128) >> 8);
      const int4 across = weights_of(motion.x & 255), down = weights_of(motion.y & 255);

      span rows[7];
#pragma unroll
      for (int i = 0; i < 7; i++) {
        span taps[5];
        load_taps(FRAME(in), from.x, from.y + i - 1, 2, taps);
        rows[i] = (across.x * taps[1] + across.y * taps[2] + across.z * taps[3] +
                   across.w * taps[4] + 8) >>
                  4;
      }
      const span columns = nearest.x + LANES >= 0 & nearest.x + LANES < in_size.x;
#pragma unroll
      for (int i = 0; i < 4; i++) {
        const span sum =
            down.x * rows[i] + down.y * rows[i + 1] + down.z * rows[i + 2] + down.w * rows[i + 3];
        sums[i] = LANES >= left ? sum : sums[i];
        const span row = -(nearest.y + i >= 0 && nearest.y + i < in_size.y);
        inside[i] = LANES >= left ? columns & row : inside[i];
        beside[i] = LANES >= left ? row : beside[i];
      }
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const span levels = clamp((sums[i] + (1 << 11)) >> 12, (span)0, (span)WHITE);
      Range band = {levels, levels};
      if (!how.backwards && bits_of(~inside[i])) {
        const Range beyond =
            range_beyond(sides + how.plane * GST_CL_SIDES, in_size, at.x, top + i, beside[i]);
        band = (Range){inside[i] ? levels : beyond.least, inside[i] ? levels : beyond.most};
      }
      if (how.lower && top + i < in_size.y)
        store(FRAME(lower), at.x, top + i, band.least);
      if (how.upper && top + i < in_size.y)
        store(FRAME(upper), at.x, top + i, band.most);
    }
  }
}
