/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstPreset for a GstClTransform.
 *
 * GStreamer's own implementation skips a key or a value that it does not understand, which would
 * pass bad parts. This one refuses the whole preset, and gives the cause in a g_warning(). */
#pragma once

#include <gst/gst.h>

void gst_cl_preset_interface_init(GstPresetInterface *interface);
