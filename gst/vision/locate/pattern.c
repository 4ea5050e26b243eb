/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/locate/pattern.h"

#include "cl/error.h"
#include "vision/locate/symmetry.h"
#include "vision/locate/touching.h"

#define GST_CAT_DEFAULT gst_cl_debug

/* Pixels' worth of edges that a level needs: to be a model at all; to stand out from clutter; and
 * to do so beside the blurred rim of something that covers it. */
enum { LEAST_WORTH = 6, BARE_WORTH = 40, AMPLE_WORTH = 150 };
/* A scan of this level costs little, so nothing is risked to get above it. */
#define CHEAP_LEVEL 3
/* How far the edges move, RMS in the top level's pixels, from one pose of the scan to the next. */
#define STEP 0.7
/* The agreement that a model's top level has with itself: at every angle if it is round, and at
 * each of a few if the scan can leave the choice among those to the checks. */
#define ROUND 0.93
#define REPEATING 0.95

enum { PROBES = 80, EVEN = 768 };
enum { COARSE_POINTS = 384, JUDGED_POINTS = 768, FINE_POINTS = 4096 };

static GstClVector position_of(const GstClLocatePoint *point) {
  return point->x + I * point->y;
}

static GstClVector normal_of(const GstClLocatePoint *point) {
  return (point->gx + I * point->gy) / point->steepness;
}

/* A fine texture fades on the way up, and what is left there says nothing about the part. */
static void choose_levels(GstClPattern *self, const GstClGradients *gradients) {
  gdouble steepest = gradients->levels[0].steepness;
  for (gint i = 1; i < gradients->count; i++) {
    const GstClGradientLevel *level = &gradients->levels[i];
    steepest = MAX(steepest, level->steepness);
    if (level->steepness < 0.12 * steepest)
      break;
    if (level->worth >= (i > CHEAP_LEVEL ? AMPLE_WORTH : BARE_WORTH))
      self->top = i;
  }
  self->judged = MAX(self->top - (gradients->levels[self->top].worth < AMPLE_WORTH), 0);
}

/* Least squares, with a slight pull to the middle for a model whose edges are all parallel. */
static GstClVector find_pivot(const GstClGradientLevel *level) {
  const gdouble pull = 1e-3;
  gdouble xx = 0, xy = 0, yy = 0;
  GstClVector sum = 0;
  for (gint y = 0; y < level->height; y++)
    for (gint x = 0; x < level->width; x++) {
      const GstClGradientPixel *pixel = &level->pixels[(gsize)y * level->width + x];
      if (pixel->worth <= 0)
        continue;
      const GstClVector at = x + I * y;
      const GstClVector along = (I * pixel->gx - pixel->gy) / hypot(pixel->gx, pixel->gy);
      xx += pixel->worth * (creal(along) * creal(along) + pull);
      xy += pixel->worth * creal(along) * cimag(along);
      yy += pixel->worth * (cimag(along) * cimag(along) + pull);
      sum += pixel->worth * (along * gst_cl_dot(along, at) + pull * at);
    }
  const gdouble determinant = xx * yy - xy * xy;
  const gdouble x = (yy * creal(sum) - xy * cimag(sum)) / determinant;
  const gdouble y = (xx * cimag(sum) - xy * creal(sum)) / determinant;
  return CLAMP(x, 0, level->width - 1) + I * CLAMP(y, 0, level->height - 1);
}

/* Appends about `wanted` pixels, evenly spread, each with a chance that follows its worth. Returns
 * how many. */
static gint pick_points(GstClPattern *self, const GstClGradients *gradients, gint index,
                        gint wanted) {
  const GstClGradientLevel *level = &gradients->levels[index];
  const gdouble density = MIN(wanted / level->worth, 2);
  const GstClVector pivot = self->pivot / (1 << index);
  const guint first = self->points->len;
  gdouble total = 0;
  for (gint y = 0; y < level->height; y++)
    for (gint x = 0; x < level->width; x++) {
      const GstClGradientPixel *pixel = &level->pixels[(gsize)y * level->width + x];
      if (gst_cl_dither(x, y) >= density * pixel->worth)
        continue;
      const gfloat steepness = hypotf(pixel->gx, pixel->gy);
      const GstClLocatePoint point = {.x = x - creal(pivot),
                                      .y = y - cimag(pivot),
                                      .gx = pixel->gx,
                                      .gy = pixel->gy,
                                      .value = pixel->value - gradients->mean,
                                      .weight = MAX(pixel->worth, 1 / density),
                                      .steepness = steepness,
                                      .body = GST_CL_LOCATE_SHELTERED};
      g_array_append_val(self->points, point);
      total += point.weight;
    }
  for (guint i = first; i < self->points->len; i++)
    gst_cl_pattern_point(self, i)->weight /= total;
  return self->points->len - first;
}

static void pick_even_points(GstClPattern *self, const GstClGradients *gradients,
                             const guint8 *inside) {
  gsize area = 0;
  for (gsize i = 0; i < (gsize)self->width * self->height; i++)
    area += inside[i];
  self->even.first = self->points->len;
  for (gint y = 0; y < self->height; y++)
    for (gint x = 0; x < self->width; x++) {
      const gsize index = (gsize)y * self->width + x;
      const GstClGradientPixel *pixel = &gradients->levels[0].pixels[index];
      const GstClLocatePoint point = {.x = x - creal(self->pivot),
                                      .y = y - cimag(self->pivot),
                                      .value = pixel->value - gradients->mean};
      if (inside[index] && gst_cl_dither(x, y) * area < EVEN)
        g_array_append_val(self->points, point);
    }
  self->even.count = self->points->len - self->even.first;
}

static void choose_steps(GstClPattern *self) {
  gdouble squares = 0, turning = 0, growing = 0;
  for (gint i = 0; i < self->probes.count; i++) {
    const GstClLocatePoint *point = gst_cl_pattern_point(self, self->probes.first + i);
    self->reach = MAX(self->reach, cabs(position_of(point)));
    squares += point->weight * gst_cl_dot(position_of(point), position_of(point));
    turning += point->weight * pow(gst_cl_cross(position_of(point), normal_of(point)), 2);
    growing += point->weight * pow(gst_cl_dot(position_of(point), normal_of(point)), 2);
  }

  self->radius = MAX(sqrt(squares), 1) * (1 << self->top);
  self->angle_step = MIN(STEP / sqrt(turning + 1e-9), G_PI / 12);
  self->scale_step = MIN(STEP / sqrt(growing + 1e-9), 0.15);
}

/* How well the level shows an edge across `normal` at a position, from -1 to 1. */
static gdouble agreement_at(const GstClGradientLevel *level, GstClVector at, GstClVector normal) {
  const GstClGradientPixel pixel = gst_cl_gradients_at(level, creal(at), cimag(at));
  const GstClVector gradient = pixel.gx + I * pixel.gy;
  return gst_cl_dot(gradient, normal) /
         MAX(sqrt(gst_cl_dot(gradient, gradient)), 0.1 * level->steepness);
}

gdouble gst_cl_pattern_self_agreement(const GstClPattern *self, GstClVector turn,
                                      GstClVector shift) {
  const GstClVector pivot = self->pivot / (1 << self->top) + shift;
  gdouble sum = 0;
  for (gint i = 0; i < self->probes.count; i++) {
    const GstClLocatePoint *point = gst_cl_pattern_point(self, self->probes.first + i);
    sum += point->weight * agreement_at(&self->gradients.levels[self->top],
                                        pivot + turn * position_of(point), turn * normal_of(point));
  }
  return sum / cabs(turn);
}

gdouble gst_cl_pattern_resemblance(const GstClPattern *self, GstClPose pose, GstClPose other) {
  const GstClVector lever = self->pivot - gst_cl_pattern_centre(self);
  const GstClVector apart = pose.centre + pose.turn * lever - other.centre - other.turn * lever;
  return gst_cl_pattern_self_agreement(self, pose.turn / other.turn,
                                       apart / other.turn / (1 << self->top));
}

static gboolean repeats_every(const GstClPattern *self, gint parts, gdouble least) {
  for (gint i = 1; i < parts; i++)
    if (gst_cl_pattern_self_agreement(self, gst_cl_turn(2 * G_PI * i / parts, 1), 0) < least)
      return FALSE;
  return TRUE;
}

static void pick_probes(GstClPattern *self) {
  self->probes.first = self->points->len;
  self->probes.count = pick_points(self, &self->gradients, self->top, PROBES);
  self->probes.count = MIN(self->probes.count, GST_CL_LOCATE_MAX_PROBES);
  self->period = 2 * G_PI;
  for (gint parts = 4; parts <= 12; parts++)
    if (repeats_every(self, parts, REPEATING))
      self->period = 2 * G_PI / parts;
  if (repeats_every(self, 53, ROUND))
    self->period = 0;
}

/* A round, square or hexagonal model needs few angles, so it can be scanned on the level that is
 * judged. Halving would blur away the gaps and bores that are all that shows of packed parts. */
static void plan_scan(GstClPattern *self) {
  const gdouble short_period = 1.01 * G_PI / 2;
  pick_probes(self);
  if (self->period < short_period && self->top > self->judged) {
    self->top--;
    pick_probes(self);
    if (self->period > short_period) {
      self->top++;
      pick_probes(self);
    }
  }
  choose_steps(self);
}

static void trace_outline(GstClPattern *self, const guint8 *inside) {
  for (gint i = 0; i < GST_CL_PATTERN_CORNERS; i++)
    self->outline[i] = NAN;
  for (gint y = 0; y < self->height; y++)
    for (gint x = 0; x < self->width; x++) {
      const guint8 *here = &inside[(gsize)y * self->width + x];
      if (!*here || (x > 0 && here[-1] && x < self->width - 1 && here[1]))
        continue;
      const GstClVector at = x + I * y - gst_cl_pattern_centre(self);
      const GstClVector step = gst_cl_turn(2 * G_PI / GST_CL_PATTERN_CORNERS, 1);
      GstClVector outwards = 1;
      for (gint i = 0; i < GST_CL_PATTERN_CORNERS; i++, outwards *= step)
        if (!(gst_cl_dot(at - self->outline[i], outwards) <= 0))
          self->outline[i] = at;
    }
}

GstClPattern *gst_cl_pattern_new(const GstClModel *model, GError **error) {
  GstClGradients gradients;
  gst_cl_gradients_init(&gradients, model);
  const gdouble deviation = gradients.deviation * model->white;
  if (deviation < 2 || gradients.levels[0].worth < LEAST_WORTH) {
    gst_cl_bad_setting(error,
                       "%s has no contrast to find: its grey levels vary by %.1f, with "
                       "%.0f pixels of edges. Use a picture of the part with some background "
                       "around it, and do not mask that out.",
                       model->name, deviation, gradients.levels[0].worth);
    gst_cl_gradients_clear(&gradients);
    return NULL;
  }

  GstClPattern *self = g_new(GstClPattern, 1);
  *self = (GstClPattern){.width = model->width,
                         .height = model->height,
                         .points = g_array_new(FALSE, FALSE, sizeof(GstClLocatePoint)),
                         .gradients = gradients,
                         .checks = g_array_new(FALSE, FALSE, sizeof(GstClLocateCheck)),
                         .marks = g_array_new(FALSE, FALSE, sizeof(GstClLocateMark)),
                         .symmetries = g_array_new(FALSE, FALSE, sizeof(GstClLocateSymmetry))};
  if (model->check_only)
    return self;
  trace_outline(self, model->inside);
  choose_levels(self, &gradients);
  self->pivot = find_pivot(&gradients.levels[self->judged]) * (1 << self->judged);
  /* Noise moves a faint edge further, so a faint model is given more points. */
  const gint fine = FINE_POINTS * CLAMP(pow(0.05 / gradients.levels[0].steepness, 2), 1, 4);
  for (gint i = 0; i <= self->judged; i++) {
    self->levels[i].first = self->points->len;
    self->levels[i].count = pick_points(self, &gradients, i,
                                        i == 0              ? fine
                                        : i == self->judged ? JUDGED_POINTS
                                                            : COARSE_POINTS);
  }
  plan_scan(self);
  pick_even_points(self, &gradients, model->inside);

  gst_cl_pattern_plan_checks(self);
  gst_cl_pattern_plan_touching(self);
  GST_INFO("%s: scanning level %d with %d probes every %.1f degrees, judging level %d", model->name,
           self->top, self->probes.count, self->angle_step * 180 / G_PI, self->judged);
  for (guint i = 0; i < self->checks->len; i++) {
    const GstClLocateCheck *check = &g_array_index(self->checks, GstClLocateCheck, i);
    GST_INFO("%s: %d marks on level %d choose among %d angles", model->name, check->marks,
             check->level, check->symmetries);
  }
  return self;
}

void gst_cl_pattern_free(GstClPattern *self) {
  g_array_unref(self->points);
  g_array_unref(self->symmetries);
  g_array_unref(self->checks);
  g_array_unref(self->marks);
  gst_cl_gradients_clear(&self->gradients);
  g_free(self);
}

/* A probe takes its direction from where the model is after rounding, so that costs nothing. */
gdouble gst_cl_pattern_probe(const GstClPattern *self, GstClVector turn, gint pitch,
                             GstClLocateProbe *probes) {
  gdouble heaviest = 0, total = 0;
  for (gint i = 0; i < self->probes.count; i++)
    heaviest = MAX(heaviest, gst_cl_pattern_point(self, self->probes.first + i)->weight);
  for (gint i = 0; i < self->probes.count; i++) {
    const GstClLocatePoint *point = gst_cl_pattern_point(self, self->probes.first + i);
    const GstClVector turned = turn * position_of(point);
    const gint x = lround(creal(turned)), y = lround(cimag(turned));
    const GstClVector from = self->pivot / (1 << self->top) + (x + I * y) / turn;
    const GstClGradientPixel pixel =
        gst_cl_gradients_at(&self->gradients.levels[self->top], creal(from), cimag(from));
    const GstClVector gradient = turn * (pixel.gx + I * pixel.gy);
    const GstClVector direction =
        gradient * (GST_CL_LOCATE_PROBE_UNIT * point->weight / heaviest / (cabs(gradient) + 1e-20));
    const gint dx = lround(creal(direction)), dy = lround(cimag(direction));
    probes[i] = (GstClLocateProbe){y * pitch + x, dy + dx * 65536};
    total += hypot(dx, dy);
  }
  return total;
}
