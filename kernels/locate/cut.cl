/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a turned rectangle out of a frame. An item makes one span. */
#include "common/arithmetic.h"

/* The weights of the pixels from -2 to 3, for a point `t` past pixel 0: the natural cubic spline
 * through those six. It keeps edges sharper than four taps do, and copies whole pixels exactly. */
INLINE float8 weights(float t) {
  const float8 cubic = (float8)(19, -114, 247, -247, 114, -19, 0, 0) / 209;
  const float8 square = (float8)(-45, 270, -453, 288, -72, 12, 0, 0) / 209;
  const float8 linear = (float8)(26, -156, -3, 168, -42, 7, 0, 0) / 209;
  return ((cubic * t + square) * t + linear) * t + (float8)(0, 0, 1, 0, 0, 0, 0, 0);
}

/* Six pixels; what follows them does not matter. */
INLINE float8 row_at(INPUT(in), int x, int y) {
#if SERIAL
  if (x >= 0 && x + 8 <= in_size.x)
    return convert_float8(IN_A_ROW(PIXEL, 8, in + row_start(in_size, y) + x));
#endif
#define AT(i) load_pixel(FRAME(in), x + i, y)
  return convert_float8((int8)(AT(0), AT(1), AT(2), AT(3), AT(4), AT(5), 0, 0));
}

/* The output's 0, 0 is the input's `whole` + `fraction`, which one float would hold too roughly. A
 * step to the right there is a step of `along` here. */
kernel void cut_out(INPUT(in), OUTPUT(out), int2 whole, float2 fraction, float2 along) {
  const int x = get_global_id(0) * SPAN, y = get_global_id(1);
  if (outside((int2)(x, y), out_size))
    return;
  float values[SPAN];
  for (int i = 0; i < SPAN; i++) {
    const float2 at = fraction + along * (float)(x + i) + (float2)(-along.y, along.x) * (float)y;
    int2 pixel = convert_int2(at);
    pixel += convert_float2(pixel) > at; /* true is -1 */
    const float2 past = at - convert_float2(pixel);
    pixel += whole - 2;

    const float8 down = weights(past.y);
    const float8 sums = weights(past.x) * (row_at(FRAME(in), pixel.x, pixel.y) * down.s0 +
                                           row_at(FRAME(in), pixel.x, pixel.y + 1) * down.s1 +
                                           row_at(FRAME(in), pixel.x, pixel.y + 2) * down.s2 +
                                           row_at(FRAME(in), pixel.x, pixel.y + 3) * down.s3 +
                                           row_at(FRAME(in), pixel.x, pixel.y + 4) * down.s4 +
                                           row_at(FRAME(in), pixel.x, pixel.y + 5) * down.s5);
    values[i] = (sums.s0 + sums.s1) + (sums.s2 + sums.s3) + (sums.s4 + sums.s5);
  }
  store(FRAME(out), x, y, nearest(clamp(VLOAD(0, values), (float_span)0, (float_span)WHITE)));
}

kernel void fill(OUTPUT(out), int value) {
  const int x = get_global_id(0) * SPAN, y = get_global_id(1);
  if (!outside((int2)(x, y), out_size))
    store(FRAME(out), x, y, (span)value);
}
