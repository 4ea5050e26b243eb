/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* results.jsonl, beside the store that has the same parts. */
#pragma once

#include "files/linefile.h"
#include "store/parts.h"

#define REPORT_FILE "results.jsonl"

/* Where a full disk has put the lines before those of REPORT_FILE. */
#define REPORT_ROTATED_FILE REPORT_FILE ".full"

/* Opens it for more lines, and gives each of the two what only the other has. A kill can leave the
 * store ahead, a power cut either, and older folders have no store. `reported` gets the last
 * part that the report has, which on a full disk can be before the store's last. */
GstClLineFile *report_open(const gchar *path, Parts *parts, guint64 *reported, GError **error);

/* The last part in the report at `path`, or 0. */
guint64 report_find_last_part(const gchar *path);

/* Gives it the parts after `part` that it is not known to have. */
gboolean report_catch_up(GstClLineFile *report, Parts *parts, guint64 part, GError **error);

/* Whether writing either has failed only for lack of space. */
gboolean report_is_disk_full(const GError *error);

/* `lines` may be empty. */
gboolean report_write(GstClLineFile *report, const GString *lines, GError **error);
