/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Calls that are on their way out: see memory/buffer.h and launch.h for what replaces them. */
#pragma once

#include "cl/launch.h"

#define GST_CL_SCRATCH "scratch"
#define gst_cl_queue_program(queue, file, options)                                                 \
  gst_cl_program(queue, file, &(queue)->format, options)
#define gst_cl_patches(queue) gst_cl_patches_of(queue, &(queue)->format)
GstClBuffer *gst_cl_queue_buffer(GstClQueue *self, const gchar *name, gsize size);
const GstClFrame *gst_cl_queue_frame(GstClQueue *self, const gchar *name);
void gst_cl_legacy_clear(GstClQueue *self);
