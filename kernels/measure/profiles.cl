/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Grey levels along strands that lie at any angle. */
#include "common/pixels.h"
#include "measure/strands.h"

/* Bilinear, which blurs an edge but does not move it. A sampler's weights would be too coarse. */
INLINE float level_at(INPUT(in), float2 place) {
  const int x = (int)place.x - (place.x < 0), y = (int)place.y - (place.y < 0);
  const float2 part = place - (float2)(x, y);
  const float2 left = (float2)(load_pixel(FRAME(in), x, y), load_pixel(FRAME(in), x, y + 1));
  const float2 right =
      (float2)(load_pixel(FRAME(in), x + 1, y), load_pixel(FRAME(in), x + 1, y + 1));
  const float2 rows = left + (right - left) * part.x;
  return rows.x + (rows.y - rows.x) * part.y;
}

/* An item makes one sample of one profile, so neighbours read along a strand. */
kernel void read_profiles(INPUT(in), global const Strand *strands, global float *levels,
                          ProfileLayout layout) {
  const int sample = get_global_id(0), profile = get_global_id(1);
  if (sample >= layout.length || profile >= layout.profiles)
    return;
  float sum = 0;
  for (int i = 0; i < layout.strands; i++) {
    const Strand strand = strands[profile * layout.strands + i];
    sum +=
        level_at(FRAME(in), (float2)(strand.x + sample * strand.dx, strand.y + sample * strand.dy));
  }
  levels[profile * layout.length + sample] = sum / layout.strands;
}
