/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each part that passes the line is listed once, in its order, whether it was seen there or not.
 *
 * A hidden part may come back and be inspected, and a new one may turn out to be standing still.
 * So their crossings are put off, but only until a part behind them crosses. */
#include "vision/measure/median.h"
#include "vision/track/boxes.h"

#define LOST "The part was lost from sight before it could be inspected."
#define LATE "The part was first seen past the line."

typedef enum {
  NOT_DUE,
  DUE_IF_OVERTAKEN,
  DUE,
} Urgency;

/* How far past the line the track is now, in the direction of rising coordinates. */
static gdouble offset_of(const GstClTracker *self, const GstClTrack *track) {
  return gst_cl_dot(track->box.centre + track->moved, self->settings.normal) - self->settings.line;
}

static gboolean has_crossed(const GstClTracker *self, const GstClTrack *track) {
  return gst_cl_side_of(self, track->box.centre + track->moved) != track->origin;
}

/* Positive away from the line, on the side where the track began. */
static gdouble outwards(const GstClTracker *self, const GstClTrack *track, GstClVector vector) {
  return track->origin * gst_cl_dot(vector, self->settings.normal);
}

static gboolean began_past_the_line(const GstClTracker *self, const GstClTrack *track) {
  if (!track->independent && self->belt.other == 0 && track->origin == gst_cl_upstream_side(self))
    return FALSE;
  const GstClVector heading = track->independent ? track->velocity : self->belt.heading;
  return !track->approached && outwards(self, track, heading) > gst_cl_length(heading) / 4;
}

static Urgency urgency_if_seen(const GstClTracker *self, const GstClTrack *track) {
  if (has_crossed(self, track))
    return DUE;
  if (!began_past_the_line(self, track) || track->is_fragment)
    return NOT_DUE;
  if (track->has_moved)
    return outwards(self, track, track->travel) > 0 ? DUE : NOT_DUE;
  if (track->measured)
    return track->independent || outwards(self, track, track->travel) < 2 ? NOT_DUE
                                                                          : DUE_IF_OVERTAKEN;
  /* At the edge, it may be coming the other way. */
  return self->belt.unobserved > 0 || !track->entered ? DUE_IF_OVERTAKEN : NOT_DUE;
}

static Urgency urgency_if_hidden(const GstClTracker *self, const GstClTrack *track) {
  const gboolean given_up = track->missed > self->settings.patience;
  if (has_crossed(self, track))
    return given_up ? DUE : DUE_IF_OVERTAKEN;
  if (track->is_fragment || (track->measured && !track->has_moved) ||
      gst_cl_track_stood_at_edge(self, track))
    return NOT_DUE;
  if (began_past_the_line(self, track))
    return given_up ? DUE : DUE_IF_OVERTAKEN;

  /* It is waited for at the line while it can be followed there. */
  const gboolean is_followed = outwards(self, track, track->velocity) < -0.1 ||
                               (!track->independent && self->belt.unobserved == 0);
  const gboolean backed_out = gst_cl_share_in_view(self, &track->box, track->moved) < 1 &&
                              track->moved != 0 && outwards(self, track, track->velocity) >= -0.1;
  return given_up && !is_followed && !backed_out ? DUE : NOT_DUE;
}

static Urgency urgency_of(const GstClTracker *self, const GstClTrack *track, gboolean final) {
  if (track->counted || track->is_gone)
    return NOT_DUE;
  if (track->missed == 0)
    return urgency_if_seen(self, track);
  const gboolean on_its_way = final && track->missed > self->settings.patience &&
                              outwards(self, track, track->velocity) < -0.1 && !track->is_fragment;
  return on_its_way ? DUE : urgency_if_hidden(self, track);
}

/* Parts on one belt share one speed here, so that the one in front is always first. */
static gdouble frames_since_line(const GstClTracker *self, const GstClTrack *track) {
  const GstClVector velocity = track->independent ? track->velocity : self->belt.velocity;
  return fabs(offset_of(self, track)) / MAX(fabs(gst_cl_dot(velocity, self->settings.normal)), 1);
}

/* Two parts that have run together are one detection, and the other's track hides in it. */
static gboolean hides_another(const GstClTracker *self, const GstClTrack *host) {
  GST_CL_FOR_EACH_TRACK(self, track) {
    if (track->missed > 0 && track->has_moved && !track->is_gone && track->drift == 0 &&
        gst_cl_box_contains(&host->box, track->box.centre + track->moved))
      return TRUE;
  }
  return FALSE;
}

static const gchar *find_doubt(const GstClTracker *self, const GstClTrack *track) {
  if (track->doubt)
    return track->doubt;
  const gboolean has_direction =
      gst_cl_upstream_side(self) || (!track->independent && self->belt.heading != 0);
  if (!track->entered && has_direction && track->origin != gst_cl_likely_upstream_side(self))
    return GST_CL_RETURNED;
  if (self->belt.unsure_for > 0 && self->belt.other == 0)
    return GST_CL_MISTAKEN;
  return hides_another(self, track) ? "The part has run into another."
                                    : gst_cl_tracker_get_ambiguity(self);
}

static void list_track(GstClTracker *self, GstClTrack *track) {
  GstClCrossing crossing = {frames_since_line(self, track), track->number};
  const gboolean crossed = has_crossed(self, track);
  if (track->missed == 0 && crossed && !track->was_lost) {
    self->detections[track->match].crossed = TRUE;
    crossing.total = 1;
    crossing.why = track->doubt = find_doubt(self, track);
    if (!crossing.why)
      self->one_way_count =
          CLAMP(self->one_way_count - track->origin, -2 * GST_CL_ONE_WAY, 2 * GST_CL_ONE_WAY);
  } else {
    crossing.why = track->missed > 0 || track->was_lost ? LOST : LATE;
    gst_cl_count_up(&self->counts.lost);
  }
  track->counted = TRUE;
  track->seen_past = track->missed == 0;
  if (!crossed && began_past_the_line(self, track))
    track->origin *= -1;
  g_array_append_val(self->crossings, crossing);
}

static gint longest_ago_first(gconstpointer a, gconstpointer b) {
  return gst_cl_compare_doubles(b, a);
}

void gst_cl_list_crossings(GstClTracker *self, gboolean final) {
  if (self->settings.normal == 0)
    return;
  gdouble latest = final ? -1 : INFINITY;
  GST_CL_FOR_EACH_TRACK(self, track) {
    if (urgency_of(self, track, final) == DUE)
      latest = fmin(latest, frames_since_line(self, track));
  }
  if (isinf(latest))
    return;

  const guint first = self->crossings->len;
  GST_CL_FOR_EACH_TRACK(self, track) {
    const Urgency urgency = urgency_of(self, track, final);
    if (urgency == DUE || (urgency == DUE_IF_OVERTAKEN && frames_since_line(self, track) > latest))
      list_track(self, track);
  }
  GstClCrossing *crossings = &g_array_index(self->crossings, GstClCrossing, first);
  const guint count = self->crossings->len - first;
  qsort(crossings, count, sizeof *crossings, longest_ago_first);
  for (guint i = 0; i < count; i++)
    crossings[i].total =
        crossings[i].total ? gst_cl_count_up(&self->counts.crossed) : self->counts.crossed;
}

void gst_cl_list_unseen_parts(GstClTracker *self, const gchar *why) {
  const GstClCrossing crossing = {.total = self->counts.crossed, .why = why};
  if (self->settings.normal != 0)
    g_array_append_val(self->crossings, crossing);
}
