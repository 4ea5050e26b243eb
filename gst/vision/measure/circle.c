/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/measure/circle.h"

#include "vision/locate/pose.h"
#include "vision/measure/equations.h"
#include "vision/measure/median.h"
#include "vision/measure/outline.h"

#define GUESSES 16 /* of each shape */
#define ROUNDS 6
#define SETTLED 0.001 /* pixels */

static gdouble distance_from(const GstClCircle *circle, const GstClRayFit *point, gdouble radius) {
  const gdouble x = radius * point->cosine - circle->x;
  const gdouble y = radius * point->sine - circle->y;
  return sqrt(x * x + y * y);
}

/* With no circle yet, the highest edge of each ray; afterwards the nearest, which dust is not. */
static void choose_edges(const GstClRays *rays, gint sign, const GstClCircle *circle,
                         GstClRayFit *points) {
  for (guint i = 0; i < rays->rays; i++) {
    gdouble least = INFINITY;
    for (guint j = rays->starts[i]; j < rays->starts[i + 1]; j++) {
      const GstClEdge *edge = &rays->edges[j];
      const gdouble cost =
          circle ? fabs(distance_from(circle, &points[i], edge->position) - circle->radius)
                 : -fabs(edge->height);
      if (edge->height * sign > 0 && cost < least) {
        least = cost;
        points[i].edge = edge;
      }
    }
  }
}

static gboolean pass_through(const GstClRayFit *const three[3], GstClCircle *circle) {
  GstClEquations equations = {.unknowns = 3};
  gdouble solution[3];
  for (gint i = 0; i < 3; i++) {
    if (!three[i]->edge)
      return FALSE;
    const gdouble radius = three[i]->edge->position;
    gst_cl_equations_add(&equations,
                         (gdouble[]){2 * radius * three[i]->cosine, 2 * radius * three[i]->sine, 1},
                         radius * radius);
  }
  if (!gst_cl_equations_solve(&equations, solution))
    return FALSE;
  *circle = (GstClCircle){solution[0], solution[1]};
  circle->radius = distance_from(circle, three[0], three[0]->edge->position);
  return TRUE;
}

/* Of circles through three points, a third or a sixth of a turn apart, the one that most others
 * are close to. */
static gboolean guess(const GstClRayFit *points, guint count, GstClCircle *best) {
  gdouble least = INFINITY;
  for (guint i = 0; i < 2 * GUESSES && least > GST_CL_LEAST_TOLERANCE * count; i++) {
    const guint first = i * count / (2 * GUESSES);
    const guint step = count / (i % 2 ? 3 : 6);
    GstClCircle circle;
    if (!pass_through((const GstClRayFit *[]){&points[first], &points[(first + step) % count],
                                              &points[(first + 2 * step) % count]},
                      &circle))
      continue;
    gdouble cost = 0;
    for (const GstClRayFit *point = points; point < points + count && cost < least; point++) {
      if (!point->edge)
        continue;
      const gdouble error =
          fabs(distance_from(&circle, point, point->edge->position) - circle.radius);
      cost += MIN(error, 1);
    }
    if (cost < least) {
      least = cost;
      *best = circle;
    }
  }
  return isfinite(least);
}

/* A circle that is off the origin crosses a ray's band on a slant and a bend. The bend shifts the
 * edge, and the slant blurs it: both follow from the circle, and are taken out. */
static void measure_point(const GstClRays *rays, const GstClCircle *circle, GstClRayFit *point) {
  const gdouble along = circle->x * point->cosine + circle->y * point->sine;
  const gdouble aside = circle->y * point->cosine - circle->x * point->sine;
  const gdouble variance = rays->spread * rays->spread;
  const gdouble slant = aside / circle->radius;
  const gdouble bend = (along * along - aside * aside) / circle->radius + along;
  const gdouble radius = point->edge->position + variance * bend / 2;
  point->error = distance_from(circle, point, radius) - circle->radius;
  point->blur = point->edge->blur * (1 - slant * slant) - variance * aside * aside;
}

static void measure_points(const GstClRays *rays, const GstClCircle *circle, GstClRayFit *points) {
  for (GstClRayFit *point = points; point < points + rays->rays; point++)
    if (point->edge)
      measure_point(rays, circle, point);
}

/* One Gauss-Newton step on the distances of the points within `tolerance`. */
static gboolean improve(const GstClRayFit *points, guint count, gdouble tolerance,
                        GstClCircle *circle) {
  GstClEquations equations = {.unknowns = 3};
  gdouble change[3];
  for (const GstClRayFit *point = points; point < points + count; point++) {
    if (!point->edge || fabs(point->error) > tolerance)
      continue;
    const gdouble radius = point->edge->position;
    gst_cl_equations_add(&equations,
                         (gdouble[]){(radius * point->cosine - circle->x) / circle->radius,
                                     (radius * point->sine - circle->y) / circle->radius, 1},
                         point->error);
  }
  if (!gst_cl_equations_solve(&equations, change))
    return FALSE;
  circle->x += change[0];
  circle->y += change[1];
  circle->radius += change[2];
  return circle->radius > 0;
}

static void trace_circle(const GstClRays *rays, gconstpointer shape, gdouble first,
                         gdouble *positions) {
  const GstClCircle *circle = shape;
  const guint count = rays->rays * rays->strands;
  const GstClVector step = gst_cl_turn(2 * G_PI / count, 1);
  /* The centre, along each strand and aside from it. */
  GstClVector centre = CMPLX(circle->x, circle->y) *
                       gst_cl_turn(2 * G_PI * (first - (rays->strands - 1) / 2.0) / count, 1);
  for (guint i = 0; i < count; i++, centre *= step)
    positions[i] = creal(centre) +
                   sqrt(MAX(circle->radius * circle->radius - cimag(centre) * cimag(centre), 0));
}

gboolean gst_cl_fit_circle(const GstClRays *rays, gint sign, GstClCircle *circle) {
  g_autofree GstClRayFit *points = g_new0(GstClRayFit, rays->rays);
  g_autofree gdouble *values = g_new(gdouble, rays->rays);
  const GstClVector step = gst_cl_turn(-2 * G_PI / rays->rays, 1);
  GstClVector direction = 1;
  for (guint i = 0; i < rays->rays; i++, direction *= step)
    points[i] = (GstClRayFit){creal(direction), cimag(direction)};
  choose_edges(rays, sign, NULL, points);
  if (!guess(points, rays->rays, circle))
    return FALSE;
  choose_edges(rays, sign, circle, points);
  measure_points(rays, circle, points);
  for (gint round = 0; round < ROUNDS; round++) {
    const GstClCircle before = *circle;
    if (!improve(points, rays->rays, gst_cl_outlier_limit(rays, points, values), circle))
      return FALSE;
    measure_points(rays, circle, points);
    if (fabs(circle->x - before.x) + fabs(circle->y - before.y) +
            fabs(circle->radius - before.radius) <
        SETTLED)
      break;
  }

  GstClOutlineSummary summary;
  if (!gst_cl_follow_outline(rays, points, trace_circle, circle, &summary))
    return FALSE;
  circle->too_thin = summary.too_thin;
  circle->roundness = summary.spread;
  circle->coverage = summary.coverage;

  /* Blur draws a curved edge towards its centre. */
  guint agreeing = 0;
  for (const GstClRayFit *point = points; point < points + rays->rays; point++)
    if (point->on_shape)
      values[agreeing++] = point->blur;
  circle->radius += gst_cl_median(values, agreeing) / (2 * circle->radius);
  return TRUE;
}
