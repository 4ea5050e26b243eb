/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a GigE Vision or USB3 Vision camera in the place of aravissrc, which still sets it up.
 *
 * aravissrc itself fails when a triggered camera is silent for a few seconds, passes over lost
 * frames without a sign, and tells neither a frame's number nor when it was exposed. Here `offset`
 * is the camera's count, and a triggered frame that came incomplete is flagged as corrupted. */
#pragma once

#include <gst/gst.h>

/* Before the pipeline starts. Returns the new source, which the pipeline owns, or NULL if it has no
 * aravissrc. Unless the user's settings say that the camera `is_triggered`, one that `is_asked` for
 * its frames is triggered by software if it can be. */
GstElement *genicam_take_over(GstBin *pipeline, gboolean is_triggered, gboolean is_asked);

/* Once it has its caps. */
gboolean genicam_is_triggered(GstElement *source);

/* Any thread, and it does not wait. It does nothing unless software triggers the camera. */
void genicam_trigger(GstElement *source);
