/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where boxes lie in the tracker's view. Matching asks this for every pair under every motion that
 * it tries, so it is all inline. */
#pragma once

#include "vision/track/tracks.h"

/* Much faster than cabs(). */
static inline gdouble gst_cl_length(GstClVector vector) {
  return sqrt(gst_cl_dot(vector, vector));
}

static inline gdouble gst_cl_box_size(const GstClBox *box) {
  return MAX(creal(box->high - box->low), cimag(box->high - box->low));
}

static inline gboolean gst_cl_box_contains(const GstClBox *box, GstClVector point) {
  return creal(point) >= creal(box->low) && creal(point) < creal(box->high) &&
         cimag(point) >= cimag(box->low) && cimag(point) < cimag(box->high);
}

static inline gdouble gst_cl_share_along(gdouble low, gdouble high, gdouble end) {
  if (low >= 0 && high <= end && high - low >= 1)
    return 1;
  return MAX(MIN(high, end) - MAX(low, 0), 0) / MAX(high - low, 1);
}

/* The share of the box that lies in the frame, once it is moved `by`. */
static inline gdouble gst_cl_share_in_view(const GstClTracker *self, const GstClBox *box,
                                           GstClVector by) {
  return gst_cl_share_along(creal(box->low + by), creal(box->high + by),
                            creal(self->settings.size)) *
         gst_cl_share_along(cimag(box->low + by), cimag(box->high + by),
                            cimag(self->settings.size));
}

static inline gboolean gst_cl_box_is_cut(const GstClTracker *self, const GstClBox *box) {
  const GstClVector room = self->settings.size - box->high;
  return MIN(creal(box->low), cimag(box->low)) < 1 || MIN(creal(room), cimag(room)) < 1;
}

/* How far a part may be from where it is expected without that meaning anything. */
static inline gdouble gst_cl_track_tolerance(const GstClTracker *self, const GstClTrack *track) {
  return 2 + 2 * self->belt.noise +
         0.02 * (gst_cl_box_size(&track->box) + self->steps * gst_cl_length(track->velocity));
}

/* The centre of a part that the frame's edge cuts lags behind, so its other side is used. A box
 * that changes its size may move its centre by half as much while the part stays. */
static inline gdouble gst_cl_residual_along(const GstClTracker *self, const GstClBox *from,
                                            const GstClBox *to, GstClVector expected, gboolean y) {
#define OF(vector) (y ? cimag(vector) : creal(vector))
  const gboolean low_cut = MIN(OF(from->low), OF(to->low)) <= 0;
  const gboolean high_cut = MAX(OF(from->high), OF(to->high)) >= OF(self->settings.size);
  if (low_cut != high_cut)
    return OF((low_cut ? to->high - from->high : to->low - from->low) - expected);
  const gdouble residual = OF(to->centre - from->centre - expected);
  const gdouble slack = fabs(OF(to->high - to->low - from->high + from->low)) / 2;
  return residual - CLAMP(residual, -slack, slack);
#undef OF
}

/* How much further than `expected` the track has gone, if `box` is its detection. */
static inline GstClVector gst_cl_track_residual(const GstClTracker *self, const GstClTrack *track,
                                                const GstClBox *box, GstClVector expected) {
  return CMPLX(gst_cl_residual_along(self, &track->box, box, expected, FALSE),
               gst_cl_residual_along(self, &track->box, box, expected, TRUE));
}

/* Whether a hidden part has more likely left the view than been lost. */
static inline gboolean gst_cl_track_stood_at_edge(const GstClTracker *self,
                                                  const GstClTrack *track) {
  return track->measured && gst_cl_box_is_cut(self, &track->box) && gst_cl_length(track->moved) < 2;
}
