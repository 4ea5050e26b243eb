/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's verdict, from all its results. Reports, the overlay and applications all ask here. */
#pragma once

#include "clinspect/clinspect.h"

/* A report's part in the verdict, which it leaves on the buffer for those behind it: how many
 * faults the results so far may have together, and why the frame must not pass, or NULL. */
gboolean gst_cl_buffer_has_terms(GstBuffer *buffer, gint allowed, const gchar *doubt);
void gst_cl_buffer_set_terms(GstBuffer *writable, gint allowed, const gchar *doubt);

/* Whether the detections of a result count against the frame. */
gboolean gst_cl_result_lists_faults(const GstStructure *result);
