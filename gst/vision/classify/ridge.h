/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A linear classifier, fitted by ridge regression, that also knows how far from its centre a
 * class's members lie. Its numbers are one array of floats. */
#pragma once

#include <glib.h>

#define GST_CL_MAX_CLASSES 64
#define GST_CL_MAX_CLASS_EXAMPLES 2000

/* The mean and the scale of each feature; then for each class its weights, its centre, its bias and
 * its radius. */
static inline gsize gst_cl_ridge_floats(gint features, gint classes) {
  return 2 * (gsize)features + classes * (2 * (gsize)features + 2);
}

/* `examples` has `count` rows, and is overwritten. The features come in `groups`, which end at
 * `ends`, and each group gets the same weight. Every class has at least two. Free with g_free(). */
gfloat *gst_cl_ridge_fit(gfloat *examples, const gint *labels, gint count, const gint *ends,
                         gint groups, gint classes);

/* Fills `scores`, which add up to 1, and returns the best class. `distance` is from that class's
 * centre, where 1 is as far as its members go. `sample` is overwritten. */
gint gst_cl_ridge_classify(const gfloat *model, gint features, gint classes, gfloat *sample,
                           gdouble *scores, gdouble *distance);
