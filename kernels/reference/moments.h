/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Covariances from sums over a whole frame. */
#include "common/spans.h"

/* products - floor(a * b / n), where a * b may not fit 64 bits. */
INLINE long comoment(ulong products, ulong a, ulong b, ulong n) {
  return products - (a / n * b + a % n * (b / n) + a % n * (b % n) / n);
}
