/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits the frame's grey levels to the reference's: one line for the frame, or one for each cell.
 * The planes of a colour frame share it, so that another colour is no change of light. */
#include "common/plane.h"
#include "common/totals.h"
#include "reference/light.h"
#include "reference/moments.h"
#include "reference/shifts.h"

#pragma OPENCL FP_CONTRACT OFF

#define UNIT GST_CL_UNIT_GAIN
#define CELL GST_CL_LIGHT_CELL

/* The unnamed side is the reference. */
enum {
  COUNT,
  FRAME_SUM,
  FRAME_SQUARES,
  SUM,
  SQUARES,
  CROSS,
  FAINT,
  STRONG,
  CONTRAST,
  SEEN,
  MOMENTS
};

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

/* One light for the frame */

/* A low gain or clipping can make the reference's features too faint to be missed. For those, this
 * adds up their contrast, and how much of it the frame shows. Each is the sum of a column of `rows`
 * pixels, less that many means, so that noise is no feature. */
INLINE void add_features(local ulong *shares, span frame, span reference, span expected,
                         span wanted, int rows, GstClLightRound round) {
  const int threshold = rows * round.threshold;
  const span contrast = max(reference, -reference);
  const span faint = wanted & 2 * contrast > threshold & max(expected, -expected) <= threshold;
  const uint bits = bits_of(faint);
  if (!bits)
    return;
  shares[FAINT] += rows * popcount(bits);
  shares[STRONG] += rows * popcount(bits & bits_of(contrast > threshold));
  shares[CONTRAST] += sum_of(contrast & faint);
  shares[SEEN] += sum_of(((round.displaced ? frame : reference) < 0 ? -frame : frame) & faint);
}

/* The sums for a line through the inspected pixels. The second round leaves out what lies far from
 * the first line, so that a defect does not tilt it. A work-group does ROWS rows, four at a time.
 */
kernel void measure_light(INPUTS(in), INPUTS(reference), global const span_bits *area,
                          global const int2 *shifts, int n, global const GstClLightFit *last,
                          GstClLightRound round, global uint *totals, local ulong *table) {
  const GstClLightFit fit = round.second ? *last : (GstClLightFit){{UNIT, 0}, 1, WHITE};
  local ulong *shares = SHARES(table, MOMENTS);
  shares[FAINT] = shares[STRONG] = shares[CONTRAST] = shares[SEEN] = 0;
  Sums sums = {0};
  const int end = fit.fitted ? min(((int)get_group_id(1) + 1) * ROWS, in_size.y) : 0;
  for (int top = get_group_id(1) * ROWS; top < end; top += 4)
    for (int x = get_local_id(0) * SPAN; x < in_size.x; x += get_local_size(0) * SPAN) {
      const int2 tiles = tiles_under(x, in_size.x, n);
      const int rows = min(4, end - top);
      FOR_EACH_PLANE(plane) {
        span frame = 0, reference = 0, expected = 0, whole = -1;
        for (int y = top; y < top + rows; y++) {
          const span pixels = load_plane(FRAMES(in), plane, x, y);
          const Shifted under = load_shifted(FRAMES(reference), plane, x, y, shifts, n, tiles, -1);
          const span relit = lit(under.pixels, fit.light), off = pixels - relit;
          const span wanted = lanes_of(area[span_index(in_size.x, x, y)]) & under.inside;
          add_pixels(&sums, pixels, under.pixels, wanted & max(off, -off) <= fit.reach);
          frame += pixels - fit.frame_mean;
          reference += under.pixels - fit.reference_mean;
          expected += clamp(relit, (span)0, (span)WHITE) - fit.frame_mean;
          whole &= wanted;
        }
        if (round.second)
          add_features(shares, frame, reference, expected, whole, rows, round);
      }
    }

  shares[COUNT] = sums.count;
  shares[FRAME_SUM] = long_sum_of(CONVERT(ulong)(sums.frame_sum));
  shares[SUM] = long_sum_of(CONVERT(ulong)(sums.sum));
  shares[FRAME_SQUARES] = total_of(sums.frame_squares);
  shares[SQUARES] = total_of(sums.squares);
  shares[CROSS] = total_of(sums.cross);
  add_shares(totals, table, MOMENTS);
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

INLINE int floor_root(long value) {
  long root = max((long)sqrt((float)value) - 2, 0L);
  while ((root + 1) * (root + 1) <= value)
    root++;
  return root;
}

/* One item makes a least-squares line of the totals, and zeroes them. A plain reference, or a frame
 * that has nothing of its texture, gives no usable slope, and the ratio of the means stands in. */
kernel void fit_light(global uint *totals, GstClLightRound round, global GstClLightFit *out) {
  GstClLightFit fit = round.second ? *out : (GstClLightFit){{UNIT, 0}};
  const long n = total_at(totals, COUNT), f = total_at(totals, FRAME_SUM),
             r = total_at(totals, SUM);
  if (within_factor(f, r, 2)) {
    const long frame = comoment(total_at(totals, FRAME_SQUARES), f, f, n);
    const long reference = comoment(total_at(totals, SQUARES), r, r, n);
    const long both = comoment(total_at(totals, CROSS), f, r, n);
    const bool sloped = reference >= n && within_factor(both, reference, 2);
    const int gain = sloped ? gain_of(both, reference) : gain_of(f, r);
    const long error = max(frame - 2 * times(both, gain) + times(times(reference, gain), gain), 0L);
    fit = (GstClLightFit){line_of(gain, f, r, n), 1,
                          floor_root(error / n * 4 + error % n * 4 / n) + 1, (f + n / 2) / n,
                          (r + n / 2) / n};
  }
  const long faint = total_at(totals, FAINT);
  fit.featureless = (total_at(totals, STRONG) >= round.least_area || 50 * faint > n) &&
                    4 * (long)total_at(totals, SEEN) < (long)total_at(totals, CONTRAST);
  *out = fit;
  for (int i = 0; i < 2 * MOMENTS; i++)
    totals[i] = 0;
}

/* A light for each cell */

/* An item does a cell. If one line fits all of it, the change may be light. But it may also be the
 * inside of something plain, so it counts only if the reference's texture shows through, or if the
 * light that it or a neighbour had in the last frame is about the same. So light spreads a cell a
 * frame, and stops at outlines. Any other cell gets the mean of those lights.
 *
 * A cell's change is its mean over the reference's, less UNIT, and its mean less the reference's: a
 * neighbour may have either in common with it. Zeroed, they say that the light is as it was. */
kernel void light_cell(INPUTS(in), INPUTS(reference), global const int2 *shifts, int n,
                       int threshold, global const int2 *last_changes, global int2 *changes,
                       global GstClLight *lights) {
  const int2 cell = (int2)(get_global_id(0), get_global_id(1));
  const int2 cells = (int2)(light_cells(in_size.x), light_cells(in_size.y));
  if (cell.x >= cells.x || cell.y >= cells.y)
    return;

  Sums sums = {0};
  for (int x = cell.x * CELL; x < min((cell.x + 1) * CELL, in_size.x); x += SPAN) {
    const int2 tiles = tiles_under(x, in_size.x, n);
    for (int y = cell.y * CELL; y < min((cell.y + 1) * CELL, in_size.y); y++)
      FOR_EACH_PLANE(plane) {
        const Shifted under = load_shifted(FRAMES(reference), plane, x, y, shifts, n, tiles, -1);
        add_pixels(&sums, load_plane(FRAMES(in), plane, x, y), under.pixels,
                   under.inside & x + LANES < in_size.x);
      }
  }
  const long count = sums.count, f = sum_of(sums.frame_sum), r = sum_of(sums.sum);

  int2 change = 0;
  bool familiar = false;
  for (int y = cell.y - 1; y <= cell.y + 1; y++)
    for (int x = cell.x - 1; x <= cell.x + 1; x++) {
      const int2 last = last_changes[clamp(y, 0, cells.y - 1) * cells.x + clamp(x, 0, cells.x - 1)];
      change += last;
      familiar |= 2 * abs((f - r) * UNIT - r * last.x) <= count * UNIT * threshold ||
                  2 * abs(f - r - count * last.y) <= count * threshold;
    }
  change /= 9;
  GstClLight light = {UNIT + change.x, 0};

  if (within_factor(f, r, 4)) {
    const long reference = count * total_of(sums.squares) - r * r;
    const long both = count * total_of(sums.cross) - f * r;
    const long frame = count * total_of(sums.frame_squares) - f * f;
    const bool textured = reference >= 4 * count * count && within_factor(both, reference, 4) &&
                          (float)both * (float)both >= 0.625f * (float)reference * (float)frame;
    const int own = gain_of(f, r), gain = textured ? gain_of(both, reference) : own;
    const long error = frame - 2 * times(both, gain) + times(times(reference, gain), gain);
    if (9 * error <= count * count * threshold * threshold &&
        (familiar || (textured && within_factor(gain, own, 2)))) {
      light = line_of(gain, f, r, count);
      change = (int2)(own - UNIT, (int)(f - r) / (int)count);
    }
  }
  changes[cell.y * cells.x + cell.x] = change;
  lights[cell.y * cells.x + cell.x] = light;
}
