/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the OpenCL elements. It owns the context, negotiation, pools, transfers, colour and
 * the frames in flight, so that an element is its properties, a function that launches kernels,
 * and perhaps one that turns what they found into a result.
 *
 * The functions of the class never run at the same time. But a frame may be collected on another
 * thread, and after later frames were enqueued. No setting changes between the two. */
#pragma once

#include "base/filterclass.h"

#define GST_TYPE_CL_FILTER (gst_cl_filter_get_type())
GType gst_cl_filter_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClFilter, gst_object_unref)

/* Adds "channel" and "color". With `all`, the element can work on three planes. */
void gst_cl_filter_class_add_channel(gpointer klass, gboolean all);

/* The highest level that a frame can have: white, or the greatest distance from "color". */
gint gst_cl_filter_highest_level(const GstClFilter *self);

/* Returns when every earlier frame has been collected and pushed. For the streaming thread, outside
 * the functions of the class. */
void gst_cl_filter_drain(GstClFilter *self);
