/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a stream's frames are shown to the network, and whether a model was taught that way. */
#pragma once

#include "files/noveltyfile.h"
#include "kernels/colour/params.h"
#include "vision/regions/area.h"

/* The area's roi, scaled to about `size` squared pixels. */
GstClSight gst_cl_sight_of(const GstClFormat *format, GstClSelection selection,
                           const GstClArea *area, gint size);

/* For each place, the share of its pixels that are in the area. Free with g_free(). */
gfloat *gst_cl_sight_coverage(const GstClSight *sight, const GstClArea *area);

/* Gives a stream's sight the taught scale and colours. Fails with a bad setting if the model cannot
 * judge that stream. If it can, but the user should know of a difference, `remark` is set. */
gboolean gst_cl_sight_fit(GstClSight *sight, const GstClArea *area, const GstClTaught *taught,
                          gchar **remark, GError **error);
