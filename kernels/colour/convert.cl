/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Between the frames that cameras send and planes. An item does ROWS spans. Where only one plane
 * goes out, the three outputs are the same frame, and only the first is written. */
#include "colour/params.h"
#include "common/pixels.h"

#define PLANES OUTPUT(first), OUTPUT(second), OUTPUT(third)
#define PASS_PLANES FRAME(first), FRAME(second), FRAME(third)

INLINE span distance_from(span levels, uint color) {
  const span level = color & 255;
  return max(levels - level, level - levels);
}

INLINE span selected(GstClSelection selection, span r, span g, span b) {
  if (selection.channel == GST_CL_CHANNEL_LUMA)
    return (299 * r + 587 * g + 114 * b + 500) / 1000;
  if (selection.channel == GST_CL_CHANNEL_DISTANCE)
    return max(max(distance_from(r, selection.color >> 16), distance_from(g, selection.color >> 8)),
               distance_from(b, selection.color));
  return selection.channel == GST_CL_CHANNEL_GREEN  ? g
         : selection.channel == GST_CL_CHANNEL_BLUE ? b
                                                    : r;
}

INLINE void give(PLANES, GstClSelection selection, int x, int y, span r, span g, span b) {
  store(FRAME(first), x, y, selected(selection, r, g, b));
  if (selection.channel >= GST_CL_CHANNEL_ALL) {
    store(FRAME(second), x, y, g);
    store(FRAME(third), x, y, b);
  }
}

INLINE span component(global const uchar *raw, GstClComponent c, int x, int y, int width) {
  raw += c.offset + (y >> c.shift_y) * c.stride;
  int levels[SPAN];
#pragma unroll
  for (int i = 0; i < SPAN; i++)
    levels[i] = raw[(min(x + i, width - 1) >> c.shift_x) * c.step];
  return VLOAD(0, levels);
}

INLINE span level_of(span scaled) {
  return min(max(scaled >> GST_CL_YUV_BITS, (span)0), (span)255);
}

/* A pixel has the chroma of the sample that it lies in. */
kernel void unpack(global const uchar *raw, GstClPacking packing, GstClSelection selection,
                   PLANES) {
  FOR_EACH_SPAN (x, y, first_size) {
    span a = component(raw, packing.first, x, y, first_size.x), b = a, c = a;
    if (!packing.is_yuv || selection.channel != GST_CL_CHANNEL_LUMA) {
      b = component(raw, packing.second, x, y, first_size.x);
      c = component(raw, packing.third, x, y, first_size.x);
    }
    if (packing.is_yuv && selection.channel != GST_CL_CHANNEL_LUMA &&
        selection.channel != GST_CL_CHANNEL_COMPONENTS) {
      const span grey = (a - packing.black) * packing.y + (1 << (GST_CL_YUV_BITS - 1));
      const span u = b - 128, v = c - 128;
      a = level_of(grey + packing.red_v * v);
      b = level_of(grey - packing.green_u * u - packing.green_v * v);
      c = level_of(grey + packing.blue_u * u);
    }
    give(PASS_PLANES, selection, x, y, a, b, c);
  }
}

/* A row's pixels, and the sums of their left and right neighbours. Beyond its border the mosaic is
 * mirrored about the last pixel, which keeps each colour in its place. */
INLINE span row_of(INPUT(mosaic), int x, int y, span *sides) {
  span taps[3];
  load_taps(FRAME(mosaic), x, y < 0 ? 1 : y < mosaic_size.y ? y : mosaic_size.y - 2, 1, taps);
  *sides =
      (x + LANES == 0 ? taps[2] : taps[0]) + (x + LANES == mosaic_size.x - 1 ? taps[0] : taps[2]);
  return taps[1];
}

/* Bilinear, rounded. An item does a patch, and keeps the last three rows in registers. */
kernel void demosaic(INPUT(mosaic), int red_x, int red_y, GstClSelection selection, PLANES) {
  const int2 at = patch_origin();
  if (outside(at, mosaic_size))
    return;
  span above_sides, sides, below_sides;
  span above = row_of(FRAME(mosaic), at.x, at.y - 1, &above_sides);
  span here = row_of(FRAME(mosaic), at.x, at.y, &sides);
  for (int y = at.y; y < min(at.y + ROWS, mosaic_size.y); y++) {
    const span below = row_of(FRAME(mosaic), at.x, y + 1, &below_sides);
    const bool red_row = (y & 1) == red_y;
    const span on_green = (LANES & 1) == (red_row ? 1 - red_x : red_x);
    const span green = on_green ? here : (sides + above + below + 2) >> 2;
    const span this_rows = on_green ? (sides + 1) >> 1 : here;
    const span other = on_green ? (above + below + 1) >> 1 : (above_sides + below_sides + 2) >> 2;
    give(PASS_PLANES, selection, at.x, y, red_row ? this_rows : other, green,
         red_row ? other : this_rows);
    above = here, above_sides = sides;
    here = below, sides = below_sides;
  }
}

/* For Y444, or for RGBx, whose fourth byte becomes 255. An item does a pixel. */
kernel void pack(INPUT(first), INPUT(second), INPUT(third), GstClPacking packing,
                 global uchar *raw) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (outside((int2)(x, y), first_size))
    return;
  raw += y * packing.first.stride + x * packing.first.step;
  raw[packing.first.offset] = load_pixel(FRAME(first), x, y);
  raw[packing.second.offset] = load_pixel(FRAME(second), x, y);
  raw[packing.third.offset] = load_pixel(FRAME(third), x, y);
  if (packing.first.step == 4)
    raw[3] = 255;
}
