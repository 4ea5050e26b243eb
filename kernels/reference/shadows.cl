/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds a light for each block of the frame, and notices when a lamp is switched. */
#include "reference/fit.h"
#include "reference/shifts.h"

#pragma OPENCL FP_CONTRACT OFF

#define BLOCK GST_CL_LIGHT_BLOCK

/* Two numbers follow the blocks' changes: how many blocks' light jumped in that frame, and for how
 * many more frames the light counts as just switched. The latter also follows the lights. */
INLINE void watch_for_a_switch(global int *last, global int *next, global int *out, int blocks) {
  *out = next[1] = last[0] >= max(blocks / 32, 12) ? GST_CL_SWITCH_FRAMES : max(last[1] - 1, 0);
  last[0] = 0;
}

/* An item does a block. If one line fits all of it, the change may be light. But it may also be the
 * inside of something plain, so it counts only if the reference's texture shows through, or if the
 * light that it or a neighbour had in the last frame is about the same. So light spreads a block a
 * frame, and stops at outlines. Any other block gets the mean of those lights.
 *
 * A block's change is its mean over the reference's, less UNIT, and its mean less the reference's:
 * a neighbour may have either in common with it. Zeroed, they say that the light is as it was.
 *
 * On a plain surface a soft stain would spread in just that way. So beside its change, a block
 * keeps the evidence for it: the largest change of a textured block that it is joined to by changed
 * blocks, in the same two measures, the second in 256ths. No more light is forgiven than one and a
 * half times that. Evidence fades by a 256th with each block and frame that it is handed on. */
kernel void light_block(INPUTS(in), INPUTS(reference), global const int2 *shifts, int n,
                        int threshold, global int4 *last_changes, global int4 *changes,
                        global GstClLight *lights) {
  const int2 block = (int2)(get_global_id(0), get_global_id(1));
  const int2 blocks = (int2)(light_blocks(in_size.x), light_blocks(in_size.y));
  if (block.x >= blocks.x || block.y >= blocks.y)
    return;

  const int index = block.y * blocks.x + block.x, all = blocks.x * blocks.y;
  global int *jumps = (global int *)(changes + all);
  if (index == 0)
    watch_for_a_switch((global int *)(last_changes + all), jumps, (global int *)(lights + all),
                       all);

  Sums sums = {0};
  for (int x = block.x * BLOCK; x < min((block.x + 1) * BLOCK, in_size.x); x += SPAN) {
    const int2 tiles = tiles_under(x, in_size.x, n);
    for (int y = block.y * BLOCK; y < min((block.y + 1) * BLOCK, in_size.y); y++)
      FOR_EACH_PLANE(plane) {
        const Shifted under = load_shifted(FRAMES(reference), plane, x, y, shifts, n, tiles, -1);
        add_pixels(&sums, load_plane(FRAMES(in), plane, x, y), under.pixels,
                   under.inside & x + LANES < in_size.x);
      }
  }
  const long count = sums.count, f = sum_of(sums.frame_sum), r = sum_of(sums.sum);

  int2 change = 0, evidence = 0;
  bool familiar = false;
  for (int y = block.y - 1; y <= block.y + 1; y++)
    for (int x = block.x - 1; x <= block.x + 1; x++) {
      const int4 last =
          last_changes[clamp(y, 0, blocks.y - 1) * blocks.x + clamp(x, 0, blocks.x - 1)];
      change += last.xy;
      evidence = max(evidence, last.zw);
      familiar |= 2 * abs((f - r) * UNIT - r * last.x) <= count * UNIT * threshold ||
                  2 * abs(f - r - count * last.y) <= count * threshold;
    }
  change /= 9;
  evidence -= (evidence + 255) >> 8;
  int2 own_evidence = 0;
  GstClLight light = {UNIT + change.x, 0};

  if (within_factor(f, r, 4)) {
    const long reference = count * total_of(sums.squares) - r * r;
    const long both = count * total_of(sums.cross) - f * r;
    const long frame = count * total_of(sums.frame_squares) - f * f;
    const bool textured = reference >= 4 * count * count && within_factor(both, reference, 4) &&
                          (float)both * (float)both >= 0.625f * (float)reference * (float)frame;
    const int own = gain_of(f, r), gain = textured ? gain_of(both, reference) : own;
    const bool shows_through = textured && within_factor(gain, own, 2);
    const long error = frame - 2 * times(both, gain) + times(times(reference, gain), gain);
    if (9 * error <= count * count * threshold * threshold && (familiar || shows_through)) {
      light = line_of(gain, f, r, count);
      change = (int2)(own - UNIT, (int)(f - r) / (int)count);
      if (shows_through)
        own_evidence = as_int2(abs(change)) * (int2)(1, 256);
      if (abs(change.y - last_changes[index].y) > threshold)
        atomic_inc(jumps);
    }
  }
  evidence = 4 * abs(change.y) > threshold ? max(evidence, own_evidence) : own_evidence;
  const long by_levels = r > 0 ? evidence.y * count * (UNIT / 256) / r : 0;
  const int most = min(max((long)evidence.x, by_levels) * 3 / 2, 4L * UNIT);
  if (abs(change.x) > most)
    light = (GstClLight){UNIT + clamp(change.x, -most, most), 0};
  changes[index] = (int4)(change, evidence);
  lights[index] = light;
}
