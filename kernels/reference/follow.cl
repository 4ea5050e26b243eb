/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets a reference follow the scene. Its levels are kept with FRACTION more bits, and beside them
 * the frames in a row for which each pixel has been flagged. Both are in whole spans. */
#include "reference/light.h"
#include "reference/shifts.h"

#define FRACTION 15
#define FRESH 3 /* a switch is noticed a frame after its pixels were first flagged */
#define SETTLE_AFTER_SWITCH 30

INLINE span whole(span levels) {
  return (levels + (1 << (FRACTION - 1))) >> FRACTION;
}

/* The levels that this light would turn into these pixels. */
INLINE span unlit(span pixels, GstClLight light) {
  const float factor = (1 << (FRACTION + GST_CL_GAIN_BITS)) / light.gain;
  const float_span levels = CONVERT(float)(pixels - light.offset) * factor;
  return CONVERT(int)(clamp(levels, (float_span)0, (float_span)(WHITE << FRACTION)));
}

/* It stays between the levels and their aim, but for the float's rounding, which whole() hides. */
INLINE span towards(span levels, span way, float rate) {
  return levels + CONVERT(int)(CONVERT(float)(way) * rate);
}

/* Nearly every span of a still, grey camera is wholly within the threshold, and needs no more. */
INLINE bool follow_calm(span pixels, global span *levels, GstClLight light, int threshold,
                        float rate) {
  const span was = *levels, off = pixels - clamp(lit(whole(was), light), (span)0, (span)WHITE);
  if (bits_of(max(off, -off) > threshold))
    return false;
  *levels = towards(was, (pixels << FRACTION) - was, rate);
  return true;
}

/* An item does ROWS spans of the reference. Where the frame is within the threshold of the band, on
 * either side, the reference moves towards it. Elsewhere it moves only with the light, so that it
 * fits again when what stood there has gone. What appears just as the light is switched is most
 * likely the edge of that light, and settles early. */
kernel void follow(INPUTS(in), INPUTS(low), INPUTS(high), global const int2 *shifts,
                   global const GstClLight *lights, GstClRule rule, GstClFollowing how,
                   global span *levels, global VECTOR(ushort) * ages, OUTPUTS(centre)) {
  const int across = (in_size.x + SPAN - 1) / SPAN;
  const int2 shift = !UNSHIFTED && rule.tiles ? shifts[0] : (int2)0;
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

    const int2 under = clamp((int2)(x - x % GST_CL_LIGHT_BLOCK + GST_CL_LIGHT_BLOCK / 2, y) + shift,
                             (int2)0, in_size.xy - 1);
    const GstClLight light = light_at(lights, rule.lights, in_size, under.x, under.y);
    if (UNSHIFTED && PLANES == 1 && !rule.banded &&
        follow_calm(load_plane(FRAMES(in), 0, x, y), own, light, rule.threshold, how.rate)) {
      store_plane(FRAMES(centre), 0, x, y, whole(*own));
      if (how.settle && bits_of(CONVERT(int)(ages[index]) != 0))
        ages[index] = 0;
      continue;
    }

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

    span age = 0;
    if (how.settle) {
      age = CONVERT(int)(ages[index]) + 1;
      if (was_just_switched(lights, rule.lights, in_size))
        age = age <= FRESH ? max(age, (span)(how.settle - SETTLE_AFTER_SWITCH)) : age;
      age &= flagged & seen;
      ages[index] = CONVERT(ushort)(age < how.settle ? age : (span)0);
    }
    const uint settled = bits_of(age >= max(how.settle, 1));
    FOR_EACH_PLANE(plane) {
      const span was = own[plane], level = whole(was);
      const span relit = clamp(lit(level, light), (span)0, (span)WHITE);
      const span way =
          (flagged | ~seen) ? (relit - level) * (1 << FRACTION) : (pixels[plane] << FRACTION) - was;
      span is = clamp(towards(was, way, how.rate), (span)0, (span)(WHITE << FRACTION));
      if (settled)
        is = lanes_of(settled) ? unlit(pixels[plane], light) : is;
      own[plane] = is;
      store_plane(FRAMES(centre), plane, x, y, whole(is));
    }
  }
}
