/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Learns a model from good frames, in batches, so that memory is bounded and each frame costs the
 * same. A batch's frames are scored against the bank so far and one another. Those over the limit
 * are left out, and the rest are merged into the bank.
 *
 * It has a queue of its own, so it outlasts a change of the frames' size. Its calls wait. */
#pragma once

#include "vision/novelty/rating.h"

#define GST_CL_LEAST_LESSONS 4

typedef struct GstClLearner GstClLearner;

/* `coverage` has a float for each place. */
GstClLearner *gst_cl_learner_new(const GstClMath *math, const GstClNetwork *network,
                                 const GstClSight *sight, const gfloat *coverage, GError **error);
void gst_cl_learner_free(GstClLearner *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClLearner, gst_cl_learner_free)

/* The sight and the coverage. */
const GstClTaught *gst_cl_learner_get_taught(const GstClLearner *self);
gint gst_cl_learner_get_frames(const GstClLearner *self);

gboolean gst_cl_learner_add(GstClLearner *self, const GstClShot *shot, GError **error);

/* Returns the model's file. `report` gets "frames", their "scores" in per cent of the limit, the
 * indices of the "outliers" that were left out, and "still". */
GBytes *gst_cl_learner_finish(GstClLearner *self, GstStructure *report, GError **error);
