/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clnovelty's kernels against plain loops, on shapes that fit no tile. The whole network takes
 * minutes under Oclgrind, so this calls the library, not the plugin. */
#include <math.h>

#include "library.h"
#include "vision/novelty/pool.h"
#include "vision/novelty/rating.h"

static GstClMath math_new(void) {
  return (GstClMath){queue_new()};
}

static void math_clear(GstClMath *math) {
  gst_cl_queue_free(math->queue);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstClMath, math_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstClBuffer, gst_cl_buffer_release)

static gfloat *noise(gint count, gdouble low, gdouble high) {
  g_autoptr(GRand) random = g_rand_new_with_seed(count);
  gfloat *values = g_new0(gfloat, count);
  for (gint i = 0; i < count; i++)
    values[i] = (gfloat)g_rand_double_range(random, low, high);
  return values;
}

static const gfloat *fetch(const GstClMath *math, GstClBuffer *buffer, gint count) {
  g_autoptr(GError) error = NULL;
  const gfloat *values = gst_cl_queue_read(math->queue, buffer, sizeof(gfloat) * count);
  fail_unless(gst_cl_queue_wait(math->queue, &error), "%s", error ? error->message : "");
  return values;
}

#define assert_near(actual, expected)                                                              \
  fail_unless(fabs((gdouble)(actual) - (expected)) < 1e-3, "%g, expected %g", actual,              \
              (gdouble)(expected))

static gdouble squared_distance(const gfloat *a, const gfloat *b) {
  gdouble sum = 0;
  for (gint k = 0; k < GST_CL_FEATURES; k++)
    sum += (a[k] - b[k]) * (a[k] - b[k]);
  return sum;
}

/* Two pictures of 2 x 2 places are noise, and the second is held against the first.
 */
GST_START_TEST(a_picture_that_is_left_out_is_rated_against_the_other) {
  g_auto(GstClMath) math = math_new();
  g_auto(GstClBuffer) gists = {0};
  g_auto(GstClBuffer) coverage = {0};
  g_auto(GstClBuffer) rating = {0};
  const GstClGraph graph = {math, .across = 2, .down = 2};
  GstClPool pool;
  gst_cl_pool_init(&pool, &math, 4);
  gst_cl_buffer_reserve(math.queue, &gists, sizeof(gfloat) * 2 * GST_CL_COARSE);
  gst_cl_buffer_reserve(math.queue, &rating, sizeof(gfloat) * gst_cl_rating_floats(4));
  gst_cl_queue_write(math.queue, &coverage, (const gfloat[]){1, 1, 1, 1}, sizeof(gfloat[4]));
  g_autofree gfloat *rows = noise(8 * GST_CL_FEATURES, 0, 1);
  gfloat norms[8] = {0};
  for (gint i = 0; i < 8 * GST_CL_FEATURES; i++)
    norms[i / GST_CL_FEATURES] += rows[i] * rows[i];
  gst_cl_queue_write(math.queue, &pool.rows.features, rows, sizeof(gfloat[8][GST_CL_FEATURES]));
  gst_cl_queue_write(math.queue, &pool.rows.norms, norms, sizeof norms);
  for (; pool.pictures < 2; pool.pictures++)
    gst_cl_summarize(&graph, &pool.rows, 4 * pool.pictures, &gists, pool.pictures);
  gst_cl_pool_try(&pool, 2);
  gst_cl_rate(&graph, &pool.rows, 4, &gists, &(GstClYardstick){&coverage, &gists, 2, 1, 1}, &rating,
              0);

  const gfloat *gist = fetch(&math, &gists, GST_CL_COARSE);
  const gfloat *map = fetch(&math, &rating, gst_cl_rating_floats(4)) + gst_cl_rating_floats(0);
  gdouble nearest[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
  for (gint i = 0; i < 16; i++)
    nearest[i / 4] =
        fmin(nearest[i / 4], sqrt(squared_distance(rows + (4 + i / 4) * GST_CL_FEATURES,
                                                   rows + i % 4 * GST_CL_FEATURES)));
  for (gint i = 0; i < 4; i++)
    assert_near(map[i],
                (9 * nearest[i] + 6 * (nearest[i ^ 1] + nearest[i ^ 2]) + 4 * nearest[i ^ 3]) / 25);
  for (gint k = 0; k < GST_CL_COARSE; k++) {
    gfloat greatest = 0;
    for (gint i = 0; i < 4; i++)
      greatest = fmaxf(greatest, rows[i * GST_CL_FEATURES + GST_CL_FINE + k]);
    assert_near(gist[k], greatest);
  }
  gst_cl_pool_release(&pool);
}
GST_END_TEST

SUITE("novelty-kernels", TEST(a_picture_that_is_left_out_is_rated_against_the_other))
