/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads any level of the pyramid, with the border replicated. Levels above 0 have 16 bits. */
#include "common/arithmetic.h"
#include "locate/search.h"

#define PYRAMID_INPUT INPUT(in), global const ushort *pyramid
#define PYRAMID FRAME(in), pyramid
#define TO_16_BITS (65535 / WHITE)

INLINE int level_pixel(PYRAMID_INPUT, GstClLocateLevel on, int x, int y) {
  x = clamp(x, 0, on.width - 1);
  y = clamp(y, 0, on.height - 1);
  return on.level ? pyramid[on.start + y * on.pitch + x]
                  : load_pixel(FRAME(in), on.left + x, on.top + y) * TO_16_BITS;
}

INLINE span level_span(PYRAMID_INPUT, GstClLocateLevel on, int x, int y) {
  y = clamp(y, 0, on.height - 1);
  if (x >= 0 && x + SPAN <= on.width)
    return on.level ? CONVERT(int)(IN_A_ROW(ushort, SPAN, pyramid + on.start + y * on.pitch + x))
                    : load(FRAME(in), on.left + x, on.top + y) * TO_16_BITS;
  /* Unrolled, this rare case would take most of the registers. */
  span pixels = 0;
#pragma nounroll
  for (int i = 0; i < SPAN; i++)
    pixels = LANES == i ? (span)level_pixel(PYRAMID, on, x + i, y) : pixels;
  return pixels;
}
