/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The device memory that algorithms own, and the commands that fill and fetch it. A zeroed
 * GstClBuffer or GstClFrame is empty. Reserve it wherever it is needed, which costs nothing once it
 * is there, and release it before the queue goes. Failures are kept for the queue's next wait. */
#pragma once

#include "cl/queue.h"

struct GstClBuffer {
  cl_mem mem;
  gsize size;

  /* private */
  GstClQueue *queue;
  GstClHostBlock copies[GST_CL_MAX_SLOTS];
};

/* Makes it at least `size` bytes, and returns it. It keeps its contents, unless it has to grow. */
GstClBuffer *gst_cl_buffer_reserve(GstClQueue *queue, GstClBuffer *buffer, gsize size);

/* Commands that were given earlier may still use it. */
void gst_cl_buffer_release(GstClBuffer *buffer);

/* A buffer for anyone whose need of it ends before another algorithm's commands begin. */
GstClBuffer *gst_cl_queue_scratch(GstClQueue *queue, gsize size);

/* Gives it that format, and returns it. It keeps its contents, unless the format is new. */
GstClFrame *gst_cl_frame_reserve(GstClQueue *queue, GstClFrame *frame, const GstClFormat *format);
void gst_cl_frame_release(GstClQueue *queue, GstClFrame *frame);

/* Zeroes the first `size` bytes, a multiple of 4. */
void gst_cl_queue_clear(GstClQueue *queue, const GstClBuffer *buffer, gsize size);

/* Reserves `size` bytes and fills them. It waits, so it is not for every frame. */
void gst_cl_queue_write(GstClQueue *queue, GstClBuffer *buffer, gconstpointer data, gsize size);

/* Returns where the first `size` bytes will be once this frame's commands have run. They stay
 * there until the frame has been collected, whatever later frames do with the buffer. */
gpointer gst_cl_queue_read(GstClQueue *queue, GstClBuffer *buffer, gsize size);

/* Copies at once from a buffer that belongs to one slot alone, for a frame that is being collected
 * and found more than was read back. It is for that frame's thread. */
gboolean gst_cl_queue_fetch(GstClQueue *queue, guint slot, const GstClBuffer *buffer, gpointer data,
                            gsize size, GError **error);

/* Starts a copy between a frame's first plane and `pixels`, which must stay valid until the copy
 * has run. */
void gst_cl_queue_transfer(GstClQueue *queue, const GstClFrame *frame, GstClDirection direction,
                           gpointer pixels, gsize stride);

/* The same for a frame that belongs to one slot alone, so that it overlaps the others' work. */
void gst_cl_queue_transfer_own(GstClQueue *queue, const GstClFrame *frame, GstClDirection direction,
                               gpointer pixels, gsize stride);
