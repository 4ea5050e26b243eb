/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/locate/touching.h"

/* Neighbours may hide a part's outermost edges, but this share of all must be left. */
#define LEAST_SHOWN 0.3
/* A blurred edge's points lie across this many pixels. */
#define EDGE_WIDTH 4
enum { SAMPLES = 160, MAX_NEIGHBOURS = 16 };

/* Whether next to none of the level's edges lie beyond `point`, in `direction`. */
static gboolean is_outermost(const GstClPattern *self, const GstClLocatePoint *point,
                             GstClVector direction) {
  gdouble beyond = 0;
  for (gint i = 0; i < self->levels[self->judged].count && beyond < 0.02; i++) {
    const GstClLocatePoint *other =
        gst_cl_pattern_point(self, self->levels[self->judged].first + i);
    if (gst_cl_dot(other->x - point->x + I * (other->y - point->y), direction) > EDGE_WIDTH)
      beyond += other->weight;
  }
  return beyond < 0.02;
}

void gst_cl_pattern_plan_touching(GstClPattern *self) {
  gdouble exposed = 0;
  for (gint i = 0; i < self->levels[self->judged].count; i++) {
    const GstClLocatePoint *point =
        gst_cl_pattern_point(self, self->levels[self->judged].first + i);
    const GstClVector normal = (point->gx + I * point->gy) / point->steepness;
    if (is_outermost(self, point, normal) || is_outermost(self, point, -normal))
      exposed += point->weight;
  }
  self->least_shown = MAX(1 - exposed, LEAST_SHOWN);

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
           MAX(sqrt(gst_cl_square(seen)), point->faintest);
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

GstClAttainable gst_cl_pattern_attainable(const GstClPattern *self, const GstClPose *poses,
                                          guint count, guint index) {
  const GstClPose own = poses[index];
  const GstClVector centre = gst_cl_pattern_centre(self);
  Neighbours neighbours = {0};
  for (guint i = 0; i < count && neighbours.count < MAX_NEIGHBOURS; i++) {
    const GstClVector apart = own.centre - poses[i].centre;
    const gdouble squares = gst_cl_square(own.turn) + gst_cl_square(poses[i].turn);
    if (i != index && gst_cl_square(apart) < 2 * squares * self->extent * self->extent)
      neighbours.poses[neighbours.count++] =
          (GstClPose){centre + (apart + own.turn * (self->pivot - centre)) / poses[i].turn,
                      own.turn / poses[i].turn};
  }
  if (neighbours.count == 0)
    return (GstClAttainable){1, 1};

  /* The finest levels suffer least, so they are the ones that are scored. */
  gdouble agreement = agreement_among(self, 0, &neighbours);
  if (self->judged >= 2)
    agreement = (agreement + agreement_among(self, 1, &neighbours)) / 2;
  return (GstClAttainable){MAX(agreement, self->least_shown),
                           MAX(correlation_among(self, &neighbours), 0.1)};
}
