/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/measure/straight.h"

#include <math.h>

#include "vision/measure/equations.h"
#include "vision/measure/median.h"
#include "vision/measure/outline.h"

#define GUESSES 16
#define ROUNDS 5
#define RAGGED 0.5 /* pixels */
#define LEAST_TOLERANCE 0.1

/* In strands from the middle. */
static gdouble aside_of(const GstClRays *rays, guint ray) {
  return (ray - (rays->rays - 1) / 2.0) * rays->strands;
}

static gdouble error_of(const GstClRays *rays, const GstClStraightEdge *line, guint ray,
                        const GstClEdge *edge) {
  return edge->position - line->offset - line->slope * aside_of(rays, ray);
}

/* Gives each ray its edge that is nearest to the line. Returns how badly they fit. */
static gdouble choose_edges(const GstClRays *rays, gint sign, const GstClStraightEdge *line,
                            GstClRayFit *points) {
  gdouble cost = 0;
  for (guint i = 0; i < rays->rays; i++) {
    points[i] = (GstClRayFit){.error = INFINITY};
    for (const GstClEdge *edge = rays->edges + rays->starts[i];
         edge < rays->edges + rays->starts[i + 1]; edge++)
      if (edge->height * sign > 0 && fabs(error_of(rays, line, i, edge)) < fabs(points[i].error))
        points[i] = (GstClRayFit){.edge = edge, .error = error_of(rays, line, i, edge)};
    cost += fmin(fabs(points[i].error), 1);
  }
  return cost;
}

static const GstClEdge *highest_edge(const GstClRays *rays, guint ray, gint sign) {
  const GstClEdge *best = NULL;
  for (guint i = rays->starts[ray]; i < rays->starts[ray + 1]; i++)
    if (rays->edges[i].height * sign > (best ? best->height * sign : 0))
      best = &rays->edges[i];
  return best;
}

/* Of lines through two rays' highest edges, the one that most rays have an edge close to. */
static gboolean guess(const GstClRays *rays, gint sign, GstClRayFit *points,
                      GstClStraightEdge *best) {
  gdouble least = INFINITY;
  for (guint i = 0; i < 2 * GUESSES; i++) {
    const guint step = rays->rays / (i % 2 ? 2 : 4);
    const guint first = i * (rays->rays - step) / (2 * GUESSES);
    const GstClEdge *a = highest_edge(rays, first, sign),
                    *b = highest_edge(rays, first + step, sign);
    if (!a || !b)
      continue;
    const gdouble slope = (b->position - a->position) / (step * rays->strands);
    const GstClStraightEdge line = {a->position - slope * aside_of(rays, first), slope};
    const gdouble cost = choose_edges(rays, sign, &line, points);
    if (cost < least)
      least = cost, *best = line;
  }
  return isfinite(least);
}

/* How large an error is no outlier yet. `values` has room for a number a ray. */
static gdouble tolerance_of(const GstClRays *rays, const GstClRayFit *points, gdouble *values) {
  guint count = 0;
  for (guint i = 0; i < rays->rays; i++)
    if (points[i].edge)
      values[count++] = fabs(points[i].error);
  return fmin(fmax(4 * gst_cl_median(values, count), LEAST_TOLERANCE), MAX(rays->reach / 2, 1));
}

static gboolean refit(const GstClRays *rays, const GstClRayFit *points, gdouble tolerance,
                      GstClStraightEdge *line) {
  GstClEquations equations = {.unknowns = 2};
  gdouble solution[2];
  for (guint i = 0; i < rays->rays; i++)
    if (fabs(points[i].error) <= tolerance)
      gst_cl_equations_add(&equations, (gdouble[]){1, aside_of(rays, i)}, points[i].edge->position);
  if (!gst_cl_equations_solve(&equations, solution))
    return FALSE;
  *line = (GstClStraightEdge){solution[0], solution[1]};
  return TRUE;
}

/* A rough surface has some edge near any line on every ray, but they do not line up. */
static gboolean lines_up(const GstClRayFit *points, guint count) {
  guint in_line = 0;
  for (guint i = 2; i + 2 < count; i++)
    in_line += fabs(points[i].error - (points[i - 2].error + points[i + 2].error) / 2) < RAGGED;
  return in_line >= 0.6 * (count - 4);
}

static gdouble line_at(const GstClRays *rays, gconstpointer shape, gdouble strand) {
  const GstClStraightEdge *line = shape;
  return line->offset + line->slope * (strand - (rays->rays * rays->strands - 1) / 2.0);
}

gboolean gst_cl_fit_straight_edge(const GstClRays *rays, gint sign, GstClStraightEdge *line) {
  g_autofree GstClRayFit *points = g_new0(GstClRayFit, rays->rays);
  g_autofree gdouble *values = g_new(gdouble, rays->rays);
  if (!guess(rays, sign, points, line))
    return FALSE;
  choose_edges(rays, sign, line, points);
  for (gint round = 0; round < ROUNDS; round++) {
    if (!refit(rays, points, tolerance_of(rays, points, values), line))
      return FALSE;
    choose_edges(rays, sign, line, points);
  }

  GstClOutlineSummary summary;
  if (!lines_up(points, rays->rays) ||
      !gst_cl_follow_outline(rays, points, line_at, line,
                             MAX(tolerance_of(rays, points, values), 1), &summary))
    return FALSE;
  *line = (GstClStraightEdge){line->offset, line->slope, summary.spread, summary.coverage,
                              summary.too_thin};
  return TRUE;
}
