/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds how a frame is shifted against a reference: coarse to fine for the whole frame, then in
 * tiles. The shifts stay on the device, for kernels to read through kernels/reference/shifts.h. */
#pragma once

#include "vision/reference/reference.h"

#define GST_CL_MAX_ALIGN 64
#define GST_CL_MAX_TILES 16

/* A zeroed one is ready. It serves one reference. */
typedef struct {
  GstClBuffer shifts, totals, pyramid;
  guint64 version; /* of the reference whose pyramid that is */
  gint levels;     /* that are made of it */
} GstClAlignment;

typedef struct {
  gint limit; /* pixels each way */
  gint tiles;
  gboolean rough; /* flex will correct a pixel's error, so only some of the rows are searched */
} GstClAlignSettings;

GstClShifts gst_cl_align(GstClAlignment *self, GstClQueue *queue, const GstClFrame *frame,
                         const GstClReference *reference, GstClAlignSettings settings);

void gst_cl_alignment_clear(GstClAlignment *self);
