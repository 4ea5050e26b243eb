/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/measure/edges.h"

#include <math.h>

#include "vision/measure/equations.h"

#define SMOOTHING 0.5   /* the variance of 1 2 1 */
#define LEAST_SIGMA 0.7 /* that leaves */
#define MAX_WIDTH 32    /* of a peak at half its height; a slower change is shading */
#define NEIGHBOURS 2    /* to each side, whose steps can reach an edge */
#define MAX_ROUNDS 8
#define SETTLED 0.01

/* Of a Gaussian: its width at half its height over sigma, and the share of it within that width. */
#define WIDTH_PER_SIGMA 2.355
#define SHARE_IN_WIDTH 0.76

typedef struct {
  const gfloat *levels;
  gint length;
} Profile;

static void smooth(gfloat *levels, gint length) {
  gfloat before = levels[0];
  for (gint i = 0; i + 1 < length; i++) {
    const gfloat level = levels[i];
    levels[i] = (before + 2 * level + levels[i + 1]) / 4;
    before = level;
  }
}

static gdouble slope_at(Profile profile, gint i) {
  return (profile.levels[i + 1] - profile.levels[i - 1]) / 2.0;
}

static gdouble level_at(Profile profile, gdouble place) {
  place = CLAMP(place, 0, profile.length - 1);
  const gint i = MIN((gint)place, profile.length - 2);
  return profile.levels[i] + (place - i) * (profile.levels[i + 1] - profile.levels[i]);
}

static gdouble rise_around(Profile profile, gdouble place, gdouble width) {
  return level_at(profile, place + width / 2) - level_at(profile, place - width / 2);
}

/* Where the slope has fallen to half of that at `peak`. NaN if it rises to a higher peak first. Of
 * equal ones, the first counts. */
static gdouble find_flank(Profile profile, gint peak, gint direction) {
  const gdouble top = slope_at(profile, peak);
  gdouble last = 1;
  for (gint i = peak + direction; i > 0 && i + 1 < profile.length && ABS(i - peak) < MAX_WIDTH;
       i += direction) {
    const gdouble share = slope_at(profile, i) / top;
    if (share > 1 || (share == 1 && direction < 0))
      break;
    if (share <= 0.5)
      return i - direction * (0.5 - share) / (last - share);
    last = share;
  }
  return NAN;
}

/* A close neighbour makes a peak look lower than its step is, so half the contrast will do here. */
static void find_peaks(Profile profile, gdouble contrast, GArray *edges) {
  for (gint i = 1; i + 1 < profile.length; i++) {
    if (fabs(slope_at(profile, i)) < contrast / 16)
      continue;
    const gdouble start = find_flank(profile, i, -1);
    const gdouble end = isnan(start) ? NAN : find_flank(profile, i, 1);
    if (isnan(end) || end - start > MAX_WIDTH)
      continue;
    const gdouble peak = (start + end) / 2;
    const gdouble width = end - start;
    const gdouble rise = rise_around(profile, peak, width);
    /* What goes on to both sides is shading, on which noise has made a peak. */
    const gdouble shading = fmin(rise_around(profile, peak - 1.5 * width, width) / rise,
                                 rise_around(profile, peak + 1.5 * width, width) / rise);
    const gdouble sigma = MAX(width / WIDTH_PER_SIGMA, LEAST_SIGMA);
    const GstClEdge edge = {peak, rise / SHARE_IN_WIDTH, .peak = peak, .width = width,
                            .sharpness = 1 / sigma};
    if (fabs(edge.height) * (1 - 2 * CLAMP(shading, 0, 1)) >= contrast / 2)
      g_array_append_val(edges, edge);
  }
}

/* The normal distribution function, to 0.0002, at the price of one exponential. */
static gdouble step_at(gdouble z, gdouble *density) {
  if (fabs(z) > 4.5) {
    *density = 0;
    return z > 0;
  }
  const gdouble step = 1 / (1 + expf((gfloat)(-z * (1.5976 + 0.070566 * z * z))));
  *density = step * (1 - step) * (1.5976 + 3 * 0.070566 * z * z);
  return step;
}

/* The equations of a Gauss-Newton step for `count` edges at once, 1 or 2, from edges[first] on. The
 * unknowns are the level before them, and the changes of each one's place, height and sigma. */
static void linearise(Profile profile, const GstClEdge *edges, guint total, guint first,
                      guint count, GstClEquations *equations) {
  const GstClEdge *last = &edges[first + count - 1];
  const gint start = MAX((gint)(edges[first].peak - 1.5 * edges[first].width - 1), 0);
  const gint end = MIN((gint)(last->peak + 1.5 * last->width + 2), profile.length - 1);
  *equations = (GstClEquations){.unknowns = 1 + 3 * count};
  for (gint i = start; i <= end; i++) {
    gdouble row[GST_CL_MAX_UNKNOWNS] = {1};
    gdouble rest = profile.levels[i];
    for (guint j = MAX(first, NEIGHBOURS) - NEIGHBOURS; j < MIN(first + count + NEIGHBOURS, total);
         j++) {
      const gdouble z = (i - edges[j].place) * edges[j].sharpness;
      gdouble density;
      const gdouble step = step_at(z, &density);
      rest -= edges[j].height * step;
      if (j < first || j >= first + count)
        continue;
      gdouble *terms = row + 1 + (gsize)3 * (j - first);
      terms[0] = -edges[j].height * density * edges[j].sharpness;
      terms[1] = step;
      terms[2] = terms[0] * z;
    }
    gst_cl_equations_add(equations, row, rest);
  }
}

/* The limits keep a step on its own peak where the picture is nothing like a step. */
static void apply(Profile profile, const gdouble change[3], GstClEdge *edge) {
  const gdouble leeway = edge->width / 3;
  const gdouble place = CLAMP(edge->place + change[0], edge->peak - leeway, edge->peak + leeway);
  const gdouble rise = fabs(rise_around(profile, edge->peak, edge->width));
  const gdouble height = CLAMP(fabs(edge->height + change[1]), rise / 2, 3 * rise);
  edge->settled =
      fabs(place - edge->place) < SETTLED && fabs(height - fabs(edge->height)) < rise / 50;
  edge->place = place;
  edge->height = copysign(height, edge->height);
  edge->sharpness = 1 / CLAMP(1 / edge->sharpness + change[2], LEAST_SIGMA, 2 * leeway);
}

static gboolean overlap(const GstClEdge *a, const GstClEdge *b) {
  return b->peak - a->peak < a->width + b->width;
}

/* Edges that overlap are fitted in pairs, which settles far sooner than taking turns. */
static void fit_steps(Profile profile, GstClEdge *edges, guint total) {
  gboolean busy = TRUE;
  for (gint round = 0; busy && round < MAX_ROUNDS; round++) {
    busy = FALSE;
    for (guint i = 0; i < total; i++) {
      const guint count = i + 1 < total && overlap(&edges[i], &edges[i + 1]) ? 2 : 1;
      const gboolean had_its_turn = count == 1 && i > 0 && overlap(&edges[i - 1], &edges[i]);
      if (had_its_turn || (edges[i].settled && edges[i + count - 1].settled))
        continue;
      GstClEquations equations;
      gdouble changes[GST_CL_MAX_UNKNOWNS];
      linearise(profile, edges, total, i, count, &equations);
      if (!gst_cl_equations_solve(&equations, changes))
        continue;
      for (guint j = 0; j < count; j++)
        apply(profile, changes + 1 + (gsize)3 * j, &edges[i + j]);
      busy = TRUE;
    }
  }
}

void gst_cl_find_edges(gfloat *levels, gint length, gdouble contrast, GArray *edges) {
  const Profile profile = {levels, length};
  const guint first = edges->len;
  smooth(levels, length);
  find_peaks(profile, contrast, edges);
  if (edges->len == first)
    return;

  GstClEdge *found = &g_array_index(edges, GstClEdge, first);
  guint kept = 0;
  fit_steps(profile, found, edges->len - first);
  for (guint i = 0; i < edges->len - first; i++) {
    found[i].blur = 1 / (found[i].sharpness * found[i].sharpness) - SMOOTHING;
    /* The fit of a step of just the contrast can fall short by a hair. */
    if (fabs(found[i].height) >= 0.99 * contrast)
      found[kept++] = found[i];
  }
  g_array_set_size(edges, first + kept);
}
