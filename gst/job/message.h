/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

/* Returns the text of an error or warning message, with the cause that GStreamer keeps apart. */
gchar *gst_cl_message_describe(GstMessage *message);
