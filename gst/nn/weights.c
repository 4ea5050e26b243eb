/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packs a network's weights on the device, in the order in which its products read them. */
#include <string.h>

#include "nn/extractor.h"
#include "nn/operation.h"

/* Turns the three runs of each 3 x 3 filter into the GST_CL_MIXES of kernels/nn/winograd.h. */
static gfloat *mix_filters(const GstClOperation *op, const gfloat *floats) {
  static const gfloat mixing[GST_CL_MIXES][3] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4},
                                                 {1, 2, 4}, {1, -2, 4},   {0, 0, 24}};
  const gint channels = op->run / 3, rest = op->side_run + 1;
  gfloat *all = g_new(gfloat, (gsize)op->columns * (gst_cl_operation_depth(op) + 1)), *next = all;
  for (gint i = 0; i < op->columns; i++, floats += 3 * op->run + rest, next += rest) {
    for (gint m = 0; m < GST_CL_MIXES; m++)
      for (const gfloat *row = floats; row < floats + 3 * op->run; row += op->run)
        for (const gfloat *at = row; at < row + channels; at++)
          *next++ = (mixing[m][0] * at[0] + mixing[m][1] * at[channels] +
                     mixing[m][2] * at[2 * channels]) /
                    24;
    memcpy(next, floats + 3 * op->run, sizeof(gfloat) * rest);
  }
  return all;
}

void gst_cl_network_upload(const GstClNetwork *network, const GstClMath *math,
                           GstClBuffer *weights) {
  const gint step = network->architecture->grid_step;
  g_auto(GstClGraph) graph = {0};
  gst_cl_graph_init(&graph, math, network, step, step);
  gst_cl_buffer_reserve(math->queue, weights, gst_cl_math_bytes(math, graph.packed));

  const gfloat *floats = g_bytes_get_data(network->weights, NULL);
  GstClBuffer plain = {0};
  for (guint i = 0; i < graph.operations->len; i++) {
    const GstClOperation *op = &g_array_index(graph.operations, GstClOperation, i);
    if (op->type != GST_CL_OP_PRODUCT && op->type != GST_CL_OP_STRIPS)
      continue;
    const gint depth = gst_cl_operation_depth(op);
    g_autofree gfloat *mixed = op->type == GST_CL_OP_STRIPS ? mix_filters(op, floats) : NULL;
    gst_cl_queue_write(math->queue, &plain, mixed ? mixed : floats,
                       sizeof(gfloat) * op->columns * (depth + 1));
    gst_cl_matrix_pack(math, &plain, 0, op->columns, depth, TRUE, weights, op->matrix);
    floats += op->columns * ((mixed ? 3 * op->run + op->side_run : depth) + 1);
  }
  gst_cl_buffer_release(&plain);
}
