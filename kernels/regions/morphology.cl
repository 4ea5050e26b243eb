/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Erosion and dilation of bit planes by a square, and painting the result. An item makes whole
 * words: it folds the square's rows into one word for each word that the square reaches along x,
 * and handles x with shifts. */
#include "regions/stage.h"

/* A bit stays if the square of `side` that has it at the top left is all set. */
kernel void erode(global const uint *from, global uint *to, GstClPlaneShape size, int side) {
  FOR_EACH_WORD (x, y, size) {
    uint kept = y + side <= size.rows ? from[y * size.words + x] : 0;
    for (int word = 0; kept && 32 * word < side + 31; word++) {
      uint gaps = x + word < size.words ? 0 : ~0u;
      for (int row = y; row < y + side && gaps != ~0u; row++)
        gaps |= ~from[row * size.words + x + word];

      if (word == 0) {
        for (int reach = 1; reach < min(side, 32); reach += min(reach, side - reach))
          gaps |= gaps >> min(reach, side - reach);
        kept &= ~gaps;
      } else if (gaps) {
        const int spared = 32 * word + lowest(gaps) - side + 1;
        kept &= spared >= 32 ? ~0u : (1u << max(spared, 0)) - 1;
      }
    }
    to[y * size.words + x] = kept;
  }
}

INLINE uint dilated(global const uint *from, GstClPlaneShape size, int side, int x, int y) {
  uint grown = 0;
  for (int word = 0; word <= x && 32 * word < side + 31; word++) {
    uint bits = 0;
    for (int row = max(y - side + 1, 0); row <= y; row++)
      bits |= from[row * size.words + x - word];
    if (!bits)
      continue;

    if (word == 0) {
      for (int reach = 1; reach < min(side, 32); reach += min(reach, side - reach))
        bits |= bits << min(reach, side - reach);
      grown = bits;
    } else {
      const int covered = highest(bits) + side - 32 * word;
      grown |= covered >= 32 ? ~0u : (1u << max(covered, 0)) - 1;
    }
  }
  return grown;
}

/* Each bit grows to the square of `side` that has it at the top left. Most planes are nearly empty,
 * so a CPU item first looks once at each column of words, for all its rows together. */
kernel void dilate(global const uint *from, global uint *to, GstClPlaneShape size, int side) {
#if SERIAL
  const int top = get_global_id(1) * ROWS, end = min(top + ROWS, size.rows);
  for (int x = 0, reached = 0; x < size.words; x++) {
    uint bits = 0;
    for (int y = max(top - side + 1, 0); y < end; y++)
      bits |= from[y * size.words + x];
    reached = bits ? x + (side + 62) / 32 : reached;
    for (int y = top; y < end; y++)
      to[y * size.words + x] = x < reached ? dilated(from, size, side, x, y) : 0;
  }
#else
  FOR_EACH_WORD (x, y, size)
    to[y * size.words + x] = dilated(from, size, side, x, y);
#endif
}

/* An item paints ROWS spans. */
kernel void paint(INPUT(in), OUTPUT(out), global const span_bits *flags, int what, int mark) {
  FOR_EACH_SPAN (x, y, in_size) {
    const span pixels = what == GST_CL_PAINT_MARKED ? load(FRAME(in), x, y) : (span)0;
    store(FRAME(out), x, y, painted(what, mark, pixels, flags[span_index(in_size.x, x, y)]));
  }
}
