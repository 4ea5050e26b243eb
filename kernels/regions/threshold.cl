/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An item compares ROWS spans with a fixed range. */
#include "regions/stage.h"

kernel void threshold(INPUT(in), STAGE_PARAMETERS(stage), int low, int high) {
  FOR_EACH_SPAN (x, y, in_size) {
    const span pixels = load(FRAME(in), x, y);
    emit(STAGE(stage), x, y, pixels, pixels - min(max(pixels, (span)low), (span)high));
  }
}
