/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting a line to a frame's grey levels against its reference's, in integers. */
#include "reference/light.h"

#define UNIT GST_CL_UNIT_GAIN

/* The unnamed side is the reference. */
typedef struct {
  uint count;
  span frame_sum, sum;
  square_span frame_squares, squares, cross;
} Sums;

/* Clipped pixels say nothing of the light. */
INLINE void add_pixels(Sums *sums, span frame, span reference, span wanted) {
  const span used = wanted & frame > 0 & frame < WHITE, f = frame & used, r = reference & used;
  sums->count += popcount(bits_of(used));
  sums->frame_sum += f;
  sums->sum += r;
  sums->frame_squares += squared(f);
  sums->squares += squared(r);
  sums->cross += product(f, r);
}

INLINE bool within_factor(long a, long b, int factor) {
  return b > 0 && factor * a >= b && a <= factor * b;
}

/* a / b as a gain, for a ratio of at most 4. */
INLINE int gain_of(long a, long b) {
  const int excess = max(18 - (int)clz(b), 0);
  return (((a >> excess) << GST_CL_GAIN_BITS) + (b >> excess) / 2) / (b >> excess);
}

INLINE long times(long value, int gain) {
  return (value >> GST_CL_GAIN_BITS) * gain + ((value & (UNIT - 1)) * gain >> GST_CL_GAIN_BITS);
}

/* The line of this slope through the means. */
INLINE GstClLight line_of(int gain, long frame_sum, long sum, long n) {
  const long rest = frame_sum * UNIT - sum * gain;
  return (GstClLight){gain, (rest + (rest < 0 ? -n : n) * (UNIT / 2)) / (n * UNIT)};
}
