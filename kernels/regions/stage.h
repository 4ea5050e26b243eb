/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a region detector's kernel hands its map to the region stage (gst/vision/regions/regions.h).
 * It declares STAGE_PARAMETERS(name), runs on a grid that covers the frame, and calls emit() once
 * for each span. The map itself is stored only where something is flagged. */
#include "common/plane.h"
#include "regions/board.h"

/* As in gst/vision/regions/regions.h. */
enum { POLARITY_BOTH, POLARITY_DARK, POLARITY_BRIGHT };
enum { PAINT_NOTHING, PAINT_MAP, PAINT_MASK, PAINT_MARKED };

/* The rule is the polarity, the threshold, what to paint, and the mark's value. */
#define STAGE_PARAMETERS(name)                                                                     \
  OUTPUT(name##_out), global span_bits *name##_flags, global const span_bits *name##_area,         \
      global VECTOR(PIXEL) * name##_peaks, global uint *name##_board, int4 name##_rule,            \
      int name##_width
#define STAGE(name)                                                                                \
  FRAME(name##_out), name##_flags, name##_area, name##_peaks, name##_board, name##_rule,           \
      name##_width

INLINE span painted(int paint, int mark, span pixels, uint flags) {
  if (!flags)
    return paint == PAINT_MASK ? (span)0 : pixels;
  return paint == PAINT_MASK ? lanes_of(flags) & WHITE : lanes_of(flags) ? (span)mark : pixels;
}

/* `deviation` is the map with a sign: negative where the pixels are too dark. */
INLINE void emit(STAGE_PARAMETERS(stage), int x, int y, span pixels, span deviation) {
  const span bright = stage_rule.x == POLARITY_DARK ? (span)0 : deviation;
  const span dark = stage_rule.x == POLARITY_BRIGHT ? (span)0 : -deviation;
  const span map = max(bright, dark);
  const int index = span_index(stage_width, x, y);

  uint flags = bits_of(map > stage_rule.y);
  if (flags) {
    flags &= stage_area[index];
    stage_peaks[index] = CONVERT(PIXEL)(map);
  }
  stage_flags[index] = flags;

  if (stage_rule.z != PAINT_NOTHING)
    store(FRAME(stage_out), x, y,
          stage_rule.z == PAINT_MAP ? map : painted(stage_rule.z, stage_rule.w, pixels, flags));
  if (index == 0)
    vstore4((uint4)0, 0, stage_board);
}
