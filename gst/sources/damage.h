/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Marks the frames that no camera took, with GST_BUFFER_FLAG_CORRUPTED. GStreamer is made for
 * players: its decoders conceal lost packets and bad data, and seldom say so, and videorate repeats
 * and drops frames without a trace. */
#pragma once

#include <gst/gst.h>

/* Watches the decoders and videorates in `bin`, also those that come later, for as long as they
 * exist. Each is watched once, however often this is called. */
void gst_cl_damage_watch(GstBin *bin);

/* Damage was noticed by other means: this decoder's frames are marked until its next keyframe. Any
 * thread. */
void gst_cl_damage_report(GstElement *decoder);

/* Whether a watched decoder has made the frame from a live stream, and without the help of earlier
 * frames. All of Motion JPEG's are such keyframes. */
gboolean gst_cl_is_live_keyframe(GstBuffer *frame);
