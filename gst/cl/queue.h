/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One element's work on frames of one format: an in-order command queue, with the kernels and the
 * device memory that its commands use. For one thread at a time.
 *
 * Programs, buffers and frames are asked for by name wherever they are needed. The first request
 * makes them and the queue frees them, so callers keep no OpenCL objects.
 *
 * No call here reports an error except gst_cl_queue_wait(). The first failure is remembered, and
 * makes later calls do nothing. What they return is then still safe to pass on, but not to read. */
#pragma once

#include "cl/batch.h"

typedef struct {
  GstClContext *context;
  GstClFormat format;
  cl_command_queue handle;

  /* How work is cut; kernels see these as SERIAL, SPAN and ROWS (kernels/common/spans.h). */
  gboolean serial; /* a work-group is a single item, which uses explicit vectors: for CPUs */
  gint span;       /* pixels that an item handles side by side */
  gint rows;       /* rows that an item handles one after another */

  /* private */
  GHashTable *programs, *buffers, *frames;
  GstClBatch batch;
} GstClQueue;

typedef struct GstClProgram GstClProgram;

typedef struct {
  cl_mem mem;
  gsize size;
  GstClHostBlock copy; /* where gst_cl_queue_read() puts it */
} GstClBuffer;

GstClQueue *gst_cl_queue_new(GstClContext *context, const GstClFormat *format, GError **error);
void gst_cl_queue_free(GstClQueue *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClQueue, gst_cl_queue_free)

/* kernels/`file`, built for the queue's format, with further "-D" `options` or NULL. */
GstClProgram *gst_cl_queue_program(GstClQueue *self, const gchar *file, const gchar *options);

/* A buffer of at least `size` bytes. It keeps its contents from frame to frame, unless it has to
 * grow. The one called GST_CL_SCRATCH is for anyone whose need of it ends before the next stage. */
GstClBuffer *gst_cl_queue_buffer(GstClQueue *self, const gchar *name, gsize size);
#define GST_CL_SCRATCH "scratch"

/* A frame of the queue's format. It keeps its contents from frame to frame. */
const GstClFrame *gst_cl_queue_frame(GstClQueue *self, const gchar *name);

/* A frame of one pixel, for an argument that the kernel will not touch. */
const GstClFrame *gst_cl_queue_placeholder(GstClQueue *self);

/* Zeroes the first `size` bytes, a multiple of 4. */
void gst_cl_queue_clear(GstClQueue *self, const GstClBuffer *buffer, gsize size);

/* Copies `data` to the start of the buffer, and returns when that is done. */
void gst_cl_queue_write(GstClQueue *self, const GstClBuffer *buffer, gconstpointer data,
                        gsize size);

/* Returns where the first `size` bytes will be after the next successful wait. */
gpointer gst_cl_queue_read(GstClQueue *self, GstClBuffer *buffer, gsize size);

/* Starts a copy between a frame and `pixels`, which must stay valid until the next wait. */
void gst_cl_queue_transfer(GstClQueue *self, const GstClFrame *frame, GstClDirection direction,
                           gpointer pixels, gsize stride);

/* Waits for every command, and reports the first failure since the last wait. Whatever it returns,
 * the device has stopped using the host's memory. */
gboolean gst_cl_queue_wait(GstClQueue *self, GError **error);

/* What to launch. A grid of items is rounded up to whole work-groups, so its kernel checks bounds.
 * Groups may be smaller than asked for, down to one item, so their kernel must suit any size. */
typedef struct {
  gsize x, y;
  gsize group_size; /* 0: x and y count items. Otherwise they count one-dimensional groups */
} GstClGrid;

static inline gsize gst_cl_div_up(gsize value, gsize divisor) {
  return (value + divisor - 1) / divisor;
}

static inline GstClGrid gst_cl_items(gsize x, gsize y) {
  return (GstClGrid){x, y, 0};
}

static inline GstClGrid gst_cl_groups(gsize x, gsize y, gsize group_size) {
  return (GstClGrid){x, y, group_size};
}

/* An item for every patch of SPAN x ROWS pixels. */
static inline GstClGrid gst_cl_patches(const GstClQueue *queue) {
  return gst_cl_items(gst_cl_div_up(queue->format.width, queue->span),
                      gst_cl_div_up(queue->format.height, queue->rows));
}

typedef struct {
  gsize size;
  gconstpointer value;
} GstClArg;

/* clang-format off */
#define GST_CL_INT(v) {sizeof(cl_int), &(cl_int){(cl_int)(v)}}
#define GST_CL_ULONG(v) {sizeof(cl_ulong), &(cl_ulong){(v)}}
#define GST_CL_FLOAT(v) {sizeof(cl_float), &(cl_float){(cl_float)(v)}}
#define GST_CL_INT4(a, b, c, d) {sizeof(cl_int4), &(cl_int4){{(a), (b), (c), (d)}}}
/* The same number of bytes for each item of the group that was asked for. */
#define GST_CL_LOCAL(bytes) {(bytes), NULL}
#define GST_CL_BUFFER(buffer) {sizeof(cl_mem), &(buffer)->mem}
/* Matches INPUT() or OUTPUT() in the kernel. */
#define GST_CL_FRAME(frame) \
  {sizeof(cl_mem), &(frame)->mem}, \
  GST_CL_INT4((frame)->format.width, (frame)->format.height, \
              (cl_int)((frame)->pitch / ((frame)->format.bits / 8)), 0)

/* Sets the arguments of the kernel called `name`, a string literal, and enqueues it. */
#define gst_cl_launch(program, name, grid, ...) \
  gst_cl_launch_array((program), (name), (grid), (const GstClArg[]){__VA_ARGS__, {0, NULL}})
/* clang-format on */

void gst_cl_launch_array(GstClProgram *program, const gchar *name, GstClGrid grid,
                         const GstClArg *args);
