/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a region detector's kernel hands its map to the region stage (gst/vision/regions/regions.h).
 * It declares STAGE_PARAMETERS(name), runs on a grid that covers the stage's frame, and calls
 * emit() once for each span. The map itself is stored only where something is flagged.
 *
 * The host defines MAP_BITS if the stage's depth is not the input's. */
#include "common/plane.h"
#include "regions/params.h"

#if !defined(MAP_BITS) || MAP_BITS == BITS
#define LEVEL PIXEL
#elif MAP_BITS == 8
#define LEVEL uchar
#else
#define LEVEL ushort
#endif

#define STAGE_PARAMETERS(name)                                                                     \
  OUTPUT(name##_out), global span_bits *name##_flags, global const span_bits *name##_area,         \
      global VECTOR(LEVEL) * name##_peaks, global uint *name##_shortlist, GstClFlagging name
#define STAGE(name)                                                                                \
  FRAME(name##_out), name##_flags, name##_area, name##_peaks, name##_shortlist, name

INLINE span painted(int paint, int mark, span pixels, uint flags) {
  if (!flags)
    return paint == GST_CL_PAINT_MASK ? (span)0 : pixels;
  return paint == GST_CL_PAINT_MASK ? lanes_of(flags) & OUT_WHITE
         : lanes_of(flags)          ? (span)mark
                                    : pixels;
}

/* `deviation` is the map with a sign: negative where the pixels are too dark. It fits the stage's
 * depth. */
INLINE void emit(STAGE_PARAMETERS(stage), int x, int y, span pixels, span deviation) {
  const span bright = stage.polarity == GST_CL_POLARITY_DARK ? (span)0 : deviation;
  const span dark = stage.polarity == GST_CL_POLARITY_BRIGHT ? (span)0 : -deviation;
  const span map = max(bright, dark);
  const int index = span_index(stage.width, x, y);

  uint flags = bits_of(map > stage.threshold);
  if (flags) {
    flags &= stage_area[index];
    stage_peaks[index] = CONVERT(LEVEL)(map);
  }
  stage_flags[index] = flags;

  if (stage.paint != GST_CL_PAINT_NOTHING)
    store(FRAME(stage_out), x, y,
          stage.paint != GST_CL_PAINT_MAP ? painted(stage.paint, stage.mark_value, pixels, flags)
          : sizeof(LEVEL) > sizeof(OUT_PIXEL) ? min(map, (span)OUT_WHITE)
                                              : map);
  if (index == 0)
    vstore8((uint8)0, 0, stage_shortlist);
}
