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

#define GST_CL_STEP_REACH 4.5  /* sigmas, beyond which a step is flat */
#define GST_CL_STEP_ENTRIES 32 /* a sigma */

/* The normal distribution function and its density, from -GST_CL_STEP_REACH on. */
extern gdouble gst_cl_step_table[][2];

/* Call it before the function below. Any thread, any number of times. */
void gst_cl_step_table_fill(void);

/* The normal distribution function, to 0.00003. */
static inline gdouble gst_cl_blurred_step(gdouble z, gdouble *density) {
  if (!(fabs(z) < GST_CL_STEP_REACH)) {
    *density = 0;
    return z > 0;
  }
  const gdouble at = (z + GST_CL_STEP_REACH) * GST_CL_STEP_ENTRIES, part = at - (gint)at;
  const gdouble *below = gst_cl_step_table[(gint)at], *above = gst_cl_step_table[(gint)at + 1];
  *density = below[1] + part * (above[1] - below[1]);
  return below[0] + part * (above[0] - below[0]);
}
