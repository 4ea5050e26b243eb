/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ResNet-18 up to its third stage, with the batch norms folded into the convolutions. */
#pragma once

#include <gst/gst.h>

#define GST_CL_RESNET_LAYERS 13
#define GST_CL_MAX_NETWORK_MIB 256 /* of its file, or of a model that holds it */
/* No folded weight is larger, so each fits a half. */
#define GST_CL_MAX_WEIGHT 65000.0F

/* Layer 0 is the stem. Four follow for each stage: two blocks of two. */
typedef struct {
  gint inputs, outputs;
  gint side;     /* of the filter */
  gint run;      /* weights in one row of the filter, channels side by side, padded to 32 */
  gint shortcut; /* inputs of the block's 1x1 convolution, which this layer takes in; or 0 */
  gint depth;    /* weights of one output: the rows, then the shortcut's */
  gint start;    /* among the network's floats. Each output has its weights, and then its bias */
} GstClLayer;

/* The stem's inputs have a fourth channel, whose weights are 0. */
GstClLayer gst_cl_resnet_layer(gint index);

static inline gsize gst_cl_resnet_floats(void) {
  return gst_cl_resnet_layer(GST_CL_RESNET_LAYERS).start;
}

/* The network's floats, from a safetensors file with the names of microsoft/resnet-18, or of timm
 * and torchvision. */
GBytes *gst_cl_resnet_load(const gchar *path, GError **error);
