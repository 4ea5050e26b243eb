/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An item compares a patch of SPAN x ROWS pixels with a fixed range. */
#include "stage.h"

kernel void threshold(INPUT(in), STAGE_PARAMETERS(stage), int low, int high) {
  const int2 at = patch_origin();
  if (outside(at, in_size))
    return;
  for (int y = at.y; y < min(at.y + ROWS, in_size.y); y++) {
    const span pixels = load(FRAME(in), at.x, y);
    emit(STAGE(stage), at.x, y, pixels, pixels - min(max(pixels, (span)low), (span)high));
  }
}
