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
 * gst_cl_element_apply:
 * @element: one of the plugin's, stopped or playing
 * @properties: a field for each property, with a value of its type or as text
 * @error: what is wrong with them
 *
 * Checks the properties together with the element's others, files included, and against the stream
 * if there is one. Then it sets all of them between two frames, or none.
 *
 * Returns: whether they were set
 */
GST_CL_API gboolean gst_cl_element_apply(GstElement *element, const GstStructure *properties,
                                         GError **error);

/**
 * GstClVerdict:
 * @GST_CL_VERDICT_UNKNOWN: nothing failed, but the frame has no result, or a blind or learning one
 * @GST_CL_VERDICT_PASS: every element has judged the frame, and none has found fault
 * @GST_CL_VERDICT_FAIL: a rule is broken, or there are more faults than allowed
 */
typedef enum { GST_CL_VERDICT_UNKNOWN, GST_CL_VERDICT_PASS, GST_CL_VERDICT_FAIL } GstClVerdict;

/**
 * gst_cl_buffer_get_verdict:
 * @buffer: a frame
 *
 * Behind a clreport, this is the verdict in its line. Without one, no fault is allowed.
 *
 * Returns: the verdict of all results on @buffer
 */
GST_CL_API GstClVerdict gst_cl_buffer_get_verdict(GstBuffer *buffer);

/**
 * gst_cl_buffer_get_reasons:
 * @buffer: a frame
 *
 * Returns: (transfer full) (array zero-terminated=1): why the verdict is not a pass, each with its
 * element's name; empty on a pass
 */
GST_CL_API gchar **gst_cl_buffer_get_reasons(GstBuffer *buffer);

/**
 * gst_cl_verdict_get_name:
 * @verdict: a verdict
 *
 * Returns: "pass", "fail" or "unknown"
 */
GST_CL_API const gchar *gst_cl_verdict_get_name(GstClVerdict verdict);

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
