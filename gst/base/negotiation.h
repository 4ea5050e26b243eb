/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GstClFilter's caps and buffer pools. */
#pragma once

#include "base/filterclass.h"

/* Sets the functions of GstBaseTransform that deal with them. `parent` is the filter's. */
void gst_cl_negotiation_class_init(GstBaseTransformClass *klass, GstBaseTransformClass *parent);

/* Amends the answer to a caps query on the sink pad: an element that inspects colour asks for
 * colour formats first. */
void gst_cl_filter_order_caps(GstClFilter *self, GstQuery *query);

/* Prepares the element for `in`'s frames, or with NULL for the same as before. `out` is NULL if
 * what goes out was not negotiated. */
gboolean gst_cl_filter_adopt_caps(GstClFilter *self, const GstCaps *in, const GstCaps *out,
                                  GError **error);

/* Negotiates again if "output" now asks for another kind of frame. */
void gst_cl_filter_follow_output(GstClFilter *self);
