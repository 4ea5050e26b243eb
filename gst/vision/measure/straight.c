/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/measure/straight.h"

#include <math.h>

#include "vision/measure/equations.h"
#include "vision/measure/outline.h"

#define GUESSES 16
#define ROUNDS 5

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
    cost += MIN(fabs(points[i].error), 1);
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
  for (guint i = 0; i < 2 * GUESSES && least > GST_CL_LEAST_TOLERANCE * rays->rays; i++) {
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

static gboolean refit(const GstClRays *rays, const GstClRayFit *points, gdouble tolerance,
                      GstClStraightEdge *line) {
  GstClEquations equations = {.unknowns = 2};
  gdouble solution[2];
  for (guint i = 0; i < rays->rays; i++)
    if (points[i].edge && fabs(points[i].error) <= tolerance)
      gst_cl_equations_add(&equations, (gdouble[]){1, aside_of(rays, i)}, points[i].edge->position);
  if (!gst_cl_equations_solve(&equations, solution))
    return FALSE;
  *line = (GstClStraightEdge){solution[0], solution[1]};
  return TRUE;
}

static void trace_line(const GstClRays *rays, gconstpointer shape, gdouble first,
                       gdouble *positions) {
  const GstClStraightEdge *line = shape;
  const guint count = rays->rays * rays->strands;
  for (guint i = 0; i < count; i++)
    positions[i] = line->offset + line->slope * (first + i - (count - 1) / 2.0);
}

gboolean gst_cl_fit_straight_edge(const GstClRays *rays, gint sign, GstClStraightEdge *line) {
  g_autofree GstClRayFit *points = g_new0(GstClRayFit, rays->rays);
  g_autofree gdouble *values = g_new(gdouble, rays->rays);
  if (!guess(rays, sign, points, line))
    return FALSE;
  choose_edges(rays, sign, line, points);
  for (gint round = 0; round < ROUNDS; round++) {
    if (!refit(rays, points, gst_cl_outlier_limit(rays, points, values), line))
      return FALSE;
    choose_edges(rays, sign, line, points);
  }

  GstClOutlineSummary summary;
  if (!gst_cl_follow_outline(rays, points, trace_line, line, &summary))
    return FALSE;
  *line = (GstClStraightEdge){line->offset, line->slope, summary.spread, summary.coverage,
                              summary.too_thin};
  return TRUE;
}
