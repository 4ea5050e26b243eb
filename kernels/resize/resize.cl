/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resamples a rectangle of a frame into floats, with a triangle filter. An item makes SPAN pixels
 * of a row. */
#include "common/pixels.h"

/* Pixels outside `low` to `high` have no weight. */
INLINE float sample(INPUT(in), float2 at, float2 reach, int2 low, int2 high) {
  const int2 first = max(convert_int2(at - reach + 1), low);
  const int2 last = min(convert_int2(at + reach - 1e-3f), high);
  const float2 slope = 1 / reach;
  float sum = 0, weights = 0;
  for (int y = first.y; y <= last.y; y++) {
    const float down = 1 - fabs(y - at.y) * slope.y;
    for (int x = first.x; x <= last.x; x++) {
      const float weight = down * (1 - fabs(x - at.x) * slope.x);
      sum += weight * load_pixel(FRAME(in), x, y);
      weights += weight;
    }
  }
  return sum / weights;
}

/* `steps` has the input's steps for one to the right and one down, and `start` the input's position
 * for the output's 0, 0, then the filter's reach. `roi` and `inner` are left, top, right and
 * bottom, inclusive. `size` is the output's width, height and offset. `levels` is gain, bias and
 * fill. */
kernel void resize(INPUT(in), global float *out, float4 steps, float4 start, int4 roi, int4 inner,
                   int4 size, float4 levels) {
  const int left = get_global_id(0) * SPAN, y = get_global_id(1);
  if (y >= size.y)
    return;
  const bool is_copy = all(steps == (float4)(1, 0, 0, 1)) && all(start.xy == floor(start.xy));
  const int2 shift = convert_int2(start.xy);
  for (int x = left; x < min(left + SPAN, size.x); x++) {
    const bool is_inner = x >= inner.x && y >= inner.y && x <= inner.z && y <= inner.w;
    float level = levels.z;
    if (is_inner && is_copy) {
      level = load_pixel(FRAME(in), x + shift.x, y + shift.y);
    } else if (is_inner) {
      const float2 at = clamp(start.xy + steps.xy * (float)x + steps.zw * (float)y,
                              convert_float2(roi.xy), convert_float2(roi.zw));
      level = sample(FRAME(in), at, start.zw, roi.xy, roi.zw);
    }
    out[size.z + (size_t)y * size.x + x] = level * levels.x + levels.y;
  }
}
