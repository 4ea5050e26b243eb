/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The settings for learning that clnovelty and clclassify have in common. */
#pragma once

#include "files/noveltyfile.h"

/* Stands in for a "network" that is not set. */
#define GST_CL_NETWORK_VARIABLE "GST_CL_NETWORK"

/* Gives the empty `plan` the networks that the property "network" names. */
gboolean gst_cl_networks_load(const gchar *network, GstClTaught *plan, GError **error);

/* Checks the properties "tile" and "save-model" before learning, which a late error would waste. */
gboolean gst_cl_networks_check_learning(const gchar *network, gint tile, const gchar *save_path,
                                        GError **error);
