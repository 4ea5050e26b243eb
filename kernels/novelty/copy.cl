/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a plane of a frame, to learn from later. */
#include "common/pixels.h"

kernel void copy(INPUT(in), OUTPUT(out)) {
  const int2 origin = patch_origin();
  if (outside(origin, in_size))
    return;
  for (int y = origin.y; y < min(origin.y + ROWS, in_size.y); y++)
    store(FRAME(out), origin.x, y, load(FRAME(in), origin.x, y));
}
