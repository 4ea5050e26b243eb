/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* results.jsonl, beside the store that has the same parts. */
#pragma once

#include "files/linefile.h"
#include "store/parts.h"

#define REPORT_FILE "results.jsonl"

/* Opens it for more lines, and gives each of the two what only the other has. A kill can leave the
 * store ahead, a power cut either, and older folders have no store. */
GstClLineFile *report_open(const gchar *path, Parts *parts, GError **error);

/* `lines` may be empty. */
gboolean report_write(GstClLineFile *report, const GString *lines, GError **error);
