/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clweb's frames overlap, so a detector sees what lies near a seam twice. This has it reported
 * once: by the frame in which it is further from the border.
 *
 * The two frames need not agree, and the second frame may never come. So what is left to the
 * next frame is remembered, and is reported from memory if that frame does not show it. */
#pragma once

#include "results/result.h"

/* Where a frame lies on the web. */
typedef struct {
  gint64 row;    /* of its first row */
  gint height;   /* as clweb made it */
  gint rows;     /* those that the camera took. Below them is their mirror image */
  gint overlap;  /* the last of them, which the next frame will begin with */
  gboolean last; /* it has no new rows, and only carries what was left to it */
} GstClWebFrame;

void gst_cl_web_frame_attach(const GstClWebFrame *frame, GstBuffer *writable);

/* What one element remembers of the frame before. All zeros at the start. */
typedef struct {
  GArray *boxes; /* of its detections that reach into the shared rows */
  gint64 end;    /* the row after its last */
} GstClSeams;

void gst_cl_seams_clear(GstClSeams *self);

/* If the buffer is from clweb, leaves `result` with the detections that are this frame's to report,
 * each with its "web-y". */
void gst_cl_seams_sort_out(GstClSeams *self, GstClResult *result, GstBuffer *buffer);

/* An array of structures with "x", "y", "width" and "height", or NULL. They are what the element of
 * the buffer's result `index` has seen in the shared rows, whichever frame reports it. */
const GValue *gst_cl_seams_get_shared(GstBuffer *buffer, guint index);

/* A serialized query that succeeds if an element downstream has left a detection to the next frame.
 */
GstQuery *gst_cl_seams_query_new(void);
gboolean gst_cl_seams_answer(const GstClSeams *self, GstQuery *query);
