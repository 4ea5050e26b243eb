/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Model files are large, and many streams may load the same one. It is hashed only once, and they
 * all share one copy of it. Thread-safe. */
#pragma once

#include <glib.h>

/* `file` ends with a SHA-256 of the rest. Returns equal bytes, or NULL if that checksum is wrong.
 */
GBytes *gst_cl_checked_file_new(GBytes *file);
