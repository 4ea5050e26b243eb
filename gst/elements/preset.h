/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstPreset for a GstClTransform.
 *
 * GStreamer looks for presets only under its own prefix, so ours are also built into the library.
 * A preset of the same name in any of GStreamer's places comes first. */
#pragma once

#include <gst/gst.h>

void gst_cl_preset_interface_init(GstPresetInterface *interface);
