/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/classify/ridge.h"

#include <math.h>

/* Examples are scaled to a mean squared length of 1. */
#define PENALTY 0.1
/* A feature that hardly varied is scaled as if it had this share of its group's variance. */
#define VARIANCE_FLOOR 0.2
/* Turns the regression's values, about 0 to 1, into probabilities. */
#define SHARPNESS 10
/* A class's radius is at least these multiples of its members' mean and greatest distance from its
 * centre. With few members, later ones are likelier to lie beyond the greatest. */
#define BEYOND_USUAL 1.6
#define BEYOND_FARTHEST(members) (1.1 + 2 / (members))
/* A few pictures can be much more alike than later ones, so it also reaches this share of the way
 * to the nearest other class. */
#define TOWARDS_NEIGHBOUR 0.25

/* Eight sums, which the compiler can make one vector. Eight divides `count`. */
static gdouble dot(const gfloat *a, const gfloat *b, gint count) {
  gfloat sums[8] = {0};
  for (gint i = 0; i < count; i += 8)
    for (gint k = 0; k < 8; k++)
      sums[k] += a[i + k] * b[i + k];
  return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}

static gdouble distance_between(const gfloat *a, const gfloat *b, gint count) {
  gdouble sum = 0;
  for (gint i = 0; i < count; i++)
    sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sqrt(sum);
}

static void standardise(const gfloat *model, gint features, gfloat *sample) {
  for (gint i = 0; i < features; i++)
    sample[i] = (sample[i] - model[i]) * model[features + i];
}

static void fit_scales(const gfloat *examples, gsize count, gint features, gint first, gint end,
                       gint groups, gfloat *model) {
  gfloat *means = model, *scales = model + features;
  gdouble usual = 1e-12, length = 1e-12;
  for (gint i = first; i < end; i++) {
    gdouble sum = 0, squares = 0;
    for (gsize k = 0; k < count; k++)
      sum += examples[k * features + i];
    means[i] = (gfloat)(sum / (gdouble)count);
    for (gsize k = 0; k < count; k++)
      squares += pow(examples[k * features + i] - means[i], 2);
    scales[i] = (gfloat)(squares / (gdouble)count);
    usual += scales[i] / (gdouble)(end - first);
  }
  for (gint i = first; i < end; i++)
    length += scales[i] / (scales[i] + VARIANCE_FLOOR * usual);
  for (gint i = first; i < end; i++)
    scales[i] = (gfloat)(1 / sqrt((scales[i] + VARIANCE_FLOOR * usual) * length * groups));
}

/* Cholesky's lower factor of the examples' products, with the penalty on the diagonal. */
static gdouble *factorise(const gfloat *examples, gsize count, gint features) {
  gdouble *lower = g_new0(gdouble, count * count);
  for (gsize i = 0; i < count; i++)
    for (gsize k = 0; k <= i; k++) {
      gdouble sum = dot(examples + i * features, examples + k * features, features);
      for (gsize m = 0; m < k; m++)
        sum -= lower[i * count + m] * lower[k * count + m];
      lower[i * count + k] = k == i ? sqrt(sum + PENALTY) : sum / lower[k * count + k];
    }
  return lower;
}

static void solve(const gdouble *lower, gsize count, gdouble *values) {
  for (gsize i = 0; i < count; i++) {
    for (gsize k = 0; k < i; k++)
      values[i] -= lower[i * count + k] * values[k];
    values[i] /= lower[i * count + i];
  }
  for (gsize i = count; i-- > 0;) {
    values[i] /= lower[i * count + i];
    for (gsize k = 0; k < i; k++)
      values[k] -= lower[i * count + k] * values[i];
  }
}

static void fit_class(const gfloat *examples, const gint *labels, gsize count, gint features,
                      const gdouble *lower, gint class, gfloat *weights) {
  gfloat *centre = weights + features, *bias = centre + features, *radius = bias + 1;
  gdouble members = 0, usual = 0, farthest = 0;
  for (gsize k = 0; k < count; k++)
    members += labels[k] == class;
  *bias = (gfloat)(members / (gdouble)count);
  g_autofree gdouble *shares = g_new0(gdouble, count);
  for (gsize k = 0; k < count; k++)
    shares[k] = (labels[k] == class) - (gdouble)*bias;
  solve(lower, count, shares);
  for (gsize k = 0; k < count; k++)
    for (gint i = 0; i < features; i++) {
      weights[i] += (gfloat)shares[k] * examples[k * features + i];
      centre[i] += labels[k] == class ? examples[k * features + i] / (gfloat)members : 0;
    }
  /* Each from the centre of the others, as a new one will be. */
  for (gsize k = 0; k < count; k++)
    if (labels[k] == class) {
      const gdouble distance =
          distance_between(examples + k * features, centre, features) * members / (members - 1);
      usual += distance / members;
      farthest = fmax(farthest, distance);
    }
  *radius = (gfloat)fmax(fmax(BEYOND_USUAL * usual, BEYOND_FARTHEST(members) * farthest), 0.05);
}

static void widen_class(gfloat *model, gint features, gint classes, gint class) {
  gfloat *centre = model + gst_cl_ridge_floats(features, class) + features;
  gdouble nearest = INFINITY;
  for (gint i = 0; i < classes; i++)
    if (i != class)
      nearest = fmin(
          nearest,
          distance_between(centre, model + gst_cl_ridge_floats(features, i) + features, features));
  centre[features + 1] = fmaxf(centre[features + 1], (gfloat)(TOWARDS_NEIGHBOUR * nearest));
}

gfloat *gst_cl_ridge_fit(gfloat *examples, const gint *labels, gint count, const gint *ends,
                         gint groups, gint classes) {
  const gint features = ends[groups - 1];
  gfloat *model = g_new0(gfloat, gst_cl_ridge_floats(features, classes));
  for (gint i = 0; i < groups; i++)
    fit_scales(examples, count, features, i ? ends[i - 1] : 0, ends[i], groups, model);
  for (gsize k = 0; k < (gsize)count; k++)
    standardise(model, features, examples + k * features);
  g_autofree gdouble *lower = factorise(examples, count, features);
  for (gint i = 0; i < classes; i++)
    fit_class(examples, labels, count, features, lower, i,
              model + gst_cl_ridge_floats(features, i));
  for (gint i = 0; i < classes; i++)
    widen_class(model, features, classes, i);
  return model;
}

gint gst_cl_ridge_classify(const gfloat *model, gint features, gint classes, gfloat *sample,
                           gdouble *scores, gdouble *distance) {
  standardise(model, features, sample);
  gint best = 0;
  for (gint i = 0; i < classes; i++) {
    const gfloat *weights = model + gst_cl_ridge_floats(features, i);
    scores[i] = dot(weights, sample, features) + weights[2 * (gsize)features];
    best = scores[i] > scores[best] ? i : best;
  }
  const gdouble highest = scores[best];
  gdouble sum = 0;
  for (gint i = 0; i < classes; i++)
    sum += scores[i] = exp(SHARPNESS * (scores[i] - highest));
  for (gint i = 0; i < classes; i++)
    scores[i] /= sum;
  const gfloat *centre = model + gst_cl_ridge_floats(features, best) + features;
  *distance = distance_between(sample, centre, features) / centre[features + 1];
  return best;
}
