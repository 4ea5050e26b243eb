/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings a reference into the light that light.cl or shadows.cl found. */
#include "common/arithmetic.h"
#include "reference/sides.h"

INLINE int light_blocks(int pixels) {
  return (pixels + GST_CL_LIGHT_BLOCK - 1) / GST_CL_LIGHT_BLOCK;
}

INLINE GstClLight light_at(global const GstClLight *lights, int kind, int4 size, int x, int y) {
  if (kind == GST_CL_LIGHT_BY_BLOCK)
    return lights[y / GST_CL_LIGHT_BLOCK * light_blocks(size.x) + x / GST_CL_LIGHT_BLOCK];
  return kind == GST_CL_ONE_LIGHT ? lights[0] : (GstClLight){GST_CL_UNIT_GAIN, 0};
}

INLINE bool was_just_switched(global const GstClLight *lights, int kind, int4 size) {
  return kind == GST_CL_LIGHT_BY_BLOCK &&
         *(global const int *)(lights + light_blocks(size.x) * light_blocks(size.y));
}

/* The gain is at most 4. */
INLINE span lit(span levels, GstClLight light) {
  return AS(int)((AS(uint)(levels) * (uint)light.gain + GST_CL_UNIT_GAIN / 2) >> GST_CL_GAIN_BITS) +
         light.offset;
}

/* Where the reference was clipped, its true level is unknown, so the band stays open on that side.
 */
INLINE Range lit_range(span least, span most, GstClLight light) {
  if (light.gain == GST_CL_UNIT_GAIN && !light.offset)
    return (Range){least, most};
  return (Range){least == 0 ? least : min(lit(least, light), (span)WHITE),
                 most == WHITE ? most : max(lit(most, light), (span)0)};
}

INLINE span outside_by(span pixels, Range range) {
  return pixels - min(max(pixels, range.least), range.most);
}
