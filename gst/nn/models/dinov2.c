/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* DINOv2-small (Oquab et al., 2023), with register tokens or without, by the names that Hugging
 * Face's transformers gives its tensors. A patch is described by its token after blocks 3 to 9.
 *
 * Whatever adds to the tokens is shifted to a mean of 0, which no layer norm can notice. So a norm
 * only has to scale, and its weights are folded into the layer after it. */
#include <math.h>
#include <string.h>

#include "nn/models/models.h"

#define WIDTH GST_CL_FEATURES
#define HIDDEN (4 * WIDTH)
#define BLOCKS 9
#define FIRST_AVERAGED 3
#define PATCH 14
#define TRAINED_SIDE 37 /* of the grid of position embeddings */
#define TRAINED (TRAINED_SIDE * TRAINED_SIDE)
#define REGISTERS 4
#define REGISTER_TOKENS "embeddings.register_tokens"

/* The floats: the layers, the position embeddings, the class token, and any registers. */
#define PATCH_RUN GST_CL_RUN(PATCH, 4)
#define PATCH_FLOATS (WIDTH * (PATCH * PATCH_RUN + 1))
#define BLOCK_FLOATS ((4 * WIDTH + HIDDEN) * (WIDTH + 1) + WIDTH * (HIDDEN + 1))
#define POSITIONS_START (PATCH_FLOATS + BLOCKS * BLOCK_FLOATS)
#define EXTRAS_START (POSITIONS_START + TRAINED * WIDTH)

static gint extra_tokens(const GstClArchitecture *self) {
  return (gint)(self->floats - EXTRAS_START) / WIDTH;
}

static gdouble cubic(gdouble x, gdouble a) {
  return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

/* Resamples TRAINED_SIDE rows of `length` floats to `count`, adding to `out`. The networks were
 * made with PyTorch's two bicubic filters: the one with registers with the antialiasing one. */
static void resample(const gfloat *in, gint length, gint count, gboolean antialias, gfloat *out) {
  const gdouble step = (gdouble)TRAINED_SIDE / count, reach = antialias ? fmax(step, 1) : 1;
  for (gint i = 0; i < count; i++, out += length) {
    gdouble weights[TRAINED_SIDE] = {0}, total = 0;
    for (gint at = antialias ? 0 : -2; at < TRAINED_SIDE + (antialias ? 0 : 2); at++) {
      const gdouble distance = fabs(at + 0.5 - (i + 0.5) * step) / reach;
      const gdouble weight = cubic(distance, antialias ? -0.5 : -0.75);
      weights[CLAMP(at, 0, TRAINED_SIDE - 1)] += weight;
      total += weight;
    }
    for (gint at = 0; at < TRAINED_SIDE; at++) {
      const gfloat share = (gfloat)(weights[at] / total);
      for (gint k = 0; k < (fabsf(share) > 0 ? length : 0); k++)
        out[k] += share * in[at * length + k];
    }
  }
}

static gfloat *positions_for(const GstClGraph *graph, const gfloat *trained, gboolean antialias) {
  g_autofree gfloat *rows = g_new0(gfloat, graph->down * TRAINED_SIDE * WIDTH);
  gfloat *positions = g_new0(gfloat, graph->down * graph->across * WIDTH);
  resample(trained, TRAINED_SIDE * WIDTH, graph->down, antialias, rows);
  for (gint y = 0; y < graph->down; y++)
    resample(rows + y * TRAINED_SIDE * WIDTH, WIDTH, graph->across, antialias,
             positions + y * graph->across * WIDTH);
  return positions;
}

/* Attention does not know the tokens' order, so the patches come first. */
static GstClTensor embed(GstClGraph *graph) {
  const gfloat *floats = g_bytes_get_data(graph->network.weights, NULL);
  const gint across = graph->across, down = graph->down;
  const gint extras = extra_tokens(graph->network.architecture);
  graph->picture = gst_cl_graph_tensor(graph, across * PATCH, down * PATCH, 4, 2);
  const GstClTensor positions = gst_cl_graph_tensor(graph, across, down, WIDTH, 0);
  const GstClTensor patches = gst_cl_graph_tensor(graph, across, down, WIDTH, 0);
  const GstClTensor others = gst_cl_graph_tensor(graph, extras, 1, WIDTH, 0);
  gst_cl_graph_constants(graph, &positions,
                         positions_for(graph, floats + POSITIONS_START, extras > 1));
  gst_cl_graph_constants(graph, &others,
                         g_memdup2(floats + EXTRAS_START, sizeof(gfloat) * extras * WIDTH));
  gst_cl_graph_layer(graph, &(GstClLayer){&graph->picture, &patches, PATCH, 0, &positions});
  return (GstClTensor){patches.start, across * down + extras, 1, WIDTH};
}

static void build(GstClGraph *graph) {
  GstClTensor tokens[BLOCKS + 1] = {embed(graph)};
  const gint count = tokens[0].width;
  const GstClTensor heads = gst_cl_graph_tensor(graph, count, 1, 3 * WIDTH, 0);
  const GstClTensor attended = gst_cl_graph_tensor(graph, count, 1, WIDTH, 0);
  const GstClTensor hidden = gst_cl_graph_tensor(graph, count, 1, HIDDEN, 0);
  for (gint i = 1; i <= BLOCKS; i++) {
    const GstClTensor *in = &tokens[i - 1], *out = &tokens[i];
    tokens[i] = i > 1 && i <= FIRST_AVERAGED ? *in : gst_cl_graph_tensor(graph, count, 1, WIDTH, 0);
    gst_cl_graph_layer(graph, &(GstClLayer){in, &heads, 1, .normed = TRUE});
    gst_cl_graph_attend(graph, &heads, &attended);
    gst_cl_graph_layer(graph, &(GstClLayer){&attended, out, 1, .residual = in});
    gst_cl_graph_layer(graph, &(GstClLayer){out, &hidden, 1, .normed = TRUE, GST_CL_GELU});
    gst_cl_graph_layer(graph, &(GstClLayer){&hidden, out, 1, .residual = out});
  }
  gst_cl_graph_average(graph, &tokens[FIRST_AVERAGED], BLOCKS - FIRST_AVERAGED + 1);
}

/* Import */

/* After a failure, nothing more is read. */
typedef struct {
  const GstClTensors *tensors;
  gchar prefix[32];
  gfloat *next;
  GError *error;
} Reader;

static gfloat *read_tensor(Reader *reader, const gchar *name, const gchar *part,
                           const gint *shape) {
  g_autofree gchar *whole = g_strconcat(reader->prefix, name, part, NULL);
  return reader->error ? NULL : gst_cl_tensors_read(reader->tensors, whole, shape, &reader->error);
}
#define READ(reader, name, part, ...)                                                              \
  read_tensor(reader, name, part, (const gint[]){__VA_ARGS__, 0})

/* Shifts each of the `length` columns of WIDTH rows to a mean of 0. */
static void centre(gfloat *rows, gint length) {
  g_autofree gfloat *means = g_new0(gfloat, length);
  for (gint row = 0; row < WIDTH; row++)
    for (gint k = 0; k < length; k++)
      means[k] += rows[row * length + k] / WIDTH;
  for (gint row = 0; row < WIDTH; row++)
    for (gint k = 0; k < length; k++)
      rows[row * length + k] -= means[k];
}

static void read_normed(Reader *reader, const gchar *norm, const gchar *layer, gint outputs,
                        gfloat factor) {
  g_autofree gfloat *gain = READ(reader, norm, ".weight", WIDTH);
  g_autofree gfloat *shift = READ(reader, norm, ".bias", WIDTH);
  g_autofree gfloat *weights = READ(reader, layer, ".weight", outputs, WIDTH);
  g_autofree gfloat *biases = READ(reader, layer, ".bias", outputs);
  for (gint i = 0; biases && i < outputs; i++) {
    for (gint k = 0; k < WIDTH; k++) {
      *reader->next++ = weights[i * WIDTH + k] * gain[k] * factor;
      biases[i] += weights[i * WIDTH + k] * shift[k];
    }
    *reader->next++ = biases[i] * factor;
  }
}

static void read_scaled(Reader *reader, const gchar *layer, gint inputs, const gchar *scale) {
  g_autofree gfloat *gain = READ(reader, scale, ".lambda1", WIDTH);
  g_autofree gfloat *weights = READ(reader, layer, ".weight", WIDTH, inputs);
  g_autofree gfloat *biases = READ(reader, layer, ".bias", WIDTH);
  gfloat *rows = reader->next;
  for (gint i = 0; biases && i < WIDTH; i++) {
    for (gint k = 0; k < inputs; k++)
      *reader->next++ = weights[i * inputs + k] * gain[i];
    *reader->next++ = biases[i] * gain[i];
  }
  centre(rows, inputs + 1);
}

static void read_embeddings(Reader *reader, gint extras, gfloat *floats) {
  const gchar *layer = "embeddings.patch_embeddings.projection";
  g_autofree gfloat *filters = READ(reader, layer, ".weight", WIDTH, 3, PATCH, PATCH);
  g_autofree gfloat *biases = READ(reader, layer, ".bias", WIDTH);
  g_autofree gfloat *registers =
      extras > 1 ? READ(reader, REGISTER_TOKENS, "", 1, REGISTERS, WIDTH) : NULL;
  g_autofree gfloat *positions =
      READ(reader, "embeddings.position_embeddings", "", 1, 1 + TRAINED, WIDTH);
  g_autofree gfloat *class_token = READ(reader, "embeddings.cls_token", "", 1, 1, WIDTH);
  if (!class_token)
    return;

  for (gint i = 0, area = PATCH * PATCH; i < WIDTH; i++) {
    gfloat *row = floats + i * (PATCH * PATCH_RUN + 1);
    for (gint k = 0; k < 3 * area; k++)
      row[k % area / PATCH * PATCH_RUN + k % PATCH * 4 + k / area] = filters[i * 3 * area + k];
    row[PATCH * PATCH_RUN] = biases[i];
    floats[EXTRAS_START + i] = class_token[i] + positions[i];
  }
  centre(floats, PATCH * PATCH_RUN + 1);
  memcpy(floats + POSITIONS_START, positions + WIDTH, sizeof(gfloat[TRAINED][WIDTH]));
  if (registers)
    memcpy(floats + EXTRAS_START + WIDTH, registers, sizeof(gfloat[REGISTERS][WIDTH]));
  for (gint token = 0; token < TRAINED + extras; token++)
    centre(floats + POSITIONS_START + token * WIDTH, 1);
}

static gboolean import(const GstClArchitecture *self, const GstClTensors *tensors, gfloat *floats,
                       GError **error) {
  Reader reader = {tensors, "", floats + PATCH_FLOATS};
  read_embeddings(&reader, extra_tokens(self), floats);
  for (gint i = 0; i < BLOCKS; i++) {
    g_snprintf(reader.prefix, sizeof reader.prefix, "encoder.layer.%d.", i);
    read_normed(&reader, "norm1", "attention.attention.query", WIDTH,
                (gfloat)(1 / (G_LN2 * sqrt(GST_CL_HEAD))));
    read_normed(&reader, "norm1", "attention.attention.key", WIDTH, 1);
    read_normed(&reader, "norm1", "attention.attention.value", WIDTH, 1);
    read_scaled(&reader, "attention.output.dense", WIDTH, "layer_scale1");
    read_normed(&reader, "norm2", "mlp.fc1", HIDDEN, 1);
    read_scaled(&reader, "mlp.fc2", HIDDEN, "layer_scale2");
  }
  const gboolean whole = !reader.error;
  if (!whole)
    g_propagate_error(error, reader.error);
  return whole;
}

/* Other vision transformers have no layer scale. */
static gboolean recognise(const GstClTensors *tensors) {
  return gst_cl_tensors_have(tensors, "encoder.layer.0.layer_scale1.lambda1");
}

static gboolean recognise_registers(const GstClTensors *tensors) {
  return recognise(tensors) && gst_cl_tensors_have(tensors, REGISTER_TOKENS);
}

#define DINOV2(name, extras, recognise)                                                            \
  {                                                                                                \
    name, "DINOv2-small", PATCH, .grid_step = 1, .usual_size = 448, .deep_features = WIDTH,        \
                                 EXTRAS_START + (extras)*WIDTH, recognise, import, build           \
  }
const GstClArchitecture gst_cl_dinov2 = DINOV2("dinov2-small", 1, recognise);
const GstClArchitecture gst_cl_dinov2_with_registers =
    DINOV2("dinov2-small-registers", 1 + REGISTERS, recognise_registers);
