/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/measure/outline.h"

#include "vision/measure/median.h"
#include "vision/measure/profile.h"

#define NEIGHBOURS 3 /* rays to each side that say how the edge is lit */
/* Strands are averaged until the edge is this many times as high as their noise. */
#define CLEAR 12
/* A flaw stands out by this many pixels, and by this many times the outline's usual roughness. */
#define LEAST_FLAW 0.5
#define ROUGHNESSES 8
#define RAGGED 0.5 /* pixels */

/* A strand still has the edge if it has this share of the step that its neighbours have. */
#define FADED 0.4

/* The edge as the rays around one see it. */
typedef struct {
  gdouble level, height, error;
  gint reach; /* how many samples to each side its blur goes */
} Surroundings;

static Surroundings surroundings_of(const GstClRays *rays, const GstClRayFit *fits, guint ray) {
  gdouble levels[2 * NEIGHBOURS + 1], heights[2 * NEIGHBOURS + 1];
  guint count = 0;
  const gint all = (gint)rays->rays;
  for (gint i = 0; i < (rays->parallel ? 2 * all : all) && count < G_N_ELEMENTS(levels); i++) {
    const gint other = (gint)ray + (i % 2 ? (i + 1) / 2 : -i / 2);
    const gboolean is_beyond = other < 0 || other >= all;
    const GstClRayFit *fit = &fits[is_beyond ? (other + all) % all : other];
    if (fit->on_shape && !(rays->parallel && is_beyond)) {
      levels[count] = fit->edge->level;
      heights[count++] = fit->edge->height;
    }
  }
  Surroundings around = {gst_cl_median(levels, count), gst_cl_median(heights, count), 0, 3};
  if (fits[ray].on_shape) {
    const GstClEdge *edge = fits[ray].edge;
    around.error = fits[ray].error;
    around.height = fabs(edge->height) < fabs(around.height) ? edge->height : around.height;
    around.reach = (gint)ceil(2 * sqrt(MAX(edge->blur, 0) + GST_CL_EDGE_SMOOTHING));
  }
  return around;
}

/* A circle's strands go round: the one before the first is the last. */
static const gfloat *strand_at(const GstClRays *rays, gint index) {
  const gint count = (gint)(rays->rays * rays->strands);
  if (index < 0 || index >= count)
    index = rays->parallel ? CLAMP(index, 0, count - 1) : (index + count) % count;
  return rays->levels + (gsize)index * rays->length;
}

/* How many strands must be averaged, judged by how neighbours differ beside the edge. */
static gint strands_needed(const GstClRays *rays, const GstClRayFit *fits, gdouble *values) {
  guint count = 0;
  for (guint i = 0; i < rays->rays; i++) {
    if (!fits[i].on_shape)
      continue;
    const gint edge = (gint)(fits[i].edge->position - rays->start);
    const gint sample = CLAMP(edge + (i % 2 ? 5 : -4), 0, rays->length - 1);
    const gint strand = (gint)(i * rays->strands);
    values[count++] = fabs((strand_at(rays, strand)[sample] - strand_at(rays, strand + 2)[sample]) /
                           fits[i].edge->height);
  }
  return (gint)CLAMP(ceil(pow(CLEAR * gst_cl_median(values, count), 2)), 1, rays->strands);
}

/* The mean of `count` strands around `index`, smoothed as a ray's profile is. */
static gdouble level_at(const GstClRays *rays, gint index, gint count, gint sample) {
  gdouble sum = 0;
  for (gint i = 0; i < count; i++) {
    const gfloat *level =
        strand_at(rays, index + i - count / 2) + CLAMP(sample, 1, rays->length - 2);
    sum += level[-1] + 2 * level[0] + level[1];
  }
  return sum / (4 * count);
}

/* Positive outside the edge, and negative inside. */
static gdouble side_at(const GstClRays *rays, gint index, gint count, gint sample,
                       Surroundings around) {
  return (level_at(rays, index, count, sample) - around.level) * around.height;
}

/* Goes from `from` to the outline, so dust that does not touch it is never met. NaN if there is
 * none. */
static gdouble find_crossing(const GstClRays *rays, gint index, gint count, gdouble from,
                             Surroundings around) {
  gint sample = (gint)CLAMP(from + 0.5, 1, rays->length - 2);
  gdouble side = side_at(rays, index, count, sample, around);
  const gint step = side > 0 ? -1 : 1;
  for (sample += step; sample >= 1 && sample <= rays->length - 2; sample += step) {
    const gdouble next = side_at(rays, index, count, sample, around);
    if ((next > 0) != (side > 0))
      return sample - step * next / (next - side);
    side = next;
  }
  return NAN;
}

/* The same by the strand's own levels, which a stain or a shadow beside the edge does not mislead.
 * NaN if it has no step at `from`. */
static gdouble find_own_crossing(const GstClRays *rays, gint index, gint count, gdouble from,
                                 Surroundings around) {
  for (gint round = 0; round < 3 && !isnan(from); round++) {
    const gdouble inside = level_at(rays, index, count, (gint)lround(from) - around.reach);
    const gdouble outside = level_at(rays, index, count, (gint)lround(from) + around.reach);
    if ((outside - inside) / around.height < FADED)
      return NAN;
    around.level = (inside + outside) / 2;
    from = find_crossing(rays, index, count, from, around);
  }
  return from;
}

static gdouble find_outline(const GstClRays *rays, gint index, gint count, gdouble from,
                            Surroundings around) {
  const gdouble crossing = find_crossing(rays, index, count, from, around);
  if (fabs(crossing - from) < LEAST_FLAW)
    return crossing;
  const gdouble own = find_own_crossing(rays, index, count, from, around);
  return isnan(own) || fabs(crossing - from) < fabs(own - from) ? crossing : own;
}

typedef struct {
  gdouble least, most;
  gboolean has_gap;
  guint on_shape; /* strands */
} Deviations;

static void add_strands(const GstClRays *rays, const GstClRayFit *fits, GstClTrace trace,
                        gconstpointer shape, gdouble tolerance, Deviations *errors) {
  const guint total = rays->rays * rays->strands;
  g_autofree gdouble *found = g_new0(gdouble, total), *usual = g_new0(gdouble, rays->rays);
  g_autofree gdouble *values = g_new(gdouble, rays->rays);
  const gint count = strands_needed(rays, fits, values);
  trace(rays, shape, count % 2 ? 0 : -0.5, found);
  for (guint ray = 0; ray < rays->rays; ray++) {
    const Surroundings around = surroundings_of(rays, fits, ray);
    for (guint i = ray * rays->strands; i < (ray + 1) * rays->strands; i++) {
      const gdouble expected = found[i] - rays->start;
      found[i] = find_outline(rays, (gint)i, count, expected + around.error, around) - expected;
    }
    usual[ray] = around.error;
    values[ray] = fmin(fabs(found[(gsize)ray * rays->strands] - around.error), rays->reach);
  }

  /* A single strand is noisier than a ray, so only what stands out counts. */
  const gdouble least = MAX(ROUGHNESSES * gst_cl_median(values, rays->rays), LEAST_FLAW);
  for (guint i = 0; i < total; i++) {
    const gboolean flawed = fabs(found[i] - usual[i / rays->strands]) > least;
    if (flawed) {
      errors->least = MIN(errors->least, found[i]);
      errors->most = MAX(errors->most, found[i]);
    }
    errors->has_gap |= isnan(found[i]) != 0;
    errors->on_shape += fits[i / rays->strands].on_shape && !isnan(found[i]) &&
                        !(flawed && fabs(found[i]) > tolerance);
  }
}

gdouble gst_cl_outlier_limit(const GstClRays *rays, const GstClRayFit *fits, gdouble *values) {
  guint count = 0;
  for (guint i = 0; i < rays->rays; i++)
    if (fits[i].edge)
      values[count++] = fabs(fits[i].error);
  return fmin(fmax(4 * gst_cl_median(values, count), GST_CL_LEAST_TOLERANCE),
              MAX(rays->reach / 2, 1));
}

/* A rough surface has some edge near any shape on every ray, but they do not line up. Rays next to
 * each other can share pixels, so those further off are asked. */
static gboolean lines_up(const GstClRays *rays, const GstClRayFit *fits) {
  const guint count = rays->rays, margin = rays->parallel ? 2 : 0;
  guint in_line = 0;
  for (guint i = margin; i + margin < count; i++) {
    const GstClRayFit *before = &fits[(i + count - 2) % count], *after = &fits[(i + 2) % count];
    in_line += before->edge && fits[i].edge && after->edge &&
               fabs(fits[i].error - (before->error + after->error) / 2) < RAGGED;
  }
  return in_line >= 0.6 * (count - 2 * margin);
}

gboolean gst_cl_follow_outline(const GstClRays *rays, GstClRayFit *fits, GstClTrace trace,
                               gconstpointer shape, GstClOutlineSummary *summary) {
  if (!lines_up(rays, fits))
    return FALSE;
  g_autofree gdouble *values = g_new(gdouble, rays->rays);
  const gdouble tolerance = fmax(gst_cl_outlier_limit(rays, fits, values), 1);
  Deviations errors = {INFINITY, -INFINITY};
  guint agreeing = 0, too_thin = 0;
  for (GstClRayFit *fit = fits; fit < fits + rays->rays; fit++) {
    errors.has_gap |= !fit->edge;
    fit->on_shape = fit->edge && fabs(fit->error) <= tolerance;
    if (!fit->edge)
      continue;
    errors.least = MIN(errors.least, fit->error);
    errors.most = MAX(errors.most, fit->error);
    too_thin += fit->edge->too_thin;
    agreeing += fit->on_shape;
  }
  if (2 * agreeing < rays->rays)
    return FALSE;

  add_strands(rays, fits, trace, shape, tolerance, &errors);
  /* Where a ray has no edge, the outline may be anywhere beyond the reach. */
  *summary = (GstClOutlineSummary){
      MAX(errors.most - errors.least, errors.has_gap ? rays->reach : 0),
      (gdouble)errors.on_shape / (rays->rays * rays->strands), 2 * too_thin > rays->rays};
  return TRUE;
}
