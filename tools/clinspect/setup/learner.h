/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Teaches the job that is being set up from its examples, just as clinspect teach does. */
#pragma once

#include "job/teaching.h"
#include "setup/workspace.h"

typedef struct {
  gboolean fast;          /* ResNet alone */
  gboolean locate;        /* for a job without tools: parts lie anywhere */
  GstClObserver observer; /* only its `progress` is called */
} LearnerOptions;

/* It is one step of the workspace. A job in which nothing learns gets a clnovelty. The elements'
 * warnings are added to `warnings`. */
gboolean learner_teach(Workspace *workspace, const LearnerOptions *options, JsonArray *warnings,
                       GError **error);
