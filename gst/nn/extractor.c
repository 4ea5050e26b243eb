/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "nn/extractor.h"

#include "nn/operation.h"

static void store_constants(GstClExtractor *self) {
  const GstClGraph *graph = &self->graph;
  GstClQueue *queue = graph->math.queue;
  const GstClPictures pictures = {self->capacity, graph->numbers};
  GstClBuffer floats = {0};
  for (guint i = 0; i < graph->constants->len; i++) {
    const GstClConstants *constants = &g_array_index(graph->constants, GstClConstants, i);
    const gint vectors = constants->count / queue->tiling.span;
    gst_cl_queue_write(queue, &floats, constants->values, sizeof(gfloat) * constants->count);
    gst_cl_launch(gst_cl_operations_program(&graph->math), "store_constants",
                  gst_cl_items(vectors, self->capacity), GST_CL_BUFFER(&floats),
                  GST_CL_INT(vectors), GST_CL_STRUCT(&pictures), GST_CL_BUFFER(&self->memory),
                  GST_CL_INT(constants->start));
  }
  gst_cl_buffer_release(&floats);
  g_array_set_size(graph->constants, 0);
}

void gst_cl_extractor_prepare(GstClExtractor *self, const GstClMath *math,
                              const GstClNetwork *network, gint across, gint down, gint capacity) {
  GstClGraph *graph = &self->graph;
  if (self->capacity == capacity && graph->network.weights == network->weights &&
      graph->across == across && graph->down == down && graph->math.halves == math->halves)
    return;
  GstClQueue *queue = math->queue;
  gst_cl_graph_clear(graph);
  gst_cl_graph_init(graph, math, network, across, down);
  self->capacity = capacity;
  cl_uint units = 1;
  clGetDeviceInfo(queue->context->device.id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units,
                  NULL);
  self->compute_units = (gint)units;

  const gsize size = gst_cl_math_bytes(math, (gsize)graph->numbers * capacity);
  gst_cl_queue_clear(queue, gst_cl_buffer_reserve(queue, &self->memory, size), size);
  store_constants(self);
  gst_cl_queue_write(queue, &self->operations, graph->operations->data,
                     sizeof(GstClOperation) * graph->operations->len);
  gst_cl_queue_write(queue, &self->progress, &(cl_ulong){0}, sizeof(cl_ulong));
  /* So that the next call tries again. */
  if (*gst_cl_queue_error(queue))
    graph->across = 0;
}

void gst_cl_extractor_release(GstClExtractor *self) {
  gst_cl_graph_clear(&self->graph);
  gst_cl_buffer_release(&self->memory);
  gst_cl_buffer_release(&self->operations);
  gst_cl_buffer_release(&self->progress);
  *self = (GstClExtractor){0};
}

static GstClStrides picture_strides(const GstClExtractor *self, gint index, GstClTurn turn) {
  const GstClTensor *picture = &self->graph.picture;
  GstClStrides strides = gst_cl_tensor_strides(picture, 1, 0);
  strides.start += index * self->graph.numbers;
  if (turn & GST_CL_MIRROR_X)
    strides = (GstClStrides){strides.start + (picture->width - 1) * strides.step, strides.pitch,
                             -strides.step};
  if (turn & GST_CL_MIRROR_Y)
    strides = (GstClStrides){strides.start + (picture->height - 1) * strides.pitch, -strides.pitch,
                             strides.step};
  return turn & GST_CL_TRANSPOSE ? (GstClStrides){strides.start, strides.step, strides.pitch}
                                 : strides;
}

/* Where a CPU's item takes a whole row. */
static GstClGrid rows_of(const GstClQueue *queue, gint width, gint height) {
  return gst_cl_items(queue->tiling.serial ? 1 : width, height);
}

void gst_cl_extractor_set_picture(const GstClExtractor *self, gint index, const GstClCrop *crop) {
  const GstClTensor *picture = &self->graph.picture;
  const gboolean transposed = (crop->turn & GST_CL_TRANSPOSE) != 0;
  const gint planes = gst_cl_format_planes(&crop->frame->format), colour = planes == 3;
  const GstClScaling scaling = {crop->left,
                                crop->top,
                                crop->width,
                                crop->height,
                                .scaled_width = transposed ? picture->height : picture->width,
                                .scaled_height = transposed ? picture->width : picture->height,
                                .planes = planes,
                                .greyed = colour && crop->grey,
                                .masked = crop->mask != NULL,
                                .white = (gfloat)crop->white};
  const gint span = crop->queue->tiling.span;
  const gint spans = (gint)gst_cl_div_up(scaling.left % span + scaling.width, span);
  const GstClBuffer *rows = gst_cl_queue_scratch(crop->queue, sizeof(gfloat) * spans * span *
                                                                  scaling.scaled_height * planes);
  const GstClStrides out = picture_strides(self, index, crop->turn);

  GstClProgram *program = gst_cl_math_program(&(GstClMath){crop->queue, self->graph.math.halves},
                                              "nn/scale.cl", &crop->frame->format);
  gst_cl_launch(program, "blend_rows", rows_of(crop->queue, spans, scaling.scaled_height),
                GST_CL_FRAME(crop->frame), GST_CL_PLANE(crop->frame, colour),
                GST_CL_PLANE(crop->frame, 2 * colour),
                GST_CL_BUFFER(crop->mask ? crop->mask : rows), GST_CL_STRUCT(&scaling),
                GST_CL_BUFFER(rows));
  gst_cl_launch(program, "blend_columns",
                rows_of(crop->queue, scaling.scaled_width, scaling.scaled_height),
                GST_CL_BUFFER(rows), GST_CL_STRUCT(&scaling), GST_CL_BUFFER(&self->memory),
                GST_CL_STRUCT(&out));
}

void gst_cl_extractor_thumbnail(const GstClExtractor *self, gint index, const GstClBuffer *out,
                                gint first) {
  const GstClGraph *graph = &self->graph;
  const GstClStrides in = picture_strides(self, index, 0);
  gst_cl_launch(gst_cl_math_program(&graph->math, "nn/scale.cl", NULL), "thumbnail",
                gst_cl_items(graph->across, graph->down), GST_CL_BUFFER(&self->memory),
                GST_CL_STRUCT(&in), GST_CL_INT(graph->across), GST_CL_INT(graph->down),
                GST_CL_INT(graph->network.architecture->patch_side), GST_CL_BUFFER(out),
                GST_CL_INT(first));
}

void gst_cl_extractor_run(const GstClExtractor *self, const GstClBuffer *weights, gint count,
                          const GstClPatches *patches, gint first) {
  const GstClGraph *graph = &self->graph;
  const GstClOperands operands = {
      {count, graph->numbers, graph->across * graph->down, first}, &self->memory, weights, patches};
  if (graph->math.halves) {
    const gint groups = self->compute_units * MIN(count, 2);
    gst_cl_launch(gst_cl_operations_program(&graph->math), "network",
                  gst_cl_groups(groups, 1, GST_CL_NN_GROUP), GST_CL_BUFFER(&self->operations),
                  GST_CL_OPERANDS(&operands), GST_CL_INT(graph->tasks),
                  GST_CL_BUFFER(&self->progress));
    return;
  }
  for (guint i = 0; i < graph->operations->len; i++)
    gst_cl_operation_launch(&g_array_index(graph->operations, GstClOperation, i), &graph->math,
                            &operands);
}
