/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For suites that call the library's internals, and so have no element to read the environment. */
#pragma once

#include "cl/open.h"
#include "cl/queue.h"
#include "support.h"

/* A queue, with a context of its own, as GST_CL_DEVICE and GST_CL_STORAGE ask. */
static inline GstClQueue *queue_new(void) {
  const gboolean image = g_strcmp0(g_getenv("GST_CL_STORAGE"), "image") == 0;
  GstClDevice device;
  gst_cl_debug_init();
  fail_unless(gst_cl_device_pick(&device, gst_cl_device_selector(NULL), NULL));
  g_autoptr(GstClContext) context = gst_cl_context_new_for_device(&device, NULL);
  return gst_cl_queue_new(context, image ? GST_CL_STORAGE_IMAGE : GST_CL_STORAGE_BUFFER, 1, NULL);
}
