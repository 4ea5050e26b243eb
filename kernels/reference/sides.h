/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The band for pixels that a shift or a bend leaves with no reference under them. */
#include "common/pixels.h"
#include "reference/params.h"

typedef struct {
  span least, most;
} Range;

/* For the span at x, y. `beside` is true where only the column, and not the row, is outside. */
INLINE Range range_beyond(global const GstClSideRange *sides, int4 size, int x, int y,
                          span beside) {
  const GstClSideRange row = sides[2 * y < size.y ? GST_CL_TOP : GST_CL_BOTTOM];
  const GstClSideRange left = sides[GST_CL_LEFT], right = sides[GST_CL_RIGHT];
  const span on_left = 2 * (x + LANES) < size.x;
  const span below_white = on_left ? (span)left.below_white : (span)right.below_white;
  const span highest = on_left ? (span)left.highest : (span)right.highest;
  return (Range){WHITE - (beside ? below_white : (span)row.below_white),
                 beside ? highest : (span)row.highest};
}
