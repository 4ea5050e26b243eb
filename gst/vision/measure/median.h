/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>
#include <stdlib.h>

static inline gint gst_cl_compare_doubles(gconstpointer a, gconstpointer b) {
  return (*(const gdouble *)a > *(const gdouble *)b) - (*(const gdouble *)a < *(const gdouble *)b);
}

/* Sorts the values, of which there is at least one. */
gdouble gst_cl_median(gdouble *values, guint count);
