/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resamples a frame along a grid of positions. An item makes one patch. Both the positions and the
 * pixels are interpolated bilinearly, which blurs an edge a little but does not move it. */
#include "common/arithmetic.h"
#include "rectify/grid.h"

typedef struct {
  float_span x, y;
} Positions;

INLINE float8 between(float left, float right) {
  return left + (right - left) / REMAP_STEP * (float8)(0, 1, 2, 3, 4, 5, 6, 7);
}

/* Those of a span that lies on a row of the grid. */
INLINE Positions positions_from(global const float2 *nodes) {
  const float2 first = nodes[0], second = nodes[1];
#if SPAN == 16
  const float2 third = nodes[2];
  return (Positions){(float16)(between(first.x, second.x), between(second.x, third.x)),
                     (float16)(between(first.y, second.y), between(second.y, third.y))};
#else
  return (Positions){between(first.x, second.x), between(first.y, second.y)};
#endif
}

/* Each has a pixel in its low BITS bits, and that pixel's right neighbour above them. */
typedef struct {
  VECTOR(uint) upper, lower;
} Pairs;

#if SERIAL

/* For pixels that have such a neighbour, as one load each. */
INLINE uint8 gather_pairs(global const PIXEL *row, int8 at) {
#if BITS == 8
#define PAIR(i)                                                                                    \
  ((global const struct __attribute__((packed)) { ushort two; } *)(row + at.s##i))->two
#else
#define PAIR(i) ((global const struct __attribute__((packed)) { uint two; } *)(row + at.s##i))->two
#endif
  return (uint8)(PAIR(0), PAIR(1), PAIR(2), PAIR(3), PAIR(4), PAIR(5), PAIR(6), PAIR(7));
}

INLINE Pairs load_pairs(INPUT(in), span x, span y) {
  const span at = y * in_size.z + x;
  global const PIXEL *below = in + in_size.z;
  return (Pairs){(uint16)(gather_pairs(in, at.lo), gather_pairs(in, at.hi)),
                 (uint16)(gather_pairs(below, at.lo), gather_pairs(below, at.hi))};
}

#else

/* The upper and the lower pair of one position. */
INLINE uint2 load_square(INPUT(in), int x, int y) {
#if IMAGES && NVIDIA_IMAGES
  const uint4 four = as_uint4(nvidia_load_quad(FRAME(in), x, y));
#else
  const uint4 four = (uint4)(load_pixel(FRAME(in), x, y), load_pixel(FRAME(in), x + 1, y),
                             load_pixel(FRAME(in), x, y + 1), load_pixel(FRAME(in), x + 1, y + 1));
#endif
  return four.even | four.odd << BITS;
}

INLINE Pairs load_pairs(INPUT(in), span x, span y) {
#define AT(i) load_square(FRAME(in), x.s##i, y.s##i)
  const uint16 both = (uint16)(AT(0), AT(1), AT(2), AT(3), AT(4), AT(5), AT(6), AT(7));
  return (Pairs){both.even, both.odd};
}

#endif

INLINE float_span blend(VECTOR(uint) pairs, float_span part) {
  const float_span left = CONVERT(float)(AS(int)(pairs & WHITE));
  return left + (CONVERT(float)(AS(int)(pairs >> BITS)) - left) * part;
}

/* The frame has at least 2 x 2 pixels. Beyond it, its border is replicated. */
INLINE span sample(INPUT(in), float_span x, float_span y) {
  x = clamp(x, (float_span)0, (float_span)(in_size.x - 1));
  y = clamp(y, (float_span)0, (float_span)(in_size.y - 1));
  const span column = min(CONVERT(int)(x), (span)(in_size.x - 2));
  const span row = min(CONVERT(int)(y), (span)(in_size.y - 2));
  const float_span across = x - CONVERT(float)(column), down = y - CONVERT(float)(row);
  const Pairs pairs = load_pairs(FRAME(in), column, row);
  const float_span upper = blend(pairs.upper, across), lower = blend(pairs.lower, across);
  return CONVERT(int)(upper + (lower - upper) * down + 0.5f);
}

kernel void remap(INPUT(in), OUTPUT(out), global const float2 *grid, int columns) {
  const int2 origin = patch_origin();
  if (outside(origin, out_size))
    return;
  const int end = min(origin.y + ROWS, out_size.y);
  for (int y = origin.y; y < end;) {
    global const float2 *nodes = grid + y / REMAP_STEP * columns + origin.x / REMAP_STEP;
    const Positions above = positions_from(nodes), below = positions_from(nodes + columns);
    do {
      const float part = (float)(y % REMAP_STEP) / REMAP_STEP;
      store(FRAME(out), origin.x, y,
            sample(FRAME(in), above.x + (below.x - above.x) * part,
                   above.y + (below.y - above.y) * part));
    } while (++y < end && y % REMAP_STEP);
  }
}
