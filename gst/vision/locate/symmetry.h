/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the turns that leave a model nearly alike, and the marks that tell them apart.
 *
 * A keyway is too small a share of a gear to move its score, so it is looked for on its own. The
 * marks are where the model differs from most of its turned copies. Turns that those marks leave
 * alike get marks of their own in a further check: first a flange's bolt holes, then its notch. */
#pragma once

#include "vision/locate/pattern.h"

/* Fills `checks`, `symmetries` and `marks`, once the rest of the pattern is there. */
void gst_cl_pattern_plan_checks(GstClPattern *self);
