/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows a round outline pixel by pixel, to find the nicks and burrs that a ray averages away. */
#pragma once

#include "vision/measure/circle.h"

typedef struct {
  gdouble least, most; /* that the outline lies outside the circle */
  gboolean has_gap;    /* somewhere there is none within reach */
  guint on_circle;     /* strands */
} GstClOutlineErrors;

/* Adds to `errors`, given what each ray found. A strand is on the circle if it is within
 * `tolerance`, and its ray is too. */
void gst_cl_follow_outline(const GstClRays *rays, const GstClRayFit *fits,
                           const GstClCircle *circle, gdouble tolerance,
                           GstClOutlineErrors *errors);
