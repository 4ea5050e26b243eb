/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/memory/buffer.h"

#include "cl/dispatcher.h"

static cl_mem allocate(GstClContext *context, gsize size, GError **error) {
  const GstClDevice *device = &context->device;
  if (size > device->max_allocation) {
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                "The work needs a buffer of %zu MiB, but \"%s\" allows %zu MiB. Use smaller frames "
                "or another device.",
                size >> 20, device->name, (gsize)(device->max_allocation >> 20));
    return NULL;
  }
  cl_int status;
  cl_mem mem = clCreateBuffer(context->handle, CL_MEM_READ_WRITE, size, NULL, &status);
  return gst_cl_check(status, error, "allocating %zu bytes", size) ? mem : NULL;
}

GstClBuffer *gst_cl_buffer_reserve(GstClQueue *queue, GstClBuffer *buffer, gsize size) {
  GError **error = gst_cl_queue_error(queue);
  if (buffer->size >= size || *error)
    return buffer;

  gst_cl_queue_retire(queue, &(GstClHostBlock){.pinned = buffer->mem});
  buffer->queue = queue;
  buffer->mem = allocate(queue->context, size, error);
  buffer->size = buffer->mem ? size : 0;
  return buffer;
}

void gst_cl_buffer_release(GstClBuffer *buffer) {
  if (!buffer->queue)
    return;
  gst_cl_queue_retire(buffer->queue, &(GstClHostBlock){.pinned = buffer->mem});
  for (guint slot = 0; slot < GST_CL_MAX_SLOTS; slot++)
    gst_cl_queue_retire(buffer->queue, &buffer->copies[slot]);
  *buffer = (GstClBuffer){0};
}

GstClBuffer *gst_cl_queue_scratch(GstClQueue *queue, gsize size) {
  if (!queue->scratch) {
    queue->scratch = g_new0(GstClBuffer, 1);
    queue->release_scratch = gst_cl_buffer_release;
  }
  return gst_cl_buffer_reserve(queue, queue->scratch, size);
}

GstClFrame *gst_cl_frame_reserve(GstClQueue *queue, GstClFrame *frame, const GstClFormat *format) {
  if (frame->planes[0] && gst_cl_format_equal(&frame->format, format))
    return frame;
  gst_cl_frame_release(queue, frame);
  if (!*gst_cl_queue_error(queue))
    gst_cl_frame_init(frame, queue->context, format, gst_cl_queue_error(queue));
  frame->format = *format;
  return frame;
}

void gst_cl_frame_release(GstClQueue *queue, GstClFrame *frame) {
  for (guint i = 0; i < GST_CL_MAX_PLANES; i++)
    if (frame->planes[i])
      gst_cl_queue_retire(queue, &(GstClHostBlock){.pinned = frame->planes[i]});
  *frame = (GstClFrame){0};
}

void gst_cl_queue_clear(GstClQueue *queue, const GstClBuffer *buffer, gsize size) {
  gst_cl_queue_add(queue, &(GstClCommand){GST_CL_ZERO, "clear", .range = {buffer->mem, size}});
}

void gst_cl_queue_write(GstClQueue *queue, GstClBuffer *buffer, gconstpointer data, gsize size) {
  gst_cl_buffer_reserve(queue, buffer, size);
  gst_cl_queue_add(
      queue, &(GstClCommand){GST_CL_WRITE, "write", .range = {buffer->mem, size, (gpointer)data}});
  GError *error = NULL;
  gst_cl_queue_wait(queue, &error);
  *gst_cl_queue_error(queue) = error;
}

gpointer gst_cl_queue_read(GstClQueue *queue, GstClBuffer *buffer, gsize size) {
  GstClHostBlock *copy = &buffer->copies[queue->slot];
  if (copy->size < size && !*gst_cl_queue_error(queue)) {
    gst_cl_queue_retire(queue, copy);
    gst_cl_host_block_init(copy, queue->context, size, gst_cl_queue_error(queue));
  }
  gst_cl_queue_add(queue,
                   &(GstClCommand){GST_CL_READ, "read", .range = {buffer->mem, size, copy->data}});
  return copy->data;
}

gboolean gst_cl_queue_fetch(GstClQueue *queue, guint slot, const GstClBuffer *buffer, gpointer data,
                            gsize size, GError **error) {
  GstClBatch *batch = &queue->slots[slot].batch;
  gst_cl_batch_add(batch,
                   &(GstClCommand){GST_CL_READ, "read", TRUE, .range = {buffer->mem, size, data}});
  gst_cl_batch_start(batch);
  return gst_cl_batch_await(batch, error);
}

static void transfer(GstClQueue *queue, const GstClFrame *frame, GstClDirection direction,
                     gpointer pixels, gsize stride, gboolean independent) {
  gst_cl_queue_add(
      queue, &(GstClCommand){GST_CL_TRANSFER, direction == GST_CL_UPLOAD ? "upload" : "download",
                             independent, .transfer = {*frame, direction, pixels, stride}});
}

void gst_cl_queue_transfer(GstClQueue *queue, const GstClFrame *frame, GstClDirection direction,
                           gpointer pixels, gsize stride) {
  transfer(queue, frame, direction, pixels, stride, FALSE);
}

void gst_cl_queue_transfer_own(GstClQueue *queue, const GstClFrame *frame, GstClDirection direction,
                               gpointer pixels, gsize stride) {
  transfer(queue, frame, direction, pixels, stride, TRUE);
}
