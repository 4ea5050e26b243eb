/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a frame of one part of another, plane by plane. */
#pragma once

#include "cl/launch.h"
#include "vision/locate/pose.h"

/* The part at `pose` comes out centred and upright. Beyond `in`, its border is replicated. */
void gst_cl_cut_out(GstClQueue *queue, const GstClFrame *in, GstClPose pose, const GstClFrame *out);

/* All black. With `yuv`, the second and third plane are chroma. */
void gst_cl_cut_nothing(GstClQueue *queue, gboolean yuv, const GstClFrame *out);
