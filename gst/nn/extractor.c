/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "nn/extractor.h"

#include <math.h>

#include "cl/dispatcher.h"
#include "nn/operation.h"

/* NVIDIA's driver runs no more queues than this side by side. */
#define MOST_SHARING 8

static gint *counter_of(GstClContext *context, const GstClArchitecture *architecture) {
  static GMutex lock;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  gint *counter = g_object_get_data(G_OBJECT(context), architecture->name);
  if (!counter)
    g_object_set_data_full(G_OBJECT(context), architecture->name, counter = g_new0(gint, 1),
                           g_free);
  return counter;
}

static void write_operations(GstClExtractor *self) {
  g_autoptr(GArray) all = g_array_copy(self->graph.operations);
  g_array_append_val(all, self->search);
  gst_cl_queue_write(self->graph.math.queue, &self->operations, all->data,
                     sizeof(GstClOperation) * all->len);
}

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
  gst_cl_extractor_release(self);
  gst_cl_graph_init(graph, math, network, across, down);
  self->capacity = capacity;
  self->alike = counter_of(queue->context, network->architecture);
  g_atomic_int_inc(self->alike);
  cl_uint units = 1;
  clGetDeviceInfo(queue->context->device.id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units,
                  NULL);
  self->compute_units = (gint)units;

  const gsize size = gst_cl_math_bytes(math, (gsize)graph->numbers * capacity);
  gst_cl_queue_clear(queue, gst_cl_buffer_reserve(queue, &self->memory, size), size);
  store_constants(self);
  write_operations(self);
  gst_cl_queue_write(queue, &self->progress, &(GstClProgress){0}, sizeof(GstClProgress));
  /* So that the next call tries again. */
  if (*gst_cl_queue_error(queue))
    graph->across = 0;
}

void gst_cl_extractor_release(GstClExtractor *self) {
  if (self->alike)
    g_atomic_int_add(self->alike, -1);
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
  /* A group's pixels reach one step beyond themselves, and are read in whole spans. */
  const gdouble step = fmax((gdouble)scaling.width / scaling.scaled_width, 1);
  const gint most = (gint)((GST_CL_SCALED_AT_ONCE - 2 * crop->queue->tiling.span - 4) / step) - 1;
  const gsize parts = gst_cl_div_up(scaling.scaled_width, most);
  const GstClStrides out = picture_strides(self, index, crop->turn);

  GstClProgram *program = gst_cl_math_program(&(GstClMath){crop->queue, self->graph.math.halves},
                                              "nn/scale.cl", &crop->frame->format);
  gst_cl_launch(program, "scale", gst_cl_groups(parts, scaling.scaled_height, GST_CL_NN_GROUP),
                GST_CL_FRAME(crop->frame), GST_CL_PLANE(crop->frame, colour),
                GST_CL_PLANE(crop->frame, 2 * colour),
                GST_CL_BUFFER(crop->mask ? crop->mask : &self->progress), GST_CL_STRUCT(&scaling),
                GST_CL_INT(gst_cl_div_up(scaling.scaled_width, parts)),
                GST_CL_BUFFER(&self->memory), GST_CL_STRUCT(&out));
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

/* A lone picture is done soonest with a group on each compute unit, though they often wait for each
 * other. While other streams have work, each takes a share of the device, and keeps that busy. */
static gint groups_for(const GstClExtractor *self, gint count) {
  const gint busy = 1 + gst_cl_dispatcher_load(self->graph.math.queue->context->dispatcher);
  const gint sharing = CLAMP(MIN(busy, g_atomic_int_get(self->alike)), 1, MOST_SHARING);
  return MAX(self->compute_units * MIN(count * sharing, 2) / sharing, 1);
}

/* `bank` is NULL, unless it has halves and `search` is up to date. */
static void run(const GstClExtractor *self, const GstClBuffer *weights, gint count,
                const GstClPatches *patches, gint first, const GstClBuffer *bank) {
  const GstClGraph *graph = &self->graph;
  const GstClOperands operands = {
      {count, graph->numbers, graph->across * graph->down, first}, &self->memory, weights, patches};
  if (graph->math.halves) {
    gst_cl_launch(gst_cl_operations_program(&graph->math), "network",
                  gst_cl_groups(groups_for(self, count), 1, GST_CL_NN_GROUP),
                  GST_CL_BUFFER(&self->operations), GST_CL_OPERANDS(&operands),
                  GST_CL_BUFFER(bank ? bank : weights),
                  GST_CL_INT(graph->tasks + (bank ? self->search.tasks : 0)),
                  GST_CL_BUFFER(&self->progress));
    return;
  }
  for (guint i = 0; i < graph->operations->len; i++)
    gst_cl_operation_launch(&g_array_index(graph->operations, GstClOperation, i), &graph->math,
                            &operands);
}

void gst_cl_extractor_run(const GstClExtractor *self, const GstClBuffer *weights, gint count,
                          const GstClPatches *patches, gint first) {
  run(self, weights, count, patches, first, NULL);
}

void gst_cl_extractor_search(GstClExtractor *self, const GstClBuffer *weights, gint count,
                             const GstClPatches *patches, gint first, const GstClBuffer *packed,
                             gint bank_rows) {
  const GstClGraph *graph = &self->graph;
  const gint rows = graph->across * graph->down;
  if (!graph->math.halves) {
    run(self, weights, count, patches, first, NULL);
    gst_cl_patches_search(&graph->math, patches, first, count * rows, packed, bank_rows);
    return;
  }
  if (self->search.columns != bank_rows) {
    self->search = gst_cl_operation_for_search(&graph->math, rows, bank_rows);
    self->search.tasks_before = graph->tasks;
    write_operations(self);
    if (*gst_cl_queue_error(graph->math.queue))
      self->search.columns = 0;
  }
  run(self, weights, count, patches, first, packed);
}
