/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a user's text into a property's value, for job files, launch lines and presets. */
#pragma once

#include <gst/gst.h>

/* `pspec` is a property of any element, and `value` is unset. The caller unsets it in any case. A
 * text property takes the text as it is. A refusal says which values there are. */
gboolean gst_cl_param_parse(GParamSpec *pspec, const gchar *text, GValue *value, GError **error);

/* Refuses a value of the property's type that is outside its range. */
gboolean gst_cl_param_check(GParamSpec *pspec, const GValue *value, GError **error);

/* GLib drops a number that is out of range before the object sees it, and only logs that. This
 * takes a new property, and returns one with the same range that leaves the check to its object. */
GParamSpec *gst_cl_param_let_all_through(GParamSpec *pspec);
