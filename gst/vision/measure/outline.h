/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows a round outline pixel by pixel, to find the nicks and burrs that a ray averages away. */
#pragma once

#include "vision/measure/circle.h"

/* Widens `errors`, the least and the most that the outline lies outside `circle`. `fits` has what
 * each ray found. FALSE if somewhere there is no outline within reach. */
gboolean gst_cl_follow_outline(const GstClRays *rays, const GstClRayFit *fits,
                               const GstClCircle *circle, gdouble errors[2]);
