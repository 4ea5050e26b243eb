/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds how a frame is bent against a reference, beyond its shift and to a fraction of a pixel, and
 * bends either to fit the other. */
#pragma once

#include <gst/video/video.h>

#include "vision/reference/reference.h"

#define GST_CL_MAX_FLEX 32

/* A zeroed one is ready. It serves one reference. */
typedef struct {
  GstClBuffer pyramid, blocks[2], field;
  GstClFrame unused;  /* stands for an output that is not written */
  GstClShifts shifts; /* that the field was measured with */
  gint nodes_across, nodes_down;
  guint64 version; /* of the reference whose pyramid that is */
  gint levels;     /* that are made of it */
} GstClFlex;

/* `shifts` has no tiles. With `relights`, the frame's contrast may differ from the reference's. */
void gst_cl_flex_measure(GstClFlex *self, GstClQueue *queue, const GstClFrame *frame,
                         const GstClReference *reference, GstClShifts shifts, gint limit,
                         gboolean relights);

/* Bends a frame of the reference's, which the shift then lays under the measured frame. What comes
 * from beyond its border gets the range in `sides` (gst_cl_reference_sides()): its lowest level in
 * `lower`, and its highest in `upper`. Either may be NULL. */
void gst_cl_flex_bend(GstClFlex *self, GstClQueue *queue, const GstClFrame *in,
                      const GstClBuffer *sides, GstClFrame *lower, GstClFrame *upper);

/* The reverse, for the measured frame. It keeps its shift, and its border is replicated. */
void gst_cl_flex_straighten(GstClFlex *self, GstClQueue *queue, const GstClFrame *in,
                            GstClFrame *out);

/* The motions at the nodes, in 256ths of a pixel, once the frame's commands have run. */
typedef struct {
  const cl_int2 *nodes;
  gsize count;
} GstClFlexField;

GstClFlexField gst_cl_flex_read(GstClFlex *self, GstClQueue *queue);

/* Takes off each side of `box` as much as any node moves inwards from there. */
GstVideoRectangle gst_cl_flex_narrow(GstClFlexField field, GstVideoRectangle box);

void gst_cl_flex_clear(GstClFlex *self, GstClQueue *queue);
