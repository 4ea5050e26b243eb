/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings as people type and paste them. */
#pragma once

#include <glib.h>

/* For text that holds only numbers and names. Returns it with ASCII spaces and minus signs, and
 * without surrounding spaces, quotes, or a comment that begins with " #" or " ;". */
gchar *gst_cl_text_tidy(const gchar *text);

/* Reads a finite number with a point for decimals, in any locale. */
gboolean gst_cl_text_to_number(const gchar *text, gdouble *number);

/* Whether it is like 10.000, which is ten to some readers and ten thousand to others. */
gboolean gst_cl_text_may_be_thousands(const gchar *text);
