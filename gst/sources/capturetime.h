/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When a frame was captured, in the microseconds of g_get_monotonic_time(). The wall clock would
 * not do: when it is put back, an old frame would count as fresh. Any thread may call these. */
#pragma once

#include <gst/gst.h>

/* Stamps a writable frame, unless it has a stamp already. Its copies keep the stamp. */
void gst_cl_capture_set_time(GstBuffer *frame, gint64 time);

/* Returns the frame's stamp, or the present if it has none or `frame` is NULL. */
gint64 gst_cl_capture_get_time(GstBuffer *frame);

/* For a live source's frame, as it arrives at an element's `pad`. Such a source gives each frame
 * the running time of its exposure as PTS. Returns the present if the PTS does not tell. */
gint64 gst_cl_capture_time_from_pts(GstBuffer *frame, GstPad *pad);
