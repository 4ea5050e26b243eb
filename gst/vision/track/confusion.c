/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A part that the detector misses can make a wrong motion the likeliest, and so can a change of
 * speed. Either alone is seen through. If they fall together, tracks may have changed parts, and
 * for a few frames no crossing is trusted. */
#include "vision/track/boxes.h"

#define JOLT 10 /* a change of speed within a frame */
#define LONG_UNOBSERVED 3
#define UNSURE_FRAMES 3
#define MAX_BACKING 200 /* pixels */

static gboolean is_in_plain_view(const GstClTracker *self, const GstClBox *box, GstClVector by) {
  return gst_cl_share_in_view(self, box, by) == 1 && !gst_cl_box_is_cut(self, box);
}

/* Whether a part has vanished or appeared where the frame's edge does not explain it. After an
 * empty view, all are expected back. */
static gboolean has_unexplained_part(const GstClTracker *self, GstClVector step, gboolean jolted) {
  const gboolean all_back = self->empty_steps > 0 && self->count > 0;
  GST_CL_FOR_EACH_TRACK(self, track) {
    if (track->match < 0 && (track->missed == 0 || all_back) && track->has_moved &&
        !track->is_gone && is_in_plain_view(self, &track->box, track->moved + self->best.shift))
      return TRUE;
  }
  for (guint i = 0; i < self->count && self->frames > 1 && self->belt.is_known; i++) {
    const gint track = g_array_index(self->best.tracks, gint, i);
    const GstClBox *box = &self->detections[i].box;
    if (track < 0 ? is_in_plain_view(self, box, -step * (1 + self->empty_steps / self->steps))
                  : gst_cl_track_at(self, track)->missed > 0 && (jolted || !all_back) &&
                        is_in_plain_view(self, box, -step))
      return TRUE;
  }
  return FALSE;
}

/* Whether a part that owes a crossing is seen where one that has had its crossing was expected. */
static gboolean takes_old_for_new(const GstClTracker *self) {
  GST_CL_FOR_EACH_TRACK(self, track) {
    if (track->match < 0 || track->counted)
      continue;
    const GstClBox *box = &self->detections[track->match].box;
    GST_CL_FOR_EACH_TRACK(self, old) {
      if (old->counted && old->missed == 0 &&
          gst_cl_length(gst_cl_track_residual(self, old, box, old->moved)) <
              gst_cl_box_size(box) / 2)
        return TRUE;
    }
  }
  return FALSE;
}

/* A belt that is known to stop may have done so while it was out of sight, and one that seems to
 * race may have backed up a little. A part that seems to have crossed since could then be one that
 * had crossed before. */
static void doubt_parts_at_old_positions(GstClTracker *self, GstClVector step) {
  const GstClBelt *belt = &self->belt;
  const gboolean jumped = self->best.prior >= GST_CL_JUMPING &&
                          gst_cl_length(step) > 1.5 * self->steps * belt->top_speed;
  const gboolean was_unseen = belt->unobserved > 0 || self->steps > 1.5 * self->usual_steps;
  if (!jumped && !(was_unseen && belt->has_stood))
    return;
  GST_CL_FOR_EACH_TRACK(self, track) {
    if (track->match < 0 || track->counted)
      continue;
    const GstClBox *box = &self->detections[track->match].box;
    const GstClVector move = box->centre - track->box.centre;
    const gdouble length = gst_cl_length(move);
    if (gst_cl_side_of(self, box->centre) == track->origin || length < gst_cl_box_size(box))
      continue;
    GST_CL_FOR_EACH_TRACK(self, old) {
      const GstClVector other = (box->centre - old->box.centre) * conj(move) / length;
      if (old->counted && old->seen_past && old->missed <= track->missed + 2 && !old->is_gone &&
          fabs(cimag(other)) < gst_cl_box_size(box) / 2 && creal(other) < length &&
          creal(other) > (jumped ? -GST_CL_SLOW : -gst_cl_track_tolerance(self, old)))
        track->doubt = GST_CL_MISTAKEN;
    }
  }
}

/* A belt that has backed up brings the same parts over the line again. Their tracks know that,
 * unless they were mixed up meanwhile. */
static void doubt_parts_taken_back(GstClTracker *self, GstClVector step) {
  GstClBelt *belt = &self->belt;
  const gint upstream = gst_cl_upstream_side(self);
  const gdouble back = upstream * gst_cl_dot(step, self->settings.normal);
  if (self->count > 0 && (back > 0 || belt->unsure_for == 0))
    belt->backed_up = upstream ? CLAMP(belt->backed_up + back, 0, MAX_BACKING) : 0;
  if (belt->unsure_for == 0)
    return;
  const gdouble reach = MAX(belt->backed_up, back > 2 ? UNSURE_FRAMES * back : 0);
  GST_CL_FOR_EACH_TRACK(self, track) {
    const gdouble before =
        upstream * (gst_cl_dot(track->box.centre, self->settings.normal) - self->settings.line);
    if (!track->counted && !track->independent && before > 0 && before < reach)
      track->doubt = GST_CL_RETURNED;
  }
}

void gst_cl_watch_for_confusion(GstClTracker *self) {
  GstClBelt *belt = &self->belt;
  const GstClVector step = self->steps * belt->velocity + self->best.shift;
  const gboolean jolted = gst_cl_length(self->best.shift) > JOLT * self->steps;
  const gboolean surprised = jolted || (belt->unobserved >= LONG_UNOBSERVED && self->count > 1);
  const gboolean unexplained = has_unexplained_part(self, step, jolted);
  const gboolean together =
      (surprised || belt->was_surprised) && (unexplained || belt->had_unexplained_part);
  belt->was_surprised = surprised;
  belt->had_unexplained_part = unexplained;

  belt->unsure_for = MAX(belt->unsure_for - 1, 0);
  if (together || self->misread || ((jolted || unexplained) && self->has_rival) ||
      (jolted && takes_old_for_new(self)))
    belt->unsure_for = UNSURE_FRAMES;
  doubt_parts_at_old_positions(self, step);
  doubt_parts_taken_back(self, step);
}
