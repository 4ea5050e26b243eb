/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detections as GstAnalyticsRelationMeta. Built only with the "analytics" feature. */
#pragma once

#include "results/result.h"

/* The lowest id that the buffer's meta can still give. */
gint gst_cl_analytics_next_id(GstBuffer *buffer);

/* Gives a writable buffer the meta, and adds the result's detections, whose ids are consecutive
 * from `first_id`, which is at least the next id. */
void gst_cl_analytics_add(GstBuffer *buffer, const GstStructure *result, gint first_id);

/* Relates each object of an added result to an entry with its "track", if it has one. */
void gst_cl_analytics_add_tracks(GstBuffer *buffer, const GstStructure *result);

/* The result for gst_cl_buffer_adopt_detections(), or NULL. Its detections have the meta's ids. */
GstClResult *gst_cl_analytics_read(GstBuffer *buffer, GstPad *sink);
