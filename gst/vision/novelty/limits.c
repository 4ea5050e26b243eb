/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/limits.h"

#include <math.h>
#include <string.h>

/* A limit is this many standard deviations above the median. They are estimated from the median
 * deviation, which a few bad frames do not move. */
#define DEVIATIONS 2.4F
#define DEVIATION_PER_MAD 1.4826F
/* Few frames can agree by chance, so a deviation is at least this share of the median. */
#define LEAST_DEVIATION 0.04F
/* The gist is a guard against gross changes. It should add no false rejects to the places'. */
#define GIST_MARGIN 1.25F
/* Of a gist's length. Below this, distances are rounding errors that differ between devices. */
#define LEAST_LIMIT 0.01F
#define UNSCORED 1000.0

gint gst_cl_lessons_count(const GArray *lessons) {
  gint count = 0;
  for (guint i = 0; i < lessons->len; i++)
    count += !isnan(g_array_index(lessons, GstClLesson, i).peak);
  return count;
}

static gint compare(gconstpointer a, gconstpointer b) {
  return (*(const gfloat *)a > *(const gfloat *)b) - (*(const gfloat *)a < *(const gfloat *)b);
}

static gfloat sort_for_median(gfloat *values, gint count) {
  qsort(values, count, sizeof *values, compare);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Where a minority of good parts varies more than the rest, the median knows nothing of them. So
 * the limit also lets all pass but the worst eighth. */
static gfloat limit_of(gfloat *values, gint count) {
  const gfloat median = sort_for_median(values, count);
  const gfloat most = values[MAX(count - 1 - (count + 7) / 8, 0)] * (1 + LEAST_DEVIATION);
  for (gint i = 0; i < count; i++)
    values[i] = fabsf(values[i] - median);
  const gfloat deviation = DEVIATION_PER_MAD * sort_for_median(values, count);
  return fmaxf(median + DEVIATIONS * fmaxf(deviation, LEAST_DEVIATION * median), most);
}

GstClLimits gst_cl_lessons_limits(const GArray *lessons, const gfloat *gist) {
  g_autofree gfloat *peaks = g_new0(gfloat, lessons->len);
  g_autofree gfloat *distances = g_new0(gfloat, lessons->len);
  gint count = 0;
  for (guint i = 0; i < lessons->len; i++) {
    const GstClLesson *lesson = &g_array_index(lessons, GstClLesson, i);
    peaks[count] = lesson->peak;
    distances[count] = lesson->gist_distance;
    count += !isnan(lesson->peak);
  }
  const gfloat least = LEAST_LIMIT * gst_cl_gist_distance(gist, (const gfloat[GST_CL_COARSE]){0});
  return (GstClLimits){fmaxf(limit_of(peaks, count), least),
                       GIST_MARGIN * fmaxf(limit_of(distances, count), least)};
}

gdouble gst_cl_lesson_score(const GstClLesson *lesson, const GstClLimits *limits) {
  if (isnan(lesson->peak))
    return lesson->left_out ? UNSCORED : 0;
  return 100.0 * fmaxf(lesson->peak / limits->limit, lesson->gist_distance / limits->gist_limit);
}

gfloat gst_cl_gist_distance(const gfloat *a, const gfloat *b) {
  gfloat sum = 0;
  for (gint i = 0; i < GST_CL_COARSE; i++)
    sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sqrtf(sum);
}

gfloat gst_cl_gists_nearest(const GstClGists *self, const gfloat *gist, gint *index) {
  gfloat least = INFINITY;
  for (gint i = 0; i < self->count; i++) {
    const gfloat distance = gst_cl_gist_distance(gist, self->rows[i]);
    if (index && distance < least)
      *index = i;
    least = fminf(least, distance);
  }
  return least;
}

void gst_cl_gists_add(GstClGists *self, const gfloat *gist) {
  gint index = 0;
  if (self->count < GST_CL_MAX_GISTS)
    index = self->count++;
  else
    gst_cl_gists_nearest(self, gist, &index);
  memcpy(self->rows[index], gist, sizeof self->rows[index]);
}
