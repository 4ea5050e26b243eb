/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Learns from one batch of frames. Each is scored against the bank so far and the other parts of
 * the batch. Those over the limit are left out, and the rest are merged into the bank. */
#pragma once

#include "vision/novelty/duplicates.h"
#include "vision/novelty/limits.h"

/* What the batches add to. */
typedef struct {
  GstClMath math;
  GstClTaught taught; /* a draft, whose header's limits follow the examples */
  GstClBranch branches[GST_CL_MAX_NETWORKS];
  GstClWork work;   /* of the present batch */
  GArray *examples; /* of GstClExample, for every frame so far */
  gint blank, parts, still;
  gint mirrors; /* ways of mirroring that were used */
  gboolean has_colour;
} GstClLearning;

/* `frames` belong to the learning's queue. With `may_mirror`, mirrored copies are learned as well
 * if they are like the frames themselves. It waits. */
gboolean gst_cl_learn_batch(GstClLearning *learning, const GstClCrop *frames, gint count,
                            gboolean may_mirror, GError **error);
