/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parts on a belt stop, start and reverse together. Evenly spaced ones fit a wrong motion as well
 * as the right one, so each motion has a prior cost, from what the belt has done before. */
#include "vision/measure/median.h"
#include "vision/track/boxes.h"

#define CYCLING 1 /* going on as it did last time, as an indexing belt does */
#define ADJUSTING 1.5
#define STOPPING 3
#define REPEATING 3.5 /* a velocity that it has had */
#define SLIPPING 3.7  /* falling behind while nothing was seen */
#define REVERSING 2   /* on top of GST_CL_JUMPING */
#define RACING 4      /* and this, if it is far faster than the belt has been seen to go that way */

/* Another explanation that costs at most this much more is remembered, or makes the frame
 * ambiguous, or fits it equally well. */
#define PLAUSIBLE 2.5
#define AMBIGUOUS 1
#define EQUAL_FIT 3
#define BETTER_FIT 6 /* by more than a missing detection would make it */

#define AMBIGUOUS_FRAMES 3 /* for which that lasts */
#define PROBATION_FRAMES 4 /* for which a new velocity is held against the earlier ones */
#define MAX_STEPS_ALIKE 100

/* These bound the work on frames of noise. */
#define MAX_PROPOSERS 3
#define MAX_VOTERS 16
#define CROWDED 6
#define MAX_PAIRS_RATED 100000

#define AT_REST 1 /* pixels a frame */
#define CREEPING 15

/* The prior */

static gdouble falloff(GstClVector distance, gdouble width) {
  return log1p(gst_cl_dot(distance, distance) / (width * width));
}

static gdouble cost_near(GstClVector velocity, GstClVector usual) {
  return 2 * falloff(velocity - usual, 3 + 0.1 * gst_cl_length(usual));
}

/* Belts keep their direction, and mostly run across the line. */
static gdouble sideways_cost(const GstClTracker *self, GstClVector move) {
  const GstClVector heading = self->belt.heading;
  const gdouble length = gst_cl_length(move);
  if (heading == 0)
    return 2 * falloff(gst_cl_cross(self->settings.normal, move), 3 + 0.3 * length);
  return 2 * falloff(gst_cl_cross(heading, move), 3 + 0.1 * length);
}

static gdouble prior_of_velocity(const GstClTracker *self, GstClVector velocity) {
  const GstClBelt *belt = &self->belt;
  const GstClVector change = velocity - belt->velocity;
  const gdouble speed = gst_cl_length(velocity);
  const gdouble afresh =
      sideways_cost(self, velocity) +
      fmin(3 * log1p(speed / 8), GST_CL_JUMPING + 4 * speed / gst_cl_length(self->settings.size));
  if (!belt->is_known)
    return afresh;

  const gdouble usual = MAX(belt->top_speed, GST_CL_SLOW);
  const gboolean reverses = gst_cl_dot(velocity, belt->heading) < 0;
  const gboolean races =
      gst_cl_upstream_side(self) && speed > (reverses ? GST_CL_SLOW : 1.5 * usual);
  const gdouble oddness = reverses * REVERSING + races * RACING;
  gdouble cost = GST_CL_JUMPING + falloff(change, usual) + 2 * falloff(velocity, 2 * usual) +
                 sideways_cost(self, velocity) + oddness;
  cost = fmin(cost, ADJUSTING + cost_near(velocity, belt->velocity));
  /* Hard braking ends at rest, and does not go on into reverse. */
  if (!reverses || speed < CREEPING)
    cost = fmin(cost, ADJUSTING + cost_near(velocity, belt->velocity + belt->acceleration));
  cost = fmin(cost, STOPPING + cost_near(velocity, 0));
  if (belt->speeds[0].repeated && belt->unobserved == 0)
    cost = fmin(cost, CYCLING + cost_near(velocity, belt->speeds[0].next));
  if (belt->unobserved > 0)
    cost = fmin(cost, REPEATING + afresh + oddness);
  for (gint i = 0; i < GST_CL_BELT_SPEEDS; i++)
    if (belt->speeds[i].repeated)
      cost = fmin(cost, REPEATING + cost_near(velocity, belt->speeds[i].velocity));
  return cost;
}

/* The shift has come about in `frames`, in any of which the belt may have stopped. */
static gdouble prior_of(const GstClTracker *self, GstClVector shift, gdouble frames) {
  const GstClVector velocity = self->belt.velocity;
  const gdouble cost = prior_of_velocity(self, velocity + shift / frames);
  const gdouble behind = -gst_cl_dot(shift, velocity);
  if (frames > 1 && behind > 0 && behind < frames * gst_cl_dot(velocity, velocity))
    return fmin(cost, SLIPPING * (1 + 1 / frames) + sideways_cost(self, shift));
  return cost;
}

/* Choosing */

static gboolean can_propose(const GstClTrack *track, gint missed) {
  return track->missed == missed && !track->is_gone && (track->measured || missed == 0) &&
         (!track->independent || track->has_moved);
}

/* In a crowd, a shift that takes only its proposer to a detection is not the belt's. */
static gboolean is_seconded(const GstClTracker *self, const GstClTrack *proposer,
                            GstClVector shift) {
  GST_CL_FOR_EACH_TRACK(self, track) {
    if (track == proposer || !can_propose(track, proposer->missed))
      continue;
    const GstClVector expected = track->box.centre + track->moved + shift;
    const gdouble reach = 4 + track->drift + gst_cl_box_size(&track->box) / 2;
    for (guint i = 0; i < self->count; i++)
      if (gst_cl_square(self->detections[i].box.centre - expected) < reach * reach)
        return TRUE;
  }
  return FALSE;
}

/* Each of a few tracks, of those that were seen last, proposes to be each of the detections. */
static void list_shifts(GstClTracker *self, gdouble limit) {
  gint missed = G_MAXINT;
  guint able = 0, index = 0;
  GST_CL_FOR_EACH_TRACK(self, track) {
    if (can_propose(track, track->missed) && track->missed <= missed) {
      able = track->missed < missed ? 1 : able + 1;
      missed = track->missed;
    }
  }
  g_array_set_size(self->shifts, 0);
  GST_CL_FOR_EACH_TRACK(self, track) {
    if (!can_propose(track, missed) || (index++ * MAX_PROPOSERS + able / 2) % able >= MAX_PROPOSERS)
      continue;
    for (guint i = 0; i < self->count; i++) {
      GstClShift shift = {
          0, gst_cl_track_residual(self, track, &self->detections[i].box, track->moved)};
      if (gst_cl_length(shift.shift) <= 1 ||
          (MIN(able, self->count) >= CROWDED && !is_seconded(self, track, shift.shift)))
        continue;
      shift.prior = prior_of(self, shift.shift, track->age);
      if (shift.prior < limit)
        g_array_append_val(self->shifts, shift);
    }
  }
  g_array_sort(self->shifts, gst_cl_compare_doubles);
}

/* Whether the candidate is another story than the best, and not the same one told less exactly. */
static gboolean candidate_differs(const GstClTracker *self) {
  const gdouble distance = gst_cl_length(self->candidate.shift - self->best.shift);
  for (guint i = 0; i < self->count; i++) {
    const gint first = g_array_index(self->best.tracks, gint, i);
    const gint second = g_array_index(self->candidate.tracks, gint, i);
    if (first != second && distance > gst_cl_box_size(&self->detections[i].box) / 2 + 8 &&
        (self->belt.unobserved > 0 || gst_cl_track_at(self, MAX(first, second))->missed == 0))
      return TRUE;
  }
  return FALSE;
}

static gboolean try_shift(GstClTracker *self, GstClVector shift, gdouble prior, gdouble margin) {
  self->candidate.shift = shift;
  self->candidate.prior = prior;
  gst_cl_match(self, &self->candidate, self->best.cost + margin);
  return isfinite(self->candidate.cost);
}

static void swap_hypotheses(GstClTracker *self) {
  const GstClHypothesis best = self->best;
  self->best = self->candidate;
  self->candidate = best;
}

/* With `recent`, only tracks that were seen in the last frame count. */
static gboolean pairs_any(const GstClHypothesis *hypothesis, const GstClTracker *self,
                          gboolean recent) {
  for (guint i = 0; i < self->count; i++) {
    const gint track = g_array_index(hypothesis->tracks, gint, i);
    if (track >= 0 && (!recent || gst_cl_track_at(self, track)->missed == 0))
      return TRUE;
  }
  return FALSE;
}

typedef struct {
  gdouble cost, misfit; /* with its prior, and without */
  GstClVector shift;
} Rival;

/* Returns the runner-up. */
static Rival search(GstClTracker *self) {
  Rival rival = {INFINITY};
  self->best.shift = self->best.prior = 0;
  gst_cl_match(self, &self->best, INFINITY);
  if (self->best.cost + PLAUSIBLE < STOPPING + 0.5 && self->belt.is_known &&
      self->belt.unobserved == 0)
    return rival;

  list_shifts(self, self->best.cost + PLAUSIBLE);
  const GstClShift *shifts = (gpointer)self->shifts->data;
  gint tries = 1 + MAX_PAIRS_RATED / MAX(self->count * self->tracks->len, 1);
  for (guint i = 0; i < self->shifts->len && tries > 0; i++) {
    gboolean tried = FALSE;
    for (guint j = 0; j < i && !tried; j++)
      tried = gst_cl_length(shifts[i].shift - shifts[j].shift) < 1;
    tries -= !tried;
    if (tried || !try_shift(self, shifts[i].shift, shifts[i].prior, PLAUSIBLE))
      continue;
    if (self->candidate.cost < self->best.cost)
      swap_hypotheses(self);
    if (self->candidate.cost < rival.cost && candidate_differs(self) &&
        pairs_any(&self->candidate, self, FALSE))
      rival = (Rival){self->candidate.cost, self->candidate.cost - self->candidate.prior,
                      self->candidate.shift};
  }
  return rival;
}

/* How much worse than the best the shift fits this frame, whatever its prior. */
static gdouble misfit_of(GstClTracker *self, GstClVector shift) {
  return try_shift(self, shift, self->best.prior, EQUAL_FIT) && candidate_differs(self)
             ? self->candidate.cost - self->best.cost
             : INFINITY;
}

static gboolean fits_well(const GstClTracker *self, gdouble misfit) {
  return misfit < 1.5 + 0.5 * self->count;
}

/* A belt that moves by exactly the parts' spacing looks like one that stands. */
static gboolean could_be_either(GstClTracker *self, gboolean stands) {
  const GstClVector stop = -self->steps * self->belt.velocity;
  if (stands && self->belt.start == 0)
    return FALSE;
  const GstClVector shift = stands ? stop + self->steps * self->belt.start : stop;
  return isfinite(misfit_of(self, shift)) &&
         fits_well(self, self->candidate.cost - self->candidate.prior);
}

/* The candidate is the stop. A speed that was only just guessed gives way to it. One that the belt
 * is known to have does so late, lest a belt that has stopped give lines for ever. */
static void settle_on_stop(GstClTracker *self) {
  GstClBelt *belt = &self->belt;
  if (belt->speeds[0].repeated && belt->steps_alike < MAX_STEPS_ALIKE)
    return;
  if (belt->speeds[0].repeated)
    belt->start = belt->velocity;
  swap_hypotheses(self);
}

/* The velocity that is slower by the parts' spacing makes an alias, if it fits as well. The one
 * that is faster must fit better, and go the belt's way. */
static void look_for_alias(GstClTracker *self, gboolean slower_too) {
  GstClBelt *belt = &self->belt;
  const GstClVector step = self->steps * belt->velocity + self->best.shift;
  for (guint i = 2; i < 2 * MIN(self->count, MAX_VOTERS) && belt->alias == 0; i++) {
    const GstClVector spacing = (i % 2 ? 1 : -1) * (self->detections[i / 2].box.centre -
                                                    self->detections[i / 2 - 1].box.centre);
    const gboolean is_slower = gst_cl_length(step + spacing) < 0.9 * gst_cl_length(step);
    if ((is_slower ||
         gst_cl_upstream_side(self) * gst_cl_dot(step + spacing, self->settings.normal) <= 0) &&
        misfit_of(self, self->best.shift + spacing) <
            (slower_too && is_slower ? INFINITY : -EQUAL_FIT))
      belt->alias = spacing / self->steps;
  }
  belt->alias_cost = 0;
}

/* A missed part can make a wrong velocity the likeliest in one frame, and evenly spaced parts then
 * fit it for ever. So a new velocity gives way to an earlier one that fits the next frames as well.
 */
static gboolean take_back_jump(GstClTracker *self) {
  GstClBelt *belt = &self->belt;
  if (self->best.prior >= GST_CL_JUMPING)
    belt->on_probation_for = PROBATION_FRAMES;
  if (self->best.prior >= GST_CL_JUMPING || belt->on_probation_for == 0)
    return FALSE;
  belt->on_probation_for--;
  /* No belt runs backwards for a single frame. */
  if (belt->on_probation_for == PROBATION_FRAMES - 1 && self->count < CROWDED &&
      gst_cl_dot(belt->velocity, belt->speeds[1].velocity) < 0 &&
      cost_near(belt->velocity + self->best.shift / self->steps, belt->speeds[1].velocity) < 1)
    return TRUE;
  for (gint i = 1; i < GST_CL_BELT_SPEEDS; i++) {
    const GstClVector earlier = belt->speeds[i].velocity;
    if (belt->speeds[i].repeated && gst_cl_length(earlier) > AT_REST &&
        isfinite(misfit_of(self, self->steps * (earlier - belt->velocity)))) {
      swap_hypotheses(self);
      belt->on_probation_for = 0;
      belt->alias = 0;
      return TRUE;
    }
  }
  return FALSE;
}

gboolean gst_cl_choose_motion(GstClTracker *self) {
  GstClBelt *belt = &self->belt;
  const Rival rival = search(self);
  const gboolean has_rival = rival.cost < self->best.cost + PLAUSIBLE;
  self->has_rival = has_rival;
  const gboolean stands = gst_cl_length(belt->velocity + self->best.shift / self->steps) < 2;

  /* After a time out of sight, another explanation means that more parts may have gone by. */
  belt->ambiguous_for = MAX(belt->ambiguous_for - 1, 0);
  if (!pairs_any(&self->best, self, TRUE))
    return self->empty_steps > 0 && pairs_any(&self->best, self, FALSE) && has_rival;

  if (take_back_jump(self))
    return TRUE;
  if (belt->unsure_for > 0)
    look_for_alias(self, belt->on_probation_for > 0);

  /* An alias lasts until a frame tells the two apart, as a gap in the row of parts does. */
  gboolean misread = FALSE;
  if (belt->alias != 0) {
    const gdouble misfit =
        stands ? INFINITY : misfit_of(self, self->best.shift + self->steps * belt->alias);
    if (misfit < -BETTER_FIT)
      swap_hypotheses(self);
    misread =
        misfit < -BETTER_FIT || gst_cl_length(self->best.shift - self->steps * belt->alias) < 4;
    if (misread || isinf(misfit))
      belt->alias = 0;
  }
  if (belt->alias == 0 && !misread && has_rival && fits_well(self, rival.misfit) &&
      self->steps < 1.5 * self->usual_steps) {
    belt->alias = (rival.shift - self->best.shift) / self->steps;
    belt->alias_cost = rival.cost - self->best.cost;
  }

  const gboolean either = could_be_either(self, stands);
  if (either && !stands)
    settle_on_stop(self);
  belt->steps_alike = either ? belt->steps_alike + 1 : 0;
  if ((belt->alias != 0 && belt->alias_cost < AMBIGUOUS) ||
      (either && (stands || belt->speeds[0].repeated)))
    belt->ambiguous_for = AMBIGUOUS_FRAMES;
  return misread;
}

/* Learning */

static void note_velocity(GstClTracker *self, GstClVector velocity) {
  GstClBelt *belt = &self->belt;
  const gdouble speed = gst_cl_length(velocity);
  if (belt->is_known && belt->unobserved == 0 && gst_cl_length(belt->velocity) < AT_REST &&
      speed > 8)
    belt->start = velocity;
  const GstClVector change =
      belt->is_known && belt->unobserved == 0 ? (velocity - belt->velocity) / self->steps : 0;
  belt->acceleration = cost_near(change, belt->change) < 2 ? change : 0;
  belt->change = change;
  belt->velocity = velocity;
  belt->is_known = TRUE;
  belt->has_stood |= speed < AT_REST;
  belt->top_speed = MAX(belt->top_speed, speed);
  belt->unobserved = 0;

  belt->odometer += self->steps * velocity;
  const gdouble travel = gst_cl_length(belt->odometer);
  if (travel > 4) {
    belt->heading = belt->odometer / travel;
    belt->odometer = belt->heading * MIN(travel, 2 * gst_cl_length(self->settings.size));
  }

  gint slot = 0;
  while (slot < GST_CL_BELT_SPEEDS - 1 && cost_near(velocity, belt->speeds[slot].velocity) > 1)
    slot++;
  const gboolean repeated = cost_near(velocity, belt->speeds[slot].velocity) <= 1;
  belt->speeds[0].next = velocity;
  const GstClVector next = repeated ? belt->speeds[slot].next : velocity;
  for (; slot > 0; slot--)
    belt->speeds[slot] = belt->speeds[slot - 1];
  belt->speeds[0].next = next;
  belt->speeds[0].velocity = velocity;
  belt->speeds[0].repeated = repeated;
}

typedef struct {
  GstClVector residual, velocity;
  gdouble tolerance;
} Vote;

/* What has long been there and never moved may be fixed to the machine, and says nothing of the
 * belt. */
static guint collect_votes(const GstClTracker *self, gboolean independent, gboolean hidden,
                           Vote votes[MAX_VOTERS]) {
  guint count = 0;
  GST_CL_FOR_EACH_TRACK(self, track) {
    if (track->match < 0 || track->independent != independent || (track->missed > 0) != hidden ||
        count == MAX_VOTERS)
      continue;
    Vote *vote = &votes[count];
    vote->residual =
        gst_cl_track_residual(self, track, &self->detections[track->match].box, track->moved);
    vote->velocity = (track->moved + vote->residual) / track->age;
    vote->tolerance = gst_cl_track_tolerance(self, track);
    const gboolean is_new = !track->measured && self->belt.is_known;
    count += ((track->has_moved || is_new) && !independent) ||
             gst_cl_length(vote->velocity) > 2 * AT_REST;
  }
  return count;
}

/* The mean of the votes around the most central one. The hypothesis breaks ties. */
static Vote consensus(GstClTracker *self, const Vote *votes, guint count) {
  const Vote *central = votes;
  gdouble least = INFINITY;
  for (const Vote *vote = votes; vote < votes + count; vote++) {
    gdouble sum = gst_cl_length(vote->residual - self->best.shift) / 2;
    for (guint i = 0; i < count; i++)
      sum += gst_cl_length(vote->velocity - votes[i].velocity);
    if (sum < least) {
      least = sum;
      central = vote;
    }
  }

  Vote mean = {0};
  gdouble agreeing = 0, scatter = 0;
  for (const Vote *vote = votes; vote < votes + count; vote++) {
    const gdouble distance = gst_cl_length(vote->velocity - central->velocity);
    if (distance > 2 * central->tolerance)
      continue;
    mean.residual += vote->residual;
    mean.velocity += vote->velocity;
    scatter += distance;
    agreeing++;
  }
  if (agreeing > 1)
    self->belt.noise += (MIN(scatter / (agreeing - 1), 4) - self->belt.noise) / 16;
  return (Vote){mean.residual / agreeing, mean.velocity / agreeing};
}

GstClVector gst_cl_learn_motion(GstClTracker *self) {
  Vote votes[MAX_VOTERS];
  guint count = collect_votes(self, FALSE, FALSE, votes);
  if (count > 0) {
    const Vote vote = consensus(self, votes, count);
    note_velocity(self, vote.velocity);
    return vote.residual;
  }

  /* Parts that come back into sight show where the belt is, but not how fast it runs now. */
  count = collect_votes(self, FALSE, TRUE, votes);
  if (count > 0) {
    self->belt.unobserved += self->steps;
    self->belt.acceleration = 0;
    return consensus(self, votes, count).residual;
  }

  /* With the belt's parts out of sight, other moving ones take over that role. */
  count = collect_votes(self, TRUE, FALSE, votes);
  if (count > 0) {
    note_velocity(self, consensus(self, votes, count).velocity);
  } else {
    self->belt.unobserved += self->steps;
  }
  self->belt.acceleration = 0;
  return 0;
}
