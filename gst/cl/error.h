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

/* Returns whether `status` is CL_SUCCESS. Otherwise the error says what was being done, from a
 * printf format and its arguments, and the debug log has the call's file and line. */
#define gst_cl_check(status, error, ...)                                                           \
  gst_cl_check_at(__FILE__, G_STRFUNC, __LINE__, (status), (error), __VA_ARGS__)
gboolean gst_cl_check_at(const gchar *file, const gchar *function, gint line, cl_int status,
                         GError **error, const gchar *doing, ...) G_GNUC_PRINTF(6, 7);

/* Sets an error about a property value that cannot be used. Returns FALSE. */
gboolean gst_cl_bad_setting(GError **error, const gchar *format, ...) G_GNUC_PRINTF(2, 3);

/* The one place where a GError becomes an error message on the bus. Its details name the caller. */
#define gst_cl_post_error(element, error)                                                          \
  gst_cl_post_error_at(__FILE__, G_STRFUNC, __LINE__, (element), (error))
void gst_cl_post_error_at(const gchar *file, const gchar *function, gint line, gpointer element,
                          const GError *error);
