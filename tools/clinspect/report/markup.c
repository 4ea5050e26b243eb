/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/markup.h"

#include <math.h>

void markup_put(FILE *file, const gchar *format, ...) {
  va_list values;
  va_start(values, format);
  g_autofree gchar *text = g_markup_vprintf_escaped(format, values);
  va_end(values);
  fputs(text, file);
}

Numeral numeral_count(guint64 count) {
  Numeral numeral;
  if (count < 1000)
    g_snprintf(numeral.text, sizeof numeral.text, "%u", (guint)count);
  else
    g_snprintf(numeral.text, sizeof numeral.text, "%s\u202f%03u", numeral_count(count / 1000).text,
               (guint)(count % 1000));
  return numeral;
}

Numeral numeral_measure(gdouble value, gdouble step) {
  Numeral numeral = {"–"};
  const gint decimals = (gint)fmin(fmax(ceil(-log10(step) - 1e-9), 0), 9);
  if (isfinite(value))
    g_snprintf(numeral.text, sizeof numeral.text, "%.*f", decimals, value + 0.0);
  return numeral;
}
