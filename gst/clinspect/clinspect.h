/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For applications that read results. Those that run kernels of their own add opencl.h.
 *
 * Call gst_init() first. Every function is for any thread. */
#pragma once

#include <gst/gst.h>

#include "api.h"

G_BEGIN_DECLS

/**
 * GST_CL_RESULTS_META:
 *
 * The name of the #GstCustomMeta that carries a frame's results.
 */
#define GST_CL_RESULTS_META "GstClInspectMeta"

/**
 * GST_CL_RESULT_NAME:
 *
 * The name of a result's #GstStructure, on a buffer and in an element message.
 */
#define GST_CL_RESULT_NAME "clinspect-result"

/**
 * gst_cl_register_elements:
 * @plugin: (nullable): %NULL in an application
 *
 * Registers every element, without touching OpenCL. An application that calls this needs no plugin
 * file.
 *
 * Returns: whether all were registered
 */
GST_CL_API gboolean gst_cl_register_elements(GstPlugin *plugin);

/**
 * gst_cl_buffer_get_n_results:
 * @buffer: a frame
 *
 * Every analysing element adds a result to every frame, so 0 means not inspected, not clean.
 *
 * Returns: the number of results on @buffer
 */
GST_CL_API guint gst_cl_buffer_get_n_results(GstBuffer *buffer);

/**
 * gst_cl_buffer_get_result:
 * @buffer: a frame
 * @index: from 0, in pipeline order
 *
 * Returns: (transfer none) (nullable): the result, or %NULL past the last. It lasts until @buffer
 * is released or goes on to another element.
 */
GST_CL_API const GstStructure *gst_cl_buffer_get_result(GstBuffer *buffer, guint index);

/**
 * gst_cl_result_get_n_detections:
 * @result: from a buffer or a message
 *
 * Returns: the number of detections listed. The field "count" is larger if some were left out.
 */
GST_CL_API guint gst_cl_result_get_n_detections(const GstStructure *result);

/**
 * gst_cl_result_get_detection:
 * @result: from a buffer or a message
 * @index: from 0, best first
 *
 * Returns: (transfer none) (nullable): the detection, which @result owns, or %NULL past the last
 */
GST_CL_API const GstStructure *gst_cl_result_get_detection(const GstStructure *result, guint index);

G_END_DECLS
