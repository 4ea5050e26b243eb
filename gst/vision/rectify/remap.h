/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a view's picture from the camera's frame, on the device. */
#pragma once

#include "cl/launch.h"
#include "vision/rectify/view.h"

/* Fills `grid`, which the caller releases. It waits for the device. */
void gst_cl_remap_configure(GstClQueue *queue, GstClBuffer *grid, const GstClRectifiedView *view);

/* Both frames have the view's size. */
void gst_cl_remap(GstClQueue *queue, const GstClBuffer *grid, const GstClFrame *in,
                  const GstClFrame *out);
