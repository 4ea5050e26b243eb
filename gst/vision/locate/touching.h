/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where parts touch, their edges cancel: a disc in a full tray shows half of its outline. So a
 * match is held against what it could show beside the other matches, and not against the lone
 * model. */
#pragma once

#include "vision/locate/pattern.h"

/* Fills the last group of the pattern's fields and each point's `body`, once it has its points. */
void gst_cl_pattern_plan_touching(GstClPattern *self);

/* Whether two parts are too near to lie side by side, however they are turned. */
gboolean gst_cl_pattern_collide(const GstClPattern *self, GstClPose pose, GstClPose other);

/* What a faultless part would get, where 1 is what it gets alone. */
typedef struct {
  gdouble agreement, correlation;
} GstClAttainable;

/* For the part of `match`, at poses[index], among `count` parts. */
GstClAttainable gst_cl_pattern_attainable(const GstClPattern *self, const GstClPose *poses,
                                          guint count, guint index, const GstClLocateMatch *match);
