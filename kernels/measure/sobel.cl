/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An item computes a patch of SPAN x ROWS pixels. It filters each row that it needs once, along x,
 * and keeps the last `size` rows in registers for the filter along y. */
#include "common/arithmetic.h"
#include "measure/sobel.h"

/* v[0..size) times the smoothing weights, or the derivative's. */
INLINE span smooth(const span *v, const int size) {
  if (size == 3)
    return v[0] + v[2] + 2 * v[1];
  if (size == 5)
    return v[0] + v[4] + 4 * (v[1] + v[3]) + 6 * v[2];
  return v[0] + v[6] + 6 * (v[1] + v[5]) + 15 * (v[2] + v[4]) + 20 * v[3];
}

INLINE span derive(const span *v, const int size) {
  if (size == 3)
    return v[2] - v[0];
  if (size == 5)
    return v[4] - v[0] + 2 * (v[3] - v[1]);
  return v[6] - v[0] + 4 * (v[5] - v[1]) + 5 * (v[4] - v[2]);
}

/* Corrects `guess`, which is within one of sqrt(a² + b²) x scale. It compares squares; they wrap
 * around, but their difference is small and so comes out right. */
INLINE span settle(span guess, span a, span b, Scale scale) {
  const long_span wide_a = CONVERT(long)(a), wide_b = CONVERT(long)(b), k = CONVERT(long)(guess);
  const long unit = (long)scale.denominator * scale.denominator;
  const ulong_span square = AS(ulong)(wide_a * wide_a + wide_b * wide_b);
  const long_span excess = AS(long)(square * (4UL * scale.numerator * scale.numerator) -
                                    AS(ulong)(4 * k * k) * (ulong)unit);
  const long_span up = excess + (k & 1) > (1 + 4 * k) * unit;
  const long_span down = excess - (k & 1)<(1 - 4 * k) * unit & k> 0;
  return guess + CONVERT(int)(down - up);
}

/* sqrt(a² + b²) x scale, rounded to the nearest, ties to even, and at most `limit`. `length` is a
 * float estimate of the root, which decides all but the cases very near a tie. */
INLINE span scaled(float_span length, span a, span b, Scale scale, int limit) {
  const float_span product = length * scale.factor;
  const float_span estimate = product < (float)limit ? product : (float_span)limit;
  const span guess = nearest(estimate);
  if (scale.slack == 0)
    return guess;

  const span unsure = fabs(estimate - CONVERT(float)(guess)) > 0.5f - scale.slack * limit;
  return or_of(unsure) ? unsure ? settle(guess, a, b, scale) : guess : guess;
}

INLINE span magnitude_of(span g) {
  return max(g, -g);
}

INLINE span finish(span gx, span gy, int output, int norm, Scale scale) {
  const bool is_signed = output >= SIGNED_X;
  const span g = output == ABS_Y || output == SIGNED_Y ? gy : gx;
  span a = magnitude_of(g), b = 0;
  float_span length;

  if (output == MAGNITUDE && norm == NORM_L2) {
    const float_span x = CONVERT(float)(gx), y = CONVERT(float)(gy);
    length = ROOT(x * x + y * y);
    b = gy;
  } else {
    if (output == MAGNITUDE)
      a += magnitude_of(gy);
    length = CONVERT(float)(a);
  }

  const span value = scaled(length, a, b, scale, is_signed ? 32768 : OUT_WHITE);
  return is_signed ? (g < 0 ? 32768 - value : min(32768 + value, (span)65535)) : value;
}

INLINE void sobel(const int size, INPUT(in), OUTPUT(out), Mode mode, Scale scale) {
  const int radius = size / 2;
  const int2 at = patch_origin();
  if (outside(at, in_size))
    return;

  /* Bit i is set if column at.x - radius + i is in the frame. */
  const uint columns = (1u << min(in_size.x - at.x + radius, 31)) - (1u << max(radius - at.x, 0));
  const int end = min(at.y + ROWS, in_size.y);
  span smoothed[7] = {0}, derived[7] = {0};

  for (int y = at.y - radius; y < end + radius; y++) {
    span taps[7];
    load_taps(FRAME(in), at.x, y, radius, taps);
#pragma unroll
    for (int i = 0; i < 6; i++) {
      if (i == size - 1)
        break;
      smoothed[i] = smoothed[i + 1];
      derived[i] = derived[i + 1];
    }
    /* Each branch filters for itself: taps that either could have made take too many registers. */
    if (mode.border == BORDER_CONSTANT) {
      const uint inside = y >= 0 && y < in_size.y ? columns : 0;
      span over_border[7];
#pragma unroll
      for (int i = 0; i < 7; i++)
        if (i < size)
          over_border[i] = lanes_of(inside >> i) & (taps[i] - mode.border_value);
      smoothed[size - 1] = smooth(over_border, size) + (mode.border_value << (size - 1));
      derived[size - 1] = derive(over_border, size);
    } else {
      smoothed[size - 1] = smooth(taps, size);
      derived[size - 1] = derive(taps, size);
    }

    const int centre = y - radius;
    if (centre < at.y)
      continue;

    span gx = smooth(derived, size), gy = derive(smoothed, size);
    if (mode.border == BORDER_ZERO) {
      const span inside =
          lanes_of(centre >= radius && y < in_size.y ? columns & columns >> 2 * radius : 0);
      gx &= inside;
      gy &= inside;
    }
    store(FRAME(out), at.x, centre, finish(gx, gy, mode.output, mode.norm, scale));
  }
}

#define DEFINE_SOBEL(size)                                                                         \
  kernel void sobel##size(INPUT(in), OUTPUT(out), Mode mode, Scale scale) {                        \
    sobel(size, FRAME(in), FRAME(out), mode, scale);                                               \
  }
DEFINE_SOBEL(3)
DEFINE_SOBEL(5)
DEFINE_SOBEL(7)

/* The default output, scale and border on 8 bits, at sizes 3 and 5. These need no 64-bit
 * arithmetic, and their sums fit 16 bits, which doubles a CPU's lanes. */
#if SERIAL
#define SMALL short
#else
#define SMALL int
#endif
typedef VECTOR(SMALL) small_span;

INLINE small_span small_smooth(const small_span *v, const int size) {
  return size == 3 ? v[0] + v[2] + v[1] * (SMALL)2
                   : v[0] + v[4] + (v[1] + v[3]) * (SMALL)4 + v[2] * (SMALL)6;
}

INLINE small_span small_derive(const small_span *v, const int size) {
  return size == 3 ? v[2] - v[0] : v[4] - v[0] + (v[3] - v[1]) * (SMALL)2;
}

/* The length over 2 or 24, rounded with ties to even. A float estimate leaves two candidates,
 * and the square of the value between them decides. */
INLINE span usual_length(small_span gx, small_span gy, int norm, const int size) {
  const int step = size == 3 ? 1 : 12;
  const small_span sum = max(gx, -gx) + max(gy, -gy);
  if (norm == NORM_L1 && size == 3)
    return CONVERT(int)(min((sum + (sum >> 1 & (small_span)1)) >> 1, (small_span)255));

  const span x = CONVERT(int)(norm == NORM_L1 ? sum : gx), y = CONVERT(int)(gy);
  const span square = norm == NORM_L1 ? x * x : x * x + y * y;
  const span low = CONVERT(int)(ROOT(CONVERT(float)(square)) * (0.5f / step));
  const span between = 2 * step * low + step;
  return min(low + AS(int)((AS(uint)(between * between) - AS(uint)(square + (low & 1))) >> 31),
             (span)255);
}

INLINE void usual_sobel(const int size, INPUT(in), OUTPUT(out), int norm) {
  const int radius = size / 2;
  const int2 at = patch_origin();
  if (outside(at, in_size))
    return;

  small_span smoothed[5] = {0}, derived[5] = {0};
#if !SERIAL
#pragma unroll
#endif
  for (int row = -radius; row < ROWS + radius; row++) {
    span taps[5];
    small_span small[5];
    load_taps(FRAME(in), at.x, at.y + row, radius, taps);
#pragma unroll
    for (int i = 0; i < 5; i++) {
      if (i == size)
        break;
      small[i] = CONVERT(SMALL)(taps[i]);
      smoothed[i] = i + 1 < size ? smoothed[i + 1] : small_smooth(small, size);
      derived[i] = i + 1 < size ? derived[i + 1] : small_derive(small, size);
    }
    const int y = at.y + row - radius;
    if (row >= radius && y < in_size.y)
      store(FRAME(out), at.x, y,
            usual_length(small_smooth(derived, size), small_derive(smoothed, size), norm, size));
  }
}

#define DEFINE_USUAL_SOBEL(size)                                                                   \
  kernel void usual_sobel##size(INPUT(in), OUTPUT(out), int norm) {                                \
    if (norm == NORM_L1)                                                                           \
      usual_sobel(size, FRAME(in), FRAME(out), NORM_L1);                                           \
    else                                                                                           \
      usual_sobel(size, FRAME(in), FRAME(out), NORM_L2);                                           \
  }
DEFINE_USUAL_SOBEL(3)
DEFINE_USUAL_SOBEL(5)
