/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters a picture of floats for the code reader, and stretches it to 8 bits. An item handles SPAN
 * pixels of a row, but in find_range(), where it has a whole row. */
#include "code/filters.h"
#include "common/spans.h"

/* One direction of a square filter: `step` is 1, 0 or 0, 1. */
kernel void filter(global const float *in, global float *out, int2 size, int2 step, int type,
                   int radius) {
  const int left = get_global_id(0) * SPAN, y = get_global_id(1);
  if (y >= size.y)
    return;
  for (int x = left; x < min(left + SPAN, size.x); x++) {
    const float own = in[y * size.x + x];
    float least = own, most = own, sum = 0;
    for (int i = -radius; i <= radius; i++) {
      const float level = in[min(max(y + i * step.y, 0), size.y - 1) * size.x +
                             min(max(x + i * step.x, 0), size.x - 1)];
      least = level < least ? level : least;
      most = level > most ? level : most;
      sum += level;
    }
    const float mean = sum / (2 * radius + 1);
    out[y * size.x + x] = type == GST_CL_CODE_MINIMUM   ? least
                          : type == GST_CL_CODE_MAXIMUM ? most
                          : type == GST_CL_CODE_BLUR    ? mean
                                                        : own + 2 * (own - mean);
  }
}

/* `range` starts as zeros, and gets the highest level and the negated lowest, plus BIAS. */
#define BIAS (1 << 22)
kernel void find_range(global const float *in, int2 size, global int *range) {
  const int y = get_global_id(0);
  if (y >= size.y || get_global_id(1) > 0)
    return;
  float least = INFINITY, most = -INFINITY;
  for (int x = 0; x < size.x; x++) {
    const float level = in[y * size.x + x];
    least = level < least ? level : least;
    most = level > most ? level : most;
  }
  atomic_max(range, BIAS + (int)ceil(most));
  atomic_max(range + 1, BIAS - (int)floor(least));
}

/* The output has a white margin on each side. */
kernel void stretch(global const float *in, global uchar *out, int2 size, global const int *range,
                    int margin, int invert) {
  const int left = get_global_id(0) * SPAN, y = get_global_id(1);
  const int2 whole = size + 2 * margin;
  if (y >= whole.y)
    return;
  const int least = BIAS - range[1];
  const float gain = 255.0f / max(range[0] - BIAS - least, 1);
  for (int x = left; x < min(left + SPAN, whole.x); x++) {
    int level = 255;
    if (x >= margin && y >= margin && x < size.x + margin && y < size.y + margin) {
      level = (int)((in[(y - margin) * size.x + x - margin] - least) * gain + 0.5f);
      level = invert ? 255 - level : level;
    }
    out[y * whole.x + x] = level;
  }
}
