/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Learns a model from good frames. It keeps them until it has a batch, so that memory is bounded
 * and each frame costs the same.
 *
 * It has a queue of its own, so it outlasts a change of the frames' size. Its calls wait. */
#pragma once

#include "nn/extractor.h"
#include "vision/novelty/limits.h"
#include "vision/regions/area.h"

typedef struct GstClLearner GstClLearner;

/* Tells how many frames' worth of work is done. Returns whether to go on. */
typedef gboolean (*GstClProgressFunc)(gdouble frames, gpointer data);

/* `plan` has the networks, and in its header their number, the geometry without cells and `tile`.
 * `progress` may be NULL. */
GstClLearner *gst_cl_learner_new(const GstClMath *math, const GstClTaught *plan, gint size,
                                 const GstClArea *area, GstClProgressFunc progress, gpointer data,
                                 GError **error);
void gst_cl_learner_free(GstClLearner *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClLearner, gst_cl_learner_free)

/* For its geometry and coverage. */
const GstClTaught *gst_cl_learner_get_draft(const GstClLearner *self);
gint gst_cl_learner_get_frames(const GstClLearner *self);

gboolean gst_cl_learner_add(GstClLearner *self, const GstClCrop *roi, const GstClArea *area,
                            GError **error);

/* Fills the empty `taught`. `report` gets the fields of the message "clnovelty-learned". */
gboolean gst_cl_learner_finish(GstClLearner *self, GstClTaught *taught, GstStructure *report,
                               GError **error);
