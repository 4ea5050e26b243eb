/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "nn/graph.h"

#include "nn/operation.h"

static void clear_constants(gpointer constants) {
  g_free(((GstClConstants *)constants)->values);
}

void gst_cl_graph_init(GstClGraph *self, const GstClMath *math, const GstClNetwork *network,
                       gint across, gint down) {
  *self = (GstClGraph){*math,
                       gst_cl_network_ref(network),
                       across,
                       down,
                       .operations = g_array_new(FALSE, FALSE, sizeof(GstClOperation)),
                       .constants = g_array_new(FALSE, FALSE, sizeof(GstClConstants))};
  g_array_set_clear_func(self->constants, clear_constants);
  network->architecture->build(self);
}

void gst_cl_graph_clear(GstClGraph *self) {
  gst_cl_network_clear(&self->network);
  g_clear_pointer(&self->operations, g_array_unref);
  g_clear_pointer(&self->constants, g_array_unref);
}

static gint pitch_of(const GstClTensor *tensor) {
  return (tensor->width + 2 * tensor->border) * tensor->channels;
}

GstClStrides gst_cl_tensor_strides(const GstClTensor *tensor, gint stride, gint back) {
  const gint pitch = pitch_of(tensor);
  return (GstClStrides){tensor->start + (tensor->border - back) * (pitch + tensor->channels),
                        stride * pitch, stride * tensor->channels};
}

GstClTensor gst_cl_graph_tensor(GstClGraph *self, gint width, gint height, gint channels,
                                gint border) {
  const GstClTensor tensor = {self->numbers, width, height, channels, border};
  self->numbers += GST_ROUND_UP_64(pitch_of(&tensor) * (height + 2 * border));
  return tensor;
}

void gst_cl_graph_constants(GstClGraph *self, const GstClTensor *tensor, gfloat *values) {
  const GstClConstants constants = {tensor->start, pitch_of(tensor) * tensor->height, values};
  g_array_append_val(self->constants, constants);
}

static void add(GstClGraph *self, GstClOperation op) {
  gst_cl_operation_plan(&op, &self->math);
  op.tasks_before = self->tasks;
  self->tasks += op.tasks;
  g_array_append_val(self->operations, op);
}

static GstClOperation operation(GstClOperationType type, const GstClTensor *in, gint padding,
                                const GstClTensor *out) {
  return (GstClOperation){type,
                          .rows = out->width * out->height,
                          .width = out->width,
                          .columns = out->channels,
                          .in = gst_cl_tensor_strides(in, in->width / out->width, padding),
                          .out = gst_cl_tensor_strides(out, 1, 0),
                          .run_pitch = pitch_of(in)};
}

void gst_cl_graph_layer(GstClGraph *self, const GstClLayer *layer) {
  const GstClTensor *in = layer->in, *out = layer->out, *residual = layer->residual;
  const gboolean strips = self->math.queue->tiling.serial && layer->size == 3 &&
                          in->width == out->width && in->channels <= GST_CL_MAX_MIXED;
  GstClOperation op =
      operation(strips ? GST_CL_OP_STRIPS : GST_CL_OP_PRODUCT, in, layer->padding, out);
  op.runs = strips ? GST_CL_MIXES : layer->size;
  op.run = GST_CL_RUN(layer->size, in->channels);
  if (residual) {
    op.side = gst_cl_tensor_strides(residual, residual->width / out->width, 0);
    op.adds_side = residual->channels == out->channels;
    op.side_run = op.adds_side ? 0 : residual->channels;
  }
  op.normed = layer->normed;
  op.activation = (cl_int)layer->activation;
  op.matrix = self->packed;
  self->packed += gst_cl_matrix_numbers(&self->math, op.columns, gst_cl_operation_depth(&op));
  add(self, op);
}

void gst_cl_graph_max_pool(GstClGraph *self, const GstClTensor *in, const GstClTensor *out) {
  add(self, operation(GST_CL_OP_POOL, in, 1, out));
}

void gst_cl_graph_attend(GstClGraph *self, const GstClTensor *in, const GstClTensor *out) {
  add(self, operation(GST_CL_OP_ATTEND, in, 0, out));
}

void gst_cl_graph_join(GstClGraph *self, const GstClTensor *fine, const GstClTensor *coarse,
                       gfloat gain) {
  add(self, (GstClOperation){GST_CL_OP_JOIN, .rows = self->across * self->down,
                             .width = self->across, .in = gst_cl_tensor_strides(fine, 1, 0),
                             .side = gst_cl_tensor_strides(coarse, 1, 0), .run = fine->channels,
                             .side_gain = gain});
}

void gst_cl_graph_average(GstClGraph *self, const GstClTensor *tokens, gint count) {
  add(self, (GstClOperation){GST_CL_OP_AVERAGE, .rows = self->across * self->down,
                             .in = gst_cl_tensor_strides(tokens, 1, 0), .runs = count,
                             .run_pitch = tokens[1].start - tokens[0].start});
}
