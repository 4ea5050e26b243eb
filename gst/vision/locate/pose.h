/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Points and poses as complex numbers, x + iy with y downwards. */
#pragma once

#include <complex.h>
#include <glib.h>
#include <math.h>

/* Older versions of glibc define it only for GCC. */
#ifndef CMPLX
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#endif

typedef double complex GstClVector;

/* The model's `point`, measured from its centre, lies at centre + turn * point. */
typedef struct {
  GstClVector centre, turn;
} GstClPose;

#define GST_CL_UNORIENTED                                                                          \
  "A part's angle is not known: what tells its sides apart in the model is missing or covered."

/* Anticlockwise on the screen. */
static inline GstClVector gst_cl_turn(gdouble radians, gdouble scale) {
  return scale * cexp(-I * radians);
}

/* In (-180, 180]. */
static inline gdouble gst_cl_turn_degrees(GstClVector turn) {
  const gdouble degrees = 0 - carg(turn) * 180 / G_PI;
  return degrees <= -180 ? 180 : degrees;
}

static inline gdouble gst_cl_dot(GstClVector a, GstClVector b) {
  return creal(a) * creal(b) + cimag(a) * cimag(b);
}

static inline gdouble gst_cl_square(GstClVector a) {
  return gst_cl_dot(a, a);
}

static inline gdouble gst_cl_cross(GstClVector a, GstClVector b) {
  return creal(a) * cimag(b) - cimag(a) * creal(b);
}
