/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a video buffer's luma readable by kernels, by the cheapest way there is: it is on the
 * device already, or a CPU device reads it in place, or it is copied. For one thread at a time. */
#pragma once

#include "cl/memory/memory.h"
#include "cl/queue.h"

#define GST_CL_INPUT_FORMATS "{ GRAY8, GRAY16_LE, NV12, I420, Y42B, Y444, YUY2, UYVY }"

/* The buffer's frame, if it is on the device already, in that context and format. */
const GstClFrame *gst_cl_buffer_peek_frame(GstBuffer *buffer, const GstClContext *context,
                                           const GstClFormat *format);

typedef struct GstClUploader GstClUploader;

/* The queue must outlive the uploader. */
GstClUploader *gst_cl_uploader_new(GstClQueue *queue, GError **error);
void gst_cl_uploader_free(GstClUploader *self);

/* Returns the frame for commands that are enqueued next. `info` has the queue's size and depth.
 * A buffer that is marked DECODE_ONLY is no frame of the stream, and its upload is not counted. */
const GstClFrame *gst_cl_uploader_begin(GstClUploader *self, GstBuffer *buffer,
                                        const GstVideoInfo *info, GError **error);

/* Lets go of the buffer. Call after every begin, successful or not, once the queue has been waited
 * for. `onward`, if not NULL, is the same buffer, writable and going downstream: the next element
 * will find the frame on the device. */
void gst_cl_uploader_end(GstClUploader *self, GstBuffer *onward);
