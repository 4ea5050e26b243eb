/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Enlarges the places' values to the frame's pixels, for the region stage, and finds their peak. An
 * item has a patch. Most patches lie between two rows of places, which it then blends only once. */
#include "nn/numbers.h"
#include "novelty/parameters.h"
#include "regions/stage.h"

/* A row of places, at the span's pixels. */
INLINE floats blend_row(global const float *row, int across, floats at) {
  const span first = CONVERT(int)(at);
  int firsts[SPAN];
  float lefts[SPAN], rights[SPAN];
  VSTORE(first, 0, firsts);
#pragma unroll
  for (int i = 0; i < SPAN; i++) {
    lefts[i] = row[firsts[i]];
    rights[i] = row[firsts[i] + (firsts[i] + 1 < across)];
  }
  const floats left = VLOAD(0, lefts);
  return left + (VLOAD(0, rights) - left) * (at - CONVERT(float)(first));
}

/* No pixel of the patch has a higher value. `at` is where its columns lie among the places. */
INLINE float bound(global const float *values, int across, int down, floats at, float top,
                   float bottom) {
  float most = 0;
  for (int y = min((int)top, down - 1); y <= min((int)bottom + 1, down - 1); y++)
    for (int x = least_of(at); x <= min((int)greatest_of(at) + 1, across - 1); x++)
      most = GREATER(values[y * across + x], most);
  return most;
}

INLINE float place_row(GstClScaling s, int down, int y) {
  return GREATER((y - s.top + 0.5f) * down / s.height - 0.5f, 0.0f);
}

/* `s` scales to places. The map is rounded up, so a pixel is flagged exactly if the score is above
 * the threshold. Without `rated`, there are no values, and it is 0. */
kernel void enlarge(INPUT(in), STAGE_PARAMETERS(stage), GstClScaling s, int rated,
                    global GstClNoveltyHead *head) {
  const int2 origin = patch_origin();
  if (outside(origin, in_size))
    return;
  global const float *values = (global const float *)(head + 1);
  const int across = s.scaled_width, down = s.scaled_height;
  const span columns = origin.x - s.left + LANES;
  floats at = (CONVERT(float)(columns) + 0.5f) * ((float)across / s.width) - 0.5f;
  at = GREATER(at, (floats)0);
  at = LESSER(at, (floats)(across - 1));

  /* Where some pixel is within 1/16 of the highest place's centre, the peak is nearly that place's.
   * Most patches can then neither have it nor be flagged. */
  const bool dense = rated && !s.masked && s.width >= 8 * across && s.height >= 8 * down;
  const float least_peak = dense ? 0.85f * head->peak : 0;
  const bool matters = rated && (stage.paint == GST_CL_PAINT_MAP ||
                                 bound(values, across, down, at, place_row(s, down, origin.y),
                                       place_row(s, down, origin.y + ROWS - 1)) >=
                                     LESSER(least_peak, stage.threshold));

  floats upper = 0, lower = 0, peak = 0;
  int blended = -1;
  for (int y = origin.y; y < min(origin.y + ROWS, in_size.y); y++) {
    const uint inspected = matters ? stage_area[span_index(in_size.x, origin.x, y)] : 0;
    floats value = 0;
    if (inspected) {
      const float exact = place_row(s, down, y);
      if ((int)exact != blended) {
        blended = min((int)exact, down - 1);
        upper = blend_row(values + blended * across, across, at);
        lower = blend_row(values + min(blended + 1, down - 1) * across, across, at);
      }
      value = upper + (lower - upper) * (exact - blended);
      value = lanes_of(inspected) ? LESSER(value, (floats)FLT_MAX) : (floats)0;
      peak = GREATER(value, peak);
    }
    value = LESSER(value, (floats)USHRT_MAX);
    const span whole = CONVERT(int)(value);
    emit(STAGE(stage), origin.x, y, load(FRAME(in), origin.x, y),
         CONVERT(float)(whole) < value ? whole + 1 : whole);
  }

  if (greatest_of(peak) > least_peak)
    atomic_max((global uint *)&head->score, as_uint(greatest_of(peak)));
}
