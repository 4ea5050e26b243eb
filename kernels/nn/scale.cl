/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scales a rectangle of the frame to the picture that the network takes, with a triangular filter
 * as wide as the reduction, so that fine texture does not alias. Rows are blended first, because
 * that can be done a span at a time and leaves few pixels for the columns. */
#include "common/plane.h"
#include "nn/numbers.h"

/* Of the pictures that the network was trained on. */
#define MEAN ((float4)(0.485f, 0.456f, 0.406f, 0))
#define DEVIATION ((float4)(0.229f, 0.224f, 0.225f, 1))
/* What is masked out is painted this grey, so that it cannot affect its surroundings. */
#define NEUTRAL 0.45f

typedef struct {
  int first, end;
  float centre, slope;
} Taps;

INLINE Taps taps_of(int at, int from, int to) {
  const float step = (float)from / to, reach = GREATER(step, 1.0f), centre = (at + 0.5f) * step;
  return (Taps){max((int)(centre - reach + 0.5f), 0), min((int)(centre + reach + 0.5f), from),
                centre - 0.5f, 1 / reach};
}

INLINE float weight_of(Taps taps, int at) {
  const float offset = (at - taps.centre) * taps.slope;
  return 1 - GREATER(offset, -offset);
}

/* Between the passes, each plane's rows hold the spans that the rectangle touches. */
INLINE int spans_across(GstClScaling s) {
  return (s.left % SPAN + s.width + SPAN - 1) / SPAN;
}

/* An item blends one span of each plane; on a CPU, a whole row of them. */
kernel void blend_rows(INPUT(red), INPUT(green), INPUT(blue), global const span_bits *area,
                       GstClScaling s, global floats *rows) {
  const int y = get_global_id(1), across = spans_across(s);
  if (get_global_id(0) >= across || y >= s.scaled_height)
    return;
  const Taps taps = taps_of(y, s.height, s.scaled_height);
  for (int i = get_global_id(0); i < (SERIAL ? across : get_global_id(0) + 1); i++) {
    const int x = (s.left / SPAN + i) * SPAN;
    floats sums[3] = {(floats)0, (floats)0, (floats)0}, hidden = 0;
    float weights = 0;
    for (int tap = taps.first; tap < taps.end; tap++) {
      const int row = s.top + tap;
      const float weight = weight_of(taps, tap);
      floats shown = weight;
      if (s.masked) {
        shown = lanes_of(area[span_index(red_size.x, x, row)]) ? shown : (floats)0;
        hidden += weight - shown;
      }
      weights += weight;
      sums[0] += shown * CONVERT(float)(load(FRAME(red), x, row));
      if (s.planes == 3) {
        sums[1] += shown * CONVERT(float)(load(FRAME(green), x, row));
        sums[2] += shown * CONVERT(float)(load(FRAME(blue), x, row));
      }
    }
#pragma unroll
    for (int plane = 0; plane < 3; plane++)
      if (plane < s.planes)
        rows[(plane * s.scaled_height + y) * across + i] =
            (sums[plane] * (1 / s.white) + hidden * NEUTRAL) * (1 / weights);
  }
}

/* An item makes one pixel, of three colours and a zero; on a CPU, a row of them. */
kernel void blend_columns(global const float *rows, GstClScaling s, global NUMBER *memory,
                          GstClStrides out) {
  const int y = get_global_id(1), pitch = spans_across(s) * SPAN;
  if (get_global_id(0) >= s.scaled_width || y >= s.scaled_height)
    return;
  const int plane = s.planes == 3 ? s.scaled_height * pitch : 0;
  rows += y * pitch + s.left % SPAN;
  for (int x = get_global_id(0); x < (SERIAL ? s.scaled_width : get_global_id(0) + 1); x++) {
    const Taps taps = taps_of(x, s.width, s.scaled_width);
    float4 sum = 0;
    for (int tap = taps.first; tap < taps.end; tap++)
      sum +=
          weight_of(taps, tap) * (float4)(rows[tap], rows[plane + tap], rows[2 * plane + tap], 1);
    if (s.greyed)
      sum.xyz = 0.299f * sum.x + 0.587f * sum.y + 0.114f * sum.z;
    STORE_FOUR(((float4)(sum.xyz / sum.w, 0) - MEAN) / DEVIATION, memory + offset_in(out, x, y));
  }
}

/* An item finds one patch's mean colour, from 0 to 1. */
kernel void thumbnail(global const NUMBER *memory, GstClStrides in, int width, int height, int side,
                      global float4 *out, int first) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height)
    return;
  float4 sum = 0;
  for (int i = 0; i < side * side; i++)
    sum += LOAD_FOUR(memory + offset_in(in, x * side + i % side, y * side + i / side));
  out[first + y * width + x] = sum / (side * side) * DEVIATION + MEAN;
}
