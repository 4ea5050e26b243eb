/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/belt.h"

#include <math.h>

#include "cl/error.h"
#include "job/silhouette.h"

#define MOST_FRAMES 48
/* A thing that has this share of a part's area gets a verdict too. */
#define SMALLEST_THING 0.04
#define LEAST_AREA 24

struct GstClBeltSurvey {
  GPtrArray *frames; /* of GstClGrey, all of one size */
  guint seen, stride;
};

GstClBeltSurvey *gst_cl_belt_survey_new(void) {
  const GstClBeltSurvey self = {g_ptr_array_new_with_free_func(g_free), .stride = 1};
  return g_memdup2(&self, sizeof self);
}

void gst_cl_belt_survey_free(GstClBeltSurvey *self) {
  g_ptr_array_unref(self->frames);
  g_free(self);
}

void gst_cl_belt_survey_add(GstClBeltSurvey *self, GstSample *frame) {
  g_autofree GstClGrey *grey = self->seen++ % self->stride == 0 ? gst_cl_grey_of(frame) : NULL;
  const GstClGrey *first = self->frames->len ? self->frames->pdata[0] : grey;
  if (grey && grey->width == first->width && grey->height == first->height)
    g_ptr_array_add(self->frames, g_steal_pointer(&grey));
  if (self->frames->len < MOST_FRAMES)
    return;
  for (guint i = 1; i < self->frames->len; i++)
    g_ptr_array_remove_index(self->frames, i);
  self->stride *= 2;
}

/* Each pixel's median, which is the belt if parts cover it less than half of the time. */
static GstClGrey *find_background(const GPtrArray *frames) {
  const GstClGrey *first = frames->pdata[0];
  GstClGrey *belt = gst_cl_grey_new(first->width, first->height, first->is_deep);
  guint16 levels[MOST_FRAMES];
  for (gint i = 0; i < belt->width * belt->height; i++) {
    for (guint k = 0; k < frames->len; k++)
      levels[k] = ((const GstClGrey *)frames->pdata[k])->levels[i];
    belt->levels[i] = gst_cl_levels_quantile(levels, frames->len, 0.5);
  }
  return belt;
}

typedef struct {
  gint threshold, area, diagonal; /* the last two are 0 if no part was seen */
} Parts;

/* Many frames can be empty, so it goes by the upper figures, though not by the highest. */
static Parts measure_parts(const GPtrArray *frames, const GstClGrey *belt) {
  guint16 thresholds[MOST_FRAMES], sides[MOST_FRAMES], diagonals[MOST_FRAMES];
  for (guint i = 0; i < frames->len; i++) {
    g_autoptr(GstClSilhouette) thing = gst_cl_silhouette_new(frames->pdata[i], belt, 0);
    thresholds[i] = thing->threshold;
  }
  Parts parts = {gst_cl_levels_quantile(thresholds, frames->len, 0.85)};
  guint count = 0;
  for (guint i = 0; i < frames->len; i++) {
    g_autoptr(GstClSilhouette) thing =
        gst_cl_silhouette_new(frames->pdata[i], belt, parts.threshold);
    if (thing->area * thing->factor * thing->factor < 4 * LEAST_AREA)
      continue;
    const GstClTurnedBox box = gst_cl_silhouette_box(thing);
    sides[count] = (guint16)(sqrt(thing->area) * thing->factor);
    diagonals[count++] = (guint16)hypot(box.width, box.height);
  }
  if (count > 0) {
    parts.area = (gint)pow(gst_cl_levels_quantile(sides, count, 0.7), 2);
    parts.diagonal = gst_cl_levels_quantile(diagonals, count, 0.7);
  }
  return parts;
}

gboolean gst_cl_add_belt(GstClDocument *job, const GstClBeltSurvey *survey, const gchar *line,
                         const GstClDraft *draft, GError **error) {
  g_autofree GstClGrey *belt = survey->frames->len ? find_background(survey->frames) : NULL;
  const Parts parts = belt ? measure_parts(survey->frames, belt) : (Parts){0};
  if (parts.area == 0)
    return gst_cl_bad_setting(error,
                              "No part was seen to move in %u frames. The belt must run, and its "
                              "parts must be wholly in view, and brighter or darker than it.",
                              survey->seen);
  const gint side = GST_ROUND_UP_8(parts.diagonal * 5 / 4 + 16);
  g_autofree gchar *path = g_build_filename(draft->folder, "belt.tif", NULL);
  g_autofree gchar *name = gst_cl_draft_name(draft, "belt.tif");
  g_autofree gchar *size = g_strdup_printf("%dx%d", side, side);
  g_autofree gchar *threshold = g_strdup_printf("%d", parts.threshold);
  g_autofree gchar *area =
      g_strdup_printf("%d", MAX((gint)(SMALLEST_THING * parts.area), LEAST_AREA));
  const gchar *const settings[][4] = {
      {"things", "element", "clabsdiff",
       "Whatever differs from the empty belt, so that a crushed part or a foreign object is judged "
       "too."},
      {"things", "reference", name},
      {"things", "threshold", threshold},
      {"things", "min-area", area},
      {"things", "merge-distance", "4"},
      {"things", "label", "part"},
      {"things", "expect", "count=0.."},
      {"count", "element", "cltrack", "Each gets one verdict, when it crosses this line."},
      {"count", "line", line},
      {"cut", "element", "clfixture", "A little more than a part's diagonal."},
      {"cut", "size", size},
  };
  for (guint i = 0; i < G_N_ELEMENTS(settings); i++) {
    const gchar *const *row = settings[i];
    if ((row[3] && !gst_cl_document_add(job, row[0], row[3], NULL, error)) ||
        !gst_cl_document_set(job, row[0], row[1], row[2], error))
      return FALSE;
  }
  return gst_cl_grey_save(belt, path, error);
}
