/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bit planes: a bit for each pixel, the leftmost lowest, in rows of whole 32-bit words. */
#include "common/pixels.h"

/* The bits of one span. */
#if SPAN == 8
typedef uchar span_bits;
#else
typedef ushort span_bits;
#endif

/* Where the span at x, y is in a plane of span_bits. */
INLINE int span_index(int width, int x, int y) {
  return (y * ((width + 31) & ~31) + x) / SPAN;
}

/* Loops over this item's words, in a plane of that GstClPlaneShape. A GPU item has one word
 * in each of ROWS rows, so that neighbours read side by side. A CPU item has those rows whole. */
#define FOR_EACH_WORD(column, row, size)                                                           \
  for (int row = get_global_id(1) * ROWS;                                                          \
       row < min((int)get_global_id(1) * ROWS + ROWS, size.rows); row++)                           \
    for (int column = get_global_id(0);                                                            \
         column < (SERIAL ? size.words : min((int)get_global_id(0) + 1, size.words)); column++)

/* The index of the lowest and of the highest set bit. */
INLINE int lowest(uint bits) {
  return 31 - clz(bits & -bits);
}

INLINE int highest(uint bits) {
  return 31 - clz(bits);
}
