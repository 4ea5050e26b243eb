/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/queue.h"

#include "cl/dispatcher.h"

GstClQueue *gst_cl_queue_new(GstClContext *context, GstClStorage storage, guint slots,
                             GError **error) {
  g_autoptr(GstClQueue) self = g_new(GstClQueue, 1);
  *self = (GstClQueue){gst_object_ref(context), storage, gst_cl_tiling_for(context, storage)};
  if (!(self->handle = gst_cl_context_new_queue(context, error)))
    return NULL;
  for (; self->n_slots < slots; self->n_slots++) {
    GstClSlot *slot = &self->slots[self->n_slots];
    cl_command_queue side_queue = NULL;
    if (slots > 1 && !(side_queue = gst_cl_context_new_queue(context, error)))
      return NULL;
    gst_cl_batch_init(&slot->batch, context, self->handle);
    slot->batch.side_queue = side_queue;
    slot->retired = g_array_new(FALSE, FALSE, sizeof(GstClHostBlock));
    g_array_set_clear_func(slot->retired, (GDestroyNotify)gst_cl_host_block_clear);
  }
  return g_steal_pointer(&self);
}

void gst_cl_queue_free(GstClQueue *self) {
  if (self->scratch)
    self->release_scratch(self->scratch);
  g_free(self->scratch);
  for (GstClSlot *slot = self->slots; slot < self->slots + self->n_slots; slot++) {
    gst_cl_batch_clear(&slot->batch);
    g_array_unref(slot->retired);
    if (slot->batch.side_queue)
      clReleaseCommandQueue(slot->batch.side_queue);
  }
  if (self->handle)
    clReleaseCommandQueue(self->handle);
  g_clear_pointer(&self->programs, g_hash_table_unref);
  gst_object_unref(self->context);
  g_free(self);
}

void gst_cl_queue_enter(GstClQueue *self, guint slot) {
  self->slot = slot;
  g_array_set_size(self->slots[slot].retired, 0);
}

void gst_cl_queue_add(GstClQueue *self, const GstClCommand *command) {
  gst_cl_batch_add(&self->slots[self->slot].batch, command);
}

void gst_cl_queue_retire(GstClQueue *self, GstClHostBlock *block) {
  if (block->pinned || block->data)
    g_array_append_val(self->slots[self->slot].retired, *block);
  *block = (GstClHostBlock){0};
}

void gst_cl_queue_submit(GstClQueue *self) {
  gst_cl_batch_start(&self->slots[self->slot].batch);
}

gboolean gst_cl_queue_await(GstClQueue *self, guint slot, GError **error) {
  return gst_cl_batch_await(&self->slots[slot].batch, error);
}

gboolean gst_cl_queue_wait(GstClQueue *self, GError **error) {
  gst_cl_queue_submit(self);
  const gboolean done = gst_cl_queue_await(self, self->slot, error);
  /* Other slots' frames may have been read back into what was retired. */
  if (self->n_slots == 1)
    gst_cl_queue_enter(self, 0);
  return done;
}
