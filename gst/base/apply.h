/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Several settings at once, all or none, as gst_cl_element_apply() and presets make them. */
#pragma once

#include "base/transform.h"

/* The property `name`, if it is one that gst_cl_install() made. */
GParamSpec *gst_cl_find_setting(GstClTransform *self, const gchar *name);

/* Adds the value that `text` gives the setting `name` to `settings`, in its own type. */
gboolean gst_cl_settings_add_text(GstStructure *settings, GstClTransform *self, const gchar *name,
                                  const gchar *text, GError **error);

/* Whether the setting `name` has this value, which is of its own type. */
gboolean gst_cl_setting_is(GstClTransform *self, const gchar *name, const GValue *value);

/* Whether the element could work with these settings, which are in their own types. */
gboolean gst_cl_settings_check(const GstStructure *settings, GstClTransform *self, GError **error);

/* Sets them so that a frame sees all or none. */
void gst_cl_settings_set(const GstStructure *settings, GstClTransform *self);
