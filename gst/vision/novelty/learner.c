/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/learner.h"

#include <float.h>
#include <math.h>

#include "vision/novelty/limits.h"
#include "vision/novelty/pool.h"

/* As shares of white, for the places' mean colours: what is as good as black or white, what
 * noise can change in a still scene, and what saving a picture again can. */
#define BLANK_MARGIN 0.03F
#define STILL_MARGIN 0.016F
#define COPY_MARGIN 0.002F
#define MOST_FLICKER 1.5F

#define BIT(index) (G_GUINT64_CONSTANT(1) << (index))

struct GstClLearner {
  GstClQueue *queue;
  GstClTaught taught;
  gfloat *shares; /* taught.coverage */
  GstClExtractor extractor;
  GstClPool pool;
  GstClBuffer weights, coverage;
  GstClBuffer thumbnails, batch_gists, ratings; /* for each picture of the batch */
  GArray *lessons;                              /* for each of the earlier pictures */
  GstClGists gists;
  gint twins; /* pictures that looked just like another of their batch */
};

GstClLearner *gst_cl_learner_new(const GstClMath *like, const GstClNetwork *network,
                                 const GstClSight *sight, const gfloat *coverage, GError **error) {
  GstClQueue *queue = gst_cl_queue_new(like->queue->context, like->queue->storage, 1, error);
  if (!queue)
    return NULL;
  const GstClMath math = {queue, like->halves};
  const gint places = gst_cl_sight_places(sight);
  g_autoptr(GstClLearner) self = g_new0(GstClLearner, 1);
  self->queue = queue;
  self->shares = g_memdup2(coverage, sizeof(gfloat) * places);
  self->taught = (GstClTaught){.header.sight = *sight,
                               .network = g_bytes_get_data(network->weights, NULL),
                               .coverage = self->shares};
  self->lessons = g_array_new(FALSE, FALSE, sizeof(GstClLesson));

  gst_cl_network_upload(network, &math, &self->weights);
  gst_cl_extractor_prepare(&self->extractor, &math, network, sight->across, sight->down, 1);
  gst_cl_pool_init(&self->pool, &math, places);
  gst_cl_queue_write(queue, &self->coverage, coverage, sizeof(gfloat) * places);
  const gsize batch = self->pool.capacity;
  gst_cl_buffer_reserve(queue, &self->thumbnails, batch * sizeof(cl_float4) * places);
  gst_cl_buffer_reserve(queue, &self->batch_gists, batch * sizeof(gfloat) * GST_CL_COARSE);
  gst_cl_buffer_reserve(queue, &self->ratings,
                        batch * sizeof(gfloat) * gst_cl_rating_floats(places));
  return gst_cl_queue_wait(queue, error) ? g_steal_pointer(&self) : NULL;
}

void gst_cl_learner_free(GstClLearner *self) {
  gst_cl_extractor_release(&self->extractor);
  gst_cl_pool_release(&self->pool);
  GstClBuffer *buffers[] = {&self->weights, &self->coverage, &self->thumbnails, &self->batch_gists,
                            &self->ratings};
  for (gsize i = 0; i < G_N_ELEMENTS(buffers); i++)
    gst_cl_buffer_release(buffers[i]);
  gst_cl_queue_free(self->queue);
  g_array_unref(self->lessons);
  g_free(self->shares);
  g_free(self);
}

const GstClTaught *gst_cl_learner_get_taught(const GstClLearner *self) {
  return &self->taught;
}

gint gst_cl_learner_get_frames(const GstClLearner *self) {
  return (gint)self->lessons->len + self->pool.pictures;
}

/* Several black frames, as from a camera that is starting, would vouch for one another. */
static gboolean is_blank(const GstClLearner *self, const cl_float4 *thumbnail) {
  gfloat low = INFINITY, high = -INFINITY;
  for (gint i = 0; i < self->pool.places; i++) {
    for (gint c = 0; c < 3 && self->shares[i] == 1; c++) {
      low = fminf(low, thumbnail[i].s[c]);
      high = fmaxf(high, thumbnail[i].s[c]);
    }
  }
  return low <= high && (high < BLANK_MARGIN || low > 1 - BLANK_MARGIN / 4);
}

static gboolean look_alike(const cl_float4 *a, const cl_float4 *b, gint places, gfloat gain,
                           gfloat margin) {
  for (gint i = 0; i < 3 * places; i++)
    if (fabsf(a[i / 3].s[i % 3] - gain * b[i / 3].s[i % 3]) > margin)
      return FALSE;
  return TRUE;
}

static gfloat light_of(const cl_float4 *thumbnail, gint places) {
  gfloat sum = FLT_MIN;
  for (gint i = 0; i < 3 * places; i++)
    sum += thumbnail[i / 3].s[i % 3];
  return sum;
}

/* Twins vouch for each other, so they say nothing of how parts vary. They are neighbours from a
 * still camera, whose lamp may flicker, or copies anywhere, as from a folder played in a loop. */
static gint count_twins(const cl_float4 *thumbnails, gint count, gint places, guint64 blanks) {
  guint64 twins = 0;
  for (gint i = 1; i < count; i++) {
    const cl_float4 *own = thumbnails + i * places, *last = own - places;
    const gfloat ratio = light_of(own, places) / light_of(last, places);
    const gfloat gain = fminf(fmaxf(ratio, 1 / MOST_FLICKER), MOST_FLICKER);
    if (look_alike(own, last, places, gain, STILL_MARGIN))
      twins |= BIT(i) | BIT(i - 1);
    for (gint other = 0; other < i; other++)
      if (look_alike(own, thumbnails + other * places, places, 1, COPY_MARGIN))
        twins |= BIT(i) | BIT(other);
  }
  return __builtin_popcountll(twins & ~blanks);
}

/* Gives each picture of the batch a lesson, and returns a bit for each blank one. */
static guint64 begin_lessons(GstClLearner *self, const cl_float4 *thumbnails) {
  const gint places = self->pool.places;
  guint64 blanks = 0;
  for (gint i = 0; i < self->pool.pictures; i++, thumbnails += places) {
    const GstClLesson lesson = {NAN, NAN, is_blank(self, thumbnails)};
    g_array_append_val(self->lessons, lesson);
    blanks |= lesson.left_out ? BIT(i) : 0;
  }
  return blanks;
}

static gboolean leaves_any(const GstClPool *pool, guint64 left_out) {
  return pool->kept > 0 || left_out != G_MAXUINT64 >> (64 - pool->pictures);
}

static gboolean score_fold(GstClLearner *self, gint fold, guint64 blanks, const gfloat *gists,
                           GstClLesson *lessons, GError **error) {
  GstClPool *pool = &self->pool;
  guint64 left_out = blanks;
  for (gint i = fold; i < pool->pictures; i += GST_CL_FOLDS)
    left_out |= BIT(i);
  if (left_out == blanks || !leaves_any(pool, left_out))
    return TRUE;

  gst_cl_pool_try(pool, left_out);
  for (gint i = fold; i < pool->pictures; i += GST_CL_FOLDS)
    gst_cl_rate(&self->extractor.graph, &pool->rows, gst_cl_pool_first_row(pool, i),
                &self->batch_gists, &(GstClYardstick){&self->coverage, .scale = 1}, &self->ratings,
                i / GST_CL_FOLDS);
  const gint floats = gst_cl_rating_floats(pool->places);
  const gsize count = gst_cl_div_up(pool->pictures - fold, GST_CL_FOLDS);
  const gfloat *ratings =
      gst_cl_queue_read(self->queue, &self->ratings, sizeof(gfloat) * floats * count);
  if (!gst_cl_queue_wait(self->queue, error))
    return FALSE;

  for (gint i = fold; i < pool->pictures; i += GST_CL_FOLDS, ratings += floats) {
    if (blanks & BIT(i))
      continue;
    const gfloat *gist = gists + i * GST_CL_COARSE;
    gfloat nearest = gst_cl_gists_nearest(&self->gists, gist, NULL);
    for (gint other = 0; other < pool->pictures; other++)
      if (!(left_out & BIT(other)))
        nearest = fminf(nearest, gst_cl_gist_distance(gist, gists + other * GST_CL_COARSE));
    lessons[i] = (GstClLesson){((const GstClNoveltyHead *)ratings)->peak, nearest};
  }
  return TRUE;
}

static gboolean end_batch(GstClLearner *self, GError **error) {
  GstClPool *pool = &self->pool;
  const gint count = pool->pictures;
  const cl_float4 *thumbnails =
      gst_cl_queue_read(self->queue, &self->thumbnails, sizeof(cl_float4) * pool->places * count);
  const gfloat *gists =
      gst_cl_queue_read(self->queue, &self->batch_gists, sizeof(gfloat) * GST_CL_COARSE * count);
  if (!gst_cl_queue_wait(self->queue, error))
    return FALSE;

  guint64 left_out = begin_lessons(self, thumbnails);
  self->twins += count_twins(thumbnails, count, pool->places, left_out);
  GstClLesson *lessons = &g_array_index(self->lessons, GstClLesson, self->lessons->len - count);
  for (gint fold = 0; fold < GST_CL_FOLDS; fold++)
    if (!score_fold(self, fold, left_out, gists, lessons, error))
      return FALSE;

  const gboolean scored = gst_cl_lessons_count(self->lessons) > 0;
  const GstClLimits limits =
      scored ? gst_cl_lessons_limits(self->lessons, gists) : (GstClLimits){1, 1};
  for (gint i = 0; i < count; i++) {
    lessons[i].left_out = gst_cl_lesson_score(&lessons[i], &limits) > 100;
    if (lessons[i].left_out)
      left_out |= BIT(i);
    else
      gst_cl_gists_add(&self->gists, gists + i * GST_CL_COARSE);
  }
  if (leaves_any(pool, left_out))
    gst_cl_pool_commit(pool, left_out);
  pool->pictures = 0;
  return gst_cl_queue_wait(self->queue, error);
}

gboolean gst_cl_learner_add(GstClLearner *self, const GstClShot *shot, GError **error) {
  GstClPool *pool = &self->pool;
  const GstClCrop crop = gst_cl_shot_crop(shot);
  const gint first = gst_cl_pool_first_row(pool, pool->pictures);
  gst_cl_extractor_set_picture(&self->extractor, 0, &crop);
  if (!gst_cl_queue_wait(shot->queue, error))
    return FALSE;
  gst_cl_extractor_thumbnail(&self->extractor, 0, &self->thumbnails, pool->pictures * pool->places);
  gst_cl_extractor_run(&self->extractor, &self->weights, 1, &pool->rows, first);
  gst_cl_summarize(&self->extractor.graph, &pool->rows, first, &self->batch_gists, pool->pictures);
  return ++pool->pictures == pool->capacity ? end_batch(self, error)
                                            : gst_cl_queue_wait(self->queue, error);
}

static void fill_report(const GstClLearner *self, const GstClLimits *limits, GstStructure *report) {
  GValue scores = G_VALUE_INIT, outliers = G_VALUE_INIT;
  g_value_init(&scores, GST_TYPE_ARRAY);
  g_value_init(&outliers, GST_TYPE_ARRAY);
  for (guint i = 0; i < self->lessons->len; i++) {
    const GstClLesson *lesson = &g_array_index(self->lessons, GstClLesson, i);
    GValue score = G_VALUE_INIT, index = G_VALUE_INIT;
    g_value_set_double(g_value_init(&score, G_TYPE_DOUBLE), gst_cl_lesson_score(lesson, limits));
    gst_value_array_append_value(&scores, &score);
    g_value_set_int(g_value_init(&index, G_TYPE_INT), (gint)i);
    if (lesson->left_out)
      gst_value_array_append_value(&outliers, &index);
  }
  gst_structure_set(report, "frames", G_TYPE_INT, self->taught.header.frames, "still",
                    G_TYPE_BOOLEAN, self->taught.header.still, NULL);
  gst_structure_take_value(report, "scores", &scores);
  gst_structure_take_value(report, "outliers", &outliers);
}

static gboolean check_lessons(const GstClLearner *self, GError **error) {
  const gint frames = (gint)self->lessons->len;
  if (frames < GST_CL_LEAST_LESSONS)
    g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
                "Only %d frames came to learn from. It takes at least %d, and 32 are better.",
                frames, GST_CL_LEAST_LESSONS);
  else if (gst_cl_lessons_count(self->lessons) < GST_CL_LEAST_LESSONS || !self->gists.count)
    g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
                "Nearly all of the %d frames to learn from are black or white. Check the light, "
                "the lens, and \"bit-depth\".",
                frames);
  else if (gst_cl_gist_distance(self->gists.rows[0], (const gfloat[GST_CL_COARSE]){0}) < 1e-3F)
    g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
                "The network gives only zeros, so no part could fail. Use trained weights.");
  else
    return TRUE;
  return FALSE;
}

GBytes *gst_cl_learner_finish(GstClLearner *self, GstStructure *report, GError **error) {
  if ((self->pool.pictures && !end_batch(self, error)) || !check_lessons(self, error))
    return NULL;
  GstClTaught *taught = &self->taught;
  taught->bank = gst_cl_queue_read(self->queue, &self->pool.bank,
                                   sizeof(gfloat) * GST_CL_FEATURES * self->pool.kept);
  if (!gst_cl_queue_wait(self->queue, error))
    return NULL;

  const GstClLimits limits = gst_cl_lessons_limits(self->lessons, self->gists.rows[0]);
  taught->gists = self->gists.rows[0];
  taught->header.bank_rows = self->pool.kept;
  taught->header.gists = self->gists.count;
  taught->header.frames = (gint)self->lessons->len;
  /* With fewer twins, the other frames hold the limit up. */
  taught->header.still = 4 * self->twins >= 3 * gst_cl_lessons_count(self->lessons);
  taught->header.limit = limits.limit;
  taught->header.gist_limit = limits.gist_limit;
  fill_report(self, &limits, report);
  return gst_cl_taught_serialize(taught);
}
