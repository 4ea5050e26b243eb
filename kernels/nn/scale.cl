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

/* A GPU waits for this many rows together. */
#define TAPS_AT_ONCE (SERIAL ? 1 : 6)

/* Blends the rows under `taps` in one span of each plane. */
INLINE void blend_rows(INPUT(red), INPUT(green), INPUT(blue), global const span_bits *area,
                       GstClScaling s, Taps taps, int x, local floats *blended, int spans) {
  floats sums[3] = {(floats)0, (floats)0, (floats)0}, hidden = 0;
  float weights = 0;
  for (int first = taps.first; first < taps.end; first += TAPS_AT_ONCE) {
    UNROLLED (i, TAPS_AT_ONCE) {
      const int tap = first + i, row = s.top + LESSER(tap, taps.end - 1);
      const float weight = tap < taps.end ? weight_of(taps, tap) : 0;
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
  }
  UNROLLED (plane, 3)
    if (plane < s.planes)
      blended[plane * spans] = (sums[plane] * (1 / s.white) + hidden * NEUTRAL) * (1 / weights);
}

/* A pixel of three colours and a zero. `blended` begins with column `first` of the rectangle. */
INLINE float4 blend_columns(local const float *blended, int spans, int first, GstClScaling s,
                            Taps taps) {
  const int plane = s.planes == 3 ? spans * SPAN : 0;
  float4 sum = 0;
  for (int tap = taps.first; tap < taps.end; tap++) {
    local const float *at = blended + (tap - first);
    sum += weight_of(taps, tap) * (float4)(at[0], at[plane], at[2 * plane], 1);
  }
  if (s.greyed)
    sum.xyz = 0.299f * sum.x + 0.587f * sum.y + 0.114f * sum.z;
  return ((float4)(sum.xyz / sum.w, 0) - MEAN) / DEVIATION;
}

/* A group makes `length` pixels of one row. `blended` has `spans` for each plane. */
kernel void scale(INPUT(red), INPUT(green), INPUT(blue), global const span_bits *area,
                  GstClScaling s, int length, global NUMBER *memory, GstClStrides out,
                  local floats *blended, int spans) {
  const int y = get_group_id(1), left = get_group_id(0) * length;
  const int count = LESSER(s.scaled_width - left, length);
  const int first = (s.left + taps_of(left, s.width, s.scaled_width).first) / SPAN * SPAN;
  const int end = s.left + taps_of(left + count - 1, s.width, s.scaled_width).end;
  const Taps rows = taps_of(y, s.height, s.scaled_height);
  FOR_GROUP (i, (end - first + SPAN - 1) / SPAN) {
    if (s.planes == 1 && !s.masked) /* so that the compiler drops the tests from the loop */
      blend_rows(FRAME(red), FRAME(red), FRAME(red), area,
                 (GstClScaling){0, s.top, .planes = 1, .white = s.white}, rows, first + i * SPAN,
                 blended + i, spans);
    else
      blend_rows(FRAME(red), FRAME(green), FRAME(blue), area, s, rows, first + i * SPAN,
                 blended + i, spans);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_GROUP (i, count) {
    const Taps columns = taps_of(left + i, s.width, s.scaled_width);
    STORE_FOUR(blend_columns((local const float *)blended, spans, first - s.left, s, columns),
               memory + offset_in(out, left + i, y));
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
