/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts the frames that never arrived, from those that did. There are three kinds of evidence: the
 * results' own numbers, buffer offsets, and timestamps at a fixed rate. The highest count wins. */
#pragma once

#include <gst/gst.h>

#define GST_CL_NUMBERED_RESULTS 16

/* All zeros at the start. */
typedef struct {
  gdouble period; /* in nanoseconds; 0 without a fixed rate */
  gdouble jitter; /* how far recent frames were off the beat, in periods */
  guint intervals;
  gboolean offsets_count_frames;

  gboolean has_previous;
  GstClockTime pts, duration;
  guint64 offset;
  guint64 gaps; /* frames since then that were left out on purpose */
  struct {
    guint element; /* a hash of its name */
    guint64 number;
  } results[GST_CL_NUMBERED_RESULTS];
} GstClMissed;

/* The GAP event for a frame that was judged and does not go on. Any other element's GAP is a loss.
 */
GstEvent *gst_cl_gap_new(GstBuffer *frame, const GstSegment *segment);

/* To be shown every serialized event. */
void gst_cl_missed_note_event(GstClMissed *self, GstEvent *event);

/* The frames that were lost between the previous buffer and this one. */
guint64 gst_cl_missed_count(GstClMissed *self, GstBuffer *buffer);
