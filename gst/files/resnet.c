/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/resnet.h"

#include <math.h>

#include "files/safetensors.h"
#include "files/wholefile.h"

#define EPSILON 1e-5

GstClLayer gst_cl_resnet_layer(gint index) {
  if (index == 0)
    return (GstClLayer){3, 64, 7, 32, 0, 7 * 32, 0};
  const GstClLayer before = gst_cl_resnet_layer(index - 1);
  GstClLayer layer = {before.outputs, 64 << (index - 1) / 4, 3, 3 * before.outputs};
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
  const GstClLayer layer = gst_cl_resnet_layer(index);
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
    for (gint i = 0; i <= layer.depth; i++)
      if (!(fabsf(row[i]) <= GST_CL_MAX_WEIGHT))
        return gst_cl_refuse_file(error, "is corrupt: \"%s\" and its norm give a weight of %g",
                                  names.filter, row[i]);
  }
  return TRUE;
}

static gboolean fold_all(GBytes *bytes, gfloat *network, GError **error) {
  g_autoptr(GstClTensors) tensors = gst_cl_tensors_parse(bytes, error);
  if (!tensors)
    return FALSE;
  /* ResNet-34 has all of the smaller one's tensors, in the same shapes. */
  if (gst_cl_tensors_have(tensors, "layer1.2.conv1.weight") ||
      gst_cl_tensors_have(tensors, "resnet.encoder.stages.0.layers.2.layer.0.convolution.weight"))
    return gst_cl_refuse_file(error, "is a deeper ResNet, with more than two blocks in a stage");
  for (gint i = 0; i < GST_CL_RESNET_LAYERS; i++)
    if (!fold(tensors, i, FALSE, network, error) ||
        (gst_cl_resnet_layer(i).shortcut && !fold(tensors, i, TRUE, network, error)))
      return FALSE;
  return TRUE;
}

static GBytes *parse(GBytes *bytes, const gchar *path, GError **error) {
  g_autofree gfloat *network = g_new0(gfloat, gst_cl_resnet_floats());
  g_autoptr(GError) cause = NULL;
  if (fold_all(bytes, network, &cause))
    return g_bytes_new_take(g_steal_pointer(&network), sizeof(gfloat) * gst_cl_resnet_floats());
  gst_cl_refuse_file(error,
                     "Network \"%s\" %s. Use an ImageNet ResNet-18, such as model.safetensors of "
                     "microsoft/resnet-18.",
                     path, cause->message);
  return NULL;
}

GBytes *gst_cl_resnet_load(const gchar *path, GError **error) {
  g_autoptr(GBytes) bytes = gst_cl_read_small_file("Network", path, GST_CL_MAX_NETWORK_MIB, error);
  return bytes ? parse(bytes, path, error) : NULL;
}
