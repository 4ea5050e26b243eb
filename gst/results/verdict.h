/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's verdict, from all its results. Reports, the overlay and applications all ask here. */
#pragma once

#include "clinspect/clinspect.h"

/* A report's part in the verdict, which it leaves on the buffer for those behind it: how many
 * faults the results so far may have together, and why the frame must not pass, or NULL. An earlier
 * report's doubt stays. */
gboolean gst_cl_buffer_has_policy(GstBuffer *buffer, gint allowed, const gchar *doubt);
void gst_cl_buffer_set_policy(GstBuffer *writable, gint allowed, const gchar *doubt);

/* For a buffer that has inherited the first results of `from`. */
void gst_cl_buffer_inherit_policy(GstBuffer *buffer, GstBuffer *from);

/* Makes it final whether the faults so far are forgiven, as at a job's two ends: its `allowed` is
 * for its own results alone. Takes the buffer, and returns it or a copy. */
GstBuffer *gst_cl_buffer_settle_faults(GstBuffer *buffer);

/* Whether a frame is nothing to learn from: it is marked as corrupt, or an earlier element is blind
 * on it or has broken a rule, as with clfixture's blank for a missing part. */
gboolean gst_cl_buffer_is_doubted(GstBuffer *buffer);

/* Whether the detections of a result count against the frame. */
gboolean gst_cl_result_lists_faults(const GstStructure *result);
