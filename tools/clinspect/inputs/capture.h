/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a frame over from a camera: makes it safe to keep, and stamps it with its time. */
#pragma once

#include <gst/base/gstbasesink.h>

/* All zeros at the start. */
typedef struct {
  GstBufferPool *copies;
  gsize size;                /* of each of them */
  GstBufferPool *known_pool; /* the last one that a frame came from */
  gboolean is_unlimited;     /* that pool makes as many buffers as are needed */

  GMutex lock;
  GstAllocator *allocator; /* under the lock, as is the next */
  gboolean is_allocator_new;
} Capture;

/* From now on, frames are written or copied into this allocator's memory. Any thread. */
void capture_set_allocator(Capture *capture, GstAllocator *allocator);

/* Answers a source's allocation query. */
void capture_propose_allocation(Capture *capture, GstQuery *query);

/* Takes `frame`, which is arriving at `sink`. The one that it returns is stamped with the time of
 * its exposure if a live source tells that, and else with the present. */
GstBuffer *capture_take(Capture *capture, GstBuffer *frame, GstBaseSink *sink, gboolean is_live);

/* The allocator stays. */
void capture_clear(Capture *capture);
