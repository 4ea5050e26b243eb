/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares each pixel with the mean of its neighbours, for any radius. */
#include "common/arithmetic.h"
#include "regions/stage.h"

/* It takes two launches, whose cost hardly depends on the radius. The first stores running totals
 * along each row, of pixels and of their squares, so that the sum of any stretch is a difference.
 * The totals wrap around, which no difference shows. The second slides windows down the columns. */

#define SQUARES(totals, layout, height)                                                            \
  ((global SQUARE *)((totals) + (size_t)(layout).pitch * (height)))

#if SPAN == 16
#define DEFINE_SCAN(name, type)                                                                    \
  INLINE type##16 name(type##16 v) {                                                               \
    v += (type##16)((type)0, v.s01234567, v.s89ab, v.scde);                                        \
    v += (type##16)((type##2)0, v.s01234567, v.s89ab, v.scd);                                      \
    v += (type##16)((type##4)0, v.s01234567, v.s89ab);                                             \
    return v + (type##16)((type##8)0, v.lo);                                                       \
  }
#define LAST(v) (v).sf
#else
#define DEFINE_SCAN(name, type)                                                                    \
  INLINE type##8 name(type##8 v) {                                                                 \
    v += (type##8)((type)0, v.s0123, v.s456);                                                      \
    v += (type##8)((type##2)0, v.s0123, v.s45);                                                    \
    return v + (type##8)((type##4)0, v.lo);                                                        \
  }
#define LAST(v) (v).s7
#endif
DEFINE_SCAN(scan_uint, uint)
DEFINE_SCAN(scan_ulong, ulong)

/* A work-group does a row. Each item sums its stretch, learns from the others what came before it,
 * and then writes the stretch's totals. */
kernel void row_totals(INPUT(in), global uint *totals, GstClWindow layout,
                       local ulong2 *stretches) {
  const int y = get_group_id(1), item = get_local_id(0);
  const int length = (layout.pitch / SPAN + get_local_size(0) - 1) / get_local_size(0) * SPAN;
  const int start = item * length, end = min(start + length, layout.pitch);
  ulong2 before = 0;

#if !SERIAL
  for (int i = start; i < end; i += SPAN) {
    const span pixels = load(FRAME(in), i - layout.margin, y);
    before += (ulong2)(sum_of(pixels), total_of(squared(pixels)));
  }
  stretches[item] = before;
  barrier(CLK_LOCAL_MEM_FENCE);
  before = 0;
  for (int i = 0; i < item; i++)
    before += stretches[i];
#endif

  uint total = before.x;
  SQUARE square_total = before.y;
  for (int i = start; i < end; i += SPAN) {
    const size_t index = ((size_t)y * layout.pitch + i) / SPAN;
    const span pixels = load(FRAME(in), i - layout.margin, y);
    const uint_span sums = scan_uint(AS(uint)(pixels));
    ((global uint_span *)totals)[index] = sums + total;
    total += LAST(sums);
    if (layout.hundredths) {
      const square_span squares = JOIN(scan_, SQUARE)(squared(pixels));
      ((global square_span *)SQUARES(totals, layout, in_size.y))[index] = squares + square_total;
      square_total += LAST(squares);
    }
  }
}

/* The sums from x - radius to x + radius in row y, for a span of x. `column` points at x in row 0.
 */
#define STRETCH(column, layout, height, y, radius)                                                 \
  (VLOAD(0, (column) + (size_t)clamp(y, 0, (height)-1) * (layout).pitch + (radius)) -              \
   VLOAD(0, (column) + (size_t)clamp(y, 0, (height)-1) * (layout).pitch - (radius)-1))

/* In 256ths of a level. `column` points at the box's centre column in row 0. */
INLINE uint fine_mean(global const uint *column, GstClWindow layout, int height, int y,
                      int radius) {
  uint sum = 0;
  for (int v = y - radius; v <= y + radius; v++) {
    global const uint *row = column + (size_t)clamp(v, 0, height - 1) * layout.pitch;
    sum += row[radius] - row[-radius - 1];
  }
  return 256 * (ulong)sum / ((2 * radius + 1) * (2 * radius + 1));
}

#define POINTS (GST_CL_TEXTURE_GRID * GST_CL_TEXTURE_GRID)
#define NOT_INSPECTED UINT_MAX

/* One work-group finds what "texture" takes off the map, from the median deviation at the grid's
 * inspected points. A defect, however strong, hardly moves that. The deviation is that of a
 * wider box than the map's, so that structure weighs more than noise does. */
kernel void measure_texture(global const uint *totals, GstClWindow layout, int width, int height,
                            int4 roi, global const uint *area, global int *forgiven) {
  local uint deviations[POINTS];
  for (int i = get_local_id(0); i < POINTS; i += get_local_size(0)) {
    const int x = roi.x + roi.z * (2 * (i % GST_CL_TEXTURE_GRID) + 1) / (2 * GST_CL_TEXTURE_GRID);
    const int y = roi.y + roi.w * (2 * (i / GST_CL_TEXTURE_GRID) + 1) / (2 * GST_CL_TEXTURE_GRID);
    global const uint *column = totals + layout.margin + x;
    const uint mean = fine_mean(column, layout, height, y, layout.radius);
    const uint off = abs_diff(fine_mean(column, layout, height, y, layout.grain), mean);
    const bool inspected = area[y * ((width + 31) / 32) + x / 32] >> x % 32 & 1;
    deviations[i] = !inspected        ? NOT_INSPECTED
                    : layout.relative ? 25600 * (ulong)off / max(mean, 256u)
                                      : off;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int i = get_local_id(0); i < POINTS; i += get_local_size(0)) {
    const uint own = deviations[i];
    int rank = 0, count = 0;
    for (int j = 0; j < POINTS; j++) {
      rank += (deviations[j] < own) | ((deviations[j] == own) & (j < i));
      count += deviations[j] != NOT_INSPECTED;
    }
    if (rank == count / 2)
      *forgiven = count ? own * (ulong)layout.texture / 25600 : 0;
  }
}

/* floor(hundredths / 100 x the standard deviation of n values), or more than WHITE. A float
 * estimate decides, unless it is very near a whole number. Then squares are compared; they wrap
 * around, but their difference is small and so comes out right. */
INLINE span allowance(span sum, square_span squares, int n, int hundredths) {
  const ulong_span wide = CONVERT(ulong)(AS(uint)(sum));
  const ulong_span scatter = CONVERT(ulong)(squares) * (ulong)n - wide * wide;
  const float_span exact = ROOT(CONVERT(float)(AS(long)(scatter))) * (hundredths / (100.0f * n));
  const float_span estimate = exact < WHITE + 1.5f ? exact : (float_span)(WHITE + 1.5f);
  const span whole = nearest(estimate);
  const float_span beyond = estimate - CONVERT(float)(whole);
  const span unsure = fabs(beyond) < 2e-6f * estimate;
  span below = beyond < 0;
  if (or_of(unsure)) {
    /* A lane at a time, which takes few registers. */
#pragma nounroll
    for (int i = 0; i < SPAN; i++) {
      const span lane = LANES == i;
      const ulong one_sum = (uint)or_of(sum & lane), root = or_of(whole & lane) * (100UL * n);
      const ulong one_scatter = total_of(squares & CONVERT(SQUARE)(lane)) * n - one_sum * one_sum;
      const long excess = one_scatter * (ulong)(hundredths * hundredths) - root * root;
      below = lane & unsure ? (span)(excess < 0 ? -1 : 0) : below;
    }
  }
  return whole + below;
}

/* An item does a strip of SPAN x layout.strip pixels. Its windows first have to fill, so the host
 * makes strips longer for a greater radius. */
INLINE void slide(const bool with_sigma, INPUT(in), STAGE_PARAMETERS(stage),
                  global const uint *totals, GstClWindow layout, global const int *texture) {
  const int forgiven = layout.texture ? *texture : 0;
  const int2 at = (int2)(get_global_id(0) * SPAN, get_global_id(1) * layout.strip);
  if (outside(at, in_size))
    return;
  const int radius = layout.radius, smooth = layout.smooth, height = in_size.y;
  const int n = (2 * radius + 1) * (2 * radius + 1) - 1, box = (2 * smooth + 1) * (2 * smooth + 1);
  global const uint *sums = totals + layout.margin + at.x;
  global const SQUARE *squares = SQUARES(totals, layout, height) + layout.margin + at.x;

  const span at_side = at.x + LANES < radius | at.x + LANES >= in_size.x - radius;
  uint_span window = 0, centre = 0;
  square_span square_window = 0;
  for (int y = at.y - radius; y < at.y + radius; y++) {
    window += STRETCH(sums, layout, height, y, radius);
    if (with_sigma)
      square_window += STRETCH(squares, layout, height, y, radius);
  }
  for (int y = at.y - smooth; y < at.y + smooth; y++)
    centre += STRETCH(sums, layout, height, y, smooth);

  for (int y = at.y; y < min(at.y + layout.strip, height); y++) {
    const span pixels = load(FRAME(in), at.x, y);
    window += STRETCH(sums, layout, height, y + radius, radius);
    const span sum = AS(int)(window) - pixels;
    window -= STRETCH(sums, layout, height, y - radius, radius);

    span allowed = 0;
    if (with_sigma) {
      square_window += STRETCH(squares, layout, height, y + radius, radius);
      allowed = allowance(sum, square_window - squared(pixels), n, layout.hundredths);
      square_window -= STRETCH(squares, layout, height, y - radius, radius);
    }

    span value = pixels;
    if (smooth) {
      centre += STRETCH(sums, layout, height, y + smooth, smooth);
      value = divide_by(AS(int)(centre) + box / 2, box);
      centre -= STRETCH(sums, layout, height, y - smooth, smooth);
    }
    const span excess = n * value - sum;
    span map = max(divide_by(max(excess, -excess) + n - 1, n) - allowed, (span)0);
    if (layout.relative) {
      const span mean = max(divide_by(sum + n / 2, n), (span)1);
      map = divide(min(100 * map, 255 * mean), mean, 1 / CONVERT(float)(mean));
    }
    /* A part's own outline is most likely at the border, where the window is one-sided too. */
    const span at_border = at_side | -(y < radius || y >= height - radius);
    map = max(map - forgiven - (2 * forgiven & at_border), (span)0);
    emit(STAGE(stage), at.x, y, pixels, excess < 0 ? -map : map);
  }
}

/* Apart, because the 64-bit arithmetic of sigma takes many registers even where it is not run. */
#define DEFINE_SLIDE(name, with_sigma)                                                             \
  kernel void name(INPUT(in), STAGE_PARAMETERS(stage), global const uint *totals,                  \
                   GstClWindow layout, global const int *texture) {                                \
    slide(with_sigma, FRAME(in), STAGE(stage), totals, layout, texture);                           \
  }
DEFINE_SLIDE(any_neighbours, false)
DEFINE_SLIDE(any_neighbours_with_sigma, true)
