/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Orders one element's commands. They run as they were given, also from one frame to the next, so
 * an algorithm needs one set of working memory however many frames are in flight.
 *
 * All frames' kernels are in one OpenCL queue. Each frame in flight has a slot, with a second queue
 * for its upload and download, which so overlap the other frames' kernels. Whoever waits for each
 * frame in turn never sees the slots.
 *
 * Calls that take a queue and no GError cannot fail on the spot. The first failure is kept for the
 * next wait, and makes later calls do nothing. What they return is then still safe to pass on, but
 * not to read. A queue is for one thread at a time, but for gst_cl_queue_await(). */
#pragma once

#include "cl/batch.h"
#include "cl/tiling.h"

#define GST_CL_MAX_SLOTS 9

typedef struct GstClQueue GstClQueue;
typedef struct GstClBuffer GstClBuffer;

typedef struct {
  GstClBatch batch;
  GArray *retired; /* of GstClHostBlock: memory that the slot's frame may still use */
} GstClSlot;

struct GstClQueue {
  GstClContext *context;
  GstClStorage storage; /* of the frames that its programs read and write */
  GstClTiling tiling;
  guint slot; /* that takes the commands now */

  /* private */
  GstClSlot slots[GST_CL_MAX_SLOTS];
  guint n_slots;
  cl_command_queue handle;
  GHashTable *programs; /* belongs to launch.c */
  GstClBuffer *scratch; /* belongs to memory/buffer.c, which also sets the next */
  void (*release_scratch)(GstClBuffer *scratch);
};

GstClQueue *gst_cl_queue_new(GstClContext *context, GstClStorage storage, guint slots,
                             GError **error);

/* Every slot that was submitted has been awaited, and all that was reserved has been released. */
void gst_cl_queue_free(GstClQueue *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClQueue, gst_cl_queue_free)

/* Waits for every command so far, and reports the first failure since the last wait. Whatever it
 * returns, those commands have stopped using the host's memory. It stalls the frames in flight, so
 * it is for configuring and for rare events. */
gboolean gst_cl_queue_wait(GstClQueue *self, GError **error);

/* A frame in flight: enter a slot whose last frame is done with, give commands, submit them, and
 * await the slot, from any thread. */
void gst_cl_queue_enter(GstClQueue *self, guint slot);
void gst_cl_queue_submit(GstClQueue *self);
gboolean gst_cl_queue_await(GstClQueue *self, guint slot, GError **error);

/* For the files beside this one. */

void gst_cl_queue_add(GstClQueue *self, const GstClCommand *command);

/* Where the failure for the next wait goes; it is set if there was one already. */
static inline GError **gst_cl_queue_error(GstClQueue *self) {
  return &self->slots[self->slot].batch.error;
}

/* Takes a block, or with only `pinned` set any memory object, and frees it once no frame needs it.
 */
void gst_cl_queue_retire(GstClQueue *self, GstClHostBlock *block);
