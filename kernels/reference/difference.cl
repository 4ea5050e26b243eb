/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares a frame with a reference. In colour, the map is the largest of the planes' maps. */
#include "reference/light.h"
#include "reference/shifts.h"
#include "regions/stage.h"

/* When only the map of one plane is wanted. On a GPU an item does ROWS spans. A CPU has nothing to
 * do but move the pixels, so its item does ROWS whole rows, and never widens them. */
kernel void only_difference(INPUT(in), OUTPUT(out), INPUT(reference)) {
#if SERIAL
  const int top = get_global_id(1) * ROWS, width = in_size.x;
  for (int y = top; y < min(top + ROWS, in_size.y); y++) {
    global const PIXEL *a = in + (size_t)y * in_size.z,
                       *b = reference + (size_t)y * reference_size.z;
    global PIXEL *map = out + (size_t)y * out_size.z;
    int x = 0;
#pragma unroll 4
    for (; x + SPAN <= width; x += SPAN) {
      const VECTOR(PIXEL) one = UNALIGNED(PIXEL, a + x), other = UNALIGNED(PIXEL, b + x);
      UNALIGNED(PIXEL, map + x) = max(one, other) - min(one, other);
    }
    for (; x < width; x++)
      map[x] = abs(a[x] - b[x]);
  }
#else
  const int2 at = patch_origin();
  if (outside(at, in_size))
    return;
  /* A store would hold up the loads behind it. */
  span a[ROWS], b[ROWS];
#pragma unroll
  for (int i = 0; i < ROWS; i += 2) {
    load_two_rows(FRAME(in), at.x, at.y + i, a + i, a + i + 1);
    load_two_rows(FRAME(reference), at.x, at.y + i, b + i, b + i + 1);
  }
#pragma unroll
  for (int i = 0; i < ROWS; i++)
    if (at.y + i < in_size.y)
      store(FRAME(out), at.x, at.y + i, AS(int)(abs(a[i] - b[i])));
#endif
}

/* Of the planes' deviations, the largest that counts. */
INLINE span strongest(const span *deviations, GstClRule rule) {
  span darkest = deviations[0], brightest = darkest;
  FOR_EACH_PLANE(plane) {
    darkest = min(darkest, deviations[plane]);
    brightest = max(brightest, deviations[plane]);
  }
  if (PLANES == 1 || !rule.bright)
    return darkest;
  return !rule.dark ? brightest : brightest >= -darkest ? brightest : darkest;
}

/* With no options. An item does ROWS spans. */
kernel void difference(INPUTS(in), STAGE_PARAMETERS(stage), INPUTS(reference), GstClRule rule) {
  FOR_EACH_SPAN (x, y, in_size) {
    span pixels[PLANES], deviations[PLANES];
    FOR_EACH_PLANE(plane) {
      pixels[plane] = load_plane(FRAMES(in), plane, x, y);
      deviations[plane] = pixels[plane] - load_plane(FRAMES(reference), plane, x, y);
    }
    emit(STAGE(stage), x, y, grey_of(pixels), strongest(deviations, rule));
  }
}

/* An item does a patch of SPAN x ROWS pixels, which has one light. */
kernel void distance_from_band(INPUTS(in), STAGE_PARAMETERS(stage), INPUTS(low), INPUTS(high),
                               global const int2 *shifts, global const GstClSideRange *sides,
                               global const GstClLight *lights, GstClRule rule) {
  const int2 at = patch_origin();
  if (outside(at, in_size))
    return;
  const int2 tiles = tiles_under(at.x, in_size.x, rule.tiles);
  const GstClLight light = light_at(lights, rule.lights, in_size, at.x, at.y);
  for (int y = at.y; y < min(at.y + ROWS, in_size.y); y++) {
    span pixels[PLANES], deviations[PLANES];
    FOR_EACH_PLANE(plane) {
      const Shifted least =
          load_shifted(FRAMES(low), plane, at.x, y, shifts, rule.tiles, tiles, -1);
      Range band = {least.pixels, least.pixels};
      if (rule.banded)
        band.most =
            load_shifted(FRAMES(high), plane, at.x, y, shifts, rule.tiles, tiles, -1).pixels;
      if (!UNSHIFTED && bits_of(~least.inside)) {
        const Range beyond =
            range_beyond(sides + plane * GST_CL_SIDES, in_size, at.x, y, least.beside);
        band = (Range){least.inside ? band.least : beyond.least,
                       least.inside ? band.most : beyond.most};
      }
      pixels[plane] = load_plane(FRAMES(in), plane, at.x, y);
      deviations[plane] = outside_by(pixels[plane], lit_range(band.least, band.most, light));
    }
    emit(STAGE(stage), at.x, y, grey_of(pixels), strongest(deviations, rule));
  }
}

/* Makes two bit planes, one after the other: the inspected pixels that some frame could get
 * flagged, and those of them that could reach min-score. An item does ROWS spans. */
kernel void find_flaggable(INPUTS(low), INPUTS(high), global const span_bits *area,
                           global const GstClLight *lights, GstClRule rule, global span_bits *out) {
  const int4 size = (int4)((low_size.x + 31) & ~31, low_size.yzw);
  FOR_EACH_SPAN (x, y, size) {
    const GstClLight light = light_at(lights, rule.lights, low_size, min(x, low_size.x - 1), y);
    span reach = 0;
    FOR_EACH_PLANE(plane) {
      const Range range = lit_range(load_plane(FRAMES(low), plane, x, y),
                                    load_plane(FRAMES(high), plane, x, y), light);
      if (rule.dark)
        reach = max(reach, -outside_by(0, range));
      if (rule.bright)
        reach = max(reach, outside_by(WHITE, range));
    }
    const uint flags = bits_of(reach > rule.threshold) & area[span_index(size.x, x, y)];
    out[span_index(size.x, x, y)] = flags;
    out[span_index(size.x, x, size.y + y)] = flags & bits_of(reach >= rule.min_score);
  }
}
