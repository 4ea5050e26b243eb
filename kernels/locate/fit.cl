/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fine half of a search. A work-group takes one candidate down the pyramid, and on each level
 * fits its pose and light by Gauss-Newton steps. Its items share the model's points, and all of
 * them then solve the same equations, so that each knows the whole match. */
#include "locate/pyramid.h"

#define MODEL_INPUT global const GstClLocateLevel *levels, global const GstClLocatePoint *points
#define MODEL levels, points
/* The variance of a match whose light has not been guessed yet. */
#define UNKNOWN 100
/* What a check's score, from -1 to 1, loses beyond the angles that are searched. */
#define OUT_OF_RANGE 1.0f
#define UNSEEN -0.4f                    /* a check's score if its marks are not there */
#define NEAR 0.1f                       /* pixels of a level */
#define ROUGH_POINTS 64                 /* are enough for a step that is not yet near */
#define TOTALS (GST_CL_LOCATE_SUMS - 1) /* the floats of Equations */

INLINE float4 four_pixels(PYRAMID_INPUT, GstClLocateLevel on, int x, int y) {
  return convert_float4((int4)(level_pixel(PYRAMID, on, x, y), level_pixel(PYRAMID, on, x + 1, y),
                               level_pixel(PYRAMID, on, x + 2, y),
                               level_pixel(PYRAMID, on, x + 3, y)));
}

INLINE float4 four_inner_pixels(PYRAMID_INPUT, GstClLocateLevel on, int x, int y) {
  if (on.level)
    return convert_float4(IN_A_ROW(ushort, 4, pyramid + on.start + y * on.pitch + x));
#if IMAGES
  return four_pixels(PYRAMID, on, x, y);
#else
  return convert_float4(IN_A_ROW(PIXEL, 4, in + (on.top + y) * in_size.z + on.left + x)) *
         TO_16_BITS;
#endif
}

INLINE float4 spline(float t) {
  return (((float4)(-1, 3, -3, 1) * t + (float4)(3, -6, 3, 0)) * t + (float4)(-3, 0, 3, 0)) * t +
         (float4)(1, 4, 1, 0);
}

INLINE float4 spline_slope(float t) {
  return ((float4)(-3, 9, -9, 3) * t + (float4)(6, -12, 6, 0)) * t + (float4)(-3, 0, 3, 0);
}

INLINE float dot4(float4 a, float4 b) {
  const float4 products = a * b;
  return (products.x + products.z) + (products.y + products.w);
}

typedef struct {
  bool visible;
  float value, steepness;
  float2 gradient; /* along the model's axes */
  float agreement; /* the cosine between the frame's gradient and the model's; less if faint */
} Sample;

/* The frame where a match puts a point. A cubic B-spline blurs alike at every fraction of a pixel,
 * which interpolation does not, and the model has the same blur. */
INLINE Sample sample(PYRAMID_INPUT, GstClLocateLevel on, float4 pose, GstClLocatePoint point) {
  const float x = pose.x + pose.z * point.x + pose.w * point.y;
  const float y = pose.y - pose.w * point.x + pose.z * point.y;
  if (!(x > -0.5f && y > -0.5f && x < on.width - 0.5f && y < on.height - 0.5f))
    return (Sample){false, 0, 0, (float2)0, 0};

  const int left = (int)(x + 1) - 2, top = (int)(y + 1) - 2;
  float4 rows[4];
  if (left >= 0 && top >= 0 && left + 4 <= on.width && top + 4 <= on.height) {
#pragma unroll
    for (int i = 0; i < 4; i++)
      rows[i] = four_inner_pixels(PYRAMID, on, left, top + i);
  } else {
#pragma unroll
    for (int i = 0; i < 4; i++)
      rows[i] = four_pixels(PYRAMID, on, left, top + i);
  }
  const float fx = x - left - 1, fy = y - top - 1, unit = 1.0f / (36 * 65535);
  const float4 wx = spline(fx) * unit, wy = spline(fy), dy = spline_slope(fy);
  const float4 row = rows[0] * wy.x + rows[1] * wy.y + rows[2] * wy.z + rows[3] * wy.w;
  const float gx = dot4(row, spline_slope(fx) * unit);
  const float gy = dot4(rows[0] * dy.x + rows[1] * dy.y + rows[2] * dy.z + rows[3] * dy.w, wx);
  const float u = pose.z * gx - pose.w * gy, v = pose.w * gx + pose.z * gy;
  const float length = ROOT(u * u + v * v), faintest = GST_CL_LOCATE_FAINTEST * point.steepness;
  return (Sample){true, dot4(row, wx), length, (float2)(u, v),
                  (u * point.gx + v * point.gy) /
                      (point.steepness * (length > faintest ? length : faintest))};
}

INLINE float4 pose_on(GstClLocateMatch match, int level) {
  return (float4)(match.x0 / (1 << level), match.y0 / (1 << level), match.a, match.b);
}

/* The normal equations of x, y, angle, scale, gain, offset and the light's two slopes. */
typedef struct {
  float8 upper[4]; /* the first four rows */
  float4 lower[4]; /* the right half of the others, but see POINTS_WEIGHT */
  float8 right;
  float4 totals; /* of weights, squared residuals, agreement and gain */
} Equations;

/* Two more totals lie below the diagonal, which nothing reads, since local memory is full. */
#define POINTS_WEIGHT(sums) (sums).lower[3].x
#define HIDDEN(sums) (sums).lower[3].y

/* Adds up the items' equations, for all of them. */
INLINE void share(Equations *sums, local float *table, local float *totals) {
#if !SERIAL
  local float *own = table + get_local_id(0) * GST_CL_LOCATE_SUMS;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    vstore8(sums->upper[i], i, own);
    vstore4(sums->lower[i], 8 + i, own);
  }
  vstore8(sums->right, 6, own);
  vstore4(sums->totals, 14, own);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int column = get_local_id(0); column < TOTALS; column += get_local_size(0)) {
    float sum = 0;
    for (int item = 0; item < get_local_size(0); item++)
      sum += table[item * GST_CL_LOCATE_SUMS + column];
    totals[column] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int i = 0; i < 4; i++) {
    sums->upper[i] = vload8(i, totals);
    sums->lower[i] = vload4(8 + i, totals);
  }
  sums->right = vload8(6, totals);
  sums->totals = vload4(14, totals);
#endif
}

/* A point counts as far as its edge is there and its grey level is explained, so what covers the
 * part does not pull at it. An outer edge is hidden if the grey level there is much nearer to that
 * of the part's body than it should be, as where another part touches. One point in each `stride`
 * is used. */
INLINE Equations gather(PYRAMID_INPUT, GstClLocateLevel on, global const GstClLocatePoint *points,
                        GstClLocateFit fit, GstClLocateMatch match, float shaded, int stride) {
  Equations sums = {0};
  const float4 pose = pose_on(match, on.level);
  const float reach = (1 << on.level) / fit.radius;
  const float turns = fit.max_angle > 0, grows = fit.max_scale > 0;
  const int count = on.points / stride;
  for (int i = get_local_id(0); i < count; i += get_local_size(0)) {
    const GstClLocatePoint point =
        points[on.first_point + i * stride + ((i * 40503 & 0xFFFF) * stride >> 16)];
    const Sample seen = sample(PYRAMID, on, pose, point);
    const float x = point.x * reach, y = point.y * reach;
    const float residual = seen.value - (match.gain * point.value + match.offset +
                                         match.slope_x * x + match.slope_y * y);
    const float play = 0.5f * match.gain * point.steepness,
                usual = 8 * match.variance + play * play;
    const float steepest = 3 * play,
                ratio = steepest / (seen.steepness > steepest ? seen.steepness : steepest);
    const float trust = (seen.agreement > 0 ? seen.agreement : 0) * ratio * ratio * usual /
                        (usual + residual * residual);
    const float room = match.gain * (point.body - point.value);
    const float hidden =
        (fit.least_shown < 1) & (fabs(room - residual) < 0.7f * fabs(room) + 0.3f * play);
    /* What touches a part would make it grow. */
    const float misleads = hidden * grows * (fabs(room) > play);
    const float weight = point.weight * trust * trust * (1 - 0.9f * misleads);
    const float8 row =
        (float8)(-point.gx, -point.gy, (point.gy * x - point.gx * y) * turns,
                 -(point.gx * x + point.gy * y) * grows, point.value, 1, x * shaded, y * shaded);
    const float8 weighted = row * weight;
    sums.upper[0] += weighted * row.s0, sums.upper[1] += weighted * row.s1;
    sums.upper[2] += weighted * row.s2, sums.upper[3] += weighted * row.s3;
    sums.lower[0] += weighted.hi * row.s4, sums.lower[1] += weighted.hi * row.s5;
    sums.lower[2] += weighted.hi * row.s6;
    sums.lower[3] += (float4)(point.weight, point.weight * hidden * (1 - seen.agreement), 0,
                              weighted.s7 * row.s7);
    sums.right += weighted * residual;
    sums.totals += (float4)(weight, weight * residual * residual, point.weight * seen.agreement,
                            weight * seen.steepness / point.steepness);
  }
  return sums;
}

/* By elimination on the upper triangle. A little damping leaves alone what the model cannot show,
 * such as the angle of a disc. */
INLINE float8 solve(const Equations *sums) {
  float m[8][8], v[8];
#pragma unroll
  for (int i = 0; i < 4; i++) {
    vstore8(sums->upper[i], 0, m[i]);
    vstore4(sums->lower[i], 1, m[4 + i]);
  }
  vstore8(sums->right, 0, v);
  const float damping = 1e-3f * (m[0][0] + m[1][1]);
#pragma unroll
  for (int i = 0; i < 8; i++)
    m[i][i] = m[i][i] * 1.001f + (i < 4 ? damping : 0) + 1e-20f;
#pragma unroll
  for (int i = 0; i < 8; i++) {
    m[i][i] = 1 / m[i][i];
#pragma unroll
    for (int row = i + 1; row < 8; row++) {
      const float factor = m[i][row] * m[i][i];
#pragma unroll
      for (int column = row; column < 8; column++)
        m[row][column] -= factor * m[i][column];
      v[row] -= factor * v[i];
    }
  }
#pragma unroll
  for (int i = 7; i >= 0; i--) {
#pragma unroll
    for (int column = i + 1; column < 8; column++)
      v[i] -= m[i][column] * v[column];
    v[i] *= m[i][i];
  }
  return vload8(0, v);
}

/* By a pose that is given in the model's own coordinates. */
INLINE void move(GstClLocateMatch *match, GstClLocateSymmetry by) {
  const float a = match->a, b = match->b;
  match->x0 += a * by.x + b * by.y;
  match->y0 += a * by.y - b * by.x;
  match->a = a * by.a - b * by.b;
  match->b = a * by.b + b * by.a;
}

/* The first guess at the light comes from the gradients, which a cover's grey does not reach. */
INLINE void guess_light(GstClLocateMatch *match, const Equations *sums) {
  const float weight = sums->totals.x + 1e-20f;
  match->gain = fmax(sums->totals.w / weight, GST_CL_LOCATE_FAINTEST);
  match->offset = (sums->right.s5 + (1 - match->gain) * sums->lower[0].y) / weight;
  match->variance =
      0.25f * match->gain * match->gain * (sums->upper[0].s0 + sums->upper[1].s1) / weight;
}

INLINE void forget_light(GstClLocateMatch *match) {
  match->gain = 1;
  match->offset = match->slope_x = match->slope_y = 0;
  match->variance = UNKNOWN;
}

/* Returns how far the match has moved, in the level's pixels. */
INLINE float take_step(GstClLocateMatch *match, const Equations *sums, GstClLocateFit fit,
                       int level) {
  if (match->variance == UNKNOWN) {
    guess_light(match, sums);
    return 1;
  }
  const float8 change = solve(sums);
  match->gain = fmax(match->gain + change.s4, 0.5f * match->gain);
  match->offset += change.s5;
  match->slope_x += change.s6;
  match->slope_y += change.s7;
  match->variance = sums->totals.y / (sums->totals.x + 1e-20f) + 1e-12f;

  const float distance = ROOT(dot4(change.lo, change.lo)) / match->gain;
  const float4 by = change.lo * ((1 << level) / (match->gain * fmax(distance, 1.0f)));
  const float angle = by.z / fit.radius, a = (1 + by.w / fit.radius) / sqrt(1 + angle * angle);
  move(match, (GstClLocateSymmetry){by.x, by.y, a, a * angle});
  return distance;
}

/* The agreement below which a match is given up. A cover's rim costs less on each finer level, so
 * a match that falls short goes on for as long as it gains. What seems hidden is not asked for. */
INLINE float needed(GstClLocateFit fit, GstClLocateMatch match, int level, int steps,
                    bool settled) {
  const float least = fit.min_score * clamp(1 - match.hidden, fit.least_shown, 1.0f);
  if (level < fit.judged)
    return settled && match.score < least ? match.score : -1;
  return least * (settled ? 0.75f : steps > 3 ? 0.55f : 0.3f);
}

/* Fits on the levels from `first` down to `last`. The light is held even until the pose is near: a
 * slope could explain a shift away, above all where neighbours hide half of the outline. The first
 * steps are rough ones on a few points, and most candidates in clutter get no further. */
INLINE GstClLocateMatch descend(PYRAMID_INPUT, MODEL_INPUT, GstClLocateFit fit,
                                GstClLocateMatch match, int first, int last, local float *table,
                                local float *totals) {
  bool near = first < fit.judged, rough = !near;
  for (int level = first, steps = 1; level >= last; steps++) {
    const bool lit = match.variance != UNKNOWN;
    const int stride = rough || !lit ? max(levels[level].points / ROUGH_POINTS, 1) : 1;
    Equations sums = gather(PYRAMID, levels[level], points, fit, match, near, stride);
    share(&sums, table, totals);
    const float moved = take_step(&match, &sums, fit, level);
    const float score = sums.totals.z / POINTS_WEIGHT(sums);
    const float hidden = lit ? HIDDEN(sums) / POINTS_WEIGHT(sums) : 1;
    /* The less a part is like the model, the less precise a pose it has. */
    const float enough = (level ? 0.06f : 0.005f) + 0.2f * (1 - score) * (1 - score);
    const bool settled = steps == (level < fit.judged ? 5 : 8) ||
                         (!rough && (near || level > 0) && !(moved > enough));
    near |= moved < NEAR || settled;
    if (level == fit.judged || (settled && score > match.score))
      match.hidden = hidden;
    const bool nearly_settled = !rough && level == fit.judged && steps > 3 && moved < 3 * NEAR;
    if (!(score > needed(fit, match, level, steps, settled || nearly_settled))) {
      match.score = 0;
      level = -1;
    } else if (settled) {
      match.second = level < fit.judged ? fmax(match.second, fmin(match.score, score)) : 0;
      match.score = level < fit.judged ? fmax(match.score, score) : score;
      match.merit = level < fit.judged ? match.merit + score : score;
      level--;
      steps = 0;
    }
    rough &= moved > 3 * NEAR && steps < 5;
  }
  return match;
}

/* A work-group fits a peak of the scan on the first level that is judged. */
kernel void fit_coarsely(PYRAMID_INPUT, MODEL_INPUT, GstClLocateFit fit, global const ulong *chosen,
                         global const float2 *poses, global GstClLocateMatch *matches,
                         local float *table) {
  local float totals[TOTALS];
  const ulong peak = chosen[get_group_id(0)];
  const int position = (int)peak - fit.start;
  const float2 pose = poses[peak >> 32 & 0xFFFF];
  GstClLocateMatch match = {.x0 = position % fit.pitch * (1 << fit.top),
                            .y0 = position / fit.pitch * (1 << fit.top),
                            .a = pose.x,
                            .b = pose.y};
  forget_light(&match);
  match = descend(PYRAMID, MODEL, fit, match, peak ? fit.judged : -1, fit.judged, table, totals);
  if (get_local_id(0) == 0)
    matches[get_group_id(0)] = match;
}

/* Whether a better candidate has come to the same pose, or a much better one to the same position.
 */
INLINE bool is_beaten(global const GstClLocateMatch *matches, int index, GstClLocateFit fit) {
  const GstClLocateMatch own = matches[index];
  const float pixel = 1 << fit.judged;
  bool beaten = false;
  for (int i = 0; i < fit.candidates && !beaten; i++) {
    const GstClLocateMatch other = matches[i];
    const float4 apart = (float4)(other.x0 - own.x0, other.y0 - own.y0,
                                  (other.a - own.a) * fit.radius, (other.b - own.b) * fit.radius);
    beaten = (other.score > own.score && dot4(apart, apart) < pixel * pixel) ||
             (other.score > own.score + 0.1f &&
              apart.x * apart.x + apart.y * apart.y < 4 * pixel * pixel);
  }
  return beaten;
}

INLINE bool is_no_turn(GstClLocateSymmetry symmetry) {
  return symmetry.a == 1 && symmetry.b == 0;
}

/* Moves a match by the symmetry that shows the check's marks best, and returns their score. It
 * leaves the angles that are searched only for marks that are clearly there: then the part is
 * turned too far, and must not be reported at another angle. */
INLINE float run_check(PYRAMID_INPUT, global const GstClLocateLevel *levels, GstClLocateFit fit,
                       GstClLocateCheck check, global const GstClLocateSymmetry *symmetries,
                       global const GstClLocateMark *marks, GstClLocateMatch *match,
                       local float *table, local int *best, local int *ties) {
  const int item = get_local_id(0), items = get_local_size(0);
  const int slices = max(items / max(check.symmetries, 1), 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0)
    *best = *ties = 0;
  for (int task = item; task < check.symmetries * slices; task += items) {
    GstClLocateMatch turned = *match;
    move(&turned, symmetries[check.first_symmetry + task / slices]);
    float score = task % slices == 0 && fabs(atan2(turned.b, turned.a)) > fit.max_angle + 0.005f
                      ? -OUT_OF_RANGE
                      : 0;
    for (int i = task % slices; i < check.marks; i += slices) {
      const GstClLocateMark mark = marks[check.first_mark + i];
      const Sample seen = sample(PYRAMID, levels[mark.level], pose_on(turned, mark.level),
                                 (GstClLocatePoint){mark.x, mark.y});
      const float2 gradient = seen.gradient / match->gain;
      score += seen.visible ? gst_cl_locate_mark_score(mark, gradient.x, gradient.y) : 0;
    }
    table[task] = score;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int symmetry = item; symmetry < check.symmetries; symmetry += items) {
    float score = 0;
    for (int i = 0; i < slices; i++)
      score += table[symmetry * slices + i];
    table[symmetry * slices] = score;
    atomic_max(best, (int)((score + (symmetry ? 0 : check.margin) + 4) * 65536) << 11 | symmetry);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const int chosen = *best & 2047;
  const float score = check.symmetries ? table[chosen * slices] : 0;
  for (int symmetry = item; symmetry < check.symmetries; symmetry += items)
    if (table[symmetry * slices] > score - (score < UNSEEN ? 0.5f : 0.1f))
      atomic_inc(ties);
  barrier(CLK_LOCAL_MEM_FENCE);
  match->unoriented |= *ties > check.alike;
  if (check.symmetries && !is_no_turn(symmetries[check.first_symmetry + chosen])) {
    move(match, symmetries[check.first_symmetry + chosen]);
    forget_light(match);
  }
  return score;
}

/* Over the points that lie in the frame. */
INLINE float correlate(PYRAMID_INPUT, MODEL_INPUT, GstClLocateFit fit, GstClLocateMatch match,
                       local float *table, local float *totals) {
  Equations sums = {0};
  for (int i = get_local_id(0); i < (match.score > 0 ? fit.even : 0); i += get_local_size(0)) {
    const GstClLocatePoint point = points[fit.first_even + i];
    const Sample seen = sample(PYRAMID, levels[0], pose_on(match, 0), point);
    const float a = point.value, b = seen.value - match.offset;
    sums.right += (float8)(1, a, b, a * a, b * b, a * b, 0, 0) * (float)seen.visible;
  }
  share(&sums, table, totals);
  const float8 s = sums.right;
  return (s.s0 * s.s5 - s.s1 * s.s2) /
         sqrt(fmax((s.s0 * s.s3 - s.s1 * s.s1) * (s.s0 * s.s4 - s.s2 * s.s2), 1e-20f));
}

/* A work-group takes a candidate on to the frame itself. The scan cannot tell the angles of a
 * nearly symmetric part apart, so such a part is first fitted and turned for each check. If none
 * turns it, no level is fitted twice. */
kernel void fit_finely(PYRAMID_INPUT, MODEL_INPUT, GstClLocateFit fit,
                       global const GstClLocateMatch *candidates,
                       global const GstClLocateCheck *checks,
                       global const GstClLocateSymmetry *symmetries,
                       global const GstClLocateMark *marks, global GstClLocateMatch *matches,
                       local float *table) {
  local float totals[TOTALS];
  local int best, ties;
  GstClLocateMatch match = candidates[get_group_id(0)];
  const bool alive = match.score > 0 && !is_beaten(candidates, get_group_id(0), fit);
  float evidence = 0;
  match.score = alive ? match.score : 0;
  int fitted = fit.judged; /* the finest level so far */
  bool turned = false;
  for (int i = 0; i <= (alive ? fit.checks : -1); i++) {
    GstClLocateCheck check = {0};
    GstClLocateFit rules = fit;
    int first = turned ? fit.judged : fitted - 1;
    if (i < fit.checks) {
      check = checks[i];
      rules.min_score = 0;
      first = match.variance == UNKNOWN ? check.level : fitted - 1;
    } else if (turned) {
      forget_light(&match);
    }
    match = descend(PYRAMID, MODEL, rules, match, first, check.level, table, totals);
    evidence +=
        run_check(PYRAMID, levels, fit, check, symmetries, marks, &match, table, &best, &ties);
    fitted = min(fitted, check.level);
    turned |= match.variance == UNKNOWN;
  }
  match.merit += evidence;
  match.correlation = correlate(PYRAMID, MODEL, fit, match, table, totals);
  if (get_local_id(0) == 0)
    matches[get_group_id(0)] = match;
}
