/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sets a job up to find its part, at any position and angle, and to turn it upright. */
#pragma once

#include "job/correction.h"

/* Chooses a pattern from the pictures of `good`, which holds GstClCorrection. It writes that into
 * the draft, and adds a cllocate and a clfixture to `job`, before the group `before`. */
gboolean gst_cl_add_locating(GstClDocument *job, const gchar *before, const GPtrArray *good,
                             GstClDraft *draft, GError **error);
