/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/limits.h"

#include <math.h>

#include "vision/measure/median.h"

/* In standard deviations, for very many parts. They reject about 4% of real good parts. The mean of
 * two networks varies less than either. */
#define MARGIN_OF_ONE 1.85F
#define MARGIN_OF_TWO 1.7F
/* The global descriptors guard against missing and wrong parts, and should add few false rejects.
 */
#define GLOBAL_MARGIN 3.6F
/* A few frames can agree by chance, so no standard deviation is smaller than these. */
#define LEAST_SPREAD 0.04F
#define LEAST_DINOV2_SPREAD 0.015F
#define LEAST_GLOBAL_SPREAD 0.08F
#define PASSING_DEVIATIONS 1.6
#define DEVIATION_PER_MAD 1.4826

static GstClExample *example_at(const GArray *examples, guint index) {
  return &g_array_index(examples, GstClExample, index);
}

static gboolean begins_a_part(const GArray *examples, guint index) {
  const GstClExample *example = example_at(examples, index);
  return example->scored && example->part == (gint)index && !example->is_suspect;
}

gint gst_cl_examples_count_parts(const GArray *examples) {
  gint count = 0;
  for (guint i = 0; i < examples->len; i++)
    count += begins_a_part(examples, i);
  return count;
}

/* The winsorised mean and standard deviation, which a few bad parts hardly move. */
static void fit_normal(gdouble *values, gint count, gfloat *centre, gfloat *spread) {
  const gdouble median = gst_cl_median(values, count);
  g_autofree gdouble *offsets = g_new(gdouble, count);
  for (gint i = 0; i < count; i++)
    offsets[i] = fabs(values[i] - median);
  /* A minority of good parts may vary more than the rest, which the median does not show. So at
   * most the highest eighth of the values are clipped, and the limit lets all others pass. */
  const gdouble most = values[count - 1 - (count + 7) / 8] - median;
  const gdouble reach = fmax(3 * DEVIATION_PER_MAD * gst_cl_median(offsets, count), most);

  gdouble sum = 0, squares = 0, offset = 0;
  for (gint i = 0; i < count; i++) {
    offset = CLAMP(values[i] - median, -reach, reach);
    sum += offset;
    squares += offset * offset;
  }
  const gdouble mean = sum / count;
  /* Parts of two kinds, of which one scores much lower, give a large deviation and no tail. So it
   * may not be much more than the highest of so many normal values would suggest. */
  const gdouble by_highest = 1.3 * (offset - mean) / (sqrt(2 * log(count)) - 0.55);
  *centre = (gfloat)(median + mean);
  *spread = (gfloat)fmax(fmin(sqrt(fmax(squares / count - mean * mean, 0)), by_highest),
                         (most - mean) / PASSING_DEVIATIONS);
}

static GstClNorm fit_norm(const GArray *examples, gint network, gfloat least, gfloat least_spread) {
  GstClNorm norm = {0};
  g_autofree gdouble *logs = g_new(gdouble, examples->len);
  for (gint kind = 0; kind < GST_CL_DISTANCES; kind++) {
    gint count = 0;
    for (guint i = 0; i < examples->len; i++)
      if (begins_a_part(examples, i))
        logs[count++] = logf(fmaxf(example_at(examples, i)->distances[network][kind], least));
    norm.centres[kind] = logf(least);
    if (count >= GST_CL_LEAST_PARTS)
      fit_normal(logs, count, &norm.centres[kind], &norm.spreads[kind]);
    norm.spreads[kind] = fmaxf(norm.spreads[kind],
                               kind == GST_CL_PATCH_DISTANCE ? least_spread : LEAST_GLOBAL_SPREAD);
  }
  return norm;
}

GstClLimits gst_cl_examples_fit_limits(const GArray *examples, const GstClTaught *taught,
                                       const gfloat *least) {
  const gint networks = taught->header.networks;
  /* About what Student's t asks for when the mean and the deviation are estimates. */
  const gfloat widening =
      1 + 2.0F / (gfloat)(MAX(gst_cl_examples_count_parts(examples), GST_CL_LEAST_PARTS) - 1);
  GstClLimits limits = {.margin = widening * (networks > 1 ? MARGIN_OF_TWO : MARGIN_OF_ONE),
                        .global_margin = widening * GLOBAL_MARGIN};
  gint all_sizes = 0;
  for (gint i = 0; i < networks; i++)
    all_sizes += taught->networks[i].architecture->usual_size;
  for (gint i = 0; i < networks; i++) {
    const GstClArchitecture *architecture = taught->networks[i].architecture;
    const gboolean is_dinov2 = g_str_has_prefix(architecture->family, "DINOv2");
    limits.norms[i] = fit_norm(examples, i, fmaxf(least[i], GST_CL_LEAST_DISTANCE),
                               is_dinov2 ? LEAST_DINOV2_SPREAD : LEAST_SPREAD);
    /* The network that sees more detail counts for more. */
    limits.norms[i].weight = (gfloat)architecture->usual_size / (gfloat)all_sizes;
  }
  return limits;
}

gfloat gst_cl_norm_deviations(const GstClNorm *norm, GstClDistance kind, gfloat distance) {
  return (logf(fmaxf(distance, GST_CL_LEAST_DISTANCE)) - norm->centres[kind]) / norm->spreads[kind];
}

gfloat gst_cl_norm_distance(const GstClNorm *norm, gfloat deviations) {
  return expf(norm->centres[GST_CL_PATCH_DISTANCE] +
              deviations * norm->spreads[GST_CL_PATCH_DISTANCE]);
}

gdouble gst_cl_example_score(const GstClExample *example, const GstClLimits *limits,
                             gint networks) {
  gfloat joined = -limits->margin, whole = -INFINITY;
  for (gint i = 0; i < networks; i++) {
    const GstClNorm *norm = &limits->norms[i];
    const gfloat *distances = example->distances[i];
    joined += norm->weight *
              gst_cl_norm_deviations(norm, GST_CL_PATCH_DISTANCE, distances[GST_CL_PATCH_DISTANCE]);
    for (gint kind = GST_CL_MAX_DISTANCE; kind <= GST_CL_MEAN_DISTANCE; kind++)
      whole = fmaxf(whole, gst_cl_norm_deviations(norm, kind, distances[kind]));
  }
  const gdouble excess = GST_CL_SCORE_SLOPE * fmaxf(joined, whole - limits->global_margin);
  return 100 * (excess > 0 ? 1 + excess : exp(excess));
}
