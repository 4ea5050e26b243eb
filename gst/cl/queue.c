/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/queue.h"

#include "cl/dispatcher.h"
#include "cl/memory/buffer.h"

GstClQueue *gst_cl_queue_new(GstClContext *context, GstClStorage storage, guint lanes,
                             GError **error) {
  g_autoptr(GstClQueue) self = g_new(GstClQueue, 1);
  *self = (GstClQueue){gst_object_ref(context), storage, gst_cl_tiling_for(context, storage),
                       .scratch = g_new0(GstClBuffer, 1)};
  for (; self->n_lanes < lanes; self->n_lanes++) {
    GstClLane *lane = &self->lanes[self->n_lanes];
    cl_command_queue handle = gst_cl_context_new_queue(context, error);
    if (!handle)
      return NULL;
    gst_cl_batch_init(&lane->batch, context, handle);
    lane->batch.chain = lanes > 1 ? &self->chain : NULL;
    lane->retired = g_array_new(FALSE, FALSE, sizeof(GstClHostBlock));
    g_array_set_clear_func(lane->retired, (GDestroyNotify)gst_cl_host_block_clear);
  }
  return g_steal_pointer(&self);
}

void gst_cl_queue_free(GstClQueue *self) {
  gst_cl_buffer_release(self->scratch);
  g_free(self->scratch);
  gst_cl_chain_clear(&self->chain);
  for (GstClLane *lane = self->lanes; lane < self->lanes + self->n_lanes; lane++) {
    gst_cl_batch_clear(&lane->batch);
    g_array_unref(lane->retired);
    clReleaseCommandQueue(lane->batch.queue);
  }
  g_clear_pointer(&self->programs, g_hash_table_unref);
  gst_object_unref(self->context);
  g_free(self);
}

void gst_cl_queue_enter(GstClQueue *self, guint lane) {
  self->lane = lane;
  g_array_set_size(self->lanes[lane].retired, 0);
}

void gst_cl_queue_add(GstClQueue *self, const GstClCommand *command) {
  gst_cl_batch_add(&self->lanes[self->lane].batch, command);
}

void gst_cl_queue_retire(GstClQueue *self, GstClHostBlock *block) {
  if (block->pinned || block->data)
    g_array_append_val(self->lanes[self->lane].retired, *block);
  *block = (GstClHostBlock){0};
}

void gst_cl_queue_submit(GstClQueue *self) {
  gst_cl_batch_start(&self->lanes[self->lane].batch);
}

gboolean gst_cl_queue_await(GstClQueue *self, guint lane, GError **error) {
  return gst_cl_batch_await(&self->lanes[lane].batch, error);
}

gboolean gst_cl_queue_wait(GstClQueue *self, GError **error) {
  gst_cl_queue_submit(self);
  const gboolean done = gst_cl_queue_await(self, self->lane, error);
  /* Other lanes' frames may have been read back into what was retired. */
  if (self->n_lanes == 1)
    gst_cl_queue_enter(self, 0);
  return done;
}
