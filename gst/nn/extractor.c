/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "nn/extractor.h"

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

/* A lone picture is done soonest with a group on each compute unit, though they often wait for each
 * other. While other streams have work, each takes a share of the device, and keeps that busy. The
 * shares add up to a little more than all, since a stream also has other work. */
static gint groups_for(const GstClExtractor *self) {
  const GstClContext *context = self->graph.math.queue->context;
  const gint busy = 1 + gst_cl_dispatcher_load(context->dispatcher);
  const gint sharing = CLAMP(MIN(busy, g_atomic_int_get(self->alike)), 1, MOST_SHARING);
  const gint units = context->device.compute_units;
  return sharing == 1 ? units : MAX(units * 5 / 4 / sharing, 1);
}

/* `bank` is NULL, unless it has halves and `search` is up to date. */
static void run(const GstClExtractor *self, const GstClBuffer *weights, gint count,
                const GstClPatches *patches, gint first, const GstClBuffer *bank) {
  const GstClGraph *graph = &self->graph;
  const GstClOperands operands = {
      {count, graph->numbers, graph->across * graph->down, first}, &self->memory, weights, patches};
  if (graph->math.halves) {
    gst_cl_launch(
        gst_cl_operations_program(&graph->math), "network",
        gst_cl_groups(groups_for(self), 1, GST_CL_NN_GROUP), GST_CL_BUFFER(&self->operations),
        GST_CL_OPERANDS(&operands), GST_CL_BUFFER(bank ? bank : weights),
        GST_CL_INT(graph->tasks + (bank ? self->search.tasks : 0)), GST_CL_BUFFER(&self->progress));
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
