/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Text and numbers for the report's page. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Every value is escaped. */
void markup_put(FILE *file, const gchar *format, ...) G_GNUC_PRINTF(2, 3);

/* Returned by value, so that `.text` can be an argument. */
typedef struct {
  gchar text[48];
} Numeral;

/* With narrow spaces between the thousands. */
Numeral numeral_count(guint64 count);

/* With the decimals that a difference of `step` needs. A dash if it is not finite. */
Numeral numeral_measure(gdouble value, gdouble step);
