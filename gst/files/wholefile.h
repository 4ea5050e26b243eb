/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

#define GST_CL_MAX_FILE_BYTES ((goffset)1 << 31)

/* Returns a whole regular file. `role`, such as "Mask", begins each error message. */
GBytes *gst_cl_read_file(const gchar *role, const gchar *path, GError **error);

/* Refuses, before the work that it is to hold, a file that could not be written. */
gboolean gst_cl_check_writable(const gchar *role, const gchar *path, GError **error);
