/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clnovelty's kernels against plain loops, on shapes that fit no tile. The whole network takes
 * minutes under Oclgrind, so this calls the library, not the plugin. */
#include <math.h>

#include "library.h"
#include "vision/novelty/network.h"
#include "vision/novelty/pool.h"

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

enum {
  WIDTH = 5,
  HEIGHT = 2,
  INPUTS = 32,
  OUTPUTS = 64,
  RUN = 3 * INPUTS,
  DEPTH = 3 * RUN + INPUTS
};
enum {
  PITCH = (WIDTH + 2) * INPUTS,
  SIDE = PITCH * (HEIGHT + 2),
  OUT = SIDE + WIDTH * HEIGHT * INPUTS
};
enum { CELLS = OUT + WIDTH * HEIGHT * OUTPUTS, MIXED_DEPTH = GST_CL_MIXES * RUN + INPUTS };

static void check_convolution(const GstClMath *math, gboolean strips) {
  g_autofree gfloat *in = noise(CELLS, -1, 1);
  g_autofree gfloat *weights = noise(OUTPUTS * (DEPTH + 1), -1, 1);
  g_autofree gfloat *mixed = g_new0(gfloat, OUTPUTS * (MIXED_DEPTH + 1));
  for (gint i = 0; i < OUTPUTS; i++) {
    gst_cl_mix_filter(weights + i * (DEPTH + 1), INPUTS, mixed + i * (MIXED_DEPTH + 1));
    memcpy(mixed + i * (MIXED_DEPTH + 1) + GST_CL_MIXES * RUN, weights + i * (DEPTH + 1) + 3 * RUN,
           sizeof(gfloat) * (INPUTS + 1));
  }

  const gint depth = strips ? MIXED_DEPTH : DEPTH;
  const gsize size = sizeof(gfloat) * OUTPUTS * (depth + 1);
  g_auto(GstClBuffer) cells = {0};
  g_auto(GstClBuffer) plain = {0};
  g_auto(GstClBuffer) matrix = {0};
  gst_cl_queue_write(math->queue, &cells, in, sizeof(gfloat) * CELLS);
  gst_cl_queue_write(math->queue, &plain, strips ? mixed : weights, size);
  gst_cl_pack_layer(math, &plain, OUTPUTS, depth, gst_cl_buffer_reserve(math->queue, &matrix, size),
                    0);
  const GstClProduct product = {WIDTH * HEIGHT,
                                WIDTH,
                                OUTPUTS,
                                {0, PITCH, INPUTS},
                                {SIDE, WIDTH * INPUTS, INPUTS},
                                {OUT, WIDTH * OUTPUTS, OUTPUTS},
                                strips ? GST_CL_MIXES : 3,
                                RUN,
                                PITCH,
                                INPUTS};
  (strips ? gst_cl_convolve_strips : gst_cl_convolve)(math, &product, &cells, &matrix);

  const gfloat *out = fetch(math, &cells, CELLS) + OUT;
  for (gint i = 0; i < WIDTH * HEIGHT * OUTPUTS; i++) {
    const gint at = i / OUTPUTS;
    const gfloat *own = weights + i % OUTPUTS * (DEPTH + 1);
    gdouble sum = own[DEPTH];
    for (gint k = 0; k < 3 * RUN; k++)
      sum += own[k] * in[(at / WIDTH + k / RUN) * PITCH + at % WIDTH * INPUTS + k % RUN];
    for (gint k = 0; k < INPUTS; k++)
      sum += own[3 * RUN + k] * in[SIDE + at * INPUTS + k];
    assert_near(out[i], fmax(sum, 0));
  }
}

GST_START_TEST(a_convolution_with_a_shortcut) {
  g_auto(GstClMath) math = math_new();
  check_convolution(&math, FALSE);
  if (math.queue->tiling.serial)
    check_convolution(&math, TRUE);
}
GST_END_TEST

static gdouble squared_distance(const gfloat *a, const gfloat *b) {
  gdouble sum = 0;
  for (gint k = 0; k < GST_CL_FEATURES; k++)
    sum += (a[k] - b[k]) * (a[k] - b[k]);
  return sum;
}

/* Two pictures of 2 x 2 places are described from noise, and the second is held against the first.
 */
GST_START_TEST(a_picture_that_is_left_out_is_rated_against_the_other) {
  g_auto(GstClMath) math = math_new();
  g_auto(GstClBuffer) gists = {0};
  g_auto(GstClBuffer) coverage = {0};
  g_auto(GstClBuffer) rating = {0};
  GstClNetwork network = {0};
  GstClPool pool;
  gst_cl_network_prepare(&network, &math, &(GstClSight){.across = 2, .down = 2});
  gst_cl_pool_init(&pool, &math, 4);
  gst_cl_buffer_reserve(math.queue, &gists, sizeof(gfloat) * 2 * GST_CL_COARSE);
  gst_cl_buffer_reserve(math.queue, &rating, sizeof(gfloat) * gst_cl_rating_floats(4));
  gst_cl_queue_write(math.queue, &coverage, (const gfloat[]){1, 1, 1, 1}, sizeof(gfloat[4]));
  for (; pool.pictures < 2; pool.pictures++) {
    g_autofree gfloat *cells =
        noise((gint)(network.cells.size / sizeof(gfloat)), 0, 1 + pool.pictures);
    gst_cl_queue_write(math.queue, &network.cells, cells, network.cells.size);
    gst_cl_network_describe(&network, &pool.rows, 4 * pool.pictures, &gists, pool.pictures);
  }
  gst_cl_pool_try(&pool, 2);
  gst_cl_network_rate(&network, &pool.rows, 4, &gists,
                      &(GstClYardstick){&coverage, &gists, 2, 1, 1}, &rating, 0);

  const gfloat *rows = fetch(&math, &pool.rows.features, 8 * GST_CL_FEATURES);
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
  /* One coarse pixel is enlarged to all four places. */
  for (gint k = 0; k < GST_CL_COARSE; k++)
    assert_near(gist[k], rows[GST_CL_FINE + k]);
  gst_cl_pool_release(&pool);
  gst_cl_network_release(&network);
}
GST_END_TEST

GST_START_TEST(only_the_roi_is_scaled) {
  g_auto(GstClMath) math = math_new();
  g_auto(GstClBuffer) thumbnail = {0};
  guint8 pixels[23][40];
  memset(pixels, 255, sizeof pixels);
  for (gint y = 2; y < 23; y++)
    memset(&pixels[y][11], 51, 26);
  GstClFrame frame = {0};
  gst_cl_frame_reserve(math.queue, &frame, &(GstClFormat){39, 23, 8, math.queue->storage});
  gst_cl_queue_transfer(math.queue, &frame, GST_CL_UPLOAD, pixels, sizeof pixels[0]);

  const GstClShot shot = {math.queue, &frame, NULL, {39, 23, 11, 2, 26, 21, 4, 2, 1}, 255};
  GstClNetwork network = {0};
  gst_cl_network_prepare(&network, &math, &shot.sight);
  gst_cl_network_show(&network, &shot);
  gst_cl_network_thumbnail(&network,
                           gst_cl_buffer_reserve(math.queue, &thumbnail, sizeof(cl_float4[8])), 0);
  const gfloat *colours = fetch(&math, &thumbnail, 32);
  for (gint i = 0; i < 32; i++)
    assert_near(colours[i], i % 4 < 3 ? 0.2 : 0);
  gst_cl_network_release(&network);
  gst_cl_frame_release(math.queue, &frame);
}
GST_END_TEST

SUITE("novelty-kernels", TEST(a_convolution_with_a_shortcut),
      TEST(a_picture_that_is_left_out_is_rated_against_the_other), TEST(only_the_roi_is_scaled))
