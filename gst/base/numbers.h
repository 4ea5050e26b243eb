/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The numbers in a property's text. */
#pragma once

#include <glib.h>

/* Reads exactly `count` finite numbers, with commas between them, in any locale. */
gboolean gst_cl_parse_numbers(const gchar *text, gdouble *numbers, guint count);
