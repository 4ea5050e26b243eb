/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Exact integer results at the speed of floats: estimate, then correct from the remainder. */
#include "common/pixels.h"

typedef VECTOR(float) float_span;
typedef VECTOR(long) long_span;
typedef VECTOR(uint) uint_span;
typedef VECTOR(ulong) ulong_span;

/* A SQUARE holds the sum of up to 65536 products of two pixels. */
#if BITS == 8
#define SQUARE uint
#else
#define SQUARE ulong
#endif
typedef VECTOR(SQUARE) square_span;

INLINE square_span product(span a, span b) {
  return CONVERT(SQUARE)(AS(uint)(a) * AS(uint)(b));
}

INLINE square_span squared(span pixels) {
  return product(pixels, pixels);
}

INLINE ulong total_of(square_span values) {
  return long_sum_of(CONVERT(ulong)(values));
}

/* NVIDIA's exact sqrt costs several times its native one, which is good to a few ulp. Elsewhere the
 * native one promises nothing. */
#ifdef __NV_CL_C_VERSION
#define ROOT native_sqrt
#else
#define ROOT sqrt
#endif

/* The nearest integer to 0 <= value < 2^22, ties to even. Adding 2^23 leaves it in the mantissa. */
INLINE span nearest(float_span value) {
  return AS(int)(value + 0x1p23f) - as_int(0x1p23f);
}

/* floor(dividend / divisor), for a quotient from 0 to 2^20 and a divisor under 2^30. */
INLINE span divide(span dividend, span divisor, float_span reciprocal) {
  const span guess = CONVERT(int)(CONVERT(float)(dividend) * reciprocal);
  const span rest = dividend - guess * divisor;
  return guess + (rest < 0) - (rest >= divisor); /* true is -1 */
}

INLINE span divide_by(span dividend, int divisor) {
  return divide(dividend, (span)divisor, (float_span)(1.0f / divisor));
}
