/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a video buffer readable by kernels, by the cheapest way there is: it is on the device
 * already, or the device reads it in place, or it is copied. An uploader serves one frame at a
 * time, so each frame in flight needs its own. */
#pragma once

#include "cl/launch.h"
#include "cl/memory/memory.h"

#define GST_CL_YUV_FORMATS "NV12, I420, Y42B, Y444, YUY2, UYVY"
/* The formats whose first component is a grey frame. */
#define GST_CL_LUMA_FORMATS "GRAY8, GRAY16_LE, " GST_CL_YUV_FORMATS
#define GST_CL_INPUT_FORMATS "{ " GST_CL_LUMA_FORMATS " }"

static inline GstClFormat gst_cl_luma_format(const GstVideoInfo *info, GstClStorage storage) {
  return (GstClFormat){info->width, info->height, (gint)info->finfo->bits, storage};
}

/* All of a frame's bytes as one row, with the offsets and strides of `info`. */
static inline GstClFormat gst_cl_raw_format(const GstVideoInfo *info) {
  return (GstClFormat){(gint)info->size, 1, 8, GST_CL_STORAGE_BUFFER};
}

/* The buffer's frame, if it is on the device already, in that context and format. */
const GstClFrame *gst_cl_buffer_peek_frame(GstBuffer *buffer, const GstClContext *context,
                                           const GstClFormat *format);

typedef struct GstClUploader GstClUploader;

/* The queue must outlive the uploader. */
GstClUploader *gst_cl_uploader_new(GstClQueue *queue);
void gst_cl_uploader_free(GstClUploader *self);

/* Each returns the frame for commands that are enqueued next, in one of the two formats above. A
 * buffer that is marked DECODE_ONLY is no frame of the stream, and its upload is not counted. */
const GstClFrame *gst_cl_uploader_begin(GstClUploader *self, GstBuffer *buffer,
                                        const GstVideoInfo *info, GError **error);
const GstClFrame *gst_cl_uploader_begin_raw(GstClUploader *self, GstBuffer *buffer,
                                            const GstVideoInfo *info, GError **error);

/* Lets go of the buffer. Call after every begin, successful or not, once its commands have run.
 * `onward`, if not NULL, is the same buffer, writable and going downstream: the next element will
 * find the frame on the device. */
void gst_cl_uploader_end(GstClUploader *self, GstBuffer *onward);
