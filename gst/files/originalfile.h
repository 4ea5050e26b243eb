/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame exactly as it came, in an uncompressed TIFF whose description holds its caps. Any viewer
 * shows it. docs/records.md has the format. Any thread may call these. */
#pragma once

#include <gst/gst.h>

/* `frame` is raw video or a Bayer mosaic. The caller makes the write atomic. */
gboolean gst_cl_original_save(GstSample *frame, const gchar *path, GError **error);

/* Returns the frame with its caps. For a file that is not an original, or cannot be opened, it
 * returns NULL without an error. */
GstSample *gst_cl_original_load(const gchar *path, GError **error);
