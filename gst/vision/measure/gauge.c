/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/measure/gauge.h"

#include "kernels/measure/strands.h"
#include "vision/measure/profile.h"

#define LEAST_RAYS 32
#define MAX_SAMPLES (1 << 25)
/* Two steps the same way are one double edge if they are at most this many pixels apart. */
#define WIDEST_CHAMFER 8.5
#define SAMPLED_RAYS 12

static gboolean is_round(const GstClShape *shape) {
  return shape->kind == GST_CL_SHAPE_CIRCLE;
}

static GstClVector span_of(const GstClShape *line) {
  return CMPLX(line->numbers[2] - line->numbers[0], line->numbers[3] - line->numbers[1]);
}

static gdouble length_of(const GstClShape *line) {
  return cabs(span_of(line));
}

static gboolean check_fit(const GstClShape *shape, const GstClFormat *format, GError **error) {
  const gdouble *n = shape->numbers;
  const gdouble ends[2][2] = {{is_round(shape) ? n[0] - n[2] : MIN(n[0], n[2]),
                               is_round(shape) ? n[0] + n[2] : MAX(n[0], n[2])},
                              {is_round(shape) ? n[1] - n[2] : MIN(n[1], n[3]),
                               is_round(shape) ? n[1] + n[2] : MAX(n[1], n[3])}};
  if (MIN(ends[0][0], ends[1][0]) >= 0 && ends[0][1] <= format->width - 1 &&
      ends[1][1] <= format->height - 1)
    return TRUE;
  return gst_cl_bad_setting(error,
                            "The %s reaches from %g to %g in x and from %g to %g in y, but the "
                            "frame is %dx%d. Keep it within 0 to %d and 0 to %d.",
                            (const gchar *[]){"line", "circle", "edge"}[shape->kind], ends[0][0],
                            ends[0][1], ends[1][0], ends[1][1], format->width, format->height,
                            format->width - 1, format->height - 1);
}

/* Where along its profiles a circle or a straight edge is expected. */
static gdouble expected_at(const GstClShape *shape) {
  return is_round(shape) ? shape->numbers[2] : 0;
}

/* Profiles go on beyond what was asked for, so that an edge at the very end is seen whole. */
static void lay_out(GstClGauge *self) {
  const GstClShape *shape = &self->shape;
  const gboolean is_line = shape->kind == GST_CL_SHAPE_LINE;
  self->profiles = 1;
  self->strands = shape->band;
  self->start = -GST_CL_EDGE_MARGIN;
  self->length =
      (gint)ceil(is_line ? length_of(shape) : 2 * shape->reach) + 1 + 2 * GST_CL_EDGE_MARGIN;
  if (is_line)
    return;
  const gdouble radius = expected_at(shape);
  const gdouble outline = is_round(shape) ? 2 * G_PI * radius : length_of(shape) + 1;
  self->strands =
      (guint)CLAMP(is_round(shape) ? radius / 2 : outline / SAMPLED_RAYS, 1, shape->band);
  self->profiles = (guint)MAX(ceil(outline / self->strands), is_round(shape) ? LEAST_RAYS : 1);
  self->start += radius - shape->reach;
}

/* From one strand to the next of a straight edge. */
static GstClVector pitch_of(const GstClGauge *self) {
  return span_of(&self->shape) / (self->profiles * self->strands - 1);
}

/* A circle's strands fan out, so that they all meet it squarely. */
static Strand strand_of(const GstClGauge *self, guint index) {
  const gdouble aside = index - (self->strands - 1) / 2.0;
  GstClVector origin = CMPLX(self->shape.numbers[0], self->shape.numbers[1]);
  GstClVector step = span_of(&self->shape) / length_of(&self->shape);
  if (is_round(&self->shape))
    step = cexp(2 * I * G_PI * aside / (self->profiles * self->strands));
  else if (self->shape.kind == GST_CL_SHAPE_LINE)
    origin += aside * I * step;
  else
    origin += index * pitch_of(self), step *= I;
  origin += self->start * step;
  return (Strand){(gfloat)creal(origin), (gfloat)cimag(origin), (gfloat)creal(step),
                  (gfloat)cimag(step)};
}

gboolean gst_cl_gauge_configure(GstClGauge *self, GstClQueue *queue, const GstClFormat *format,
                                const GstClShape *shape, GError **error) {
  if (!check_fit(shape, format, error))
    return FALSE;
  self->shape = *shape;
  lay_out(self);
  const guint count = self->profiles * self->strands;
  if ((gdouble)count * self->length > MAX_SAMPLES)
    return gst_cl_bad_setting(
        error, "The gauge covers %u by %d pixels, but %d in all is the most. Lower reach or band.",
        count, self->length, MAX_SAMPLES);
  g_autofree Strand *table = g_new(Strand, count);
  for (guint i = 0; i < count; i++)
    table[i] = strand_of(self, i);
  gst_cl_queue_write(queue, &self->table, table, count * sizeof *table);
  return TRUE;
}

void gst_cl_gauge_clear(GstClGauge *self) {
  gst_cl_buffer_release(&self->table);
  gst_cl_buffer_release(&self->levels);
}

const gfloat *gst_cl_gauge_enqueue(GstClGauge *self, GstClQueue *queue, const GstClFrame *in) {
  const StrandLayout layout = {(gint)(self->profiles * self->strands), self->length};
  const gsize bytes = sizeof(gfloat) * layout.count * layout.length;
  gst_cl_buffer_reserve(queue, &self->levels, bytes);
  gst_cl_launch(gst_cl_program(queue, "measure/profiles.cl", &in->format, NULL), "read_strands",
                gst_cl_items(layout.length, layout.count), GST_CL_FRAME(in),
                GST_CL_BUFFER(&self->table), GST_CL_BUFFER(&self->levels), GST_CL_STRUCT(&layout));
  return gst_cl_queue_read(queue, &self->levels, bytes);
}

/* Writes the mean of `count` strands, from the `first` on, to `profile`, and returns that. */
static gfloat *average(const GstClGauge *self, const gfloat *levels, guint first, guint count,
                       gfloat *restrict profile) {
  memset(profile, 0, self->length * sizeof *profile);
  for (gsize strand = first; strand < first + count; strand++)
    for (gint i = 0; i < self->length; i++)
      profile[i] += levels[strand * self->length + i];
  for (gint i = 0; i < self->length; i++)
    profile[i] /= (gfloat)count;
  return profile;
}

static gboolean is_double(const GstClEdge steps[2], gdouble widest) {
  return steps[0].height * steps[1].height > 0 && steps[1].position - steps[0].position <= widest;
}

/* Of the edges from `first` on, keeps those of that sign from `least` to `most`, and changes their
 * positions from samples to pixels. */
static void keep_edges(const GstClGauge *self, GArray *edges, guint first, gint sign, gdouble least,
                       gdouble most) {
  guint kept = first;
  for (guint i = first; i < edges->len; i++) {
    GstClEdge edge = g_array_index(edges, GstClEdge, i);
    edge.position += self->start;
    if (edge.position >= least && edge.position <= most && edge.height * sign >= 0)
      g_array_index(edges, GstClEdge, kept++) = edge;
  }
  g_array_set_size(edges, kept);
}

/* Lines */

/* A speck that touches an edge makes a second step too, but a chamfer's face is as bright in each
 * third of the band. */
static gboolean crosses_band(const GstClGauge *self, const gfloat *levels, const GstClEdge steps[2],
                             gfloat *scratch) {
  const guint third = MAX(self->strands / 3, 1);
  gdouble least = INFINITY, most = -INFINITY;
  for (guint i = 0; i < 3; i++) {
    const GstClProfile profile = {
        average(self, levels, i * (self->strands - third) / 2, third, scratch), self->length};
    const gdouble face =
        gst_cl_profile_at(profile, (steps[0].position + steps[1].position) / 2 - self->start);
    least = MIN(least, face), most = MAX(most, face);
  }
  return most - least < 0.25 * fabs(steps[0].height + steps[1].height);
}

GArray *gst_cl_gauge_find_edges(const GstClGauge *self, const gfloat *levels, GstClEdgeKind kind) {
  GArray *edges = g_array_new(FALSE, FALSE, sizeof(GstClEdge));
  g_autofree gfloat *profile = g_new(gfloat, self->length);
  gst_cl_find_edges(average(self, levels, 0, self->strands, profile), self->length, kind.contrast,
                    edges);
  gst_cl_split_edges((GstClProfile){profile, self->length}, kind.contrast, GST_CL_SPLIT_CLEAR,
                     edges, 0);
  keep_edges(self, edges, 0, 0, 0, length_of(&self->shape));
  if (edges->len == 0)
    return edges;

  GstClEdge *all = &g_array_index(edges, GstClEdge, 0);
  const gdouble middle = (all[0].position + all[edges->len - 1].position) / 2;
  guint kept = 0;
  for (guint first = 0, last = 0; first < edges->len; first = ++last) {
    while (last + 1 < edges->len && is_double(&all[last], WIDEST_CHAMFER) &&
           crosses_band(self, levels, &all[last], profile))
      last++;
    const gboolean first_is_outer = (all[first].position + all[last].position) / 2 <= middle;
    if (all[first].height * kind.sign >= 0)
      all[kept++] = all[first_is_outer == (kind.chamfer != GST_CL_CHAMFER_INNER) ? first : last];
  }
  return g_array_set_size(edges, kept);
}

/* Circles and straight edges */

typedef struct {
  gdouble width; /* 0 if the edge is single */
  gboolean outer;
} Chamfer;

/* Each ray's smoothed profile, and its edges before any is split or left out. */
typedef struct {
  gfloat *profiles;
  GArray *edges;
  guint *starts; /* of each ray's edges, and then their end */
} Survey;

static void copy_edges(const Survey *survey, guint ray, GArray *edges) {
  const guint first = survey->starts[ray], count = survey->starts[ray + 1] - first;
  if (count > 0)
    g_array_append_vals(edges, &g_array_index(survey->edges, GstClEdge, first), count);
}

/* A chamfer goes all round, so a few rays decide for all. If each decided for itself, one that is
 * hard to see would make a good circle ragged. */
static Chamfer find_chamfer(const GstClGauge *self, const Survey *survey, GstClEdgeKind kind) {
  g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(GstClEdge));
  const gdouble radius = expected_at(&self->shape);
  const gdouble reach = self->shape.reach + WIDEST_CHAMFER;
  struct {
    gdouble width, middle, height;
  } seen[SAMPLED_RAYS] = {0};
  guint hopeful = 0;
  for (guint i = 0; i < SAMPLED_RAYS; i++) {
    const guint ray = i * self->profiles / SAMPLED_RAYS;
    hopeful += survey->starts[ray + 1] > survey->starts[ray];
  }
  for (guint i = 0; i < SAMPLED_RAYS; i++) {
    const guint ray = i * self->profiles / SAMPLED_RAYS;
    if (hopeful <= SAMPLED_RAYS / 3)
      return (Chamfer){0};
    copy_edges(survey, ray, g_array_set_size(edges, 0));
    if (edges->len == 0)
      continue;
    gst_cl_split_edges((GstClProfile){survey->profiles + (gsize)ray * self->length, self->length},
                       kind.contrast, GST_CL_SPLIT_CLEAR, edges, 0);
    keep_edges(self, edges, 0, 0, radius - reach, radius + reach);
    for (guint j = 0; j + 1 < edges->len; j++) {
      const GstClEdge *steps = &g_array_index(edges, GstClEdge, j);
      const gdouble middle = (steps[0].position + steps[1].position) / 2;
      if (!is_double(steps, WIDEST_CHAMFER) || steps[0].height * kind.sign < 0 ||
          (seen[i].width > 0 && fabs(middle - radius) > fabs(seen[i].middle - radius)))
        continue;
      seen[i].width = steps[1].position - steps[0].position;
      seen[i].middle = middle;
      seen[i].height = steps[0].height;
    }
    hopeful -= seen[i].width == 0;
  }

  for (guint i = 0; i < SAMPLED_RAYS; i++) {
    guint alike = 0;
    gdouble outside = 0;
    for (guint j = 0; j < SAMPLED_RAYS; j++)
      if (seen[i].height * seen[j].height > 0 && fabs(seen[i].width - seen[j].width) < 1) {
        alike++;
        outside += seen[j].middle - radius;
      }
    /* What is dark inside may be a bore, whose size is its inner edge, or a dark disc. */
    if (alike > SAMPLED_RAYS / 3)
      return (Chamfer){seen[i].width,
                       kind.chamfer == GST_CL_CHAMFER_AUTO
                           ? (is_round(&self->shape) && seen[i].height < 0) || outside < 0
                           : kind.chamfer == GST_CL_CHAMFER_OUTER};
  }
  return (Chamfer){0};
}

/* Appends a ray's edges. Of a chamfer's two, only the one that is measured is kept. */
static void add_chamfered_edges(const GstClGauge *self, gfloat *profile, GstClEdgeKind kind,
                                Chamfer chamfer, GArray *edges) {
  const gdouble contrast = 0.7 * kind.contrast;
  const guint first = edges->len;
  gst_cl_find_edges(profile, self->length, contrast, edges);
  gst_cl_split_edges((GstClProfile){profile, self->length}, contrast, GST_CL_SPLIT_POSSIBLE, edges,
                     first);
  for (guint i = first; i + 1 < edges->len;)
    if (is_double(&g_array_index(edges, GstClEdge, i), chamfer.width + 2))
      g_array_remove_index(edges, chamfer.outer ? i : i + 1);
    else
      i++;
}

/* Fills `edges`, and `starts`, which has an item more than there are profiles. */
static GstClRays cast_rays(const GstClGauge *self, const gfloat *levels, GstClEdgeKind kind,
                           GArray *edges, guint *starts) {
  g_autofree gfloat *profiles = g_new(gfloat, (gsize)self->profiles * self->length);
  g_autoptr(GArray) plain = g_array_sized_new(FALSE, FALSE, sizeof(GstClEdge), 2 * self->profiles);
  g_autofree guint *plain_starts = g_new0(guint, self->profiles + 1);
  for (guint i = 0; i < self->profiles; i++) {
    gfloat *profile = profiles + (gsize)i * self->length;
    gst_cl_find_edges(average(self, levels, i * self->strands, self->strands, profile),
                      self->length, kind.contrast, plain);
    plain_starts[i + 1] = plain->len;
  }

  const Survey survey = {profiles, plain, plain_starts};
  const Chamfer chamfer = find_chamfer(self, &survey, kind);
  const gdouble radius = expected_at(&self->shape), reach = self->shape.reach;
  for (guint i = 0; i < self->profiles; i++) {
    if (chamfer.width == 0)
      copy_edges(&survey, i, edges);
    else
      add_chamfered_edges(self, average(self, levels, i * self->strands, self->strands, profiles),
                          kind, chamfer, edges);
    keep_edges(self, edges, starts[i], kind.sign,
               is_round(&self->shape) ? MAX(radius - reach, 1) : -reach, radius + reach);
    starts[i + 1] = edges->len;
  }

  const gdouble pitch = 2 * G_PI / (self->profiles * self->strands);
  return (GstClRays){.rays = self->profiles,
                     .parallel = !is_round(&self->shape),
                     .spread = pitch * sqrt((self->strands * self->strands - 1) / 12.0),
                     .reach = self->shape.reach,
                     .edges = (const GstClEdge *)(gpointer)edges->data,
                     .starts = starts,
                     .levels = levels,
                     .strands = self->strands,
                     .length = self->length,
                     .start = self->start};
}

gboolean gst_cl_gauge_find_circle(const GstClGauge *self, const gfloat *levels, GstClEdgeKind kind,
                                  GstClCircle *circle) {
  const gdouble radius = expected_at(&self->shape);
  g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(GstClEdge));
  g_autofree guint *starts = g_new0(guint, self->profiles + 1);
  const GstClRays rays = cast_rays(self, levels, kind, edges, starts);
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

gboolean gst_cl_gauge_find_straight_edge(const GstClGauge *self, const gfloat *levels,
                                         GstClEdgeKind kind, GstClStraightEdge *edge,
                                         GstClPose *pose) {
  g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(GstClEdge));
  g_autofree guint *starts = g_new0(guint, self->profiles + 1);
  const GstClRays rays = cast_rays(self, levels, kind, edges, starts);
  *edge = (GstClStraightEdge){INFINITY};
  for (gint sign = -1; sign <= 1; sign += 2) {
    GstClStraightEdge other;
    if (gst_cl_fit_straight_edge(&rays, sign, &other) && fabs(other.offset) < fabs(edge->offset))
      *edge = other;
  }
  if (isinf(edge->offset))
    return FALSE;

  const GstClVector span = span_of(&self->shape), across = I * span / cabs(span);
  const GstClVector along = pitch_of(self) + edge->slope * across;
  *pose = (GstClPose){CMPLX(self->shape.numbers[0], self->shape.numbers[1]) + span / 2 +
                          edge->offset * across,
                      along / cabs(along)};
  return TRUE;
}
