/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/locate/touching.h"

/* Neighbours may hide a part's outermost edges, but this share of all must be left. */
#define LEAST_SHOWN 0.17
/* A part can be known by its inner edges alone if they are this share of all. */
#define LEAST_SHELTERED 0.15
/* A blurred edge's points lie across this many pixels. */
#define EDGE_WIDTH 4
enum { SAMPLES = 160, MAX_NEIGHBOURS = 16 };

/* Whether next to none of the edges lie beyond `at`, which is in the frame's pixels. */
static gboolean is_outermost(const GstClPattern *self, GstClVector at, GstClVector direction) {
  gdouble beyond = 0;
  for (gint i = 0; i < self->probes.count && beyond < 0.02; i++) {
    const GstClLocatePoint *other = gst_cl_pattern_point(self, self->probes.first + i);
    if (gst_cl_dot((other->x + I * other->y) * (1 << self->top) - at, direction) >
        (EDGE_WIDTH << self->judged) + (1 << self->top) - (1 << self->judged))
      beyond += other->weight;
  }
  return beyond < 0.02;
}

/* Follows an outermost edge inwards, for as long as the grey level goes on the same way. */
static gfloat body_behind(const GstClPattern *self, gint level, const GstClLocatePoint *point) {
  const GstClVector at = point->x + I * point->y;
  const GstClVector normal = (point->gx + I * point->gy) / point->steepness;
  const gint sign = gst_cl_dot(at, normal) > 0 ? -1 : 1;
  if (!is_outermost(self, at * (1 << level), -sign * normal))
    return GST_CL_LOCATE_SHELTERED;
  gfloat body = point->value;
  for (gint step = 1; step <= EDGE_WIDTH + 1; step++) {
    const GstClVector to = self->pivot / (1 << level) + at + step * sign * normal;
    const GstClGradientPixel pixel =
        gst_cl_gradients_at(&self->gradients.levels[level], creal(to), cimag(to));
    if (pixel.cover < 0.5 || sign * (pixel.value - self->gradients.mean - body) < 0)
      break;
    body = pixel.value - self->gradients.mean;
  }
  return body;
}

void gst_cl_pattern_plan_touching(GstClPattern *self) {
  self->clearance = INFINITY;
  for (gint level = 0; level <= self->judged; level++)
    for (gint i = 0; i < self->levels[level].count; i++) {
      GstClLocatePoint *point = gst_cl_pattern_point(self, self->levels[level].first + i);
      point->body = body_behind(self, level, point);
      if (level == self->judged && point->body == GST_CL_LOCATE_SHELTERED)
        self->sheltered += point->weight;
      if (level == 0)
        self->edge_extent = MAX(self->edge_extent, hypot(point->x, point->y));
      if (level == 0 && point->body != GST_CL_LOCATE_SHELTERED)
        self->clearance = MIN(self->clearance, fabsf(point->x * point->gx + point->y * point->gy) /
                                                   point->steepness);
    }
  self->least_shown = CLAMP(self->sheltered, LEAST_SHOWN, 1);
  self->clearance = isinf(self->clearance) ? 0 : self->clearance;

  for (gint i = 0; i < GST_CL_PATTERN_CORNERS; i++) {
    const GstClVector at = gst_cl_pattern_centre(self) + self->outline[i];
    self->extent = MAX(self->extent, cabs(self->outline[i]));
    self->ground += gst_cl_gradients_at(&self->gradients.levels[0], creal(at), cimag(at)).value /
                    GST_CL_PATTERN_CORNERS;
  }
}

/* Each carries a point from this part's pivot into a neighbour's model. */
typedef struct {
  guint count;
  GstClPose poses[MAX_NEIGHBOURS];
} Neighbours;

static GstClGradientPixel neighbour_at(const GstClPattern *self, gint level, GstClPose neighbour,
                                       const GstClLocatePoint *point) {
  const GstClVector at =
      neighbour.centre / (1 << level) + neighbour.turn * (point->x + I * point->y);
  return gst_cl_gradients_at(&self->gradients.levels[level], creal(at), cimag(at));
}

/* Parts side by side add up, so the frame's gradient is the sum of theirs. Edges that do not face
 * each other are those of parts that overlap, which excuses nothing. */
static gdouble agreement_among(const GstClPattern *self, gint level, const Neighbours *neighbours) {
  const gint count = self->levels[level].count;
  gdouble sum = 0, total = 0;
  for (gint i = 0; i < MIN(count, SAMPLES); i++) {
    const gint index = count > SAMPLES ? (gint)(gst_cl_dither(i, 0) * count) : i;
    const GstClLocatePoint *point = gst_cl_pattern_point(self, self->levels[level].first + index);
    const GstClVector own = point->gx + I * point->gy;
    GstClVector seen = own;
    for (guint j = 0; j < neighbours->count; j++) {
      const GstClGradientPixel pixel = neighbour_at(self, level, neighbours->poses[j], point);
      const GstClVector other = conj(neighbours->poses[j].turn) * (pixel.gx + I * pixel.gy);
      seen += gst_cl_dot(own, other) < 0 ? other : 0;
    }
    sum += point->weight * gst_cl_dot(seen, own) / point->steepness /
           MAX(sqrt(gst_cl_square(seen)), GST_CL_LOCATE_FAINTEST * point->steepness);
    total += point->weight;
  }
  return sum / total;
}

/* The share of the edges that the neighbours could hide, if they were turned the right way. */
static gdouble within_reach(const GstClPattern *self, const Neighbours *neighbours) {
  gdouble sum = 0, total = 0;
  for (gint i = 0; i < SAMPLES; i++) {
    const GstClLocatePoint *point = gst_cl_pattern_point(
        self, self->levels[0].first + (gint)(gst_cl_dither(i, 0) * self->levels[0].count));
    gboolean reached = FALSE;
    for (guint j = 0; j < neighbours->count && point->body != GST_CL_LOCATE_SHELTERED; j++) {
      const GstClPose other = neighbours->poses[j];
      reached |= gst_cl_square(other.centre + other.turn * (point->x + I * point->y) -
                               self->pivot) < pow(self->edge_extent + 1, 2);
    }
    sum += reached * point->weight;
    total += point->weight;
  }
  return sum / total;
}

static gdouble correlation_among(const GstClPattern *self, const Neighbours *neighbours) {
  const gdouble ground = self->ground - self->gradients.mean;
  const gint count = MIN(self->even.count, SAMPLES);
  gdouble a = 0, b = 0, aa = 0, bb = 0, ab = 0;
  for (gint i = 0; i < count; i++) {
    const GstClLocatePoint *point = gst_cl_pattern_point(
        self, self->even.first + (gint)(gst_cl_dither(i, 0) * self->even.count));
    gdouble seen = point->value;
    for (guint j = 0; j < neighbours->count; j++) {
      const GstClGradientPixel pixel = neighbour_at(self, 0, neighbours->poses[j], point);
      const gdouble other = pixel.value - self->gradients.mean;
      if (pixel.cover > 0.99 && fabs(other - ground) > fabs(seen - ground))
        seen = other;
    }
    a += point->value, aa += point->value * point->value;
    b += seen, bb += seen * seen, ab += point->value * seen;
  }
  return (count * ab - a * b) / sqrt(MAX((count * aa - a * a) * (count * bb - b * b), 1e-20));
}

/* From the other's pivot to this one's, along the other's axes and in the model's pixels. */
static GstClVector pivots_apart(const GstClPattern *self, GstClPose pose, GstClPose other) {
  const GstClVector lever = self->pivot - gst_cl_pattern_centre(self);
  return (pose.centre - other.centre + (pose.turn - other.turn) * lever) * conj(other.turn) /
         gst_cl_square(other.turn);
}

gboolean gst_cl_pattern_collide(const GstClPattern *self, GstClPose pose, GstClPose other) {
  return cabs(pivots_apart(self, pose, other)) < 1.7 * self->clearance;
}

static void add_neighbours(const GstClPattern *self, const GstClPose *poses, guint count,
                           guint index, gdouble from, gdouble to, Neighbours *neighbours) {
  for (guint i = 0; i < count && neighbours->count < MAX_NEIGHBOURS; i++) {
    const GstClVector apart = pivots_apart(self, poses[index], poses[i]);
    if (i != index && gst_cl_square(apart) >= from * from && gst_cl_square(apart) < to * to)
      neighbours->poses[neighbours->count++] =
          (GstClPose){self->pivot + apart, poses[index].turn / poses[i].turn};
  }
}

GstClAttainable gst_cl_pattern_attainable(const GstClPattern *self, const GstClPose *poses,
                                          guint count, guint index, const GstClLocateMatch *match) {
  /* Those that can touch it come first. Others may still lie in the model's background. */
  Neighbours neighbours = {0};
  const gdouble touching = 2 * self->edge_extent + EDGE_WIDTH;
  add_neighbours(self, poses, count, index, 0, touching, &neighbours);
  add_neighbours(self, poses, count, index, touching, self->extent + self->edge_extent,
                 &neighbours);
  if (neighbours.count == 0)
    return (GstClAttainable){1, 1};

  /* The finest levels suffer least, so they are the ones that are scored. */
  gdouble agreement = agreement_among(self, 0, &neighbours);
  if (self->judged >= 2)
    agreement = (agreement + agreement_among(self, 1, &neighbours)) / 2;
  /* Nuts that lie flat to flat do not show their angles, so their poses say little. What seems
   * hidden is then believed, if there are inner edges and all the rest is seen. */
  if (self->sheltered > LEAST_SHELTERED && match->score > 0.9 * (1 - match->hidden))
    agreement = MIN(agreement, 1 - MIN(match->hidden, within_reach(self, &neighbours)));
  return (GstClAttainable){MAX(agreement, self->least_shown),
                           MAX(correlation_among(self, &neighbours), 0.1)};
}
