/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows parts from frame to frame, and says when each passes a line.
 *
 * Each track is expected where its own velocity takes it. Parts on a belt also stop and start
 * together, so a change of motion that explains several tracks at once is looked for before any is
 * matched. It is handed on to the tracks that are hidden, and new tracks start with the others'
 * velocity. Arrays of two are indexed by axis: x, then y. */
#pragma once

#include <glib.h>

typedef struct {
  gdouble centre[2];
  gdouble low[2], high[2]; /* the box: its first pixel, and the one after its last */

  /* Set by the tracker. */
  gint track;
  gboolean crossed;
} GstClSighting;

typedef struct {
  gint size[2];         /* of the frame */
  gdouble max_distance; /* from where a part is expected; 0 adapts to the part and its speed */
  gint patience;        /* frames in a row for which a track may go unseen */
  gint axis;            /* that the line cuts; -1 without a line */
  gdouble line;
} GstClTrackerSettings;

/* Zeroed, it is ready for use. */
typedef struct {
  gint last_track;
  gint crossings;
  gint lost; /* tracks that were out of sight when they reached the line, and stayed so */

  /* private */
  GArray *tracks, *pairs;
  gdouble velocity[2]; /* of most tracks, when there last were any */
  gdouble top_speed;   /* of that */
} GstClTracker;

/* Takes a frame's sightings. `steps` is the time since the last call, in frames. */
void gst_cl_tracker_update(GstClTracker *self, const GstClTrackerSettings *settings,
                           GstClSighting *sightings, guint count, gdouble steps);

/* Forgets the tracks and their motion. The numbers and the counts go on. */
void gst_cl_tracker_interrupt(GstClTracker *self);

/* Frees everything, and leaves it zeroed. */
void gst_cl_tracker_clear(GstClTracker *self);
