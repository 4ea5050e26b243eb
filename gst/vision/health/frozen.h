/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a frame on the host is the same as the one before, without keeping that one. */
#pragma once

#include <gst/video/video.h>

#define GST_CL_FROZEN_PROBES 16

/* All zeros at the start. */
typedef struct {
  gboolean has_previous;
  guint64 probes[GST_CL_FROZEN_PROBES]; /* hashes of short runs of pixels */
  gint noisy_frames;                    /* in a row, that changed most probes */
  gboolean has_whole;
  guint64 whole;
  gboolean has_shown_noise; /* at any time, for long enough that it was no chance */
  gint repeats;             /* in a row */
} GstClFrozen;

gboolean gst_cl_frozen_test(GstClFrozen *self, const GstVideoFrame *frame);

/* For a camera that compresses, once its keyframes alone have been tested. Other frames may repeat
 * a still scene exactly, and so may these if no noise ever gets through. */
gboolean gst_cl_frozen_keyframes(const GstClFrozen *self);
