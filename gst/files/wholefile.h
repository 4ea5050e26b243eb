/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files that are read and written in one piece. */
#pragma once

#include <gst/gst.h>

#define GST_CL_MAX_FILE_BYTES ((goffset)1 << 31)
#define GST_CL_DIGEST_BYTES 32

/* Returns a whole regular file. `role`, such as "Mask", begins each error message. */
GBytes *gst_cl_read_file(const gchar *role, const gchar *path, GError **error);

/* Refuses, before the work that it is to hold, a file that could not be written. */
gboolean gst_cl_check_writable(const gchar *role, const gchar *path, GError **error);

/* gst_cl_read_file(), for a kind of file that has a lower limit. */
GBytes *gst_cl_read_small_file(const gchar *role, const gchar *path, gint most_mib, GError **error);

/* Atomically: after a failure or a power cut, the older file is still whole. */
gboolean gst_cl_write_file(const gchar *role, const gchar *path, gconstpointer data, gsize size,
                           GError **error);

/* The SHA-256 that our own formats end with. */
void gst_cl_digest(const guint8 *data, gsize size, guint8 *digest);

/* Sets an error about a file's contents, which may be quoted in it. Returns FALSE. */
gboolean gst_cl_refuse_file(GError **error, const gchar *format, ...) G_GNUC_PRINTF(2, 3);
