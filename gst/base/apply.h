/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Several settings at once, all or none, as gst_cl_element_apply() and presets make them. */
#pragma once

#include "base/transform.h"

/* The property `name`, if it is one that gst_cl_install() made. */
GParamSpec *gst_cl_find_setting(GstClTransform *self, const gchar *name);
