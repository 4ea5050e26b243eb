/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a frame should look like: a picture, or what was learned from several. Its pixels live in
 * the queue, under fixed names; this struct says what they are. A zeroed one is empty. */
#pragma once

#include <gst/video/video.h>

#include "vision/reference/align.h"

#define GST_CL_MAX_EDGE_TOLERANCE 32

typedef enum {
  GST_CL_REFERENCE_EMPTY,
  GST_CL_REFERENCE_PICTURE,
  GST_CL_REFERENCE_LEARNING,
  GST_CL_REFERENCE_LEARNED,
} GstClReferenceState;

typedef struct {
  GstClReferenceState state;
  gint frames;         /* learned so far */
  gint pyramid_levels; /* for gst_cl_align() */

  /* private: what the band was last made for */
  gboolean has_band;
  gint hundredths, tolerance;
} GstClReference;

/* The three are one frame unless there is a tolerance or the reference was learned. */
typedef struct {
  const GstClFrame *centre, *low, *high;
} GstClBand;

/* Makes a copy of `frame` the reference. */
void gst_cl_reference_keep(GstClReference *self, GstClQueue *queue, const GstClFrame *frame);

/* Reads a picture or a saved reference, which must fit `stream`. Waits for the queue. */
gboolean gst_cl_reference_load(GstClReference *self, GstClQueue *queue, const gchar *path,
                               const GstVideoInfo *stream, GError **error);

/* Checks that a reference fits the queue's frames. `name` begins the message. */
gboolean gst_cl_reference_check_format(const GstClFormat *reference, const GstClQueue *queue,
                                       const gchar *name, GError **error);

/* Adds a frame, or starts afresh unless the state is LEARNING. Later frames are aligned with the
 * first, by gst_cl_align()'s `limit` and `tiles`. */
void gst_cl_reference_learn(GstClReference *self, GstClQueue *queue, const GstClFrame *frame,
                            gint limit, gint tiles);

/* Ends learning, and saves the reference unless `path` is NULL. */
gboolean gst_cl_reference_finish(GstClReference *self, GstClQueue *queue, const gchar *path,
                                 GError **error);

/* For a PICTURE or a LEARNED reference. Kernels run only if something has changed. */
GstClBand gst_cl_reference_band(GstClReference *self, GstClQueue *queue, gint sigma_hundredths,
                                gint tolerance);
