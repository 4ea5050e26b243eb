/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/numbers.h"

#include <math.h>

gboolean gst_cl_parse_numbers(const gchar *text, gdouble *numbers, guint count) {
  g_auto(GStrv) parts = g_strsplit(text, ",", -1);
  if (g_strv_length(parts) != count)
    return FALSE;
  for (guint i = 0; i < count; i++) {
    gchar *end;
    numbers[i] = g_ascii_strtod(g_strstrip(parts[i]), &end);
    if (end == parts[i] || *end || !isfinite(numbers[i]))
      return FALSE;
  }
  return TRUE;
}
