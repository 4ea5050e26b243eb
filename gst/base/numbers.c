/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/numbers.h"

#include "results/text.h"

gboolean gst_cl_parse_numbers(const gchar *text, gdouble *numbers, guint count) {
  g_autofree gchar *tidy = gst_cl_text_tidy(text);
  g_auto(GStrv) parts = g_strsplit(tidy, ",", -1);
  if (g_strv_length(parts) != count)
    return FALSE;
  for (guint i = 0; i < count; i++)
    if (!gst_cl_text_to_number(g_strstrip(parts[i]), &numbers[i]))
      return FALSE;
  return TRUE;
}
