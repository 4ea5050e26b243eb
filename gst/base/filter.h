/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the OpenCL elements. It owns the context, negotiation, pools, transfers and the
 * result's carriers, so that an element is its properties and a function that launches kernels. */
#pragma once

#include "base/analyser.h"
#include "base/formats.h"

typedef struct {
  GstClQueue *queue;
  const GstClFrame *in;
  const GstClFrame *out; /* NULL when the input goes on */
  GstClResult *result;   /* set it to NULL with gst_cl_job_drop_result() to have none */
  GstBuffer *buffer;     /* for its timestamps */

  /* A blank frame is processed after each configure(), because drivers finish compiling and
   * allocating only in a kernel's first launch. It must leave no trace in the element. */
  gboolean rehearsal;
} GstClJob;

static inline void gst_cl_job_drop_result(GstClJob *job) {
  g_clear_pointer(&job->result, gst_cl_result_free);
}

typedef struct {
  GstClAnalyser parent;

  gchar *device;
  gint storage;

  GstClContext *context; /* written under the object lock */
  GstClStorage wanted_storage;

  /* From the caps. The queue, with all that it holds, lasts until their size or depth changes. */
  GstVideoInfo info;
  GstClOutput output;
  GstClQueue *queue;
  GstClUploader *uploader;
  GstAllocator *in_allocator, *out_allocator;
  gboolean configured;
} GstClFilter;

typedef struct {
  union {
    GstClTransformClass parent;
    GstClAnalyserClass analyser;
  };

  /* What goes out for a value of the "output" property. NULL: there is no such property, and the
   * input goes on. */
  GstClOutput (*classify_output)(gint value);

  /* Optional. Prepares for `self->info` and `self->queue`: reads files, fills constant buffers.
   * Runs after new caps, and after a GST_CL_CONFIGURED property was set. */
  gboolean (*configure)(GstClFilter *self, GError **error);

  /* Enqueues the frame's work. It waits only if it needs something back for the result; the base
   * class waits for the rest. */
  gboolean (*process)(GstClFilter *self, GstClJob *job, GError **error);

  /* Optional. The queue is about to be freed, with everything that the element kept in it. */
  void (*release)(GstClFilter *self);
} GstClFilterClass;

#define GST_TYPE_CL_FILTER (gst_cl_filter_get_type())
GType gst_cl_filter_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClFilter, gst_object_unref)

#define gst_cl_filter_class_set_kind gst_cl_analyser_class_set_kind
