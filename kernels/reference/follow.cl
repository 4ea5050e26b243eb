/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets a reference follow the scene. Its levels are kept with FRACTION more bits, and beside them
 * the frames in a row for which each pixel has been flagged. Both are in whole spans. */
#include "reference/light.h"
#include "reference/shifts.h"

#define FRACTION 15

INLINE span whole(span levels) {
  return (levels + (1 << (FRACTION - 1))) >> FRACTION;
}

/* An item does ROWS spans of the reference. Where the frame is within the threshold of the band, on
 * either side, the reference moves towards it. Elsewhere it moves only with the light, so that it
 * fits again when what stood there has gone. */
kernel void follow(INPUTS(in), INPUTS(low), INPUTS(high), global const int2 *shifts,
                   global const GstClLight *lights, GstClRule rule, GstClFollowing how,
                   global span *levels, global VECTOR(ushort) * ages, OUTPUTS(centre)) {
  const int across = (in_size.x + SPAN - 1) / SPAN;
  const int2 shift = rule.tiles ? shifts[0] : (int2)0;
  FOR_EACH_SPAN (x, y, in_size) {
    const size_t index = (size_t)y * across + x / SPAN;
    global span *own = levels + index * PLANES;
    if (how.first) {
      FOR_EACH_PLANE(plane) {
        own[plane] = load_plane(FRAMES(in), plane, x, y) << FRACTION;
        store_plane(FRAMES(centre), plane, x, y, whole(own[plane]));
      }
      ages[index] = 0;
      continue;
    }

    const int2 under = clamp((int2)(x - x % GST_CL_LIGHT_CELL + GST_CL_LIGHT_CELL / 2, y) + shift,
                             (int2)0, in_size.xy - 1);
    const GstClLight light = light_at(lights, rule.lights, in_size, under.x, under.y);
    const int2 tiles = tiles_under(x, in_size.x, rule.tiles);
    span pixels[PLANES], flagged = 0, seen = 0;
    FOR_EACH_PLANE(plane) {
      const Shifted frame = load_shifted(FRAMES(in), plane, x, y, shifts, rule.tiles, tiles, 1);
      span least = whole(own[plane]), most = least;
      if (rule.banded) {
        least = load_plane(FRAMES(low), plane, x, y);
        most = load_plane(FRAMES(high), plane, x, y);
      }
      const span off = outside_by(frame.pixels, lit_range(least, most, light));
      pixels[plane] = frame.pixels;
      seen = frame.inside;
      flagged |= max(off, -off) > rule.threshold;
    }

    span settled = 0;
    if (how.settle) {
      const span age = (CONVERT(int)(ages[index]) + 1) & flagged & seen;
      settled = age >= how.settle;
      ages[index] = CONVERT(ushort)(age & ~settled);
    }
    FOR_EACH_PLANE(plane) {
      const span level = whole(own[plane]), frame = pixels[plane] << FRACTION;
      const span relit = clamp(lit(level, light), (span)0, (span)WHITE);
      const span way = (flagged | ~seen) ? (relit - level) * (1 << FRACTION) : frame - own[plane];
      const span moved = own[plane] + CONVERT(int)(CONVERT(float)(way) * how.rate);
      own[plane] = settled ? frame : clamp(moved, (span)0, (span)(WHITE << FRACTION));
      store_plane(FRAMES(centre), plane, x, y, whole(own[plane]));
    }
  }
}
