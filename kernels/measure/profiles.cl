/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Grey levels along strands that lie at any angle. */
#include "common/pixels.h"
#include "measure/strands.h"

/* Bilinear, which blurs an edge but does not move it. A sampler's weights would be too coarse. */
INLINE float level_at(INPUT(in), float2 position) {
  const int x = (int)position.x - (position.x < 0), y = (int)position.y - (position.y < 0);
  const float2 part = position - (float2)(x, y);
  const float2 left = (float2)(load_pixel(FRAME(in), x, y), load_pixel(FRAME(in), x, y + 1));
  const float2 right =
      (float2)(load_pixel(FRAME(in), x + 1, y), load_pixel(FRAME(in), x + 1, y + 1));
  const float2 rows = left + (right - left) * part.x;
  return rows.x + (rows.y - rows.x) * part.y;
}

/* An item makes one sample, so neighbours read along a strand. */
kernel void read_strands(INPUT(in), global const Strand *strands, global float *levels,
                         StrandLayout layout) {
  const int sample = get_global_id(0), index = get_global_id(1);
  if (sample >= layout.length || index >= layout.count)
    return;
  const Strand strand = strands[index];
  levels[index * layout.length + sample] =
      level_at(FRAME(in), (float2)(strand.x + sample * strand.dx, strand.y + sample * strand.dy));
}
