/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What feeds a sink pad. None of these waits for a source. */
#pragma once

#include <gst/gst.h>

/* The elements before `pad`, nearest first, and along every input. Never take the lock of a source
 * among them, or send it a query: aravissrc holds that lock until its next frame comes. */
GPtrArray *gst_cl_pad_list_upstream(GstPad *pad);

gboolean gst_cl_pad_is_live(GstPad *pad);

/* Whether the frames are live and were never compressed. Sensor noise then makes each one
 * different. Ask once frames flow. */
gboolean gst_cl_pad_has_raw_camera(GstPad *pad);

gboolean gst_cl_is_video_decoder(GstElement *element);
