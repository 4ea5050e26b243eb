/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An outage is a time in which parts could cross a line unseen: the lamp is dead, or the camera
 * frozen. clfixture sends one frame when it begins, which is not a pass, and withholds the rest.
 *
 * Each frame that reaches clfixture leaves it as buffers or as one GAP event, and all of those say
 * whether an outage holds. So the latest one tells, and nothing has to be remembered or reset. */
#pragma once

#include "results/fields.h"
#include "results/result.h"

/* A text field of such a GAP event, and of clfixture's result. It holds the cause. */
#define GST_CL_OUTAGE "outage"

/* The cause of the outage, as a sentence for the user, or NULL if there is none. */
static inline const gchar *gst_cl_gap_get_outage(GstEvent *gap) {
  return gst_structure_get_string(gst_event_get_structure(gap), GST_CL_OUTAGE);
}

static inline const gchar *gst_cl_buffer_get_outage(GstBuffer *buffer) {
  for (guint i = 0; i < gst_cl_buffer_get_n_results(buffer); i++) {
    const GValue *cause = GST_CL_VALUE_OF(gst_cl_buffer_get_result(buffer, i), GST_CL_OUTAGE);
    if (cause)
      return g_value_get_string(cause);
  }
  return NULL;
}

/* The name of a custom event that cltrack sends before the end of the stream, for the parts that
 * it was still waiting for. It has the "crossings", "lost", "pts" and "duration" of a last frame.
 */
#define GST_CL_LAST_CROSSINGS "GstClLastCrossings"
