/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves finished pictures into the run, names them in the store, and deletes the oldest to make
 * room. The store learns a name after the file is there, and forgets it before the file goes, so
 * that a kill never leaves it naming one that is missing. It has a thread of its own. */
#pragma once

#include "store/parts.h"

typedef struct Archive Archive;

/* Beyond `limit` bytes, or when the disk is nearly full, the oldest pictures are deleted. With a
 * limit of 0 none ever is. */
Archive *archive_new(const gchar *folder, Parts *parts, guint64 limit);

/* Where to write that file of a part, before archive_add(). Any thread. */
gchar *archive_get_draft_path(Archive *archive, const Record *record, PartsFile file);

/* The draft is complete; or else `failure`, which is taken, says why not. Any thread. */
void archive_add(Archive *archive, Record *record, PartsFile file, GError *failure);

/* Makes room now if the disk is nearly full, or if it `is_full`: nothing more could be written.
 * Once no picture is left, the report is rotated. Any thread; it does not wait. */
void archive_check_room(Archive *archive, gboolean is_full);

/* Waits for the last pictures. Fails if any could not be written. */
gboolean archive_close(Archive *archive, GError **error);
