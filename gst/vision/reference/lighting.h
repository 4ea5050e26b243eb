/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures how a frame's light differs from its reference's.
 *
 * The reference is brought into the frame's light and not the reverse, so that defects keep their
 * contrast, noise is not amplified, and what the camera clips is clipped in the reference too. */
#pragma once

#include "vision/reference/align.h"

#define GST_CL_UNIT_GAIN (1 << 14)

/* frame = reference x gain / GST_CL_UNIT_GAIN + offset */
typedef struct {
  gint gain, offset;
} GstClLight;

#define GST_CL_SAME_LIGHT ((GstClLight){GST_CL_UNIT_GAIN, 0})

/* Fits the inspected area, and waits for the queue. A frame that is under half or over twice as
 * bright as the reference has no change of light to excuse it, and gets GST_CL_SAME_LIGHT. */
gboolean gst_cl_measure_light(GstClQueue *queue, const GstClFrame *frame,
                              const GstClFrame *reference, const GstClShifts *shifts,
                              GstClLight *light, GError **error);
