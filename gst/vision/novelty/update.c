/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/update.h"

#include <math.h>

#include "cl/error.h"
#include "vision/novelty/limits.h"

/* Of a bad example. More of them are often ordinary, and would reject good parts. */
#define DEFECT_PATCHES 3
/* Of the usual patch distance: a patch that is nearer to a good one differs only by rounding. */
#define SAME_SHARE 0.03F
/* In standard deviations. A good example is brought this far under the limit, or as low as the
 * usual good part while the bank has plenty of room. */
#define SPARE 0.7F
#define GLOBAL_SPARE 1.5F

typedef struct {
  gfloat features[GST_CL_FEATURES];
} Row;

/* A patch that may be added. */
typedef struct {
  Row row;
  gfloat distance; /* from the bank */
  gfloat gain;     /* more than known defects multiply that by */
} Candidate;

struct GstClUpdate {
  GstClTaught taught;
  GstClExampleKind kind;
  GArray *rows[GST_CL_MAX_NETWORKS];   /* of Row: the bank that grows */
  guint uploaded[GST_CL_MAX_NETWORKS]; /* of those, the ones that the model on the device has */
  GArray *descriptors[GST_CL_MAX_NETWORKS];
};

static Row *row_at(const GArray *rows, guint index) {
  return &g_array_index(rows, Row, index);
}

/* In sums of their own, which the compiler keeps in a vector. 8 divides `count`. */
static gfloat distance_between(const gfloat *a, const gfloat *b, gint count) {
  gfloat sums[8] = {0}, sum = 0;
  for (gint i = 0; i < count; i += 8)
    for (gint k = 0; k < 8; k++)
      sums[k] += (a[i + k] - b[i + k]) * (a[i + k] - b[i + k]);
  for (gint k = 0; k < 8; k++)
    sum += sums[k];
  return sqrtf(sum);
}

/* Without the repeats that fill its last block. */
static GArray *copy_rows(const gfloat *floats, gint count) {
  GArray *rows = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Row)), floats, count);
  while (rows->len > 1 &&
         distance_between(row_at(rows, rows->len - 1)->features,
                          row_at(rows, rows->len - 2)->features, GST_CL_FEATURES) == 0)
    g_array_set_size(rows, rows->len - 1);
  return rows;
}

GstClUpdate *gst_cl_update_new(const GstClTaught *taught, GstClExampleKind kind, GError **error) {
  if (taught->header.version < 2) {
    gst_cl_bad_setting(error,
                       "The model is from an earlier release, and takes no further examples. "
                       "Teach it again from its good parts.");
    return NULL;
  }
  GstClUpdate *self = g_new(GstClUpdate, 1);
  *self = (GstClUpdate){gst_cl_taught_ref(taught), kind};
  for (gint n = 0; n < taught->header.networks; n++) {
    const GstClTaughtShape *shape = &taught->header.shapes[n];
    self->rows[n] = kind == GST_CL_EXAMPLE_GOOD ? copy_rows(taught->banks[n], shape->bank_rows)
                                                : copy_rows(taught->defects[n], shape->defect_rows);
    self->uploaded[n] = self->rows[n]->len;
    self->descriptors[n] =
        g_array_new(FALSE, FALSE, sizeof(gfloat) * gst_cl_taught_descriptor_floats(taught, n));
    g_array_append_vals(self->descriptors[n], taught->descriptors[n], taught->header.descriptors);
  }
  return self;
}

void gst_cl_update_free(GstClUpdate *self) {
  for (gint n = 0; n < self->taught.header.networks; n++) {
    g_array_unref(self->rows[n]);
    g_array_unref(self->descriptors[n]);
  }
  gst_cl_taught_clear(&self->taught);
  g_free(self);
}

GstClExampleKind gst_cl_update_get_kind(const GstClUpdate *self) {
  return self->kind;
}

static gfloat effect_of(const Candidate *candidate) {
  return candidate->distance * candidate->gain;
}

static gint farthest_first(gconstpointer a, gconstpointer b) {
  return (effect_of(a) < effect_of(b)) - (effect_of(a) > effect_of(b));
}

static gboolean add_row(GstClUpdate *self, gint network, const Row *row, GError **error) {
  const gboolean is_good = self->kind == GST_CL_EXAMPLE_GOOD;
  if (self->rows[network]->len >= (is_good ? GST_CL_MAX_UPDATED_BANK : GST_CL_MAX_DEFECTS))
    return gst_cl_bad_setting(error,
                              "The model has no room for further %s examples. Teach it again.",
                              is_good ? "good" : "bad");
  g_array_append_vals(self->rows[network], row, 1);
  return TRUE;
}

/* Adds each candidate that the rows added before it leave farther off than `most`. */
static gboolean add_unless_near(GstClUpdate *self, gint network, GArray *candidates,
                                guint first_row, gfloat most, GError **error) {
  const GArray *rows = self->rows[network];
  g_array_sort(candidates, farthest_first);
  for (guint i = 0; i < candidates->len; i++) {
    const Candidate *candidate = &g_array_index(candidates, Candidate, i);
    guint near = rows->len;
    while (near > first_row &&
           candidate->gain * distance_between(candidate->row.features,
                                              row_at(rows, near - 1)->features, GST_CL_FEATURES) >
               most)
      near--;
    if (near == first_row && !add_row(self, network, &candidate->row, error))
      return FALSE;
  }
  return TRUE;
}

/* The standard deviations by which `threshold` lies above the learned limit. */
static gfloat excess_at(gint threshold) {
  const gfloat share = (gfloat)MAX(threshold, 1) / 100;
  return (share > 1 ? share - 1 : logf(share)) / GST_CL_SCORE_SLOPE;
}

static gboolean add_patches(GstClUpdate *self, GstClScorer *scorer, const GstClNoveltyModel *model,
                            gint network, const GstClCrop *roi, gint threshold, GError **error) {
  const GstClLimits *limits = &self->taught.header.limits;
  const GstClNorm *norm = &limits->norms[network];
  const gboolean is_good = self->kind == GST_CL_EXAMPLE_GOOD;
  const gfloat needed = limits->margin + excess_at(threshold) - SPARE;
  const gboolean has_room = self->rows[network]->len < GST_CL_MAX_UPDATED_BANK / 2;
  const gfloat most = is_good ? gst_cl_norm_distance(norm, has_room ? fminf(needed, 0) : needed)
                              : SAME_SHARE * gst_cl_norm_distance(norm, 0);

  g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
  GstClPatchesOnHost patches = {0};
  do {
    if (!gst_cl_scorer_fetch(scorer, model, network, roi, &patches, error))
      return FALSE;
    for (gint i = 0; i < patches.count; i++) {
      const gfloat plain = sqrtf(patches.plain[i]), weighed = sqrtf(patches.weighed[i]);
      const Candidate candidate = {((const Row *)patches.features)[i], plain,
                                   is_good ? powf(weighed / plain, 2) : 1};
      if (plain > 0 && (is_good ? weighed : plain) > most)
        g_array_append_val(candidates, candidate);
    }
    if (is_good &&
        !add_unless_near(self, network, candidates, self->uploaded[network], most, error))
      return FALSE;
    g_array_sort(candidates, farthest_first);
    g_array_set_size(candidates, is_good ? 0 : MIN(candidates->len, DEFECT_PATCHES));
  } while (patches.next_tile > 0);
  /* A defect that is known already takes no room again. */
  return is_good || add_unless_near(self, network, candidates, 0, most / 3, error);
}

static gboolean lacks_descriptor(const GstClUpdate *self, gint network, const gfloat *own,
                                 gint threshold) {
  const GstClLimits *limits = &self->taught.header.limits;
  const GArray *known = self->descriptors[network];
  const gint deep = self->taught.networks[network].architecture->deep_features;
  gfloat most = -INFINITY;
  for (gint half = 0; half < 2; half++) {
    gfloat nearest = INFINITY;
    for (gsize i = 0; i < known->len; i++)
      nearest = fminf(nearest,
                      distance_between(own + (gsize)half * deep,
                                       (const gfloat *)known->data + (2 * i + half) * deep, deep));
    most = fmaxf(
        most, gst_cl_norm_deviations(&limits->norms[network], GST_CL_MAX_DISTANCE + half, nearest));
  }
  return most > limits->global_margin + fminf(excess_at(threshold), 0) - GLOBAL_SPARE;
}

static gboolean add_descriptors(GstClUpdate *self, GstClScorer *scorer, GstClQueue *queue,
                                gint threshold, GError **error) {
  const gsize networks = self->taught.header.networks;
  const gfloat *own = gst_cl_queue_read(queue, &scorer->descriptors,
                                        sizeof(gfloat) * GST_CL_MAX_DESCRIPTOR * networks);
  if (!gst_cl_queue_wait(queue, error))
    return FALSE;
  gboolean lacks = FALSE;
  for (gsize n = 0; n < networks; n++)
    lacks |= lacks_descriptor(self, (gint)n, own + n * GST_CL_MAX_DESCRIPTOR, threshold);
  if (lacks && self->descriptors[0]->len == GST_CL_MAX_UPDATED_DESCRIPTORS)
    return gst_cl_bad_setting(error,
                              "The model has no room for further good examples. Teach it again.");
  for (gsize n = 0; n < networks && lacks; n++)
    g_array_append_vals(self->descriptors[n], own + n * GST_CL_MAX_DESCRIPTOR, 1);
  return TRUE;
}

gboolean gst_cl_update_add(GstClUpdate *self, GstClScorer *scorer, const GstClNoveltyModel *model,
                           const GstClCrop *roi, gint threshold, GError **error) {
  for (gint n = 0; n < self->taught.header.networks; n++)
    if (!add_patches(self, scorer, model, n, roi, threshold, error))
      return FALSE;
  if (self->kind == GST_CL_EXAMPLE_BAD)
    return TRUE;
  self->taught.header.frames++;
  return add_descriptors(self, scorer, roi->queue, threshold, error);
}

gboolean gst_cl_update_finish(GstClUpdate *self, GstClTaught *updated, GError **error) {
  GstClTaught draft = self->taught;
  const gboolean is_good = self->kind == GST_CL_EXAMPLE_GOOD;
  for (gint n = 0; n < draft.header.networks; n++) {
    GArray *rows = self->rows[n];
    GstClTaughtShape *shape = &draft.header.shapes[n];
    while (rows->len % GST_CL_BLOCK) {
      const Row last = *row_at(rows, rows->len - 1);
      g_array_append_val(rows, last);
    }
    *(is_good ? &shape->bank_rows : &shape->defect_rows) = (gint32)rows->len;
    *(is_good ? &draft.banks[n] : &draft.defects[n]) = (const gfloat *)rows->data;
    draft.descriptors[n] = (const gfloat *)self->descriptors[n]->data;
  }
  draft.header.descriptors = (gint32)self->descriptors[0]->len;
  return gst_cl_taught_serialize(&draft, updated, error);
}
