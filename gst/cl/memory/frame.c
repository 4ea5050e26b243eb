/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/memory/frame.h"

#include <string.h>

#define HOST_ALIGNMENT 4096

gboolean gst_cl_format_choose_storage(GstClFormat *format, const GstClContext *context,
                                      GError **error) {
  const GstClDevice *device = &context->device;
  gboolean fits =
      (gsize)format->width <= device->max_image[0] && (gsize)format->height <= device->max_image[1];

  if (format->storage == GST_CL_STORAGE_AUTO) {
    /* CPU drivers emulate images, a hundred times slower than they run vector loads. And only a
     * buffer can lie in the host's memory as it is. */
    gboolean image = context->has_grey_images && fits && !device->shares_memory;
    format->storage = image ? GST_CL_STORAGE_IMAGE : GST_CL_STORAGE_BUFFER;
  }
  if (gst_cl_format_stride(format) * format->height > device->max_allocation)
    return gst_cl_bad_setting(error,
                              "A %dx%d frame is larger than the %zu MiB that \"%s\" allows. Use "
                              "smaller frames or another device.",
                              format->width, format->height, (gsize)(device->max_allocation >> 20),
                              device->name);
  if (format->storage == GST_CL_STORAGE_BUFFER)
    return TRUE;
  if (!context->has_grey_images)
    return gst_cl_bad_setting(error, "Device \"%s\" has no CL_R images. Use storage=buffer.",
                              device->name);
  if (!fits)
    return gst_cl_bad_setting(error,
                              "The stream is %dx%d but images on \"%s\" are at most %zux%zu. Use "
                              "storage=buffer.",
                              format->width, format->height, device->name, device->max_image[0],
                              device->max_image[1]);
  return TRUE;
}

static cl_mem new_plane(cl_context context, const GstClFormat *format, cl_int *status) {
  if (format->storage == GST_CL_STORAGE_BUFFER)
    return clCreateBuffer(context, CL_MEM_READ_WRITE, gst_cl_format_stride(format) * format->height,
                          NULL, status);
  const cl_image_format pixel = {CL_R, format->bits == 8 ? CL_UNSIGNED_INT8 : CL_UNSIGNED_INT16};
  const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                               .image_width = format->width,
                               .image_height = format->height};
  return clCreateImage(context, CL_MEM_READ_WRITE, &pixel, &shape, NULL, status);
}

gboolean gst_cl_frame_init(GstClFrame *frame, GstClContext *context, const GstClFormat *format,
                           GError **error) {
  cl_int status = CL_SUCCESS;
  *frame = (GstClFrame){.format = *format, .pitch = gst_cl_format_stride(format)};
  for (gint i = 0; i < gst_cl_format_planes(format) && status == CL_SUCCESS; i++)
    frame->planes[i] = new_plane(context->handle, format, &status);
  if (status != CL_SUCCESS)
    gst_cl_frame_clear(frame);
  return gst_cl_check(status, error, "allocating a %dx%d frame", format->width, format->height);
}

static gsize bytes_spanned(const GstClFormat *format, gsize stride) {
  return stride * (format->height - 1) + gst_cl_format_row_bytes(format);
}

gboolean gst_cl_frame_init_in_place(GstClFrame *frame, GstClContext *context,
                                    const GstClFormat *format, gpointer pixels, gsize stride,
                                    cl_mem_flags access, GError **error) {
  cl_int status;
  *frame = (GstClFrame){.format = *format, .pitch = stride, .in_place = TRUE};
  /* NVIDIA's driver refuses to write a rectangle to a buffer that lacks the last row's padding. */
  gsize size = access == CL_MEM_READ_ONLY ? bytes_spanned(format, stride) : stride * format->height;
  /* Intel's would copy a buffer that is not whole cache lines. A GPU's frames are aligned, so the
   * rest of the last line is in the same page. */
  if (!gst_cl_device_is_cpu(&context->device))
    size = GST_ROUND_UP_64(size);
  frame->planes[0] =
      clCreateBuffer(context->handle, access | CL_MEM_USE_HOST_PTR, size, pixels, &status);
  return gst_cl_check(status, error, "sharing a %dx%d frame with the device", format->width,
                      format->height);
}

void gst_cl_frame_clear(GstClFrame *frame) {
  for (gint i = 0; i < GST_CL_MAX_PLANES; i++)
    if (frame->planes[i])
      clReleaseMemObject(frame->planes[i]);
  *frame = (GstClFrame){0};
}

static cl_int enqueue_rectangle(const GstClFrame *frame, cl_command_queue queue, gboolean up,
                                guint8 *pixels, gsize stride, gsize top, gsize rows,
                                const cl_event *after, cl_event *event) {
  const cl_uint waits = after != NULL;
  cl_mem mem = frame->planes[0];
  const gsize origin[3] = {0, top};
  if (frame->format.storage == GST_CL_STORAGE_IMAGE) {
    const gsize region[3] = {frame->format.width, rows, 1};
    pixels += top * stride;
    return up ? clEnqueueWriteImage(queue, mem, CL_FALSE, origin, region, stride, 0, pixels, waits,
                                    after, event)
              : clEnqueueReadImage(queue, mem, CL_FALSE, origin, region, stride, 0, pixels, waits,
                                   after, event);
  }
  const gsize region[3] = {gst_cl_format_row_bytes(&frame->format), rows, 1};
  return up ? clEnqueueWriteBufferRect(queue, mem, CL_FALSE, origin, origin, region, frame->pitch,
                                       0, stride, 0, pixels, waits, after, event)
            : clEnqueueReadBufferRect(queue, mem, CL_FALSE, origin, origin, region, frame->pitch, 0,
                                      stride, 0, pixels, waits, after, event);
}

cl_int gst_cl_frame_enqueue_transfer(const GstClFrame *frame, cl_command_queue queue,
                                     GstClDirection direction, gpointer pixels, gsize stride,
                                     const cl_event *after, cl_event *event) {
  const GstClFormat *format = &frame->format;
  const gboolean up = direction == GST_CL_UPLOAD;
  const gboolean padded = stride != gst_cl_format_row_bytes(format);

  /* A linear download would bring the device's undefined padding along. */
  if (format->storage != GST_CL_STORAGE_IMAGE && stride == frame->pitch &&
      (up || frame->in_place || !padded)) {
    const cl_uint waits = after != NULL;
    const gsize size = bytes_spanned(format, stride);
    cl_mem mem = frame->planes[0];
    return up ? clEnqueueWriteBuffer(queue, mem, CL_FALSE, 0, size, pixels, waits, after, event)
              : clEnqueueReadBuffer(queue, mem, CL_FALSE, 0, size, pixels, waits, after, event);
  }

  /* Mesa 25.0 loses rows of a rectangle whose pitches equal its height, so one row goes ahead. */
  const gsize height = format->height;
  const gsize ahead = padded && stride == height;
  const cl_int status =
      ahead ? enqueue_rectangle(frame, queue, up, pixels, stride, 0, 1, after, NULL) : CL_SUCCESS;
  return status == CL_SUCCESS ? enqueue_rectangle(frame, queue, up, pixels, stride, ahead,
                                                  height - ahead, after, event)
                              : status;
}

gboolean gst_cl_host_block_init(GstClHostBlock *block, GstClContext *context, gsize size,
                                GError **error) {
  cl_int status = CL_SUCCESS;
  *block = (GstClHostBlock){.size = size, .queue = context->mapping_queue};
  if (context->device.shares_memory) {
    block->data = aligned_alloc(HOST_ALIGNMENT, GST_ROUND_UP_N(size, (gsize)HOST_ALIGNMENT));
    if (!block->data)
      status = CL_OUT_OF_HOST_MEMORY;
  } else {
    /* A mapped CL_MEM_ALLOC_HOST_PTR buffer is how OpenCL hands out page-locked memory. */
    block->pinned = clCreateBuffer(context->handle, CL_MEM_ALLOC_HOST_PTR, size, NULL, &status);
    if (status == CL_SUCCESS)
      block->data = clEnqueueMapBuffer(block->queue, block->pinned, CL_TRUE,
                                       CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &status);
  }
  if (status != CL_SUCCESS) {
    gst_cl_host_block_clear(block);
    return gst_cl_check(status, error, "allocating %zu bytes of host memory", size);
  }
  memset(block->data, 0, size);
  return TRUE;
}

void gst_cl_host_block_clear(GstClHostBlock *block) {
  if (block->pinned) {
    if (block->data) {
      clEnqueueUnmapMemObject(block->queue, block->pinned, block->data, 0, NULL, NULL);
      clFinish(block->queue);
    }
    clReleaseMemObject(block->pinned);
  } else {
    free(block->data);
  }
  *block = (GstClHostBlock){0};
}
