/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report for spreadsheets. */
#pragma once

#include <stdio.h>

#include "report/figures.h"

/* Whether a file that begins with `start` was written by one of these. */
gboolean csv_is_ours(const gchar *start);

/* With `decimal_comma`, cells are separated by semicolons. */
void csv_write_figures(FILE *file, gboolean decimal_comma, const Figures *figures);

/* A row for each part. `figures` are those that `reader` gave. */
gboolean csv_write_parts(FILE *file, gboolean decimal_comma, const Figures *figures, Reader *reader,
                         GError **error);
