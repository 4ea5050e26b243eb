/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An OpenCL context on one device, shared by the elements of a pipeline. Thread-safe. */
#pragma once

#include "cl/device.h"
#include "clinspect/opencl.h"

struct _GstClContext {
  GstObject parent;

  /* Constant after construction. */
  cl_context handle;
  GstClDevice device;
  gboolean has_grey_images; /* CL_R with 8 and 16 bits */
  gboolean wrapped;         /* the application made `handle` */

  gint turn_taken;      /* atomic */
  GHashTable *programs; /* belongs to program.c */
  guint64 transfers[2]; /* by GstClDirection, under the object lock */
};

typedef enum { GST_CL_UPLOAD, GST_CL_DOWNLOAD } GstClDirection;

GstClContext *gst_cl_context_new_for_device(const GstClDevice *device, GError **error);

/* Makes an in-order queue. */
cl_command_queue gst_cl_context_new_queue(GstClContext *self, GError **error);

/* A GPU's driver serves one call at a time, and threads that sleep on its lock for each call waste
 * much of its time. So threads take turns, each for all commands of a frame. This affects
 * only speed: whoever gets no turn within a few milliseconds goes on without. `held` is the
 * caller's note of whether it has the turn. */
void gst_cl_context_take_turn(GstClContext *self, gboolean *held);
void gst_cl_context_end_turn(GstClContext *self, gboolean *held);

/* Waits for `event`, which `queue` produced, without keeping a core busy for long, and lets others
 * have their turns meanwhile. Returns the event's final status. */
cl_int gst_cl_context_wait(GstClContext *self, cl_command_queue queue, cl_event event,
                           gboolean *held);

/* Adds a frame to the "uploads" or "downloads" property. */
void gst_cl_context_count_transfer(GstClContext *self, GstClDirection direction);
