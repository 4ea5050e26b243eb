/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/measure/gauge.h"

#include <math.h>

#include "kernels/measure/strands.h"

#define LEAST_RAYS 32
#define MAX_RAYS 2048

static gdouble length_of(const GstClShape *line) {
  return hypot(line->numbers[2] - line->numbers[0], line->numbers[3] - line->numbers[1]);
}

static gboolean check_fit(const GstClShape *shape, const GstClFormat *format, GError **error) {
  const gdouble *n = shape->numbers;
  const gdouble ends[2][2] = {
      {shape->round ? n[0] - n[2] : MIN(n[0], n[2]), shape->round ? n[0] + n[2] : MAX(n[0], n[2])},
      {shape->round ? n[1] - n[2] : MIN(n[1], n[3]), shape->round ? n[1] + n[2] : MAX(n[1], n[3])}};
  if (MIN(ends[0][0], ends[1][0]) >= 0 && ends[0][1] <= format->width - 1 &&
      ends[1][1] <= format->height - 1)
    return TRUE;
  return gst_cl_bad_setting(error,
                            "The %s reaches from %g to %g in x and from %g to %g in y, but the "
                            "frame is %dx%d. Keep it within 0 to %d and 0 to %d.",
                            shape->round ? "circle" : "line", ends[0][0], ends[0][1], ends[1][0],
                            ends[1][1], format->width, format->height, format->width - 1,
                            format->height - 1);
}

/* Profiles go on beyond what was asked for, so that an edge at the very end is seen whole. */
static void lay_out(GstClGauge *self) {
  const GstClShape *shape = &self->shape;
  const gdouble radius = shape->numbers[2];
  self->profiles = 1;
  self->strands = shape->band;
  self->start = -GST_CL_EDGE_MARGIN;
  self->length =
      (gint)ceil(shape->round ? 2 * shape->reach : length_of(shape)) + 1 + 2 * GST_CL_EDGE_MARGIN;
  if (!shape->round)
    return;
  self->strands = (guint)CLAMP(radius / 2, 1, shape->band);
  self->profiles = (guint)CLAMP(ceil(2 * G_PI * radius / self->strands), LEAST_RAYS, MAX_RAYS);
  self->start += radius - shape->reach;
}

/* A circle's strands fan out, so that they all meet it squarely. */
static Strand strand_of(const GstClGauge *self, guint profile, gdouble aside) {
  const gdouble *n = self->shape.numbers;
  const gdouble angle = self->shape.round ? 2 * G_PI * profile / self->profiles + aside / n[2]
                                          : atan2(n[3] - n[1], n[2] - n[0]);
  const gdouble shift = self->shape.round ? 0 : aside;
  return (Strand){(gfloat)(n[0] + self->start * cos(angle) - shift * sin(angle)),
                  (gfloat)(n[1] + self->start * sin(angle) + shift * cos(angle)),
                  (gfloat)cos(angle), (gfloat)sin(angle)};
}

gboolean gst_cl_gauge_configure(GstClGauge *self, GstClQueue *queue, const GstClFormat *format,
                                const GstClShape *shape, GError **error) {
  if (!check_fit(shape, format, error))
    return FALSE;
  self->shape = *shape;
  lay_out(self);
  const guint count = self->profiles * self->strands;
  g_autofree Strand *table = g_new(Strand, count);
  for (guint i = 0; i < count; i++)
    table[i] = strand_of(self, i / self->strands, i % self->strands - (self->strands - 1) / 2.0);
  gst_cl_queue_write(queue, &self->table, table, count * sizeof *table);
  return TRUE;
}

void gst_cl_gauge_clear(GstClGauge *self) {
  gst_cl_buffer_release(&self->table);
  gst_cl_buffer_release(&self->levels);
}

gfloat *gst_cl_gauge_enqueue(GstClGauge *self, GstClQueue *queue, const GstClFrame *in) {
  const ProfileLayout layout = {(gint)self->profiles, (gint)self->strands, self->length};
  const gsize bytes = sizeof(gfloat) * self->profiles * self->length;
  gst_cl_buffer_reserve(queue, &self->levels, bytes);
  gst_cl_launch(gst_cl_program(queue, "measure/profiles.cl", &in->format, NULL), "read_profiles",
                gst_cl_items(self->length, self->profiles), GST_CL_FRAME(in),
                GST_CL_BUFFER(&self->table), GST_CL_BUFFER(&self->levels), GST_CL_STRUCT(&layout));
  return gst_cl_queue_read(queue, &self->levels, bytes);
}

/* Appends a profile's edges of that kind whose places are from `least` to `most`. */
static void add_edges(const GstClGauge *self, gfloat *profile, GstClEdgeKind kind, gdouble least,
                      gdouble most, GArray *edges) {
  guint kept = edges->len;
  gst_cl_find_edges(profile, self->length, kind.contrast, edges);
  for (guint i = kept; i < edges->len; i++) {
    GstClEdge edge = g_array_index(edges, GstClEdge, i);
    edge.place += self->start;
    if (edge.place >= least && edge.place <= most && edge.height * kind.sign >= 0)
      g_array_index(edges, GstClEdge, kept++) = edge;
  }
  g_array_set_size(edges, kept);
}

GArray *gst_cl_gauge_find_edges(const GstClGauge *self, gfloat *profiles, GstClEdgeKind kind) {
  GArray *edges = g_array_new(FALSE, FALSE, sizeof(GstClEdge));
  add_edges(self, profiles, kind, 0, length_of(&self->shape), edges);
  return edges;
}

gboolean gst_cl_gauge_find_circle(const GstClGauge *self, gfloat *profiles, GstClEdgeKind kind,
                                  GstClCircle *circle) {
  const gdouble radius = self->shape.numbers[2];
  const gdouble reach = self->shape.reach;
  g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(GstClEdge));
  g_autofree guint *starts = g_new0(guint, self->profiles + 1);
  for (guint i = 0; i < self->profiles; i++) {
    add_edges(self, profiles + (gsize)i * self->length, kind, MAX(radius - reach, 1),
              radius + reach, edges);
    starts[i + 1] = edges->len;
  }

  const GstClRays rays = {self->profiles, sqrt((self->strands * self->strands - 1) / 12.0) / radius,
                          reach, (const GstClEdge *)(gpointer)edges->data, starts};
  gboolean found = FALSE;
  for (gint sign = -1; sign <= 1; sign += 2) {
    GstClCircle other;
    if (!gst_cl_fit_circle(&rays, sign, &other) ||
        (found && fabs(other.radius - radius) >= fabs(circle->radius - radius)))
      continue;
    *circle = other;
    circle->x += self->shape.numbers[0];
    circle->y += self->shape.numbers[1];
    found = TRUE;
  }
  return found;
}
