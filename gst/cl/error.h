/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Errors travel as GErrors in GStreamer's own domains, so that an element can post them as they
 * are. Their text is for the user: what was wrong, with the values, and what to do. */
#pragma once

#include <CL/cl.h>
#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN(gst_cl_debug);
GST_DEBUG_CATEGORY_EXTERN(gst_cl_profile_debug);

/* Registers the debug categories. Any thread, any number of times. */
void gst_cl_debug_init(void);

/* Returns whether `status` is CL_SUCCESS; otherwise the error says what was being done. */
gboolean gst_cl_check(cl_int status, GError **error, const gchar *doing, ...) G_GNUC_PRINTF(3, 4);

/* Sets an error about a property value that cannot be used. Returns FALSE. */
gboolean gst_cl_bad_setting(GError **error, const gchar *format, ...) G_GNUC_PRINTF(2, 3);

/* The one place where a GError becomes an error message on the bus. */
void gst_cl_post_error(gpointer element, const GError *error);
