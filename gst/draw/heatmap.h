/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows a heat map over a frame. */
#pragma once

#include "draw/canvas.h"
#include "results/heat.h"

/* `area` is where the heat's own area lies in this frame. */
void gst_cl_heat_map_draw(GstVideoFrame *frame, const GstClHeat *heat, GstVideoRectangle area,
                          guint grey_bits);
