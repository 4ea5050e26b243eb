/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

/* From now on the frames that this videorate repeats are flagged as corrupted, and those that it
 * drops leave holes in the offsets, which clreport counts as missed. Returns what its probes keep,
 * to be freed with g_free() when the element is gone. */
gpointer gst_cl_videorate_watch(GstPad *in, GstPad *out);
