/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ResNet-18 (He et al., 2016) up to its third stage, with the batch norms folded into the
 * convolutions. It reads the names of microsoft/resnet-18, and those of timm and torchvision. */
#include <math.h>

#include "files/wholefile.h"
#include "nn/models/models.h"

#define LAYERS 13 /* the stem, and for each stage two blocks of two */
#define FLOATS 2785088
#define PATCH 8
#define EPSILON 1e-5
/* The third stage sees farther, and tells good from bad a little better. */
#define COARSE_GAIN 1.25F

static void build(GstClGraph *graph) {
  const gint width = graph->across * PATCH, height = graph->down * PATCH;
  graph->picture = gst_cl_graph_tensor(graph, width, height, 4, 3);
  const GstClTensor stem = gst_cl_graph_tensor(graph, width / 2, height / 2, 64, 1);
  GstClTensor stages[3], halfway[3];
  for (gint i = 0; i < 3; i++) {
    stages[i] = gst_cl_graph_tensor(graph, width / 4 >> i, height / 4 >> i, 64 << i, 1);
    halfway[i] = gst_cl_graph_tensor(graph, width / 4 >> i, height / 4 >> i, 64 << i, 1);
  }

  gst_cl_graph_layer(graph, &(GstClLayer){&graph->picture, &stem, 7, 3, .activation = GST_CL_RELU});
  gst_cl_graph_max_pool(graph, &stem, &stages[0]);
  for (gint block = 0; block < 6; block++) {
    const GstClTensor *in = &stages[MAX(block - 1, 0) / 2], *between = &halfway[block / 2];
    gst_cl_graph_layer(graph, &(GstClLayer){in, between, 3, 1, .activation = GST_CL_RELU});
    gst_cl_graph_layer(
        graph, &(GstClLayer){between, &stages[block / 2], 3, 1, in, .activation = GST_CL_RELU});
  }
  gst_cl_graph_join(graph, &stages[1], &stages[2], COARSE_GAIN);
}

/* Of a layer's floats, as GstClLayer lays them out. */
typedef struct {
  gint inputs, outputs;
  gint side; /* of the filter */
  gint run;
  gint shortcut; /* its inputs, or 0 */
  gint depth;    /* weights of one output */
  gint start;
} Shape;

static Shape shape_of(gint index) {
  if (index == 0)
    return (Shape){3, 64, 7, GST_CL_RUN(7, 4), 0, 7 * GST_CL_RUN(7, 4), 0};
  const Shape before = shape_of(index - 1);
  Shape layer = {before.outputs, 64 << (index - 1) / 4, 3, GST_CL_RUN(3, before.outputs)};
  layer.shortcut = index > 4 && index % 4 == 2 ? before.inputs : 0;
  layer.depth = 3 * layer.run + layer.shortcut;
  layer.start = before.start + before.outputs * (before.depth + 1);
  return layer;
}

typedef struct {
  gchar filter[80], norm[80];
} Names;

#define HUB_STEM "resnet.embedder.embedder"

static Names names_of(const GstClTensors *tensors, gint index, gboolean shortcut) {
  const gint stage = (index - 1) / 4;
  const gint block = (index - 1) / 2 % 2;
  const gint half = (index - 1) % 2;
  Names names = {"conv1.weight", "bn1"};
  if (gst_cl_tensors_have(tensors, HUB_STEM ".convolution.weight")) {
    const gchar *part = shortcut ? "shortcut" : half ? "layer.1" : "layer.0";
    g_autofree gchar *layer =
        index ? g_strdup_printf("resnet.encoder.stages.%d.layers.%d.%s", stage, block, part)
              : g_strdup(HUB_STEM);
    g_snprintf(names.filter, sizeof names.filter, "%s.convolution.weight", layer);
    g_snprintf(names.norm, sizeof names.norm, "%s.normalization", layer);
  } else if (index) {
    g_snprintf(names.filter, sizeof names.filter, "layer%d.%d.%s%d.weight", stage + 1, block,
               shortcut ? "downsample." : "conv", shortcut ? 0 : half + 1);
    g_snprintf(names.norm, sizeof names.norm, "layer%d.%d.%s%d", stage + 1, block,
               shortcut ? "downsample." : "bn", shortcut ? 1 : half + 1);
  }
  return names;
}

static gfloat *read_norm(const GstClTensors *tensors, const Names *names, const gchar *part,
                         gint count, GError **error) {
  g_autofree gchar *name = g_strjoin(".", names->norm, part, NULL);
  return gst_cl_tensors_read(tensors, name, (const gint[]){count, 0}, error);
}

/* Adds a layer's convolution, or its shortcut's, to the network. */
static gboolean fold(const GstClTensors *tensors, gint index, gboolean shortcut, gfloat *network,
                     GError **error) {
  const Shape layer = shape_of(index);
  const Names names = names_of(tensors, index, shortcut);
  const gint inputs = shortcut ? layer.shortcut : layer.inputs;
  const gint side = shortcut ? 1 : layer.side;
  const gint count = layer.outputs;
  g_autofree gfloat *filter = gst_cl_tensors_read(
      tensors, names.filter, (const gint[]){count, inputs, side, side, 0}, error);
  g_autofree gfloat *gain = filter ? read_norm(tensors, &names, "weight", count, error) : NULL;
  g_autofree gfloat *bias = gain ? read_norm(tensors, &names, "bias", count, error) : NULL;
  g_autofree gfloat *mean = bias ? read_norm(tensors, &names, "running_mean", count, error) : NULL;
  g_autofree gfloat *var = mean ? read_norm(tensors, &names, "running_var", count, error) : NULL;
  if (!var)
    return FALSE;

  const gfloat *next = filter;
  for (gint output = 0; output < count; output++) {
    gfloat *row = network + layer.start + output * (layer.depth + 1);
    gfloat *weights = shortcut ? row + layer.side * layer.run : row;
    const gfloat scale = gain[output] / (gfloat)sqrt(var[output] + EPSILON);
    for (gint input = 0; input < inputs; input++)
      for (gint y = 0; y < side; y++)
        for (gint x = 0; x < side; x++)
          weights[y * layer.run + x * GST_ROUND_UP_4(inputs) + input] = *next++ * scale;
    row[layer.depth] += bias[output] - mean[output] * scale;
  }
  return TRUE;
}

static gboolean import(const GstClArchitecture *self, const GstClTensors *tensors, gfloat *floats,
                       GError **error) {
  g_assert(shape_of(LAYERS).start == FLOATS);
  /* ResNet-34 has all of the smaller one's tensors, in the same shapes. */
  if (gst_cl_tensors_have(tensors, "layer1.2.conv1.weight") ||
      gst_cl_tensors_have(tensors, "resnet.encoder.stages.0.layers.2.layer.0.convolution.weight"))
    return gst_cl_refuse_file(error, "is a deeper ResNet, with more than two blocks in a stage");
  for (gint i = 0; i < LAYERS; i++)
    if (!fold(tensors, i, FALSE, floats, error) ||
        (shape_of(i).shortcut && !fold(tensors, i, TRUE, floats, error)))
      return FALSE;
  return TRUE;
}

static gboolean recognise(const GstClTensors *tensors) {
  return gst_cl_tensors_have(tensors, names_of(tensors, 0, FALSE).filter);
}

const GstClArchitecture gst_cl_resnet18 = {
    "resnet-18",          "ResNet-18", PATCH,     .grid_step = 2, .usual_size = 256,
    .deep_features = 256, FLOATS,      recognise, import,         build};
