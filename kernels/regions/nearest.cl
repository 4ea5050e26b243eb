/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares each pixel with the mean of its 8 neighbours, as clanomaly does by default. An item does
 * a patch of SPAN x ROWS pixels, and keeps the sums of the last three rows in registers. */
#include "regions/stage.h"

INLINE void compare_patch(INPUT(in), STAGE_PARAMETERS(stage)) {
  const int2 at = patch_origin();
  if (outside(at, in_size))
    return;

  span above = 0, level = 0, pixels = 0;
  for (int y = at.y - 1; y <= min(at.y + ROWS, in_size.y); y++) {
    span taps[3];
    load_taps(FRAME(in), at.x, y, 1, taps);
    const span below = taps[0] + taps[1] + taps[2];
    if (y > at.y) {
      const span excess = 9 * pixels - above - level - below;
      emit(STAGE(stage), at.x, y - 1, pixels, (excess + (excess > 0 & 7)) >> 3);
    }
    above = level;
    level = below;
    pixels = taps[1];
  }
}

#ifdef FIND_REGIONS
#include "regions/finish.h"

kernel void nearest_neighbours(INPUT(in), STAGE_PARAMETERS(stage), GstClPlaneShape size,
                               global uint *records, GstClRanking ranking) {
  local Tallies tallies;
  compare_patch(FRAME(in), STAGE(stage));
  find_regions((global uint *)stage_flags, size, records, stage_shortlist, stage_peaks, ranking,
               &tallies);
}
#else
kernel void nearest_neighbours(INPUT(in), STAGE_PARAMETERS(stage)) {
  compare_patch(FRAME(in), STAGE(stage));
}
#endif
