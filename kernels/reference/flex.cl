/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds how a frame is bent against its reference, by Lucas-Kanade from coarse to fine. The field
 * has a node at the centre of each block: frame(x + shift + field(x)) is reference(x).
 *
 * The floats are only added and multiplied, in a fixed order, so every device finds the same field.
 * That is why a block is 8 lanes wide whatever SPAN is. */
#include "reference/params.h"
#include "reference/planes.h"

#pragma OPENCL FP_CONTRACT OFF

#define BLOCK GST_CL_FLEX_BLOCK
#define EIGHT_LANES ((int8)(0, 1, 2, 3, 4, 5, 6, 7))

/* Of a positive value, by Newton's steps: devices differ in how they round a division. */
INLINE float reciprocal(float value) {
  float guess = as_float(0x7EF311C7 - as_int(value));
  for (int i = 0; i < 3; i++)
    guess *= 2 - value * guess;
  return guess;
}

INLINE float4 folded(float8 values) {
  return values.lo + values.hi;
}

INLINE float total(float4 four) {
  return (four.x + four.z) + (four.y + four.w);
}

INLINE int floor_of(float value) {
  return (int)value - (value < (int)value);
}

/* Pyramids. Each level is the one below, blurred by 1 3 3 1 and halved. Rows are whole blocks. */

/* An item halves a patch of SPAN x ROWS pixels of the frame, moved back by its shift. */
kernel void halve_frame(INPUTS(in), global const int2 *shifts, int shifted, global float *pyramid,
                        GstClLevel level) {
  const int2 at = patch_origin(), from = at + (shifted ? shifts[0] : (int2)0);
  if (at.x >= 2 * level.pitch || at.y >= 2 * level.height)
    return;
  span rows[4] = {0};
  for (int i = -1; i <= ROWS && at.y + i <= 2 * level.height; i++) {
    span taps[PLANES][5], blurred[PLANES];
    load_taps(in_0, in_size, from.x, from.y + i, 2, taps[0]);
#if PLANES == 3
    load_taps(in_1, in_size, from.x, from.y + i, 2, taps[1]);
    load_taps(in_2, in_size, from.x, from.y + i, 2, taps[2]);
#endif
    FOR_EACH_PLANE(plane)
    blurred[plane] = taps[plane][1] + 3 * (taps[plane][2] + taps[plane][3]) + taps[plane][4];
    rows[0] = rows[1], rows[1] = rows[2], rows[2] = rows[3], rows[3] = grey_of(blurred);
    if (i < 2 || i % 2)
      continue;
    const VECTOR(float) sums =
        CONVERT(float)(rows[0] + 3 * (rows[1] + rows[2]) + rows[3]) * 0x1p-6f;
    global float *out = pyramid + level.first + ((at.y + i) / 2 - 1) * level.pitch + at.x / 2;
#if SPAN == 16
    *(global float8 *)out = sums.even;
#else
    *(global float4 *)out = sums.even;
#endif
  }
}

/* The border is replicated. */
INLINE float8 load_eight(global const float *pyramid, GstClLevel level, int x, int y) {
  global const float *row = pyramid + level.first + clamp(y, 0, level.height - 1) * level.pitch;
  if (x >= 0 && x + 8 <= level.width)
    return IN_A_ROW(float, 8, row + x);
  const int8 at = clamp(x + EIGHT_LANES, (int8)0, (int8)(level.width - 1));
  return (float8)(row[at.s0], row[at.s1], row[at.s2], row[at.s3], row[at.s4], row[at.s5],
                  row[at.s6], row[at.s7]);
}

/* What load_eight() gives at x + 1, or at x - 1, from what it gave at x. */
INLINE float8 next_eight(float8 eight, global const float *pyramid, GstClLevel level, int x, int y,
                         const int way) {
  const float one = pyramid[level.first + clamp(y, 0, level.height - 1) * level.pitch +
                            clamp(way > 0 ? x + 8 : x - 1, 0, level.width - 1)];
  return way > 0 ? (float8)(eight.s1234, eight.s567, one) : (float8)(one, eight.s0123, eight.s456);
}

/* An item makes 8 x 2 pixels. */
kernel void halve(global float *pyramid, GstClLevel below, GstClLevel level) {
  const int x = get_global_id(0) * BLOCK, top = get_global_id(1) * 2;
  if (x >= level.pitch || top >= level.height)
    return;
  float8 rows[6];
#pragma unroll
  for (int i = 0; i < 6; i++) {
    const int y = 2 * top - 1 + i;
    const float16 left = (float16)(load_eight(pyramid, below, 2 * x - 1, y),
                                   load_eight(pyramid, below, 2 * x + 7, y));
    const float16 right = (float16)(load_eight(pyramid, below, 2 * x + 1, y),
                                    load_eight(pyramid, below, 2 * x + 9, y));
    rows[i] = left.even + 3 * (left.odd + right.even) + right.odd;
  }
#pragma unroll
  for (int i = 0; i < 2; i++)
    if (top + i < level.height)
      *(global float8 *)(pyramid + level.first + (top + i) * level.pitch + x) =
          (rows[2 * i] + 3 * (rows[2 * i + 1] + rows[2 * i + 2]) + rows[2 * i + 3]) * 0x1p-6f;
}

/* Rounds. What a block has to say is a float8: its normal equations, with the matrix in s0 s1 s2
 * and the right side in s3 s4; in s5 the variance that no motion explains; and its motion so far.
 */

/* A node's motion, from the 3x3 blocks around it, with the share `side` for each side.
 *
 * A block counts for less the more is unexplained in it, against the contrast of them all, so that
 * the field does not bend towards a defect. It is drawn to the blocks' motion so far, which decides
 * where there is no edge, or only noise, and along a straight edge. */
INLINE float2 solve(global const float8 *blocks, GstClFlexRound round, int x, int y, float side) {
  float8 near[9], mean = 0, sum = 0;
  float shares[9];
#pragma unroll
  for (int i = 0; i < 9; i++) {
    near[i] = blocks[clamp(y + i / 3 - 1, 0, round.last_down - 1) * round.last_across +
                     clamp(x + i % 3 - 1, 0, round.last_across - 1)];
    shares[i] = (i / 3 == 1 ? 1 - 2 * side : side) * (i % 3 == 1 ? 1 - 2 * side : side);
    mean += near[i] * shares[i];
  }
  const float contrast = mean.s0 + mean.s2 + 0.01f;
#pragma unroll
  for (int i = 0; i < 9; i++)
    sum += near[i] * (shares[i] * contrast * reciprocal(contrast + near[i].s5));

  const float pull = 0.05f + 0.02f * (sum.s0 + sum.s2) + 0.125f * sum.s5;
  const float a = sum.s0 + pull, b = sum.s1, c = sum.s2 + pull;
  const float2 right = sum.s34 + pull * mean.s67, limit = round.limit;
  const float2 motion = (float2)(c * right.x - b * right.y, a * right.y - b * right.x);
  return clamp(motion * reciprocal(a * c - b * b), -limit, limit);
}

/* This round's block lies among four nodes of the level above. */
INLINE float2 motion_so_far(global const float8 *blocks, GstClFlexRound round, int x, int y) {
  if (!round.last_across)
    return 0;
  float2 motion = 0;
  const int count = round.last_coarser ? 4 : 1;
#pragma nounroll
  for (int i = 0; i < count; i++) {
    const int2 node =
        count == 1 ? (int2)(x, y)
                   : (int2)(x / 2 + i % 2 * (x % 2 * 2 - 1), y / 2 + i / 2 * (y % 2 * 2 - 1));
    const float share = count == 1 ? 1 : (i % 2 ? 0.25f : 0.75f) * (i / 2 ? 0.25f : 0.75f);
    motion += share * solve(blocks, round, clamp(node.x, 0, round.last_across - 1),
                            clamp(node.y, 0, round.last_down - 1), 0.25f);
  }
  return motion;
}

/* The frame's contrast over the reference's, from a half to two. */
INLINE float gain_in(const float8 *frame, const float8 *reference) {
  float8 f = 0, r = 0;
#pragma unroll
  for (int i = 0; i < BLOCK; i++)
    f += frame[i], r += reference[i];
  const float frame_mean = total(folded(f)) * 0x1p-6f, mean = total(folded(r)) * 0x1p-6f;
  f = r = 1;
#pragma unroll
  for (int i = 0; i < BLOCK; i++)
    f += fabs(frame[i] - frame_mean), r += fabs(reference[i] - mean);
  return clamp(total(folded(f)) * reciprocal(total(folded(r))), 0.5f, 2.0f);
}

/* An item does a block: it solves the last round for its own node, which saves a launch, and then
 * measures what is left. The gradients are the reference's, where no defect adds any. Means are
 * taken off, so that a difference in brightness is no motion. */
kernel void flex_round(global const float *frames, global const float *references,
                       global const int2 *shifts, GstClFlexRound round, global const float8 *last,
                       global float8 *blocks) {
  const GstClLevel level = round.level;
  const int2 at = (int2)(get_global_id(0), get_global_id(1)) * BLOCK;
  if (at.x >= level.width || at.y >= level.height)
    return;
  const float2 motion = motion_so_far(last, round, at.x / BLOCK, at.y / BLOCK);
  const float step = as_float(0x7F000000 - as_int((float)round.scale));
  const int2 whole = (int2)(floor_of(motion.x * step), floor_of(motion.y * step)),
             from = at + whole;
  const float2 part = motion * step - convert_float2(whole);

  float8 frame[BLOCK + 1], reference[BLOCK + 2];
#pragma unroll
  for (int i = 0; i <= BLOCK; i++) {
    const float8 left = load_eight(frames, level, from.x, from.y + i);
    frame[i] = left + part.x * (next_eight(left, frames, level, from.x, from.y + i, 1) - left);
    if (i)
      frame[i - 1] += part.y * (frame[i] - frame[i - 1]);
  }
#pragma unroll
  for (int i = 0; i < BLOCK + 2; i++)
    reference[i] = load_eight(references, level, at.x, at.y + i - 1);
  const float gain = round.relights ? reciprocal(gain_in(frame, reference + 1)) : 1;

  /* The pixels that the frame has: its pyramid ends at the reference's border and at its own. */
  const float2 shift = round.shifted ? convert_float2(shifts[0]) * step : (float2)0;
  const float2 first = max(-shift, (float2)0) - motion * step - 0.25f;
  const float2 end =
      min(-shift, (float2)0) - motion * step + (float2)(level.width, level.height) - 0.75f;
  const float8 columns = convert_float8(at.x + EIGHT_LANES);
  const int8 across = columns >= first.x & columns <= end.x & at.x + EIGHT_LANES < level.width;

  const float bias = total(folded(reference[BLOCK / 2 + 1] - gain * frame[BLOCK / 2])) * 0.125f;
  /* Four lanes each: with eight, Intel's graphics run out of registers. */
  float4 x = 0, y = 0, e = 0, xx = 0, xy = 0, yy = 0, xe = 0, ye = 0, ee = 0;
  float count = 0;
#pragma unroll
  for (int i = 0; i < BLOCK; i++) {
    const int row = at.y + i;
    const float8 used =
        across ? (float8)(row >= first.y && row <= end.y && row < level.height ? 1.0f : 0.0f)
               : (float8)0;
    const float8 gx = (next_eight(reference[i + 1], references, level, at.x, row, 1) -
                       next_eight(reference[i + 1], references, level, at.x, row, -1)) *
                      0.5f * used;
    const float8 gy = (reference[i + 2] - reference[i]) * 0.5f * used;
    const float8 error = (reference[i + 1] - gain * frame[i] - bias) * used;
    count += total(folded(used)), x += folded(gx), y += folded(gy), e += folded(error);
    xx += folded(gx * gx), xy += folded(gx * gy), yy += folded(gy * gy);
    xe += folded(gx * error), ye += folded(gy * error), ee += folded(error * error);
  }

  const float each = reciprocal(max(count, 1.0f)), sx = total(x), sy = total(y), se = total(e);
  const float a = max(total(xx) - sx * sx * each, 0.0f), c = max(total(yy) - sy * sy * each, 0.0f);
  const float b = total(xy) - sx * sy * each;
  const float p = total(xe) - sx * se * each, q = total(ye) - sy * se * each;
  const float damping = 0.05f * (a + c) + 64, da = a + damping, dc = c + damping;
  const float inverse = reciprocal(da * dc - b * b);
  const float explained = p * ((dc * p - b * q) * inverse) + q * ((da * q - b * p) * inverse);
  const float8 sums = (float8)(a, b, c, p * round.scale + a * motion.x + b * motion.y,
                               q * round.scale + b * motion.x + c * motion.y,
                               max(total(ee) - se * se * each - explained, 0.0f), 0, 0) *
                      0x1p-6f;
  blocks[at.y / BLOCK * (level.pitch / BLOCK) + at.x / BLOCK] = (float8)(sums.lo, sums.s45, motion);
}

/* An item solves the last round for a node, in 256ths of a pixel. It leans less on the neighbours
 * than the rounds did, which had the work of spreading the motion. */
kernel void flex_field(global const float8 *blocks, GstClFlexRound round, global int2 *field) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x < round.last_across && y < round.last_down)
    field[y * round.last_across + x] = convert_int2_rte(solve(blocks, round, x, y, 0.125f) * 256);
}
