/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/memory/upload.h"

#include <string.h>

#include "cl/memory/copymeta.h"
#include "cl/memory/hostframe.h"

#define GST_CAT_DEFAULT gst_cl_debug

struct GstClUploader {
  GstClQueue *queue;
  GstClFormat format; /* of the last frame, and so of the allocator */
  GstAllocator *allocator;
  GstClHostBlock gathered;

  /* Between begin and end. */
  GstVideoFrame mapped;
  GstClFrame in_place;
  GstMemory *copy;
};

GstClUploader *gst_cl_uploader_new(GstClQueue *queue) {
  GstClUploader *self = g_new0(GstClUploader, 1);
  self->queue = queue;
  return self;
}

void gst_cl_uploader_free(GstClUploader *self) {
  gst_cl_host_block_clear(&self->gathered);
  gst_clear_object(&self->allocator);
  g_free(self);
}

const GstClFrame *gst_cl_buffer_peek_frame(GstBuffer *buffer, const GstClContext *context,
                                           const GstClFormat *format) {
  GstMemory *memory = gst_cl_buffer_peek_device_memory(buffer);
  GstClContext *owner = NULL;
  const GstClFrame *frame = memory ? gst_cl_memory_peek(memory, &owner) : NULL;
  if (!frame || owner != context || !gst_cl_format_equal(&frame->format, format))
    return NULL;
  GST_DEBUG_OBJECT(context, "frame %p is on the device already", buffer);
  return frame;
}

static gsize frame_bytes(const GstClUploader *self) {
  return gst_cl_format_stride(&self->format) * self->format.height;
}

static gboolean map(GstClUploader *self, GstBuffer *buffer, const GstVideoInfo *info,
                    const GstClFormat *format, GError **error) {
  if (!gst_cl_format_equal(format, &self->format)) {
    gst_cl_host_block_clear(&self->gathered);
    gst_clear_object(&self->allocator);
    self->format = *format;
  }
  GstVideoFrame mapped;
  if (!gst_cl_host_frame_map(&mapped, info, buffer, GST_MAP_READ, error))
    return FALSE;
  self->mapped = mapped;
  return TRUE;
}

/* Room for pixels that OpenCL cannot take as they lie. */
static guint8 *room_to_gather(GstClUploader *self, GError **error) {
  GST_DEBUG_OBJECT(self->queue->context, "frame %p is gathered on the host", self->mapped.buffer);
  if (!self->gathered.data)
    gst_cl_host_block_init(&self->gathered, self->queue->context, frame_bytes(self), error);
  return self->gathered.data;
}

/* A GPU's driver would make a hidden copy of memory that is not aligned as it likes. */
static gboolean can_stay(const GstClUploader *self, gconstpointer pixels) {
  const GstClContext *context = self->queue->context;
  return gst_cl_format_in_place(&self->format, context) &&
         (gst_cl_device_is_cpu(&context->device) ||
          (guintptr)pixels % context->device.alignment == 0);
}

static const GstClFrame *bring(GstClUploader *self, guint8 *pixels, gsize stride, GError **error) {
  GstClContext *context = self->queue->context;
  GstBuffer *buffer = self->mapped.buffer;
  if (can_stay(self, pixels)) {
    GST_DEBUG_OBJECT(context, "frame %p is read in place", buffer);
    return gst_cl_frame_init_in_place(&self->in_place, context, &self->format, pixels, stride,
                                      CL_MEM_READ_ONLY, error)
               ? &self->in_place
               : NULL;
  }

  GST_DEBUG_OBJECT(context, "frame %p is uploaded", buffer);
  if (!self->allocator)
    self->allocator = gst_cl_allocator_new(context, &self->format, NULL);
  self->copy = gst_allocator_alloc(self->allocator, frame_bytes(self), NULL);
  const GstClFrame *frame = gst_cl_memory_overwrite(self->copy, error);
  if (frame) {
    gst_cl_queue_transfer_own(self->queue, frame, GST_CL_UPLOAD, pixels, stride);
    if (!GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DECODE_ONLY))
      gst_cl_context_count_transfer(context, GST_CL_UPLOAD);
  }
  return frame;
}

static void gather_luma(const GstVideoFrame *frame, const GstClFormat *format, guint8 *pixels) {
  const gsize row_bytes = gst_cl_format_row_bytes(format);
  const guint8 *luma = GST_VIDEO_FRAME_COMP_DATA(frame, 0);
  const gboolean interleaved = GST_VIDEO_FRAME_COMP_PSTRIDE(frame, 0) * 8 != format->bits;
  for (gssize y = 0; y < format->height; y++) {
    const guint8 *restrict from = luma + y * GST_VIDEO_FRAME_COMP_STRIDE(frame, 0);
    guint8 *restrict to = pixels + y * gst_cl_format_stride(format);
    if (interleaved) {
      for (gsize x = 0; x < row_bytes; x++)
        to[x] = from[2 * x];
    } else {
      memcpy(to, from, row_bytes);
    }
  }
}

const GstClFrame *gst_cl_uploader_begin(GstClUploader *self, GstBuffer *buffer,
                                        const GstVideoInfo *info, GError **error) {
  const GstClFormat format = gst_cl_luma_format(info, self->queue->storage);
  const GstClFrame *frame = gst_cl_buffer_peek_frame(buffer, self->queue->context, &format);
  if (frame || !map(self, buffer, info, &format, error))
    return frame;

  const gint pixel_bytes = format.bits / 8;
  guint8 *pixels = GST_VIDEO_FRAME_COMP_DATA(&self->mapped, 0);
  const gint stride = GST_VIDEO_FRAME_COMP_STRIDE(&self->mapped, 0);
  if (GST_VIDEO_FRAME_COMP_PSTRIDE(&self->mapped, 0) == pixel_bytes && stride > 0 &&
      stride % pixel_bytes == 0 && (guintptr)pixels % pixel_bytes == 0)
    return bring(self, pixels, stride, error);

  if (!(pixels = room_to_gather(self, error)))
    return NULL;
  gather_luma(&self->mapped, &format, pixels);
  return bring(self, pixels, gst_cl_format_stride(&format), error);
}

static gboolean lies_as(const GstVideoFrame *frame, const GstVideoInfo *info) {
  const guint8 *first = frame->data[0];
  gboolean same = first + info->size <= frame->map[0].data + frame->map[0].size;
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES(info); i++)
    same &= frame->data[i] == first + info->offset[i] && frame->info.stride[i] == info->stride[i];
  return same;
}

const GstClFrame *gst_cl_uploader_begin_raw(GstClUploader *self, GstBuffer *buffer,
                                            const GstVideoInfo *info, GError **error) {
  const GstClFormat format = gst_cl_raw_format(info);
  const GstClFrame *frame = gst_cl_buffer_peek_frame(buffer, self->queue->context, &format);
  if (frame || !map(self, buffer, info, &format, error))
    return frame;
  if (lies_as(&self->mapped, info))
    return bring(self, self->mapped.data[0], frame_bytes(self), error);

  guint8 *bytes = room_to_gather(self, error);
  if (!bytes)
    return NULL;
  gst_cl_host_frame_copy(&self->mapped, info, bytes);
  return bring(self, bytes, frame_bytes(self), error);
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
