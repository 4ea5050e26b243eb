/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clnovelty's kernels against plain loops, on shapes that fit no tile. The whole network takes
 * minutes under Oclgrind, so this calls the library, not the plugin. */
#include <math.h>

#include "library.h"
#include "vision/novelty/bank.h"
#include "vision/novelty/tiler.h"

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

enum { PATCHES = 6, ROWS = 3 * PATCHES, DEEP = 32 };

/* Three slots of 3 x 2 patches are noise. */
static gfloat *fill_bank(GstClBank *bank, const GstClMath *math) {
  gfloat *rows = noise(ROWS * GST_CL_FEATURES, -1, 1), norms[ROWS] = {0};
  for (gint i = 0; i < ROWS * GST_CL_FEATURES; i++)
    norms[i / GST_CL_FEATURES] += rows[i] * rows[i];
  gst_cl_bank_init(bank, math, PATCHES, GST_CL_BLOCK);
  gst_cl_bank_reserve(bank, 3);
  gst_cl_queue_write(math->queue, &bank->slots.features, rows,
                     sizeof(gfloat[ROWS][GST_CL_FEATURES]));
  gst_cl_queue_write(math->queue, &bank->slots.norms, norms, sizeof norms);
  return rows;
}

/* The third slot is left out, and the second held out, so the bank is the first. The other two are
 * then the tiles of one frame, which overlap by a patch. */
GST_START_TEST(tiles_are_rated_against_the_frames_that_are_not_held_out) {
  g_auto(GstClMath) math = math_new();
  g_auto(GstClBuffer) distances = {0};
  g_auto(GstClBuffer) descriptor = {0};
  g_auto(GstClBuffer) known = {0};
  g_auto(GstClBuffer) coverage = {0};
  g_auto(GstClBuffer) rating = {0};
  g_autofree GstClBank *bank = g_new0(GstClBank, 1);
  g_autofree gfloat *rows = fill_bank(bank, &math);
  fail_unless(gst_cl_bank_merge(bank, (const gint[]){0, 1, -1}, 3, NULL));
  fail_if(gst_cl_bank_hold_out(bank, 3));
  fail_unless(gst_cl_bank_hold_out(bank, 2));
  gst_cl_bank_search(bank, 1, 2);

  const GstClTiler tiler = {.extractor.graph.math = math,
                            .gathering = {{50, 30, 2, 3, 5}, {20, 20, 1, 2, 2}, .deep = DEEP},
                            .tiles = 2,
                            .patches = PATCHES,
                            .chunk = 1};
  gst_cl_buffer_reserve(math.queue, &distances, sizeof(gfloat[10]));
  gst_cl_buffer_reserve(math.queue, &descriptor, sizeof(gfloat[2 * DEEP]));
  for (gint tile = 0; tile < 2; tile++)
    gst_cl_tiler_gather(&tiler, tile, &bank->slots, (1 + tile) * PATCHES,
                        &(GstClFrameResults){&distances, &descriptor});
  const gfloat *map = fetch(&math, &distances, 10), *pooled = fetch(&math, &descriptor, 2 * DEEP);
  gdouble largest[2] = {0};
  gint peak = 0;
  for (gint i = 0; i < 10; i++) {
    const gint row = PATCHES + i / 5 * 3 + (i % 5 < 3 ? i % 5 : PATCHES + i % 5 - 2);
    gdouble nearest = INFINITY;
    for (gint k = 0; k < PATCHES; k++)
      nearest =
          fmin(nearest,
               sqrt(squared_distance(rows + row * GST_CL_FEATURES, rows + k * GST_CL_FEATURES)));
    assert_near(map[i], nearest);
    peak = nearest > largest[0] ? i : peak;
    largest[1] = fmax(largest[1], fmin(largest[0], nearest));
    largest[0] = fmax(largest[0], nearest);
  }
  for (gint k = 0; k < DEEP; k++) {
    gdouble greatest = -1, sum = 0;
    for (gint row = PATCHES; row < ROWS; row++) {
      greatest = fmax(greatest, rows[(row + 1) * GST_CL_FEATURES - DEEP + k]);
      sum += rows[(row + 1) * GST_CL_FEATURES - DEEP + k];
    }
    assert_near(pooled[k], greatest);
    assert_near(pooled[DEEP + k], sum / (2 * PATCHES));
  }

  const GstClRating r = {{{{{2, 0, 0}, {0.5F, 1, 1}, 1}}, 1, 4}, 1, 5, 2, 1, {DEEP}, {2}};
  gst_cl_queue_write(math.queue, &known, pooled, sizeof(gfloat[2 * DEEP]));
  gst_cl_queue_write(math.queue, &coverage, (const gfloat[]){1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
                     sizeof(gfloat[10]));
  gst_cl_buffer_reserve(math.queue, &rating, sizeof(GstClNoveltyHead) + sizeof(gfloat[10]));
  gst_cl_launch(gst_cl_math_program(&math, "novelty/rating.cl", NULL), "rate",
                gst_cl_groups(1, 1, 8), GST_CL_BUFFER(&distances), GST_CL_BUFFER(&descriptor),
                GST_CL_BUFFER(&known), GST_CL_BUFFER(&coverage), GST_CL_STRUCT(&r),
                GST_CL_BUFFER(&rating), GST_CL_LOCAL((gsize)8 * GST_CL_RATING_BYTES));
  const GstClNoveltyHead *head = (gconstpointer)fetch(&math, &rating, 3);
  assert_near(head->score, 100 + 8 * ((log((largest[0] + largest[1]) / 2) - 2) / 0.5 - 1));
  fail_unless_equals_int(head->peak_cell, peak);
  gst_cl_bank_release(bank);
}
GST_END_TEST

SUITE("novelty-kernels", TEST(tiles_are_rated_against_the_frames_that_are_not_held_out))
