/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds how a frame is shifted against a reference: coarse to fine for the whole frame, then in
 * tiles. The shifts stay on the device, for kernels to read through kernels/reference/shifts.h. */
#pragma once

#include "cl/queue.h"

#define GST_CL_MAX_ALIGN 64
#define GST_CL_MAX_TILES 16

typedef struct {
  GstClBuffer *buffer; /* begins with the whole frame's shift, a cl_int2 */
  gint tiles;          /* along each side; 0 if nothing is shifted */
} GstClShifts;

#define GST_CL_SHIFTS(shifts) GST_CL_BUFFER((shifts)->buffer), GST_CL_INT((shifts)->tiles)

GstClShifts gst_cl_no_shifts(GstClQueue *queue);

/* Searches up to `limit` pixels each way. The queue keeps the reference's pyramid, and `levels`
 * says how much of it is made: set that to 0 whenever the reference changes. */
GstClShifts gst_cl_align(GstClQueue *queue, const GstClFrame *frame, const GstClFrame *reference,
                         gint *levels, gint limit, gint tiles);
