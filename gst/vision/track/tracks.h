/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tracker's state, which its files share. Costs are negative logarithms of likelihoods,
 * and velocities are in pixels a frame. */
#pragma once

#include "vision/track/tracker.h"

#define GST_CL_BELT_SPEEDS 8
#define GST_CL_SLOW 30   /* a speed that any belt is thought capable of */
#define GST_CL_JUMPING 7 /* the prior cost of a velocity that is new to the belt */
/* So many more crossings one way than the other give a belt its direction. */
#define GST_CL_ONE_WAY 3

typedef struct {
  gint number;
  GstClBox box;       /* when it was last seen */
  GstClVector moved;  /* since then, as expected */
  GstClVector travel; /* from its first detection to its last */
  GstClVector velocity, acceleration;
  gdouble age;   /* frames since it was seen */
  gdouble drift; /* pixels by which `moved` may be off, as nothing showed the belt's motion */
  gint missed;   /* updates since it was seen */
  gint match;    /* its detection in this frame, or -1 */

  gboolean measured;    /* it was seen twice, so the velocity is its own */
  gboolean has_moved;   /* further than noise would take it */
  gboolean independent; /* it does not move with the belt */
  gboolean was_whole;   /* once, the frame's edge did not cut it */
  gboolean is_fragment; /* it came off another track */
  gboolean is_gone;     /* it has left the view, and cannot be followed out there */

  gint origin;         /* the side of the line on which it began: -1 or 1 */
  gboolean entered;    /* it began near the frame's edge */
  gboolean approached; /* the line */
  gboolean was_lost;   /* it is back after so long that it may be another */
  gboolean counted;    /* it has had its crossing */
  gboolean seen_past;  /* it has been in sight at that crossing or since */
  gboolean taken_back; /* over the line, against the belt's direction */
  const gchar *doubt;  /* why it must not pass, or NULL */
} GstClTrack;

/* The motion that most parts share. */
typedef struct {
  gboolean is_known, has_stood;
  GstClVector velocity;
  GstClVector change;            /* of that, in the last frame */
  GstClVector acceleration;      /* the same if it was steady, or else 0 */
  GstClVector odometer, heading; /* its recent travel, and that as a unit vector or 0 */
  struct {
    GstClVector velocity;
    GstClVector next; /* the one that followed it last time */
    gboolean repeated;
  } speeds[GST_CL_BELT_SPEEDS]; /* earlier ones, the latest first */
  GstClVector start;            /* the velocity with which it last started from rest */
  GstClVector other;            /* that of a recent independent part, or 0 */
  guint64 other_frame;
  gdouble top_speed;
  gdouble backed_up;  /* pixels by which it is behind the furthest that it has been */
  gdouble noise;      /* of positions, in pixels */
  gdouble unobserved; /* frames since a part showed the motion */

  /* Evenly spaced parts also fit a velocity that is greater by `alias`, at `alias_cost` more. */
  GstClVector alias;
  gdouble alias_cost;
  gint ambiguous_for;    /* frames */
  gint on_probation_for; /* frames, after a jump to a new velocity */
  gint steps_alike;      /* frames in a row that a standing belt and a running one both fit */

  gboolean was_surprised, had_unexplained_part; /* in the last frame */
  gint unsure_for;                              /* frames in which no crossing is trusted */
} GstClBelt;

/* One explanation of a frame. */
typedef struct {
  GstClVector shift; /* how much further the belt went than expected */
  gdouble prior;     /* the cost of that */
  gdouble cost;      /* with that of the matching */
  GArray *tracks;    /* of gint: each detection's track, or -1 */
} GstClHypothesis;

/* A track and a detection that may be one part. */
typedef struct {
  gdouble rank; /* its cost, less some of that of leaving both alone. First, to sort by */
  gdouble cost;
  guint track, detection;
  gboolean shows_shift;
} GstClMatch;

/* A shift that is worth trying. */
typedef struct {
  gdouble prior; /* first, to sort by */
  GstClVector shift;
} GstClShift;

struct GstClTracker {
  GstClTrackerSettings settings;
  GstClTrackerCounts counts;
  GArray *tracks, *crossings;
  GstClBelt belt;
  guint64 frames;      /* since the start, or an interruption */
  gdouble empty_steps; /* since the last detection */
  guint vanished;      /* the parts that went out of sight at that time */
  gdouble usual_steps; /* those of the last update */
  gint one_way_count;  /* recent crossings, each with the sign of its direction */

  /* During an update. */
  GstClTrackedDetection *detections;
  guint count;
  gdouble steps;
  gboolean was_unobserved; /* the belt, in the last frame */
  gboolean has_rival;      /* another motion explains the frame nearly as well */
  gboolean misread;        /* tracks may have changed parts */
  gboolean after_gap;      /* more frames than usual are missing before this one */
  GstClHypothesis best, candidate;
  GArray *pairs, *shifts;
};

static inline GstClTrack *gst_cl_track_at(const GstClTracker *self, guint index) {
  return &g_array_index(self->tracks, GstClTrack, index);
}

#define GST_CL_FOR_EACH_TRACK(self, track)                                                         \
  for (GstClTrack * (track) = gst_cl_track_at(self, 0);                                            \
       (track) < gst_cl_track_at(self, (self)->tracks->len); (track)++)

/* -1 before the line's coordinate, and 1 from it on. */
static inline gint gst_cl_side_of(const GstClTracker *self, GstClVector point) {
  return gst_cl_dot(point, self->settings.normal) >= self->settings.line ? 1 : -1;
}

/* The side from which parts come, or 0 if that is not known, or both. */
static inline gint gst_cl_upstream_side(const GstClTracker *self) {
  if (ABS(self->one_way_count) < GST_CL_ONE_WAY)
    return 0;
  return self->one_way_count > 0 ? -1 : 1;
}

/* The same, or else the side from which the belt has lately run. */
static inline gint gst_cl_likely_upstream_side(const GstClTracker *self) {
  if (gst_cl_upstream_side(self))
    return gst_cl_upstream_side(self);
  return gst_cl_dot(self->belt.heading, self->settings.normal) > 0 ? -1 : 1;
}

static inline gint gst_cl_count_up(gint *number) {
  return *number = *number % G_MAXINT + 1;
}

#define GST_CL_MISTAKEN                                                                            \
  "A part was out of sight while the belt's motion changed, so this one may have been taken for "  \
  "another."
#define GST_CL_RETURNED "The belt has reversed, and this part may have been inspected already."

/* matching.c */

/* Fills in the tracks and the cost for the hypothesis's shift and prior. The cost is infinite if
 * it would be above `limit`, or if no track shows that shift. */
void gst_cl_match(GstClTracker *self, GstClHypothesis *hypothesis, gdouble limit);

/* motion.c */

/* Leaves the likeliest hypothesis in `best`. Returns whether it shows that earlier frames were
 * misread. */
gboolean gst_cl_choose_motion(GstClTracker *self);

/* Updates the belt from the matched tracks. Returns how much further it went than expected. */
GstClVector gst_cl_learn_motion(GstClTracker *self);

/* confusion.c */

/* Updates `unsure_for`, once the tracks have their matches and before they follow them. */
void gst_cl_watch_for_confusion(GstClTracker *self);

/* crossings.c */

/* Adds the crossings of the tracks as they are now. With `final`, none is put off. */
void gst_cl_list_crossings(GstClTracker *self, gboolean final);

/* Adds one that stands for any number of parts. */
void gst_cl_list_unseen_parts(GstClTracker *self, const gchar *why);
