/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/memory/upload.h"

#include <string.h>

#include "cl/memory/copymeta.h"
#include "cl/memory/hostframe.h"

struct GstClUploader {
  GstClQueue *queue;
  GstAllocator *allocator;
  GstClHostBlock staging;

  /* Between begin and end. */
  GstVideoFrame mapped;
  GstClFrame in_place;
  GstMemory *copy;
};

GstClUploader *gst_cl_uploader_new(GstClQueue *queue, GError **error) {
  GstAllocator *allocator = gst_cl_allocator_new(queue->context, &queue->format, NULL, error);
  if (!allocator)
    return NULL;

  GstClUploader *self = g_new0(GstClUploader, 1);
  self->queue = queue;
  self->allocator = allocator;
  return self;
}

void gst_cl_uploader_free(GstClUploader *self) {
  gst_cl_host_block_clear(&self->staging);
  gst_object_unref(self->allocator);
  g_free(self);
}

const GstClFrame *gst_cl_buffer_peek_frame(GstBuffer *buffer, const GstClContext *context,
                                           const GstClFormat *format) {
  GstMemory *memory = gst_cl_buffer_peek_device_memory(buffer);
  GstClContext *owner = NULL;
  const GstClFrame *frame = memory ? gst_cl_memory_peek(memory, &owner) : NULL;
  return frame && owner == context && gst_cl_format_equal(&frame->format, format) ? frame : NULL;
}

/* Gathers luma that OpenCL cannot take as it lies: interleaved, bottom-up or misaligned. */
static gboolean stage(GstClUploader *self, GError **error) {
  const GstClQueue *queue = self->queue;
  const gsize row_bytes = gst_cl_format_row_bytes(&queue->format);
  const gsize stride = gst_cl_format_stride(&queue->format);
  if (!self->staging.data && !gst_cl_host_block_init(&self->staging, queue->context, queue->handle,
                                                     stride * queue->format.height, error))
    return FALSE;

  const guint8 *luma = GST_VIDEO_FRAME_COMP_DATA(&self->mapped, 0);
  const gboolean interleaved =
      GST_VIDEO_FRAME_COMP_PSTRIDE(&self->mapped, 0) * 8 != queue->format.bits;
  for (gssize y = 0; y < queue->format.height; y++) {
    const guint8 *restrict from = luma + y * GST_VIDEO_FRAME_COMP_STRIDE(&self->mapped, 0);
    guint8 *restrict to = self->staging.data + y * stride;
    if (interleaved) {
      for (gsize x = 0; x < row_bytes; x++)
        to[x] = from[2 * x];
    } else {
      memcpy(to, from, row_bytes);
    }
  }
  return TRUE;
}

const GstClFrame *gst_cl_uploader_begin(GstClUploader *self, GstBuffer *buffer,
                                        const GstVideoInfo *info, GError **error) {
  GstClQueue *queue = self->queue;
  const GstClFormat *format = &queue->format;
  const GstClFrame *frame = gst_cl_buffer_peek_frame(buffer, queue->context, format);
  if (frame)
    return frame;

  GstVideoFrame mapped;
  if (!gst_cl_host_frame_map(&mapped, info, buffer, GST_MAP_READ, error))
    return NULL;
  self->mapped = mapped;

  const gint pixel_bytes = format->bits / 8;
  guint8 *pixels = GST_VIDEO_FRAME_COMP_DATA(&mapped, 0);
  gint stride = GST_VIDEO_FRAME_COMP_STRIDE(&mapped, 0);
  if (GST_VIDEO_FRAME_COMP_PSTRIDE(&mapped, 0) != pixel_bytes || stride < 0 ||
      stride % pixel_bytes != 0 || (guintptr)pixels % pixel_bytes != 0) {
    if (!stage(self, error))
      return NULL;
    pixels = self->staging.data;
    stride = (gint)gst_cl_format_stride(format);
  }

  if (gst_cl_format_in_place(format, queue->context))
    return gst_cl_frame_init_in_place(&self->in_place, queue->context, format, pixels, stride,
                                      CL_MEM_READ_ONLY, error)
               ? &self->in_place
               : NULL;

  self->copy =
      gst_allocator_alloc(self->allocator, gst_cl_format_stride(format) * format->height, NULL);
  frame = gst_cl_memory_overwrite(self->copy, error);
  if (frame) {
    gst_cl_queue_transfer(queue, frame, GST_CL_UPLOAD, pixels, stride);
    if (!GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DECODE_ONLY))
      gst_cl_context_count_transfer(queue->context, GST_CL_UPLOAD);
  }
  return frame;
}

void gst_cl_uploader_end(GstClUploader *self, GstBuffer *onward) {
  gst_cl_frame_clear(&self->in_place);
  if (self->mapped.buffer)
    gst_video_frame_unmap(&self->mapped);
  self->mapped.buffer = NULL;

  if (self->copy && onward)
    gst_cl_buffer_set_device_copy(onward, self->copy);
  g_clear_pointer(&self->copy, gst_memory_unref);
}
