/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/measure/edges.h"

#include "vision/measure/equations.h"
#include "vision/measure/split.h"

#define MAX_WIDTH 32 /* of a peak at half its height; a slower change is shading */
#define NEIGHBOURS 2 /* to each side, whose steps can reach an edge */
#define MAX_ROUNDS 8
#define SETTLED 0.01
#define NEARLY 0.99 /* the fit of a step of just the contrast can fall short by a hair */

/* Of a Gaussian: its width at half its height over sigma, and the share of it within that width. */
#define WIDTH_PER_SIGMA 2.355
#define SHARE_IN_WIDTH 0.76

static void smooth(gfloat *levels, gint length) {
  gfloat before = levels[0];
  for (gint i = 0; i + 1 < length; i++) {
    const gfloat level = levels[i];
    levels[i] = (before + 2 * level + levels[i + 1]) / 4;
    before = level;
  }
}

static gdouble slope_at(GstClProfile profile, gint i) {
  return (profile.levels[i + 1] - profile.levels[i - 1]) / 2.0;
}

static gdouble rise_around(GstClProfile profile, gdouble position, gdouble width) {
  return gst_cl_profile_at(profile, position + width / 2) -
         gst_cl_profile_at(profile, position - width / 2);
}

/* Where the slope has fallen to half of that at `peak`. NaN if it rises to a higher peak first. Of
 * equal ones, the first counts. */
static gdouble find_flank(GstClProfile profile, gint peak, gint direction) {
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
static void find_peaks(GstClProfile profile, gdouble contrast, GArray *edges) {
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
    const gdouble sigma = MAX(width / WIDTH_PER_SIGMA, GST_CL_EDGE_LEAST_SIGMA);
    const GstClEdge edge = {peak, rise / SHARE_IN_WIDTH, .peak = peak, .width = width,
                            .sharpness = 1 / sigma};
    if (fabs(edge.height) * (1 - 2 * CLAMP(shading, 0, 1)) >= contrast / 2)
      g_array_append_val(edges, edge);
  }
}

/* The equations of a Gauss-Newton step for `count` edges at once, 1 or 2, from edges[first] on. The
 * unknowns are the level before them, and the changes of each one's position, height and sigma. */
G_ALWAYS_INLINE static inline void linearise(GstClProfile profile, const GstClEdge *edges,
                                             guint total, guint first, guint count,
                                             GstClEquations *equations) {
  const GstClEdge *last = &edges[first + count - 1];
  const gint start = MAX((gint)(edges[first].peak - 1.5 * edges[first].width - 1), 0);
  const gint end = MIN((gint)(last->peak + 1.5 * last->width + 2), profile.length - 1);
  *equations = (GstClEquations){.unknowns = 1 + 3 * count};
  for (gint i = start; i <= end; i++) {
    gdouble row[GST_CL_MAX_UNKNOWNS] = {1};
    gdouble rest = profile.levels[i];
    for (guint j = MAX(first, NEIGHBOURS) - NEIGHBOURS; j < MIN(first + count + NEIGHBOURS, total);
         j++) {
      const gdouble z = (i - edges[j].position) * edges[j].sharpness;
      gdouble density;
      const gdouble step = gst_cl_blurred_step(z, &density);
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
static void apply(GstClProfile profile, const gdouble change[3], GstClEdge *edge) {
  const gdouble leeway = edge->width / 3;
  const gdouble position =
      CLAMP(edge->position + change[0], edge->peak - leeway, edge->peak + leeway);
  const gdouble rise = fabs(rise_around(profile, edge->peak, edge->width));
  const gdouble height = CLAMP(fabs(edge->height + change[1]), rise / 2, 3 * rise);
  edge->settled =
      fabs(position - edge->position) < SETTLED && fabs(height - fabs(edge->height)) < rise / 50;
  edge->position = position;
  edge->height = copysign(height, edge->height);
  edge->sharpness = 1 / CLAMP(1 / edge->sharpness + change[2], GST_CL_EDGE_LEAST_SIGMA, 2 * leeway);
}

/* One Gauss-Newton step. It is inlined for each `count`, so that its loops have fixed bounds. */
G_ALWAYS_INLINE static inline gboolean improve(GstClProfile profile, GstClEdge *edges, guint total,
                                               guint first, guint count) {
  GstClEquations equations;
  gdouble changes[GST_CL_MAX_UNKNOWNS];
  linearise(profile, edges, total, first, count, &equations);
  if (!gst_cl_equations_solve(&equations, changes))
    return FALSE;
  for (guint i = 0; i < count; i++)
    apply(profile, changes + 1 + (gsize)3 * i, &edges[first + i]);
  return TRUE;
}

static gboolean overlap(const GstClEdge *a, const GstClEdge *b) {
  return b->peak - a->peak < a->width + b->width;
}

/* Edges that overlap are fitted in pairs, which settles far sooner than taking turns. */
static void fit_steps(GstClProfile profile, GstClEdge *edges, guint total) {
  gboolean busy = TRUE;
  for (gint round = 0; busy && round < MAX_ROUNDS; round++) {
    busy = FALSE;
    for (guint i = 0; i < total; i++) {
      const guint count = i + 1 < total && overlap(&edges[i], &edges[i + 1]) ? 2 : 1;
      const gboolean had_its_turn = count == 1 && i > 0 && overlap(&edges[i - 1], &edges[i]);
      if (had_its_turn || (edges[i].settled && edges[i + count - 1].settled))
        continue;
      busy |=
          count == 1 ? improve(profile, edges, total, i, 1) : improve(profile, edges, total, i, 2);
    }
  }
}

/* The sample halfway to the neighbour in `direction`, or `reach` away if that is nearer. */
static gint limit_of(GstClProfile profile, const GstClEdge *edges, guint total, guint index,
                     gint direction, gdouble reach) {
  if (direction < 0 ? index > 0 : index + 1 < total)
    reach = MIN(reach, fabs(edges[(gint)index + direction].position - edges[index].position) / 2);
  return (gint)CLAMP(round(edges[index].position + direction * reach), 0, profile.length - 1);
}

/* The faint halo beside a sharpened edge does not make a bar with it. */
static void fit_bars(GstClProfile profile, GstClEdge *edges, guint total) {
  gdouble noise = -1;
  for (guint i = 0; i + 1 < total; i++) {
    GstClEdge *sides = &edges[i];
    const gdouble ratio = -sides[0].height / sides[1].height;
    if (ratio < 1 / 3.0 || ratio > 3 || !overlap(&sides[0], &sides[1]))
      continue;
    const gint start = limit_of(profile, edges, total, i, -1, 2 * sides[0].width + 1);
    const gint end = limit_of(profile, edges, total, i + 1, 1, 2 * sides[1].width + 1);
    if (noise < 0)
      noise = gst_cl_profile_noise(profile);
    if (end - start < 6 || !gst_cl_fit_bar(profile, sides, start, end, noise))
      sides[0].too_thin = sides[1].too_thin = TRUE;
  }
}

/* It goes backwards, so that the edges which are still to do stay where they are. */
void gst_cl_split_edges(GstClProfile profile, gdouble contrast, GstClSplitting splitting,
                        GArray *edges, guint first) {
  if (edges->len == first)
    return;
  const gdouble noise = splitting == GST_CL_SPLIT_CLEAR ? gst_cl_profile_noise(profile) + 1e-9 : 0;
  for (guint i = edges->len; i-- > first;) {
    GstClEdge *all = &g_array_index(edges, GstClEdge, first), *edge = &all[i - first], steps[2];
    const gint start =
        limit_of(profile, all, edges->len - first, i - first, -1, 2 * edge->width + 1);
    const gint end = limit_of(profile, all, edges->len - first, i - first, 1, 2 * edge->width + 1);
    if (MIN(edge->position - start, end - edge->position) < 0.7 * edge->width ||
        !gst_cl_split_edge(profile, edge, start, end, NEARLY * contrast, noise, steps))
      continue;
    for (gint j = 0; j < 2; j++)
      steps[j].level = gst_cl_profile_at(profile, steps[j].position);
    *edge = steps[0];
    g_array_insert_val(edges, i + 1, steps[1]);
  }
}

void gst_cl_find_edges(gfloat *levels, gint length, gdouble contrast, GArray *edges) {
  const GstClProfile profile = {levels, length};
  const guint first = edges->len;
  gst_cl_step_table_fill();
  smooth(levels, length);
  find_peaks(profile, contrast, edges);
  if (edges->len == first)
    return;

  GstClEdge *found = &g_array_index(edges, GstClEdge, first);
  guint kept = 0;
  fit_steps(profile, found, edges->len - first);
  for (guint i = 0; i < edges->len - first; i++) {
    found[i].blur = 1 / (found[i].sharpness * found[i].sharpness) - GST_CL_EDGE_SMOOTHING;
    if (fabs(found[i].height) >= NEARLY * contrast)
      found[kept++] = found[i];
  }
  g_array_set_size(edges, first + kept);
  fit_bars(profile, found, kept);
  for (guint i = first; i < edges->len; i++) {
    GstClEdge *edge = &g_array_index(edges, GstClEdge, i);
    edge->level = gst_cl_profile_at(profile, edge->position);
  }
}
