/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Enlarges the map's cells to the frame's pixels, for the region stage, and finds their peak. An
 * item has SPAN x ROWS pixels. Most lie between two rows of cells, which it then blends only once.
 */
#include "nn/numbers.h"
#include "novelty/parameters.h"
#include "regions/stage.h"

/* A row of cells, at the span's pixels. */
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

/* No pixel of the item has a higher value. `at` is where its columns lie among the cells. */
INLINE float bound(global const float *values, int across, int down, floats at, float top,
                   float bottom) {
  float most = 0;
  for (int y = min((int)top, down - 1); y <= min((int)bottom + 1, down - 1); y++)
    for (int x = least_of(at); x <= min((int)greatest_of(at) + 1, across - 1); x++)
      most = GREATER(values[y * across + x], most);
  return most;
}

INLINE float cell_row(int4 roi, int down, int y) {
  return GREATER((y - roi.y + 0.5f) * down / roi.w - 0.5f, 0.0f);
}

/* The first pixel of a cell, and the one after its last. */
INLINE int2 pixels_of(int cell, int cells, int start, int length) {
  const int first = cell * length / cells;
  return start + (int2)(first, max((cell + 1) * length / cells, first + 1));
}

/* `roi` is x, y, width and height. The map is rounded up, so a pixel is flagged exactly if the
 * score is above the threshold. If `across` is 0, there are no values, and the map is 0. */
kernel void enlarge(INPUT(in), STAGE_PARAMETERS(stage), int4 roi, int across, int down, int masked,
                    global GstClNoveltyHead *head) {
  const int2 origin = patch_origin();
  if (outside(origin, in_size))
    return;
  global const float *values = (global const float *)(head + 1);
  const span columns = origin.x + LANES;
  floats at = (CONVERT(float)(columns - roi.x) + 0.5f) * ((float)across / roi.z) - 0.5f;
  at = GREATER(at, (floats)0);
  at = LESSER(at, (floats)(across - 1));

  /* Where some pixel is within 1/16 of the highest cell's centre, the peak is nearly that cell's.
   * Most items can then neither have it nor be flagged. With a `peak_cell`, it is known already. */
  const bool dense = across && !masked && roi.z >= 8 * across && roi.w >= 8 * down;
  const float least_peak = across && head->peak_cell >= 0 ? FLT_MAX
                           : dense                        ? 0.85f * head->peak
                                                          : 0;
  const bool matters = across && (stage.paint == GST_CL_PAINT_MAP ||
                                  bound(values, across, down, at, cell_row(roi, down, origin.y),
                                        cell_row(roi, down, origin.y + ROWS - 1)) >=
                                      LESSER(least_peak, stage.threshold));
  const bool has_peak = matters && head->peak_cell >= 0;
  const float highest = has_peak ? head->peak : FLT_MAX;
  const int2 peak_x = has_peak ? pixels_of(head->peak_cell % across, across, roi.x, roi.z) : 0;
  const int2 peak_y = has_peak ? pixels_of(head->peak_cell / across, down, roi.y, roi.w) : 0;

  floats upper = 0, lower = 0, peak = 0;
  int blended = -1;
  for (int y = origin.y; y < min(origin.y + ROWS, in_size.y); y++) {
    const uint inspected = matters ? stage_area[span_index(in_size.x, origin.x, y)] : 0;
    floats value = 0;
    if (inspected) {
      const float exact = cell_row(roi, down, y);
      if ((int)exact != blended) {
        blended = min((int)exact, down - 1);
        upper = blend_row(values + blended * across, across, at);
        lower = blend_row(values + min(blended + 1, down - 1) * across, across, at);
      }
      value = upper + (lower - upper) * (exact - blended);
      if (y >= peak_y.x && y < peak_y.y)
        value = (columns >= peak_x.x) & (columns < peak_x.y) ? (floats)highest : value;
      value = lanes_of(inspected) ? LESSER(value, (floats)highest) : (floats)0;
      peak = GREATER(value, peak);
    }
    value = LESSER(value, (floats)USHRT_MAX);
    const span whole = CONVERT(int)(value);
    emit(STAGE(stage), origin.x, y, load(FRAME(in), origin.x, y),
         CONVERT(float)(whole) < value ? whole + 1 : whole);
  }

  if (!has_peak && greatest_of(peak) > least_peak)
    atomic_max((global uint *)&head->score, as_uint(greatest_of(peak)));
}
