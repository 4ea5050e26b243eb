/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells from a frame's results whether the line is still being watched. */
#pragma once

#include <gst/gst.h>

/* Why parts could cross unseen in this frame, or NULL. Its last result is the detector's. */
gchar *gst_cl_find_outage(GstBuffer *buffer);

/* Whether even the detections that it has do not show where parts are now. */
gboolean gst_cl_frame_is_misleading(GstBuffer *buffer);
