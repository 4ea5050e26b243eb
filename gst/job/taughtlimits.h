/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The limits that a taught job gets, beside those of its model. */
#pragma once

#include <gst/gst.h>

/* The group of a job that has them. */
#define GST_CL_LIGHT_GROUP "light"

/* clminmax's figures for one picture. */
typedef struct {
  gdouble mean, stddev, sharpness, clipped, max;
} GstClLight;

/* Returns rules for clminmax's `expect` that the good pictures meet with room to spare, and that a
 * dead lamp, glare or a lens out of focus do not. Returns NULL if the pictures show nothing. */
gchar *gst_cl_light_rules(const GArray *lights);

/* Returns `rules` with those limits moved that clminmax's `result` for a good picture is beyond.
 * `*too_far` is NULL, and gets a rule that would then be of no more use, if there is one. */
gchar *gst_cl_light_rules_widen(const gchar *rules, const GstStructure *result, gchar **too_far);

/* If `rejected` of `count` parts were, the share of further ones that are is under this, with 90%
 * confidence. */
gdouble gst_cl_share_bound(guint rejected, guint count);
