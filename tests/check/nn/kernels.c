/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations against plain loops, on shapes that fit no tile. A whole network takes minutes
 * under Oclgrind, so these are networks of one or two operations. */
#include <math.h>

#include "library.h"
#include "nn/extractor.h"

#define FLOATS 30000
#define assert_near(actual, expected)                                                              \
  fail_unless(fabs((gdouble)(actual) - (expected)) < 1e-3, "%g, expected %g", actual,              \
              (gdouble)(expected))

static gfloat *noise(gint count) {
  g_autoptr(GRand) random = g_rand_new_with_seed(count);
  gfloat *values = g_new0(gfloat, count);
  for (gint i = 0; i < count; i++)
    values[i] = (gfloat)g_rand_double_range(random, -1, 1);
  return values;
}

/* A network of random weights that has run on a memory full of noise. */
typedef struct {
  GstClMath math;
  GstClArchitecture architecture;
  GstClExtractor extractor;
  GstClPatches patches;
  const gfloat *weights;
  gfloat *before;
} Run;

/* The tensors that the test's build() made. */
static GstClTensor in, side, out;

static const gfloat *fetch(Run *run, GstClBuffer *buffer) {
  g_autoptr(GError) error = NULL;
  const gfloat *values = gst_cl_queue_read(run->math.queue, buffer, buffer->size);
  fail_unless(gst_cl_queue_wait(run->math.queue, &error), "%s", error ? error->message : "");
  return values;
}

/* Returns the memory afterwards. */
static const gfloat *run_network(Run *run, void (*build)(GstClGraph *), gint across, gint down) {
  *run = (Run){{queue_new()}, {"test", .patch_side = 8, .grid_step = 2, .build = build}};
  run->weights = noise(FLOATS);
  g_auto(GstClNetwork) network = {&run->architecture,
                                  g_bytes_new_take((gpointer)run->weights, sizeof(gfloat[FLOATS]))};
  GstClBuffer weights = {0};
  gst_cl_network_upload(&network, &run->math, &weights);
  gst_cl_extractor_prepare(&run->extractor, &run->math, &network, across, down, 1);
  gst_cl_patches_reserve(&run->patches, &run->math, across * down);
  run->before = noise(run->extractor.graph.numbers);
  gst_cl_queue_write(run->math.queue, &run->extractor.memory, run->before,
                     run->extractor.memory.size);
  gst_cl_extractor_run(&run->extractor, &weights, 1, &run->patches, 0);
  gst_cl_buffer_release(&weights);
  return fetch(run, &run->extractor.memory);
}

static void run_clear(Run *run) {
  gst_cl_patches_release(&run->patches);
  gst_cl_extractor_release(&run->extractor);
  gst_cl_queue_free(run->math.queue);
  g_free(run->before);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static const gfloat *at(const gfloat *memory, const GstClTensor *t, gint x, gint y) {
  return memory + t->start +
         ((y + t->border) * (t->width + 2 * t->border) + x + t->border) * t->channels;
}

static gdouble dot(const gfloat *a, const gfloat *b, gint count) {
  gdouble sum = 0;
  for (gint k = 0; k < count; k++)
    sum += (gdouble)a[k] * b[k];
  return sum;
}

static void build_convolution(GstClGraph *graph) {
  in = gst_cl_graph_tensor(graph, 5, 2, 32, 1);
  side = gst_cl_graph_tensor(graph, 10, 4, 32, 0);
  out = gst_cl_graph_tensor(graph, 5, 2, 64, 1);
  gst_cl_graph_layer(graph, &(GstClLayer){&in, &out, 3, 1, &side, .activation = GST_CL_RELU});
}

GST_START_TEST(a_convolution_with_a_shortcut) {
  g_auto(Run) run;
  const gfloat *after = run_network(&run, build_convolution, 2, 2);
  for (gint i = 0; i < 10 * 64; i++) {
    const gint x = i / 64 % 5, y = i / 64 / 5;
    const gfloat *own = run.weights + i % 64 * 321;
    gdouble sum = dot(own + 288, at(run.before, &side, 2 * x, 2 * y), 32) + own[320];
    for (gint row = 0; row < 3; row++)
      sum += dot(own + 96 * row, at(run.before, &in, x - 1, y - 1 + row), 96);
    assert_near(at(after, &out, x, y)[i % 64], fmax(sum, 0));
  }
}
GST_END_TEST

static void build_linear(GstClGraph *graph) {
  in = gst_cl_graph_tensor(graph, 7, 1, 32, 0);
  out = gst_cl_graph_tensor(graph, 7, 1, 64, 0);
  gst_cl_graph_layer(graph, &(GstClLayer){&in, &out, 1, .normed = TRUE, GST_CL_GELU});
}

GST_START_TEST(a_linear_layer_between_a_norm_and_gelu) {
  g_auto(Run) run;
  const gfloat *after = run_network(&run, build_linear, 2, 2);
  for (gint i = 0; i < 7 * 64; i++) {
    const gfloat *own = run.weights + i % 64 * 33, *row = at(run.before, &in, i / 64, 0);
    const gdouble sum = dot(own, row, 32) / sqrt(dot(row, row, 32) / 32) + own[32];
    assert_near(after[out.start + i], sum * erfc(-sum / G_SQRT2) / 2);
  }
}
GST_END_TEST

static void build_attention(GstClGraph *graph) {
  in = gst_cl_graph_tensor(graph, scaled(67, 5), 1, 3 * GST_CL_HEAD, 0);
  out = gst_cl_graph_tensor(graph, in.width, 1, GST_CL_HEAD, 0);
  gst_cl_graph_attend(graph, &in, &out);
}

GST_START_TEST(attention) {
  g_auto(Run) run;
  const gfloat *after = run_network(&run, build_attention, 2, 2);
  for (gint query = 0; query < in.width; query++) {
    gdouble sums[GST_CL_HEAD] = {0}, total = 0;
    for (gint key = 0; key < in.width; key++) {
      const gfloat *row = at(run.before, &in, key, 0) + GST_CL_HEAD;
      const gdouble weight = exp2(dot(at(run.before, &in, query, 0), row, GST_CL_HEAD));
      total += weight;
      for (gint k = 0; k < GST_CL_HEAD; k++)
        sums[k] += weight * row[GST_CL_HEAD + k];
    }
    for (gint k = 0; k < GST_CL_HEAD; k++)
      assert_near(at(after, &out, query, 0)[k], sums[k] / total);
  }
}
GST_END_TEST

static void build_average(GstClGraph *graph) {
  in = gst_cl_graph_tensor(graph, 10, 1, GST_CL_FEATURES, 0);
  side = gst_cl_graph_tensor(graph, 10, 1, GST_CL_FEATURES, 0);
  gst_cl_graph_average(graph, (const GstClTensor[]){in, side}, 2);
}

GST_START_TEST(tokens_are_normed_and_averaged) {
  g_auto(Run) run;
  run_network(&run, build_average, 3, 3);
  const gfloat *features = fetch(&run, &run.patches.features);
  const gfloat *norms = fetch(&run, &run.patches.norms);
  for (gint i = 0, n = GST_CL_FEATURES; i < 9; i++) {
    const gfloat *a = at(run.before, &in, i, 0), *b = at(run.before, &side, i, 0);
    const gdouble first = sqrt(dot(a, a, n)), second = sqrt(dot(b, b, n));
    const gdouble length = sqrt(2 + 2 * dot(a, b, n) / first / second);
    for (gint k = 0; k < n; k++)
      assert_near(features[i * n + k], (a[k] / first + b[k] / second) / length);
    assert_near(norms[i], 1);
  }
}
GST_END_TEST

static void build_pool_and_join(GstClGraph *graph) {
  graph->picture = gst_cl_graph_tensor(graph, 8 * graph->across, 8 * graph->down, 4, 0);
  in = gst_cl_graph_tensor(graph, 2, 2, GST_CL_FEATURES / 2, 1);
  side = gst_cl_graph_tensor(graph, 1, 1, GST_CL_FEATURES / 2, 1);
  out = gst_cl_graph_tensor(graph, 1, 1, GST_CL_FEATURES / 2, 1);
  gst_cl_graph_max_pool(graph, &in, &out);
  gst_cl_graph_join(graph, &in, &side, 2);
}

GST_START_TEST(stages_are_pooled_and_joined) {
  g_auto(Run) run;
  const gfloat *after = run_network(&run, build_pool_and_join, 2, 2);
  const gfloat *features = fetch(&run, &run.patches.features);
  for (gint k = 0; k < GST_CL_FEATURES / 2; k++) {
    gdouble greatest = 0, fine = 0, coarse = 0;
    for (gint i = 0; i < 9; i++) {
      greatest = fmax(greatest, at(run.before, &in, i % 3 - 1, i / 3 - 1)[k]);
      fine += at(run.before, &in, i % 3, i / 3)[k] / 9;
      coarse += at(run.before, &side, i % 3 - 1, i / 3 - 1)[k] / 9;
    }
    assert_near(at(after, &out, 0, 0)[k], greatest);
    assert_near(features[3 * GST_CL_FEATURES + k], fine);
    assert_near(features[7 * GST_CL_FEATURES / 2 + k], 2 * coarse);
  }
}
GST_END_TEST

GST_START_TEST(only_the_crop_is_scaled) {
  g_auto(Run) run;
  run_network(&run, build_pool_and_join, 2, 2);
  GstClQueue *queue = run.math.queue;
  guint8 pixels[23][40];
  memset(pixels, 255, sizeof pixels);
  for (gint y = 2; y < 23; y++)
    memset(&pixels[y][11], 51, 26);
  GstClFrame frame = {0};
  GstClBuffer thumbnail = {0};
  gst_cl_frame_reserve(queue, &frame, &(GstClFormat){39, 23, 8, queue->storage});
  gst_cl_queue_transfer(queue, &frame, GST_CL_UPLOAD, pixels, sizeof pixels[0]);
  gst_cl_extractor_set_picture(&run.extractor, 0,
                               &(GstClCrop){queue, &frame, NULL, 11, 2, 26, 21, 255});
  gst_cl_extractor_thumbnail(&run.extractor, 0,
                             gst_cl_buffer_reserve(queue, &thumbnail, sizeof(cl_float4[4])), 0);
  const gfloat *colours = fetch(&run, &thumbnail);
  for (gint i = 0; i < 16; i++)
    assert_near(colours[i], i % 4 < 3 ? 0.2 : 0);
  gst_cl_buffer_release(&thumbnail);
  gst_cl_frame_release(queue, &frame);
}
GST_END_TEST

SUITE("nn-kernels", TEST(a_convolution_with_a_shortcut),
      TEST(a_linear_layer_between_a_norm_and_gelu), TEST(attention),
      TEST(tokens_are_normed_and_averaged), TEST(stages_are_pooled_and_joined),
      TEST(only_the_crop_is_scaled))
