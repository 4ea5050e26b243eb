/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an element can find out about the elements before it. */
#pragma once

#include <gst/gst.h>

/* Whether a live source feeds the sink pad `pad`. It never waits for that source. */
gboolean gst_cl_pad_is_live(GstPad *pad);

/* Whether the frames that reach the sink pad `pad` are live and were never compressed. Sensor noise
 * then makes each one different. Ask once frames flow. */
gboolean gst_cl_pad_has_raw_camera(GstPad *pad);

/* Whether an element upstream of this sink pad makes levels of its own, as those of a map are. One
 * that only moves the camera's pixels does not. */
gboolean gst_cl_pad_has_computed_levels(GstPad *pad);
