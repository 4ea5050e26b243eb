/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/track/tracker.h"

#include <math.h>

#include "vision/measure/median.h"

/* These bound the work on frames of noise. */
#define MAX_WITNESSES 16 /* tracks that judge a change of motion */
#define MAX_PROPOSERS 3  /* tracks that propose one */
#define MAX_NEAREST 8    /* sightings that a track considers */

typedef struct {
  GstClSighting seen; /* when it last was */
  gdouble moved[2];   /* since then, as expected */
  gdouble velocity[2];
  gdouble top_speed;
  gdouble age;       /* frames since it was seen */
  gint missed;       /* calls since then */
  gboolean measured; /* the velocity is its own: it has been seen twice */
  gboolean counted;
  const GstClSighting *match; /* in this frame */
} Track;

typedef struct {
  gdouble distance; /* first, to sort by */
  guint track, sighting;
} Pair;

/* One call's arguments. */
typedef struct {
  GstClTracker *tracker;
  const GstClTrackerSettings *settings;
  GstClSighting *sightings;
  guint count;
  gdouble steps;
} Update;

#define TRACK(tracker, index) (&g_array_index((tracker)->tracks, Track, index))

static const gdouble no_change[2];

static gdouble length_of(const gdouble vector[2]) {
  return sqrt(vector[0] * vector[0] + vector[1] * vector[1]);
}

static gdouble extent_of(const GstClSighting *sighting, gint axis) {
  return sighting->high[axis] - sighting->low[axis];
}

static gdouble size_of(const GstClSighting *sighting) {
  return MAX(extent_of(sighting, 0), extent_of(sighting, 1));
}

/* The centre of a part that the frame's edge cuts lags behind, so its other side is used. */
static gdouble displacement(const Update *u, const GstClSighting *from, const GstClSighting *to,
                            gint axis) {
  const gboolean low_cut = MIN(from->low[axis], to->low[axis]) <= 0;
  const gboolean high_cut = MAX(from->high[axis], to->high[axis]) >= u->settings->size[axis];
  if (low_cut == high_cut)
    return to->centre[axis] - from->centre[axis];
  return low_cut ? to->high[axis] - from->high[axis] : to->low[axis] - from->low[axis];
}

/* How far the sighting is from where the track is expected, along one axis. */
static gdouble surprise(const Update *u, const Track *track, const GstClSighting *sighting,
                        gint axis) {
  return displacement(u, &track->seen, sighting, axis) - track->moved[axis];
}

static gdouble distance_after(const Update *u, const Track *track, const GstClSighting *sighting,
                              const gdouble change[2]) {
  return length_of((gdouble[]){surprise(u, track, sighting, 0) - change[0],
                               surprise(u, track, sighting, 1) - change[1]});
}

/* Twice the speed lets a belt reverse from one frame to the next. */
static gdouble reach_of(const Update *u, const Track *track) {
  if (u->settings->max_distance > 0)
    return u->settings->max_distance;
  /* Before the belt's speed is known, the fastest part that is seen twice must not slip by. */
  const gboolean any_speed =
      u->settings->axis >= 0 && !track->measured && u->tracker->top_speed < 1;
  if (track->top_speed < 1)
    return MAX(u->settings->size[0], u->settings->size[1]) / (any_speed ? 2.0 : 4.0);
  return size_of(&track->seen) + 2 * u->steps * MAX(track->top_speed, u->tracker->top_speed);
}

/* Fills `nearest` with the sightings in the track's reach, with or without the change, nearest
 * first. Returns how many. */
static guint find_nearest(const Update *u, const Track *track, const gdouble change[2],
                          Pair nearest[MAX_NEAREST]) {
  const gdouble reach = reach_of(u, track);
  const gdouble doubt = length_of(change) / 2;
  guint found = 0;
  for (guint i = 0; i < u->count; i++) {
    gdouble distance = distance_after(u, track, &u->sightings[i], change);
    if (doubt > 0)
      distance = fmin(distance, distance_after(u, track, &u->sightings[i], no_change) + doubt);
    if (distance > reach || (found == MAX_NEAREST && distance >= nearest[found - 1].distance))
      continue;
    found = MIN(found + 1, MAX_NEAREST);
    guint place = found - 1;
    for (; place > 0 && nearest[place - 1].distance > distance; place--)
      nearest[place] = nearest[place - 1];
    nearest[place] = (Pair){distance, (guint)(track - TRACK(u->tracker, 0)), i};
  }
  return found;
}

/* A change of motion */

/* Parts at even spacings fit a wrong change as well as the right one. So a change has a price,
 * counted in tracks that it must explain, and one track alone cannot pay for a leap. */
#define PRICE_OF_STOPPING 0.5
#define PRICE_OF_REVERSING 0.8
#define PRICE_OF_LEAPING 1.1

typedef struct {
  const Track *witnesses[MAX_WITNESSES]; /* tracks that were seen in the last two frames */
  guint n_witnesses;
  gboolean from_rest;
  gdouble change[2], cost; /* the best so far */
} Search;

/* What an unexplained part costs: little if the frame's edge could be the reason. */
static gdouble weight_of(const Update *u, const GstClSighting *part, gdouble dx, gdouble dy) {
  for (gint axis = 0; axis < 2; axis++) {
    const gdouble margin = extent_of(part, axis) / 2;
    const gdouble centre = part->centre[axis] + (axis ? dy : dx);
    if (centre < margin || centre > u->settings->size[axis] - margin)
      return 0.25;
  }
  return 1;
}

/* From 0 for a perfect fit to 1 for none. Long parts can lie close side by side, so each axis has
 * its own measure. */
static gdouble misfit(const Update *u, const Track *track, const GstClSighting *sighting,
                      const gdouble change[2]) {
  gdouble sum = 0;
  for (gint axis = 0; axis < 2; axis++) {
    const gdouble extent = MAX(extent_of(&track->seen, axis), extent_of(sighting, axis));
    const gdouble share = (surprise(u, track, sighting, axis) - change[axis]) / MAX(extent / 2, 8);
    sum += share * share;
  }
  return MIN(sum, 1);
}

/* The tracks that would have no sighting. From rest there is no motion to go by, so sightings that
 * would have come from nowhere count too. */
static gdouble count_unexplained(const Update *u, const Search *search, const gdouble change[2]) {
  gdouble unexplained = 0;
  for (guint i = 0; i < search->n_witnesses; i++) {
    const Track *track = search->witnesses[i];
    gdouble least = 1;
    for (guint j = 0; j < u->count; j++)
      least = fmin(least, misfit(u, track, &u->sightings[j], change));
    unexplained += least * weight_of(u, &track->seen, track->moved[0] + change[0],
                                     track->moved[1] + change[1]);
  }
  for (guint j = 0; search->from_rest && u->count <= MAX_WITNESSES && j < u->count; j++) {
    gdouble least = 1;
    for (guint i = 0; i < search->n_witnesses; i++)
      least = fmin(least, misfit(u, search->witnesses[i], &u->sightings[j], change));
    unexplained += least * weight_of(u, &u->sightings[j], -change[0], -change[1]);
  }
  return unexplained;
}

/* Many tracks add up much noise, so the price rises with their number. */
static void consider(const Update *u, Search *search, const gdouble change[2], gdouble price) {
  gdouble cost = price * MAX(search->n_witnesses / 4.0, 1);
  if (cost >= search->cost || (cost += count_unexplained(u, search, change)) >= search->cost)
    return;
  search->cost = cost;
  search->change[0] = change[0];
  search->change[1] = change[1];
}

static void propose_changes(const Update *u, Search *search, const Track *track) {
  Pair nearest[MAX_NEAREST];
  const guint found = find_nearest(u, track, no_change, nearest);
  for (guint i = 0; i < found; i++) {
    const GstClSighting *sighting = &u->sightings[nearest[i].sighting];
    const gdouble leap = search->from_rest ? 0 : misfit(u, track, sighting, no_change);
    consider(u, search,
             (gdouble[]){surprise(u, track, sighting, 0), surprise(u, track, sighting, 1)},
             leap * PRICE_OF_LEAPING + nearest[i].distance / reach_of(u, track) / 2);
  }
}

static void find_common_change(const Update *u, gdouble change[2]) {
  const GstClTracker *self = u->tracker;
  const gdouble stop[2] = {-u->steps * self->velocity[0], -u->steps * self->velocity[1]};
  Search search = {.from_rest = length_of(self->velocity) < 1, .cost = INFINITY};
  for (guint i = 0; i < self->tracks->len && search.n_witnesses < MAX_WITNESSES; i++)
    if (TRACK(self, i)->missed <= 1)
      search.witnesses[search.n_witnesses++] = TRACK(self, i);

  consider(u, &search, no_change, 0);
  consider(u, &search, stop, PRICE_OF_STOPPING);
  consider(u, &search, (gdouble[]){2 * stop[0], 2 * stop[1]}, PRICE_OF_REVERSING);
  for (guint i = 0; i < MIN(search.n_witnesses, MAX_PROPOSERS); i++)
    propose_changes(
        u, &search,
        search.witnesses[i * search.n_witnesses / MIN(search.n_witnesses, MAX_PROPOSERS)]);
  change[0] = search.change[0];
  change[1] = search.change[1];
}

/* Matching */

/* Once others have been found where they were expected, a part that moves with them does not leap:
 * it is hidden, and the sighting is a neighbour. */
static gboolean is_leap(const Update *u, const Track *track, gdouble distance) {
  const gdouble *common = u->tracker->velocity;
  const gdouble size = size_of(&track->seen);
  const gdouble apart[2] = {track->velocity[0] - common[0], track->velocity[1] - common[1]};
  return u->settings->max_distance == 0 && track->measured && distance > 1.5 * size &&
         length_of(apart) < length_of(common) / 4;
}

/* The nearest pairs go first. The sort is stable, so ties go to the older track. */
static void match(const Update *u, const gdouble change[2]) {
  GstClTracker *self = u->tracker;
  g_array_set_size(self->pairs, 0);
  for (guint i = 0; i < self->tracks->len; i++) {
    Pair nearest[MAX_NEAREST];
    const guint found = find_nearest(u, TRACK(self, i), change, nearest);
    /* What was there a frame ago has a better claim than what has been gone for a while. */
    const GstClSighting *seen = &TRACK(self, i)->seen;
    for (guint j = 0; j < found && TRACK(self, i)->missed > 0; j++)
      nearest[j].distance += MIN(extent_of(seen, 0), extent_of(seen, 1)) / 2;
    g_array_append_vals(self->pairs, nearest, found);
  }
  g_array_sort(self->pairs, gst_cl_compare_doubles);

  for (guint i = 0, matched = 0; i < self->pairs->len; i++) {
    const Pair *pair = &g_array_index(self->pairs, Pair, i);
    Track *track = TRACK(self, pair->track);
    GstClSighting *sighting = &u->sightings[pair->sighting];
    if (track->match || sighting->track || (matched > 1 && is_leap(u, track, pair->distance)))
      continue;
    matched += pair->distance < size_of(sighting) / 2;
    track->match = sighting;
    sighting->track = track->seen.track;
  }
}

/* After the matching */

/* Takes the common velocity from the tracks that are seen in this frame and the last, and sets
 * `change` to how much further they went than expected. */
static void learn_common_motion(const Update *u, gdouble change[2]) {
  GstClTracker *self = u->tracker;
  for (gint axis = 0; axis < 2; axis++) {
    gdouble moves[MAX_WITNESSES];
    gdouble surprises[MAX_WITNESSES];
    guint count = 0;
    for (guint i = 0; i < self->tracks->len && count < MAX_WITNESSES; i++) {
      const Track *track = TRACK(self, i);
      if (!track->match || track->missed > 0)
        continue;
      moves[count] = displacement(u, &track->seen, track->match, axis);
      surprises[count++] = surprise(u, track, track->match, axis);
    }
    change[axis] = count ? gst_cl_median(surprises, count) : 0;
    if (count)
      self->velocity[axis] = gst_cl_median(moves, count) / u->steps;
  }
  self->top_speed = MAX(self->top_speed, length_of(self->velocity));
}

/* Whether the line lies between a centre and the place `by` further on. */
static gboolean passes_line(const Update *u, const gdouble centre[2], const gdouble by[2]) {
  const gint axis = u->settings->axis;
  return axis >= 0 &&
         (centre[axis] >= u->settings->line) != (centre[axis] + by[axis] >= u->settings->line);
}

static gint next_number(gint *number) {
  return *number = *number % G_MAXINT + 1;
}

static void count_crossing(const Update *u, Track *track, GstClSighting *sighting) {
  track->counted = sighting->crossed = TRUE;
  next_number(&u->tracker->crossings);
}

static void follow(const Update *u, Track *track, const gdouble change[2]) {
  GstClSighting *sighting = &u->sightings[track->match - u->sightings];
  const gint axis = u->settings->axis;
  if (!track->counted && axis >= 0 &&
      (track->seen.centre[axis] >= u->settings->line) !=
          (sighting->centre[axis] >= u->settings->line))
    count_crossing(u, track, sighting);

  /* Half of what sets a known track apart from the others is taken for noise. */
  for (gint i = 0; i < 2; i++) {
    const gdouble own = (surprise(u, track, sighting, i) - change[i]) / track->age;
    track->velocity[i] += change[i] / u->steps + (track->measured ? own / 2 : own);
    track->moved[i] = 0;
  }
  track->top_speed = MAX(track->top_speed, length_of(track->velocity));
  track->seen = *sighting;
  track->measured = TRUE;
  track->age = track->missed = 0;
}

/* Returns whether the track lasts. */
static gboolean coast(const Update *u, Track *track, const gdouble change[2]) {
  for (gint axis = 0; axis < 2; axis++) {
    track->moved[axis] += change[axis];
    track->velocity[axis] += change[axis] / u->steps;
  }
  if (track->missed++ < u->settings->patience)
    return TRUE;
  if (track->measured && !track->counted && passes_line(u, track->seen.centre, track->moved))
    next_number(&u->tracker->lost);
  return FALSE;
}

/* A fast part can be past the line when it is first seen, and has crossed it all the same. */
static void start_track(const Update *u, GstClSighting *sighting) {
  GstClTracker *self = u->tracker;
  const gdouble back[2] = {-u->steps * self->velocity[0], -u->steps * self->velocity[1]};
  sighting->track = next_number(&self->last_track);
  Track track = {.seen = *sighting, .velocity = {self->velocity[0], self->velocity[1]}};
  if (passes_line(u, sighting->centre, back))
    count_crossing(u, &track, sighting);
  g_array_append_val(self->tracks, track);
}

void gst_cl_tracker_update(GstClTracker *self, const GstClTrackerSettings *settings,
                           GstClSighting *sightings, guint count, gdouble steps) {
  const Update u = {self, settings, sightings, count, steps};
  if (!self->tracks) {
    self->tracks = g_array_new(FALSE, FALSE, sizeof(Track));
    self->pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
  }
  for (guint i = 0; i < count; i++)
    sightings[i].track = sightings[i].crossed = 0;
  for (guint i = 0; i < self->tracks->len; i++) {
    Track *track = TRACK(self, i);
    track->match = NULL;
    track->age += steps;
    for (gint axis = 0; axis < 2; axis++)
      track->moved[axis] += steps * track->velocity[axis];
  }

  gdouble change[2] = {0, 0};
  find_common_change(&u, change);
  match(&u, change);
  learn_common_motion(&u, change);

  guint kept = 0;
  for (guint i = 0; i < self->tracks->len; i++) {
    Track *track = TRACK(self, i);
    if (track->match)
      follow(&u, track, change);
    if (track->match || coast(&u, track, change))
      *TRACK(self, kept++) = *track;
  }
  g_array_set_size(self->tracks, kept);
  for (guint i = 0; i < count; i++)
    if (!sightings[i].track)
      start_track(&u, &sightings[i]);
}

void gst_cl_tracker_interrupt(GstClTracker *self) {
  g_clear_pointer(&self->tracks, g_array_unref);
  g_clear_pointer(&self->pairs, g_array_unref);
  *self = (GstClTracker){self->last_track, self->crossings, self->lost};
}

void gst_cl_tracker_clear(GstClTracker *self) {
  gst_cl_tracker_interrupt(self);
  *self = (GstClTracker){0};
}
