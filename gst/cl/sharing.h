/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How elements come to use the same GstClContext.
 *
 * A GstContext of our type holds a GstClContext in the field "context". A bin remembers only one
 * GstContext of a type, so one that is made for a further device also carries the one that it
 * replaces, in the field "previous". */
#pragma once

#include "cl/context.h"

/* Returns a context on the device that `selector` names: one that the element holds, a neighbour's
 * downstream or upstream, one from the bin or the application, or else a new one, which it posts.
 * Call without locks held. */
GstClContext *gst_cl_find_context(GstElement *element, const gchar *selector, GError **error);

/* Answers a neighbour's context query with what the element holds, if that is what it asks for. */
gboolean gst_cl_answer_context_query(GstElement *element, GstQuery *query);
