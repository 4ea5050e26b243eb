/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For applications that run their own OpenCL kernels on a pipeline's frames.
 *
 * Call gst_init() first. Every function is for any thread. */
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <gst/gst.h>

#include "api.h"

G_BEGIN_DECLS

/* The type of the GstContext that elements ask for. */
#define GST_CL_CONTEXT_TYPE "gst.cl.context"

/* An OpenCL context on one device. Its read-only properties are "device-name", and "uploads" and
 * "downloads", which count the frames copied so far. */
#define GST_TYPE_CL_CONTEXT (gst_cl_context_get_type())
GST_CL_API G_DECLARE_FINAL_TYPE(GstClContext, gst_cl_context, GST, CL_CONTEXT, GstObject)

/* Keeps its own reference to `handle`, of which `device` must be a member. Unref the result. */
GST_CL_API GstClContext *gst_cl_context_new_wrapped(cl_context handle, cl_device_id device,
                                                    GError **error);

/* Makes what gst_element_set_context() takes, to give `context` to a pipeline or an element before
 * it starts. A persistent one is still there after a return to the NULL state. Unref the result. */
GST_CL_API GstContext *gst_cl_context_to_gst_context(GstClContext *context, gboolean persistent);

/* A frame's grey or luma pixels on the device, complete, for kernels to read. */
typedef struct {
  cl_mem mem; /* a CL_R image2d of unsigned integers, or a buffer */
  gint width, height;
  gint bits;   /* 8 or 16 */
  gsize pitch; /* bytes from row to row in a buffer */
} GstClView;

/* Gives the frame in `sample` as a `type`, CL_MEM_OBJECT_IMAGE2D or CL_MEM_OBJECT_BUFFER, in
 * `context`. Nothing is copied if an element left it there in that storage; any other frame is
 * copied through the host. The view holds the sample's buffer, so its pixels stay as they are, even
 * after the pipeline has gone. */
GST_CL_API GstClView *gst_cl_view_new(GstClContext *context, GstSample *sample,
                                      cl_mem_object_type type, GError **error);

/* Wait for the commands that read the view first: the next frame may overwrite it at once. */
GST_CL_API void gst_cl_view_free(GstClView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClView, gst_cl_view_free)

G_END_DECLS
