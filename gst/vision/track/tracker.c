/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The life of a track. With a line, it outlasts its part's detections: a hidden part still owes a
 * crossing, and one that has had its crossing must not get a second when it comes back. */
#include "vision/track/boxes.h"

/* These bound memory and work. */
#define MAX_HIDDEN 256
#define MAX_GONE 16

#define OTHER_FRAMES 50 /* for which an independent part is remembered */

static gboolean moves_with_belt(const GstClTracker *self, const GstClTrack *track) {
  return gst_cl_length(track->velocity - self->belt.velocity) <
         gst_cl_track_tolerance(self, track) + 0.05 * gst_cl_length(self->belt.velocity);
}

/* It ends with this frame, and owes nothing. */
static void forget(GstClTrack *track) {
  track->is_gone = TRUE;
  track->counted = FALSE;
}

/* Tracks that are seen */

/* A part that has had its crossing is before the line again only if the belt was seen to take it
 * there. Otherwise this may as well be the next part, which must not slip by. */
static void reopen_if_back(const GstClTracker *self, GstClTrack *track, const GstClBox *box) {
  if (!track->counted || gst_cl_side_of(self, box->centre) != track->origin)
    return;
  const gboolean leapt = (track->independent || self->was_unobserved) &&
                         gst_cl_side_of(self, track->box.centre) != track->origin &&
                         gst_cl_length(box->centre - track->box.centre) > gst_cl_box_size(box) / 2;
  if (!track->seen_past) {
    track->counted = FALSE;
  } else if (track->drift > 0 || leapt || self->misread) {
    track->counted = FALSE;
    track->doubt = GST_CL_RETURNED;
  }
}

/* Whatever its track has been through, a part that passes the line in the belt's direction gets a
 * crossing, unless it has had one and been taken back. */
static void reopen_if_crossing(const GstClTracker *self, GstClTrack *track, const GstClBox *box) {
  const gint side = gst_cl_side_of(self, track->box.centre);
  if (!track->counted || side == gst_cl_side_of(self, box->centre))
    return;
  const gint upstream = gst_cl_likely_upstream_side(self);
  const gboolean forwards = side == (track->independent ? track->origin : upstream);
  if (forwards && (track->seen_past || track->missed == 0) && !track->taken_back) {
    track->doubt = track->seen_past ? GST_CL_RETURNED : track->doubt;
    track->counted = track->seen_past = FALSE;
    track->origin = side;
  }
  track->taken_back = !forwards;
}

static void follow(GstClTracker *self, GstClTrack *track) {
  GstClTrackedDetection *detection = &self->detections[track->match];
  const GstClVector move =
      track->moved + gst_cl_track_residual(self, track, &detection->box, track->moved);
  const GstClVector before = track->velocity;
  if (track->missed == 0 || track->independent)
    track->velocity = move / track->age;
  if (track->measured)
    track->acceleration = (track->velocity - before) / track->age;
  if (gst_cl_length(self->belt.velocity) + gst_cl_length(track->velocity) > 2)
    track->independent = track->missed == 0 ? !moves_with_belt(self, track) : track->independent;
  if (!track->independent && self->belt.is_known && self->belt.unobserved == 0)
    track->velocity = self->belt.velocity;
  if (track->independent && gst_cl_length(track->velocity) > 2) {
    self->belt.other = track->velocity;
    self->belt.other_frame = self->frames;
  }

  track->travel += move;
  const gdouble noise = MAX(gst_cl_box_size(&detection->box) / 8, 4);
  track->has_moved |= gst_cl_length(track->travel) > noise;
  const gdouble inwards = -track->origin * gst_cl_dot(track->travel, self->settings.normal);
  track->approached |= inwards > (track->was_whole ? noise : -1);
  track->was_lost = self->misread || track->missed > self->settings.patience ||
                    (track->missed > 0 && self->belt.unobserved > 0 &&
                     gst_cl_length(move - track->moved) > gst_cl_box_size(&detection->box));
  if (track->missed > self->settings.patience)
    track->number = gst_cl_count_up(&self->counts.tracks);
  track->measured = TRUE;
}

static void take_detection(GstClTracker *self, GstClTrack *track) {
  GstClTrackedDetection *detection = &self->detections[track->match];
  detection->track = track->number;
  track->box = detection->box;
  track->seen_past |= track->counted;
  track->was_whole |= !gst_cl_box_is_cut(self, &track->box);
  track->moved = track->age = track->drift = track->missed = 0;
}

/* Tracks that are hidden */

/* The prongs of a fork enter the view as two detections, and then join. And a part that is
 * long overdue is not where another one is. */
static gboolean has_rejoined(const GstClTracker *self, const GstClTrack *track) {
  const gboolean was_a_piece = track->missed == 1 ? !track->was_whole || track->is_fragment
                                                  : !track->was_whole && self->belt.is_known;
  if (!was_a_piece && !(track->counted && track->missed > self->settings.patience))
    return FALSE;
  for (guint i = 0; i < self->count; i++)
    if (gst_cl_box_contains(&self->detections[i].box, track->box.centre + track->moved))
      return TRUE;
  return FALSE;
}

static void coast(const GstClTracker *self, GstClTrack *track, GstClVector shift) {
  const gboolean follows_belt = !track->independent && self->belt.unobserved == 0;
  track->missed = MIN(track->missed + MAX(self->steps / self->usual_steps, 1), G_MAXINT / 2);
  if (!track->independent)
    track->moved += shift;
  if (follows_belt) {
    track->velocity = self->belt.velocity;
  } else {
    const gdouble most = gst_cl_box_size(&track->box) / 2;
    track->drift =
        MIN(track->drift + 0.05 * self->steps * (gst_cl_length(track->velocity) + 1), most);
  }
  if (!track->is_gone && has_rejoined(self, track))
    forget(track);
}

/* A part that has crossed is followed beyond the frame for as long as others show the belt. */
static void notice_exit(const GstClTracker *self, GstClTrack *track) {
  if (track->missed <= self->settings.patience)
    return;
  if (gst_cl_share_in_view(self, &track->box, track->moved) == 0)
    track->is_gone |= !track->counted || track->drift > 0 ||
                      gst_cl_length(track->moved) > gst_cl_length(self->settings.size);
  else if (gst_cl_track_stood_at_edge(self, track))
    track->is_gone = TRUE;
}

/* Those that are gone and counted stay, to know them again if the belt brings them back. The oldest
 * tracks go first. */
static void end_tracks(GstClTracker *self) {
  guint hidden = 0, gone = 0, kept = 0;
  GST_CL_FOR_EACH_TRACK(self, track) {
    notice_exit(self, track);
    gone += track->is_gone && track->counted;
    hidden += !track->is_gone && track->missed > self->settings.patience;
  }
  gboolean dropped = FALSE;
  GST_CL_FOR_EACH_TRACK(self, track) {
    gboolean ends = FALSE;
    if (track->is_gone) {
      ends = !track->counted || gone-- > MAX_GONE;
    } else if (track->missed > self->settings.patience) {
      ends = self->settings.normal == 0 || hidden-- > MAX_HIDDEN;
      dropped |= ends && !track->counted;
    }
    if (!ends)
      *gst_cl_track_at(self, kept++) = *track;
  }
  g_array_set_size(self->tracks, kept);
  if (dropped)
    gst_cl_list_unseen_parts(self, "More parts were lost from sight than can be followed.");
}

/* New tracks */

/* The nearest part that has moved, and rather one in the same row than one beside it. */
static const GstClTrack *find_neighbour(const GstClTracker *self, GstClVector point, guint old) {
  const GstClTrack *nearest = NULL;
  gdouble least = INFINITY;
  for (guint i = 0; i < old; i++) {
    const GstClTrack *track = gst_cl_track_at(self, i);
    const GstClVector apart = track->box.centre - point;
    const gdouble distance = gst_cl_length(apart) * (track->missed > 0 ? 2 : 1) +
                             20 * fabs(gst_cl_cross(self->belt.heading, apart));
    if (track->has_moved && !track->is_gone && distance < least) {
      least = distance;
      nearest = track;
    }
  }
  return nearest;
}

/* The track in whose expected box the point lies. */
static const GstClTrack *find_parent(const GstClTracker *self, GstClVector point, GstClVector shift,
                                     guint old) {
  for (guint i = 0; i < old; i++) {
    const GstClTrack *track = gst_cl_track_at(self, i);
    if (track->match >= 0 && track->missed == 0 &&
        gst_cl_box_contains(&track->box, point - track->moved - (track->independent ? 0 : shift)))
      return track;
  }
  return NULL;
}

/* Whether a part has left where this one comes in, on a belt that is not meant to bring any from
 * there. That one's track is used up. */
static gboolean may_have_returned(GstClTracker *self, const GstClTrack *new, guint old) {
  const GstClVector normal = self->settings.normal;
  for (guint i = old; i-- > 0;) {
    GstClTrack *track = gst_cl_track_at(self, i);
    const GstClVector centre = track->box.centre + track->moved;
    if (track->counted && track->match < 0 &&
        gst_cl_side_of(self, centre) ==
            new->origin &&gst_cl_share_in_view(self, &track->box, track->moved) == 0 &&
        fabs(gst_cl_cross(normal, track->box.centre - new->box.centre)) <
            MAX(gst_cl_box_size(&track->box), gst_cl_box_size(&new->box)) / 2 &&
        (track->origin == new->origin || new->origin == -gst_cl_upstream_side(self))) {
      forget(track);
      return TRUE;
    }
  }
  return FALSE;
}

static void start_track(GstClTracker *self, guint detection, GstClVector shift, guint old) {
  const GstClBox *box = &self->detections[detection].box;
  const GstClTrack *neighbour = find_neighbour(self, box->centre, old);
  const GstClTrack *parent = find_parent(self, box->centre, shift, old);
  GstClTrack track = {gst_cl_count_up(&self->counts.tracks), *box, .match = (gint)detection,
                      .velocity = self->belt.velocity, .origin = gst_cl_side_of(self, box->centre)};
  const GstClVector outwards = track.origin * self->settings.normal;
  track.entered = gst_cl_share_in_view(self, box, outwards * (self->belt.top_speed + 1)) < 1;
  if (neighbour && neighbour->independent) {
    track.independent = TRUE;
    track.velocity = neighbour->velocity;
    track.acceleration = neighbour->acceleration;
  }

  /* A fast part can cross the line between the frame's edge and its first detection. */
  const GstClVector before = box->centre - self->steps * track.velocity;
  if (parent) {
    track.is_fragment = TRUE;
    track.seen_past = track.counted = parent->counted && track.origin != parent->origin;
    track.origin = parent->origin;
  } else if (self->frames > 0 && !self->after_gap && gst_cl_side_of(self, before) != track.origin &&
             gst_cl_share_in_view(self, box, -self->steps * track.velocity) < 1) {
    track.origin *= -1;
  } else if (may_have_returned(self, &track, old)) {
    track.doubt = GST_CL_RETURNED;
  }
  g_array_append_val(self->tracks, track);
}

/* Frames */

static void adopt_settings(GstClTracker *self, const GstClTrackerSettings *settings) {
  if (settings->size != self->settings.size)
    gst_cl_tracker_interrupt(self);
  const gboolean new_line =
      settings->normal != self->settings.normal || settings->line != self->settings.line;
  self->settings = *settings;
  GST_CL_FOR_EACH_TRACK(self, track) {
    if (new_line && !track->counted) {
      track->origin = gst_cl_side_of(self, track->box.centre + track->moved);
      track->approached = FALSE;
    }
  }
}

static gdouble view_length(const GstClTracker *self) {
  return gst_cl_dot(self->settings.size, self->settings.normal);
}

/* A live source drops frames after its first, while the kernels are built. */
static gboolean could_miss_a_part(const GstClTracker *self, gdouble steps) {
  if (steps < 1.5 || self->frames <= 1)
    return FALSE;
  if (self->belt.top_speed < 1)
    return steps > self->settings.patience + 1;
  return 1.5 * steps * self->belt.top_speed > view_length(self);
}

/* When all parts vanish at once, the view is blocked. It may stay so for a whole part's passage, or
 * until a belt that has sped up has put each part where the one before it is expected. */
static void watch_empty_view(GstClTracker *self) {
  if (self->count == 0 && self->empty_steps == 0) {
    self->vanished = 0;
    GST_CL_FOR_EACH_TRACK(self, track) {
      self->vanished +=
          track->missed == 1 && gst_cl_share_in_view(self, &track->box, track->moved) == 1;
    }
  }
  self->empty_steps = self->count ? 0 : self->empty_steps + self->steps;
  const gdouble speed = gst_cl_length(self->belt.velocity);
  const gdouble gain = self->belt.top_speed - speed;
  if (self->vanished > 1 &&
      self->empty_steps * MAX(speed, gain * (self->vanished + 1)) > view_length(self)) {
    self->vanished = 0;
    gst_cl_list_unseen_parts(self, "All parts vanished at once, so others may have passed unseen.");
  }
}

static void take_frame(GstClTracker *self, GstClTrackedDetection *detections, guint count,
                       gdouble steps) {
  self->detections = detections;
  self->count = count;
  self->steps = steps;
  GST_CL_FOR_EACH_TRACK(self, track) {
    track->age += steps;
    track->moved += steps * track->velocity;
  }
  self->was_unobserved = self->belt.unobserved > 0;
  self->misread = gst_cl_choose_motion(self);
  if (self->misread)
    gst_cl_list_unseen_parts(self, "Evenly spaced parts were mistaken for one another, so some may "
                                   "have passed. Raise the frame rate.");

  const guint old = self->tracks->len;
  const gint *matches = (gpointer)self->best.tracks->data;
  GST_CL_FOR_EACH_TRACK(self, track) {
    track->match = -1;
  }
  for (guint i = 0; i < count; i++) {
    detections[i].crossed = FALSE;
    if (matches[i] >= 0)
      gst_cl_track_at(self, matches[i])->match = (gint)i;
  }
  gst_cl_watch_for_confusion(self);
  const GstClVector shift = gst_cl_learn_motion(self);
  GST_CL_FOR_EACH_TRACK(self, track) {
    if (track->match >= 0) {
      follow(self, track);
      reopen_if_back(self, track, &detections[track->match].box);
      reopen_if_crossing(self, track, &detections[track->match].box);
    }
  }
  for (guint i = 0; i < count; i++)
    if (matches[i] < 0)
      start_track(self, i, shift, old);
  GST_CL_FOR_EACH_TRACK(self, track) {
    if (track->match >= 0)
      take_detection(self, track);
    else
      coast(self, track, shift);
  }

  gst_cl_list_crossings(self, FALSE);
  end_tracks(self);
  watch_empty_view(self);
  if (self->frames > self->belt.other_frame + OTHER_FRAMES)
    self->belt.other = 0;
}

/* Frames that are missing are like frames in which all is hidden, unless they always are. */
void gst_cl_tracker_update(GstClTracker *self, const GstClTrackerSettings *settings,
                           GstClTrackedDetection *detections, guint count, gdouble steps) {
  adopt_settings(self, settings);
  if (could_miss_a_part(self, steps))
    gst_cl_list_unseen_parts(self, "So many frames are missing that a part could have passed.");
  self->after_gap = steps > 2.5 * self->usual_steps;
  if (self->after_gap)
    take_frame(self, detections, 0, steps - self->usual_steps);
  take_frame(self, detections, count, self->after_gap ? self->usual_steps : steps);
  self->usual_steps = MIN(steps, 1.5 * self->usual_steps);
  self->frames++;
}

void gst_cl_tracker_finish(GstClTracker *self) {
  gst_cl_list_crossings(self, TRUE);
}

void gst_cl_tracker_interrupt(GstClTracker *self) {
  gst_cl_tracker_finish(self);
  g_array_set_size(self->tracks, 0);
  self->belt = (GstClBelt){.noise = 0.5};
  self->frames = self->one_way_count = 0;
  self->usual_steps = 1;
}

GArray *gst_cl_tracker_get_crossings(GstClTracker *self) {
  return self->crossings;
}

GstClTrackerCounts gst_cl_tracker_get_counts(const GstClTracker *self) {
  return self->counts;
}

const gchar *gst_cl_tracker_get_ambiguity(const GstClTracker *self) {
  return self->belt.ambiguous_for > 0
             ? "The parts are so evenly spaced, and move so far in a frame, that "
               "they cannot be told apart. Raise the frame rate."
             : NULL;
}

/* With room from the start, so that their data is never NULL. */
#define NEW_ARRAY(type) g_array_sized_new(FALSE, FALSE, sizeof(type), 16)

GstClTracker *gst_cl_tracker_new(void) {
  GstClTracker *self = g_new0(GstClTracker, 1);
  self->tracks = NEW_ARRAY(GstClTrack);
  self->crossings = NEW_ARRAY(GstClCrossing);
  self->best.tracks = NEW_ARRAY(gint);
  self->candidate.tracks = NEW_ARRAY(gint);
  self->pairs = NEW_ARRAY(GstClMatch);
  self->shifts = NEW_ARRAY(GstClShift);
  return self;
}

void gst_cl_tracker_free(GstClTracker *self) {
  GArray *arrays[] = {self->tracks,           self->crossings, self->best.tracks,
                      self->candidate.tracks, self->pairs,     self->shifts};
  for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
    g_array_unref(arrays[i]);
  g_free(self);
}
