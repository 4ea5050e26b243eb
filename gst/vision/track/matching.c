/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pairs tracks with detections, given how the belt has moved.
 *
 * A pair costs 0 if the part is exactly where it is expected. A track without a detection and a
 * detection without a track have costs too, which are low if the frame's edge explains them. */
#include "vision/measure/median.h"
#include "vision/track/boxes.h"

#define VANISHING 5.5
#define APPEARING 13
#define STAYING_HIDDEN 0.5

/* Among more parts one is more easily missed, and the evidence of the others adds up. */
#define CROWD 3
#define VANISHING_IN_A_CROWD 3.5
#define APPEARING_IN_A_CROWD 8

#define MAX_RESIZING 4

/* A track has a claim on a detection at the edge. But between hypotheses a part that enters must
 * cost what a usual pair does, or the slowest motion would always win. */
#define ENTERING_IN_PAIRS 5
#define ENTERING 0.3
#define ENTERING_UNSEEN 1.3
#define ENTERING_AT_SPEED 8 /* of a whole view in a frame, which would explain anything */

/* The likelihoods of a part's own ways to move, beside that of the expected one. */
#define LEAVING_THE_BELT 0.03
#define JOINING_THE_BELT 0.1
#define STOPPING_ALONE 0.01
#define GOING_THE_OTHER_WAY 0.1
#define STRAYING 0.3
#define STRAYING_FROM_THE_BELT 0.001

#define MAX_STEP 0.6 /* of the view, in a frame. Faster parts are seldom seen twice */
#define PAIRS_PER_TRACK 3
#define BELL_REACH                                                                                 \
  32 /* widths, beyond which a pair would cost more than VANISHING and APPEARING                   \
      */

/* Costs */

/* 1 for a move from one edge of the frame to the other. */
static gdouble share_of_view(const GstClTracker *self, GstClVector move) {
  return MAX(fabs(creal(move)) / creal(self->settings.size),
             fabs(cimag(move)) / cimag(self->settings.size));
}

static gdouble resizing_cost(const GstClTracker *self, const GstClBox *from, const GstClBox *to) {
  const GstClVector growth = to->high - to->low - (from->high - from->low);
  const gdouble pixels = fabs(creal(growth)) + fabs(cimag(growth)) - 4;
  if (pixels <= 0 || gst_cl_box_is_cut(self, creal(growth) + cimag(growth) > 0 ? from : to))
    return 0;
  return MIN(4 * pixels / MAX(gst_cl_box_size(from), gst_cl_box_size(to)), MAX_RESIZING);
}

/* From 0 to 1: how sure a detector is to find the box there. Some need most of a part. */
static gdouble visibility(const GstClTracker *self, const GstClBox *box, GstClVector by) {
  const gdouble share = gst_cl_share_in_view(self, box, by);
  return share > 0.999 && (by != 0 || !gst_cl_box_is_cut(self, box)) ? 1 : 0.7 * share * share;
}

static gdouble missing_cost(const GstClTracker *self, const GstClTrack *track, GstClVector shift) {
  const gdouble visible =
      visibility(self, &track->box, track->moved + (track->independent ? 0 : shift));
  if (track->missed > 0)
    return STAYING_HIDDEN * visible;
  return (self->count >= CROWD ? VANISHING_IN_A_CROWD : VANISHING) *
         (track->measured ? visible : MAX(visible, 0.5));
}

static gdouble appearing_cost(const GstClTracker *self) {
  return self->count >= CROWD ? APPEARING_IN_A_CROWD : APPEARING;
}

static gdouble starting_cost(const GstClTracker *self, const GstClBox *box, GstClVector shift,
                             gdouble entering) {
  const gdouble frames = self->steps + self->empty_steps;
  gdouble visible = visibility(self, box, -frames * self->belt.velocity - shift);
  if (self->belt.other != 0 || !self->belt.is_known) {
    const GstClVector back = self->belt.is_known ? -frames * self->belt.other : shift;
    visible = fmin(visible, 0.1 + visibility(self, box, back));
  }
  /* A velocity that no part has confirmed since the last frame explains little. */
  if (self->belt.unobserved > 0 && self->empty_steps == 0)
    visible = MAX(visible, 0.3);
  return entering + (appearing_cost(self) - entering) * visible;
}

/* Unlike fmax(), this is no call into the library. */
static inline gdouble larger(gdouble a, gdouble b) {
  return MAX(a, b);
}

/* A bell with heavy tails, which is 1 at its top. */
static inline gdouble bell(GstClVector residual, gdouble width) {
  if (gst_cl_square(residual) > BELL_REACH * BELL_REACH * width * width)
    return 0;
  const gdouble fall = 1 + gst_cl_dot(residual, residual) / (2 * width * width);
  return 1 / (fall * fall * fall);
}

/* What is the same for all of a track's pairs. */
typedef struct {
  const GstClTrack *track;
  GstClVector shift, direction; /* a unit vector, or 0 */
  gdouble tolerance, size, speed;
  gdouble reach;            /* from where it is expected, with the shift or without */
  gdouble least_likelihood; /* of a pair that could cost less than leaving both alone */
} Forecast;

static Forecast forecast_for(const GstClTracker *self, const GstClTrack *track, GstClVector shift,
                             gdouble missing) {
  Forecast forecast = {track,
                       shift,
                       .tolerance = gst_cl_track_tolerance(self, track),
                       .size = gst_cl_box_size(&track->box),
                       .speed = gst_cl_length(track->velocity),
                       .least_likelihood = exp(-missing - appearing_cost(self))};
  forecast.direction = forecast.speed > 2        ? track->velocity / forecast.speed
                       : self->belt.heading != 0 ? self->belt.heading
                                                 : self->settings.normal;
  if (track->missed > 0)
    forecast.reach = 3 * (forecast.tolerance + track->drift) + forecast.size / 2;
  else if (track->measured)
    forecast.reach = 3 * forecast.tolerance + 2 * (forecast.size + self->steps * forecast.speed);
  else
    forecast.reach = gst_cl_length(self->settings.size) / 2;
  return forecast;
}

/* A new part before the line does not turn round by itself. Nor does it leave a belt that has
 * carried all others. */
static gboolean should_ride(const GstClTracker *self, const GstClTrack *track, GstClVector move) {
  if (track->measured || track->independent)
    return !track->independent;
  const GstClVector heading = self->belt.heading;
  if (track->origin * gst_cl_dot(heading, self->settings.normal) < 0 &&
      gst_cl_dot(move, heading) < 0)
    return TRUE;
  return self->belt.other == 0 && self->belt.unobserved == 0 &&
         track->origin == gst_cl_upstream_side(self);
}

/* The likelihood of a part that goes its own way, mostly along its direction. */
static gdouble straying(const GstClTracker *self, const Forecast *f, GstClVector residual) {
  const GstClTrack *track = f->track;
  const gdouble length = track->measured ? (f->size + self->steps * f->speed) / 2
                                         : gst_cl_length(self->settings.size) / 8;
  const gboolean directed = f->direction != 0;
  const gdouble along = directed ? gst_cl_dot(residual, f->direction) : creal(residual);
  const gdouble across = directed ? gst_cl_cross(f->direction, residual) : cimag(residual);
  const gdouble width = directed ? f->tolerance + 0.1 * (f->size + fabs(along)) : length / 2;
  const gdouble sideways = 1 + across * across / (width * width);
  return (should_ride(self, track, track->moved + residual) ? STRAYING_FROM_THE_BELT : STRAYING) *
         f->tolerance * f->tolerance /
         (length * width * (1 + along * along / (length * length)) * sideways * sideways);
}

/* A quick test that spares most pairs of a crowded frame their rating. */
static gboolean is_far(const Forecast *f, const GstClBox *box) {
  const GstClVector own = box->centre - f->track->box.centre - f->track->moved;
  const gdouble reach = f->reach + f->size + gst_cl_box_size(box);
  return gst_cl_dot(own, own) > reach * reach &&
         gst_cl_dot(own - f->shift, own - f->shift) > reach * reach;
}

/* Returns FALSE if the two cannot be a pair. */
static gboolean rate(const GstClTracker *self, const Forecast *f, const GstClBox *box,
                     GstClMatch *pair) {
  const GstClTrack *track = f->track;
  const GstClVector own = gst_cl_track_residual(self, track, box, track->moved);
  const GstClVector shifted = own - f->shift;
  const gdouble limit = self->settings.max_distance;
  if (MIN(gst_cl_dot(own, own), gst_cl_dot(shifted, shifted)) > f->reach * f->reach ||
      (limit > 0 && gst_cl_dot(own, own) > limit * limit))
    return FALSE;
  const GstClVector move = own + track->moved, most = MAX_STEP * track->age * self->settings.size;
  if (fabs(creal(move)) > creal(most) || fabs(cimag(move)) > cimag(most) ||
      (track->missed > 0 &&
       gst_cl_length(move) > f->size + 2 * track->age * MAX(self->belt.top_speed, GST_CL_SLOW)))
    return FALSE;
  /* Further back than the belt could have taken it, this is the next part. */
  const GstClVector forwards =
      track->independent && track->has_moved ? f->direction : self->belt.heading;
  if (limit == 0 &&
      -gst_cl_dot(move, forwards) > f->size + 2 * track->age * MAX(f->speed, self->belt.top_speed))
    return FALSE;

  const gdouble width = f->tolerance + track->drift;
  const gdouble with_belt = bell(shifted, width) * (track->independent ? JOINING_THE_BELT : 1);
  gdouble alone = bell(own, width) * (track->independent ? 1 : LEAVING_THE_BELT);
  if (track->missed == 0) {
    const GstClVector accelerated = own - self->steps * self->steps * track->acceleration;
    alone = larger(alone, bell(accelerated, width) * (track->independent ? 1 : LEAVING_THE_BELT));
    alone = larger(alone, STOPPING_ALONE * bell(move, width));
    alone = larger(alone, straying(self, f, own));
    /* Its own velocity may have come from a mix-up with a neighbour. */
    if (track->independent && self->belt.is_known)
      alone = larger(alone, JOINING_THE_BELT *
                                bell(move - track->age * self->belt.velocity - f->shift, width));
    if (!self->belt.is_known)
      alone = larger(alone, GOING_THE_OTHER_WAY * bell(own + f->shift, width));
  }
  const gdouble likelihood = MAX(with_belt, alone) * f->tolerance / width;
  if (likelihood <= f->least_likelihood)
    return FALSE;
  pair->shows_shift = with_belt > alone && bell(shifted, width) > 0.01;
  pair->cost = resizing_cost(self, &track->box, box) - log(likelihood);
  return TRUE;
}

/* Matching */

/* A part that was seen once, at a speed that nothing tells, could be anywhere by now. */
static gboolean can_match(const GstClTracker *self, const GstClTrack *track, GstClVector shift) {
  return track->missed == 0 || (!track->is_gone && (track->measured || self->belt.is_known) &&
                                gst_cl_share_in_view(self, &track->box, track->moved + shift) +
                                        gst_cl_share_in_view(self, &track->box, track->moved) >
                                    0);
}

/* Lists the track's best pairs. Returns the least that the track can cost. */
static gdouble list_pairs(GstClTracker *self, guint index, GstClVector shift) {
  const GstClTrack *track = gst_cl_track_at(self, index);
  const gdouble missing = missing_cost(self, track, shift);
  if (!can_match(self, track, shift))
    return missing;

  const Forecast forecast = forecast_for(self, track, shift, missing);
  GstClMatch best[PAIRS_PER_TRACK + 1];
  guint found = 0;
  gdouble least = missing;
  for (guint i = 0; i < self->count; i++) {
    const GstClBox *box = &self->detections[i].box;
    if (is_far(&forecast, box))
      continue;
    GstClMatch pair = {.track = index, .detection = i};
    if (!rate(self, &forecast, box, &pair))
      continue;
    const gdouble starting = starting_cost(self, box, shift, ENTERING_IN_PAIRS);
    if (pair.cost >= missing + starting)
      continue;
    pair.rank = pair.cost - (missing + starting) / 4;
    least = MIN(least, pair.cost);
    guint slot = found;
    for (; slot > 0 && best[slot - 1].rank > pair.rank; slot--)
      best[slot] = best[slot - 1];
    best[slot] = pair;
    found = MIN(found + 1, PAIRS_PER_TRACK);
  }
  g_array_append_vals(self->pairs, best, found);
  return least;
}

/* The likeliest pairs go first. The sort is stable, so ties go to the older track. */
void gst_cl_match(GstClTracker *self, GstClHypothesis *hypothesis, gdouble limit) {
  const GstClVector shift = hypothesis->shift;
  gdouble cost = hypothesis->prior;
  hypothesis->cost = INFINITY;
  g_array_set_size(self->pairs, 0);
  for (guint i = 0; i < self->tracks->len; i++) {
    gst_cl_track_at(self, i)->match = -1;
    if ((cost += list_pairs(self, i, shift)) > limit)
      return;
  }
  g_array_sort(self->pairs, gst_cl_compare_doubles);

  gint *tracks = (gpointer)g_array_set_size(hypothesis->tracks, self->count)->data;
  for (guint i = 0; i < self->count; i++)
    tracks[i] = -1;
  gboolean shown = shift == 0;
  cost = hypothesis->prior;
  for (guint i = 0; i < self->pairs->len; i++) {
    const GstClMatch *pair = &g_array_index(self->pairs, GstClMatch, i);
    GstClTrack *track = gst_cl_track_at(self, pair->track);
    if (track->match >= 0 || tracks[pair->detection] >= 0)
      continue;
    track->match = (gint)pair->detection;
    tracks[pair->detection] = (gint)pair->track;
    shown |= pair->shows_shift;
    cost += pair->cost;
  }

  GST_CL_FOR_EACH_TRACK(self, track) {
    if (track->match < 0)
      cost += missing_cost(self, track, shift);
  }
  const gdouble pace =
      share_of_view(self, self->belt.velocity + shift / (self->steps + self->empty_steps));
  const gdouble entering = (self->empty_steps > 0 && self->count > 1 ? ENTERING_UNSEEN : ENTERING) +
                           ENTERING_AT_SPEED * pace * pace;
  for (guint i = 0; i < self->count; i++)
    if (tracks[i] < 0)
      cost += starting_cost(self, &self->detections[i].box, shift, entering);
  if (shown && cost <= limit)
    hypothesis->cost = cost;
}
