/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A row of grey levels, and the blurred step that is fitted to an edge in it. */
#pragma once

#include <glib.h>
#include <math.h>

typedef struct {
  const gfloat *levels;
  gint length;
} GstClProfile;

/* Interpolated. The first and the last level go on for ever. */
static inline gdouble gst_cl_profile_at(GstClProfile profile, gdouble position) {
  position = CLAMP(position, 0, profile.length - 1);
  const gint i = MIN((gint)position, profile.length - 2);
  return profile.levels[i] + (position - i) * (profile.levels[i + 1] - profile.levels[i]);
}

/* The normal distribution function, to 0.0002, at the price of one exponential. */
static inline gdouble gst_cl_blurred_step(gdouble z, gdouble *density) {
  if (fabs(z) > 4.5) {
    *density = 0;
    return z > 0;
  }
  const gdouble step = 1 / (1 + expf((gfloat)(-z * (1.5976 + 0.070566 * z * z))));
  *density = step * (1 - step) * (1.5976 + 3 * 0.070566 * z * z);
  return step;
}
