/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds examples to a taught model, without the frames that it was taught from.
 *
 * A good example gives the bank the patches that it lacks to pass with room to spare. A bad one
 * gives its most novel patches to the bank of defects. The limits stay, so good examples only lower
 * scores, and bad ones only raise them. */
#pragma once

#include "vision/novelty/scorer.h"

typedef enum { GST_CL_EXAMPLE_NONE, GST_CL_EXAMPLE_GOOD, GST_CL_EXAMPLE_BAD } GstClExampleKind;

/* The rows that examples of one kind add to one model. */
typedef struct GstClUpdate GstClUpdate;

GstClUpdate *gst_cl_update_new(const GstClTaught *taught, GstClExampleKind kind, GError **error);
void gst_cl_update_free(GstClUpdate *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClUpdate, gst_cl_update_free)

GstClExampleKind gst_cl_update_get_kind(const GstClUpdate *self);

/* `model` is the one that it was made for. Good examples are to pass at `threshold`. It waits. */
gboolean gst_cl_update_add(GstClUpdate *self, GstClScorer *scorer, const GstClNoveltyModel *model,
                           const GstClCrop *roi, gint threshold, GError **error);

/* Fills the empty `updated`. The update can then only be freed. */
gboolean gst_cl_update_finish(GstClUpdate *self, GstClTaught *updated, GError **error);
