/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

static inline gint ascending(gconstpointer a, gconstpointer b) {
  return (*(const gdouble *)a > *(const gdouble *)b) - (*(const gdouble *)a < *(const gdouble *)b);
}

/* Sorts an array of gdouble. */
static inline gdouble percentile(GArray *values, gint percent) {
  g_array_sort(values, ascending);
  return g_array_index(values, gdouble, (gsize)values->len * percent / 100);
}
