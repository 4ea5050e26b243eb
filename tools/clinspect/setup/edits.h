/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The only way by which text from the browser gets into a job. */
#pragma once

#include <json-glib/json-glib.h>

#include "job/document.h"

/* `edits` is an array of objects. Each has "group", and then
 *   "element", and perhaps "before" and "comment", to add that group;
 *   "key" and "value" to change a setting, or without "value" to unset it; or
 *   nothing more, to remove the group.
 * After an error, some may have been made. */
gboolean edits_apply(GstClDocument *job, JsonNode *edits, GError **error);

/* Returns the whole path of a file in the job's folder, and refuses any other, through links too.
 */
gchar *edits_resolve_file(const GstClDocument *job, const gchar *name, GError **error);
