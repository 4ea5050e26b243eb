/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells a person what to look for, and where. */
#pragma once

#include <gst/gst.h>

/* Adds texts for what a result holds against its frame, which includes `faults` detections. */
void gst_cl_explain(const GstStructure *result, gint faults, GPtrArray *reasons);
