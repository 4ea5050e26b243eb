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
} GstClFrozen;

gboolean gst_cl_frozen_test(GstClFrozen *self, const GstVideoFrame *frame);
