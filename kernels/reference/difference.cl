/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares a frame with a reference. */
#include "common/arithmetic.h"
#include "common/totals.h"
#include "reference/shifts.h"
#include "regions/stage.h"

/* As in gst/vision/reference/lighting.h. */
#define GAIN_BITS 14
enum { COUNT, FRAME_SUM, FRAME_SQUARES, SUM, SQUARES, CROSS, MOMENTS };

/* When only the map is wanted. An item does ROWS spans. */
kernel void only_difference(INPUT(in), OUTPUT(out), INPUT(reference)) {
  FOR_EACH_SPAN (x, y, in_size) {
    const VECTOR(PIXEL) a = CONVERT(PIXEL)(load(FRAME(in), x, y)),
                        b = CONVERT(PIXEL)(load(FRAME(reference), x, y));
    store(FRAME(out), x, y, CONVERT(int)(max(a, b) - min(a, b)));
  }
}

/* With no options. An item does ROWS spans. */
kernel void difference(INPUT(in), STAGE_PARAMETERS(stage), INPUT(reference)) {
  FOR_EACH_SPAN (x, y, in_size) {
    const span pixels = load(FRAME(in), x, y);
    emit(STAGE(stage), x, y, pixels, pixels - load(FRAME(reference), x, y));
  }
}

/* The reference in the frame's light: `light` starts with the gain and the offset. */
INLINE span lit(span levels, int4 light) {
  return ((levels * light.x + (1 << (GAIN_BITS - 1))) >> GAIN_BITS) + light.y;
}

/* An item does a patch of SPAN x ROWS pixels. `banded` is 0 if low and high are one frame. Where
 * the reference was clipped, its true level is unknown, so the band stays open on that side. */
kernel void distance_from_band(INPUT(in), STAGE_PARAMETERS(stage), INPUT(low), INPUT(high),
                               int banded, global const int2 *shifts, int n, int4 light) {
  const int2 at = patch_origin();
  if (outside(at, in_size))
    return;
  const int2 tiles = tiles_under(at.x, in_size.x, n);
  for (int y = at.y; y < min(at.y + ROWS, in_size.y); y++) {
    const span pixels = load(FRAME(in), at.x, y);
    const Shifted below = load_shifted(FRAME(low), at.x, y, shifts, n, tiles, -1);
    span least = below.pixels, most = least;
    if (banded)
      most = load_shifted(FRAME(high), at.x, y, shifts, n, tiles, -1).pixels;
    if (light.x != 1 << GAIN_BITS || light.y) {
      least = least == 0 ? least : min(lit(least, light), (span)WHITE);
      most = most == WHITE ? most : max(lit(most, light), (span)0);
    }
    emit(STAGE(stage), at.x, y, pixels, (pixels - min(max(pixels, least), most)) & below.inside);
  }
}

/* The sums for a line fit of the frame against the reference. They take the inspected pixels that
 * are not clipped and lie within light.z of the last fit. A work-group does ROWS rows. */
kernel void measure_light(INPUT(in), INPUT(reference), global const span_bits *area,
                          global const int2 *shifts, int n, int4 light, global uint *totals,
                          local ulong *table) {
  uint count = 0;
  span frame_sum = 0, sum = 0;
  square_span frame_squares = 0, squares = 0, cross = 0;
  const int top = get_group_id(1) * ROWS;
  for (int x = get_local_id(0) * SPAN; x < in_size.x; x += get_local_size(0) * SPAN) {
    const int2 tiles = tiles_under(x, in_size.x, n);
    for (int y = top; y < min(top + ROWS, in_size.y); y++) {
      const span pixels = load(FRAME(in), x, y);
      const Shifted under = load_shifted(FRAME(reference), x, y, shifts, n, tiles, -1);
      const span off = pixels - lit(under.pixels, light);
      const span used = lanes_of(area[span_index(in_size.x, x, y)]) & under.inside & pixels > 0 &
                        pixels < WHITE & max(off, -off) <= light.z;
      const span f = pixels & used, r = under.pixels & used;
      count += popcount(bits_of(used));
      frame_sum += f;
      sum += r;
      frame_squares += squared(f);
      squares += squared(r);
      cross += product(f, r);
    }
  }

  local ulong *shares = SHARES(table, MOMENTS);
  shares[COUNT] = count;
  shares[FRAME_SUM] = long_sum_of(CONVERT(ulong)(frame_sum));
  shares[SUM] = long_sum_of(CONVERT(ulong)(sum));
  shares[FRAME_SQUARES] = total_of(frame_squares);
  shares[SQUARES] = total_of(squares);
  shares[CROSS] = total_of(cross);
  add_shares(totals, table, MOMENTS);
}
