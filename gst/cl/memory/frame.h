/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame on the device, with an image2d or a buffer for each plane, and host memory that it moves
 * to and from at full speed. */
#pragma once

#include "cl/context.h"

#define GST_CL_MAX_SIDE 16384
#define GST_CL_MAX_PLANES 3

typedef enum { GST_CL_STORAGE_AUTO, GST_CL_STORAGE_IMAGE, GST_CL_STORAGE_BUFFER } GstClStorage;

typedef struct {
  gint width, height;
  gint bits; /* 8 or 16 */
  GstClStorage storage;
  gint planes; /* 3 for R, G and B. 0 counts as 1 */
} GstClFormat;

typedef struct {
  cl_mem planes[GST_CL_MAX_PLANES];
  GstClFormat format;
  gsize pitch;       /* bytes from row to row in a buffer */
  gboolean in_place; /* the buffer lies in host memory */
} GstClFrame;

typedef struct {
  guint8 *data;
  gsize size;
  cl_mem pinned; /* NULL where the device shares memory, and plain memory is as good */
  cl_command_queue queue;
} GstClHostBlock;

static inline gint gst_cl_format_planes(const GstClFormat *format) {
  return MAX(format->planes, 1);
}

static inline gsize gst_cl_format_row_bytes(const GstClFormat *format) {
  return (gsize)format->width * (format->bits / 8);
}

/* GStreamer's default stride. */
static inline gsize gst_cl_format_stride(const GstClFormat *format) {
  return GST_ROUND_UP_4(gst_cl_format_row_bytes(format));
}

static inline gint gst_cl_format_white(const GstClFormat *format) {
  return (1 << format->bits) - 1;
}

static inline gboolean gst_cl_format_equal(const GstClFormat *a, const GstClFormat *b) {
  return a->width == b->width && a->height == b->height && a->bits == b->bits &&
         a->storage == b->storage && gst_cl_format_planes(a) == gst_cl_format_planes(b);
}

/* Whether kernels read and write host memory directly. */
static inline gboolean gst_cl_format_in_place(const GstClFormat *format,
                                              const GstClContext *context) {
  return format->storage == GST_CL_STORAGE_BUFFER && context->device.shares_memory;
}

/* Replaces GST_CL_STORAGE_AUTO by what suits the device, or checks what was asked for. */
gboolean gst_cl_format_choose_storage(GstClFormat *format, const GstClContext *context,
                                      GError **error);

/* Allocates device memory. Its contents are undefined. */
gboolean gst_cl_frame_init(GstClFrame *frame, GstClContext *context, const GstClFormat *format,
                           GError **error);

/* Makes an in-place frame over `pixels`, which must outlive it. Only those that are read may end
 * without the last row's padding. */
gboolean gst_cl_frame_init_in_place(GstClFrame *frame, GstClContext *context,
                                    const GstClFormat *format, gpointer pixels, gsize stride,
                                    cl_mem_flags access, GError **error);

void gst_cl_frame_clear(GstClFrame *frame);

/* Starts a copy of the first plane to or from `pixels`, behind `after` unless that is NULL. For an
 * in-place frame and its own pixels, nothing is copied: the command only makes the device's writes
 * visible, as OpenCL requires. */
cl_int gst_cl_frame_enqueue_transfer(const GstClFrame *frame, cl_command_queue queue,
                                     GstClDirection direction, gpointer pixels, gsize stride,
                                     const cl_event *after, cl_event *event);

/* Allocates zeroed host memory, aligned to 256 bytes or better and pinned where that helps. */
gboolean gst_cl_host_block_init(GstClHostBlock *block, GstClContext *context, gsize size,
                                GError **error);

void gst_cl_host_block_clear(GstClHostBlock *block);
