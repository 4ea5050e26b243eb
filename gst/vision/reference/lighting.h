/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures how a frame's light differs from its reference's. What it finds stays on the device, for
 * kernels to read through kernels/reference/light.h.
 *
 * The reference is brought into the frame's light and not the reverse, so that defects keep their
 * contrast, noise is not amplified, and what the camera clips is clipped in the reference too. */
#pragma once

#include "vision/reference/reference.h"

/* A zeroed one is ready. */
typedef struct {
  GstClBuffer totals, fit;
  GstClBuffer blocks, changes[2];
  gint turn;
  gboolean remembers; /* the blocks' last lights. Unset it when they no longer apply */
} GstClLighting;

/* Returns the buffer with a GstClLightFit, for the pixels of the bit plane `area`. A frame that is
 * under half or over twice as bright as the reference has no change of light to excuse it, and gets
 * a gain of 1. */
GstClBuffer *gst_cl_light_frame(GstClLighting *self, GstClQueue *queue, const GstClFrame *frame,
                                const GstClFrame *reference, GstClShifts shifts,
                                const GstClBuffer *area, GstClLightRound round);

/* Returns the buffer with a GstClLight for each block. The lights of the previous call guide the
 * fit. */
GstClBuffer *gst_cl_light_blocks(GstClLighting *self, GstClQueue *queue, const GstClFrame *frame,
                                 const GstClFrame *reference, GstClShifts shifts, gint threshold);

void gst_cl_lighting_clear(GstClLighting *self);
