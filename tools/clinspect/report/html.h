/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report as one page, which needs no other file and has no script. */
#pragma once

#include <stdio.h>

#include "report/figures.h"

/* Whether a file that begins with `start` is such a page. */
gboolean html_is_ours(const gchar *start);

/* `selection` says in words which parts were asked for, and may be empty. */
void html_write(FILE *file, const gchar *run, const gchar *selection, const Figures *figures);
