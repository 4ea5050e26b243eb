/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits the frame's grey levels to the reference's, with one line for the frame.
 * The planes of a colour frame share it, so that another colour is no change of light. */
#include "common/plane.h"
#include "common/totals.h"
#include "reference/fit.h"
#include "reference/moments.h"
#include "reference/shifts.h"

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
