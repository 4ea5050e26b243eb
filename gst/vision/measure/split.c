/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/measure/split.h"

#include "vision/measure/equations.h"

#define ROUNDS 10
#define NOISE_SAMPLES 200 /* of a long profile, at most */
#define RAMP_STEPS 5
/* Two steps are at least this far apart, in samples and in sigmas of the picture's blur. */
#define LEAST_GAP 1.7
#define LEAST_GAP_IN_SIGMAS 2.1
/* A narrower bar, in samples and in sigmas of the smoothed profile, only gets fainter. */
#define LEAST_WIDTH 2.6
#define LEAST_WIDTH_IN_SIGMAS 2.5
#define WIDTH_ERROR 0.05 /* the most that noise may leave, as a share of the width */
/* By how many variances of the noise two steps must fit better than one step, and than a ramp. */
#define BETTER_THAN_ONE 40
#define BETTER_THAN_RAMP 2

/* Equally blurred steps, evenly spaced from `first` to `last`, whose heights change evenly too. Two
 * are a chamfer. Several are a ramp, which is what motion, defocus and gamma make of one edge. */
typedef struct {
  gint count;
  gdouble base, first, last, first_height, last_height, sigma;
  gdouble misfit; /* the sum of the squared residuals */
} Stairs;

/* Sets the misfit, and returns the equations of a Gauss-Newton step. */
static GstClEquations linearise(GstClProfile window, Stairs *stairs) {
  GstClEquations equations = {.unknowns = 6};
  const gdouble sharpness = 1 / stairs->sigma, pitch = 1 / (stairs->count - 1.0);
  stairs->misfit = 0;
  for (gint i = 0; i < window.length; i++) {
    gdouble row[GST_CL_MAX_UNKNOWNS] = {1}, rest = window.levels[i] - stairs->base;
    for (gint j = 0; j < stairs->count; j++) {
      const gdouble late = j * pitch, early = 1 - late;
      const gdouble height = early * stairs->first_height + late * stairs->last_height;
      const gdouble z = (i - early * stairs->first - late * stairs->last) * sharpness;
      gdouble density;
      const gdouble step = gst_cl_blurred_step(z, &density);
      const gdouble slope = -height * density * sharpness;
      rest -= height * step;
      row[1] += early * slope, row[2] += late * slope;
      row[3] += early * step, row[4] += late * step;
      row[5] += z * slope;
    }
    gst_cl_equations_add(&equations, row, rest);
    stairs->misfit += rest * rest;
  }
  return equations;
}

/* By Levenberg and Marquardt's method. */
static Stairs fit(GstClProfile window, Stairs best) {
  GstClEquations equations = linearise(window, &best);
  gdouble damping = 1e-3, change[GST_CL_MAX_UNKNOWNS] = {0};
  for (gint round = 0; round < ROUNDS; round++) {
    GstClEquations damped = equations;
    for (guint i = 0; i < damped.unknowns; i++)
      damped.products[i][i] *= 1 + damping;
    if (!gst_cl_equations_solve(&damped, change))
      break;
    Stairs next = {best.count,
                   best.base + change[0],
                   best.first + change[1],
                   best.last + change[2],
                   best.first_height + change[3],
                   best.last_height + change[4],
                   MAX(best.sigma + change[5], GST_CL_EDGE_LEAST_SIGMA)};
    const GstClEquations there = linearise(window, &next);
    const gdouble gain = 1 - next.misfit / best.misfit;
    damping *= gain > 0 ? 0.1 : 10;
    if (gain > 0)
      best = next, equations = there;
    if (fabs(gain) < 0.01)
      break;
  }
  return best;
}

/* From the second differences. Each round leaves out more of those that edges have made. */
gdouble gst_cl_profile_noise(GstClProfile profile) {
  gdouble mean = INFINITY;
  for (gint round = 0; round < 4; round++) {
    gdouble sum = 0, count = 1e-9;
    for (gint i = 1; i + 1 < profile.length; i += 1 + profile.length / NOISE_SAMPLES) {
      const gfloat *at = profile.levels + i;
      const gdouble bend = fabsf(at[-1] - 2 * at[0] + at[1]);
      if (bend <= 3 * mean)
        sum += bend, count++;
    }
    mean = sum / count;
  }
  return 1.5 * mean;
}

static gdouble misfit_of_one(GstClProfile window, Stairs *one) {
  const GstClEquations equations = linearise(window, one);
  const gdouble mean = equations.sums[0] / window.length;
  one->base += mean;
  return one->misfit - window.length * mean * mean;
}

/* A second step of `contrast` widens the slope, as its variance shows. This costs far less than
 * fitting two steps, and settles most sharp edges. */
static gboolean is_too_sharp_for_two(GstClProfile window, gdouble at, gdouble contrast) {
  const gdouble rise = window.levels[window.length - 1] - window.levels[0];
  gdouble mean = 0, square = 0;
  for (gint i = 1; i < window.length; i++) {
    const gdouble share = (window.levels[i] - window.levels[i - 1]) / rise, away = i - 0.5 - at;
    mean += share * away, square += share * away * away;
  }
  const gdouble part = fmin(contrast / fabs(rise), 0.5);
  return square - mean * mean < GST_CL_EDGE_SMOOTHING + part * (1 - part) * LEAST_GAP * LEAST_GAP;
}

gboolean gst_cl_split_edge(GstClProfile profile, const GstClEdge *edge, gint start, gint end,
                           gdouble contrast, gdouble noise, GstClEdge steps[2]) {
  const GstClProfile window = {profile.levels + start, end - start + 1};
  const gdouble at = edge->position - start, height = edge->height, sigma = 1 / edge->sharpness;
  /* A real edge is never quite the model's, however little noise there is. */
  const gdouble variance = noise > 0 ? pow(MAX(noise, 0.001 * fabs(height)), 2) : 0;
  Stairs one = {2, window.levels[0], at, at, height / 2, height / 2, sigma};
  if (window.length < 8 || (noise > 0 && is_too_sharp_for_two(window, at, contrast)))
    return FALSE;
  const gdouble misfit = misfit_of_one(window, &one);
  if (misfit <= BETTER_THAN_ONE * variance)
    return FALSE;

  /* The steps may be alike, or a small one may lie to either side. */
  const Stairs guesses[] = {
      {2, one.base, at - 0.8 * sigma, at + 0.8 * sigma, height / 2, height / 2, 0.6 * sigma},
      {2, one.base, at - 2.5 * sigma, at, 0.2 * height, 0.8 * height, 0.8 * sigma},
      {2, one.base, at, at + 2.5 * sigma, 0.8 * height, 0.2 * height, 0.8 * sigma}};
  Stairs two = {.misfit = INFINITY};
  for (gsize i = 0; i < G_N_ELEMENTS(guesses); i++) {
    const Stairs fitted = fit(window, guesses[i]);
    if (fitted.misfit < two.misfit)
      two = fitted;
  }
  const gdouble gap = two.last - two.first, sign = copysign(1, height);
  const gdouble blur = MAX(two.sigma * two.sigma - GST_CL_EDGE_SMOOTHING, 0);
  if (gap < MAX(LEAST_GAP, LEAST_GAP_IN_SIGMAS * sqrt(blur)) || two.first < 1 ||
      two.last > window.length - 2 ||
      MIN(sign * two.first_height, sign * two.last_height) < contrast)
    return FALSE;
  if (noise > 0) {
    const Stairs ramp = fit(window, (Stairs){RAMP_STEPS, two.base, two.first - gap / 5,
                                             two.last + gap / 5, two.first_height * 2 / RAMP_STEPS,
                                             two.last_height * 2 / RAMP_STEPS, 0.9 * two.sigma});
    if (misfit < 8 * two.misfit || ramp.misfit < 1.5 * two.misfit + BETTER_THAN_RAMP * variance)
      return FALSE;
  }
  steps[0] = (GstClEdge){start + two.first, two.first_height, blur};
  steps[1] = (GstClEdge){start + two.last, two.last_height, blur};
  return TRUE;
}

/* The standard error of the gap between two steps, for each grey level of noise. The smoothing has
 * hidden some of that noise. */
static gdouble error_of_gap(GstClProfile window, Stairs stairs) {
  GstClEquations equations = linearise(window, &stairs);
  gdouble solution[GST_CL_MAX_UNKNOWNS] = {0};
  for (guint i = 0; i < equations.unknowns; i++)
    equations.sums[i] = (i == 2) - (i == 1);
  return gst_cl_equations_solve(&equations, solution) ? 1.6 * sqrt(solution[2] - solution[1])
                                                      : INFINITY;
}

gboolean gst_cl_fit_bar(GstClProfile profile, GstClEdge sides[2], gint start, gint end,
                        gdouble noise) {
  const GstClProfile window = {profile.levels + start, end - start + 1};
  const gdouble sigma = (sides[0].width + sides[1].width) / 4;
  const gdouble height = (sides[0].height - sides[1].height) / 2;
  const Stairs bar = fit(window, (Stairs){2, window.levels[0], sides[0].peak - start,
                                          sides[1].peak - start, height, -height, sigma});
  const gdouble width = bar.last - bar.first;
  if (width < MAX(LEAST_WIDTH, LEAST_WIDTH_IN_SIGMAS * bar.sigma) || bar.first < 0 ||
      bar.last > window.length - 1 || !(noise * error_of_gap(window, bar) < WIDTH_ERROR * width))
    return FALSE;
  sides[0].position = start + bar.first;
  sides[1].position = start + bar.last;
  return TRUE;
}
