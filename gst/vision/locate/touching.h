/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where parts touch, their edges cancel: a disc in a full tray shows half of its outline. So a
 * match is held against what it could show beside the other matches, and not against the lone
 * model. */
#pragma once

#include "vision/locate/pattern.h"

/* Fills `extent`, `ground` and `least_shown`, once the pattern has its points. */
void gst_cl_pattern_plan_touching(GstClPattern *self);

/* What a faultless part would get, where 1 is what it gets alone. */
typedef struct {
  gdouble agreement, correlation;
} GstClAttainable;

/* For a part at poses[index], among `count` parts. */
GstClAttainable gst_cl_pattern_attainable(const GstClPattern *self, const GstClPose *poses,
                                          guint count, guint index);
