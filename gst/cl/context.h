/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An OpenCL context on one device, shared by the elements of a pipeline. Thread-safe. */
#pragma once

#include "cl/device.h"
#include "clinspect/opencl.h"

typedef struct GstClDispatcher GstClDispatcher;

struct _GstClContext {
  GstObject parent;

  /* Set by open.c, and constant afterwards. */
  cl_context handle;
  GstClDevice device;
  gboolean has_grey_images;       /* CL_R with 8 and 16 bits */
  gboolean wrapped;               /* the application made `handle` */
  cl_command_queue mapping_queue; /* only maps and unmaps pinned memory */
  GstClDispatcher *dispatcher;
  void (*free_dispatcher)(GstClDispatcher *dispatcher);

  gsize images_tested;        /* for g_once_init_enter() */
  const gchar *image_options; /* for programs on images, once they have been tested */

  GHashTable *programs; /* belongs to program.c */
  guint64 transfers[2]; /* by GstClDirection, under the object lock */
};

typedef enum { GST_CL_UPLOAD, GST_CL_DOWNLOAD } GstClDirection;

/* Makes an in-order queue. */
cl_command_queue gst_cl_context_new_queue(GstClContext *self, GError **error);

/* Adds a frame to the "uploads" or "downloads" property. */
void gst_cl_context_count_transfer(GstClContext *self, GstClDirection direction);
