/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows parts from frame to frame, and accounts for each one that passes a line.
 *
 * A frame goes through four steps, each with its file:
 *   motion.c     tries the ways in which the belt may have moved, and keeps the likeliest
 *   matching.c   pairs tracks with detections under one of them, and says how well that fits
 *   tracker.c    updates, starts and ends the tracks
 *   crossings.c  lists the parts that have passed the line, seen or not, in their order */
#pragma once

#include "vision/locate/pose.h"

typedef struct {
  GstClVector centre;
  GstClVector low, high; /* its first pixel, and the one after its last */
} GstClBox;

typedef struct {
  GstClBox box;

  /* Set by the tracker. */
  gint track;
  gboolean crossed;
} GstClTrackedDetection;

typedef struct {
  GstClVector size;     /* of the frame */
  gdouble max_distance; /* from where a part is expected; 0 is no limit */
  gint patience;        /* frames in a row for which a track may go unseen */
  GstClVector normal;   /* of the line: 1 or I, and 0 without a line */
  gdouble line;
} GstClTrackerSettings;

/* What is owed one line of the report. */
typedef struct {
  gdouble frames_ago;
  gint track;       /* 0 if it stands for parts that were never seen */
  gint total;       /* of the seen crossings, up to this one */
  const gchar *why; /* it must not pass: a static sentence, or NULL */
} GstClCrossing;

typedef struct {
  gint tracks;
  gint crossed;
  gint lost; /* parts that were not seen to cross */
} GstClTrackerCounts;

typedef struct GstClTracker GstClTracker;

GstClTracker *gst_cl_tracker_new(void);
void gst_cl_tracker_free(GstClTracker *self);

/* Takes a frame's detections. `steps` is the time since the last call, in frames. */
void gst_cl_tracker_update(GstClTracker *self, const GstClTrackerSettings *settings,
                           GstClTrackedDetection *detections, guint count, gdouble steps);

/* No frame may follow, so hidden parts are waited for no longer. */
void gst_cl_tracker_finish(GstClTracker *self);

/* The same, and the next frame has nothing to do with the last. The counts go on. */
void gst_cl_tracker_interrupt(GstClTracker *self);

/* Of GstClCrossing, in order. They collect until the caller empties the array. */
GArray *gst_cl_tracker_get_crossings(GstClTracker *self);

GstClTrackerCounts gst_cl_tracker_get_counts(const GstClTracker *self);

/* Why the last frame does not tell how the parts have moved, or NULL. */
const gchar *gst_cl_tracker_get_ambiguity(const GstClTracker *self);
