/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a network does to a picture of one size: its tensors, and a list of operations on them. A
 * file in models/ makes the calls below, and extractor.h runs the list. */
#pragma once

#include "nn/math.h"
#include "nn/network.h"

/* It lies in a picture's working memory, with its channels side by side and zeros around it. */
typedef struct {
  gint start, width, height, channels, border;
} GstClTensor;

typedef struct {
  gint start, count;
  gfloat *values;
} GstClConstants;

struct GstClGraph {
  GstClMath math;
  GstClNetwork network;
  gint across, down;   /* patches */
  GstClTensor picture; /* the input: red, green, blue and a zero, normalised as for ImageNet */
  GArray *operations;  /* of GstClOperation */
  GArray *constants;   /* of GstClConstants */
  gint numbers;        /* of working memory */
  gint packed;         /* numbers in the products' matrices */
  gint tasks;
};

void gst_cl_graph_init(GstClGraph *self, const GstClMath *math, const GstClNetwork *network,
                       gint across, gint down);
void gst_cl_graph_clear(GstClGraph *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstClGraph, gst_cl_graph_clear)

/* Visits every `stride`th position, `back` positions above and to the left of it. */
GstClStrides gst_cl_tensor_strides(const GstClTensor *tensor, gint stride, gint back);

GstClTensor gst_cl_graph_tensor(GstClGraph *self, gint width, gint height, gint channels,
                                gint border);

/* Fills a tensor without a border, once. It takes `values`. */
void gst_cl_graph_constants(GstClGraph *self, const GstClTensor *tensor, gfloat *values);

/* A convolution, or with a `size` of 1 a linear layer. The tensors' sizes give its stride.
 *
 * The network's floats begin with those of its layers, in their order. Each output channel has a
 * run of weights for each row of the filter, then the shortcut's weights, and then its bias. */
typedef struct {
  const GstClTensor *in, *out;
  gint size, padding;
  /* Optional. It is added as it is, or if it has other channels than `out`, through a 1 x 1
   * convolution: the shortcut. It may be `out` itself. */
  const GstClTensor *residual;
  gboolean normed; /* a layer norm without weights comes first. The input's rows have a mean of 0 */
  GstClActivation activation;
} GstClLayer;

/* The weights in a run: those of the filter's columns, their channels side by side, and zeros. */
#define GST_CL_RUN(size, channels) GST_ROUND_UP_32((size) * (channels))

void gst_cl_graph_layer(GstClGraph *self, const GstClLayer *layer);

/* The greatest of 3 x 3, with a stride of 2, after a ReLU. */
void gst_cl_graph_max_pool(GstClGraph *self, const GstClTensor *in, const GstClTensor *out);

/* Self-attention among a row of tokens, as kernels/nn/attention.h describes it. */
void gst_cl_graph_attend(GstClGraph *self, const GstClTensor *in, const GstClTensor *out);

/* A graph ends with one of these two, which make the patches' features. */

/* The means of 3 x 3 in `fine`, and `gain` times those in `coarse`, enlarged by 2. */
void gst_cl_graph_join(GstClGraph *self, const GstClTensor *fine, const GstClTensor *coarse,
                       gfloat gain);

/* The mean of `count` rows of tokens that were made one after another, each layer-normed, scaled to
 * a length of 1. Their first tokens are the patches. */
void gst_cl_graph_average(GstClGraph *self, const GstClTensor *tokens, gint count);
