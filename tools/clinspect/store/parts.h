/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* parts.db, in which a run's folder keeps its parts. docs/records.md has the tables. Any thread may
 * call these, and each call is one transaction. */
#pragma once

#include "store/record.h"

#define PARTS_FILE "parts.db"

typedef struct Parts Parts;

/* The columns of a part that name a file. */
typedef enum { PARTS_PICTURE, PARTS_ORIGINAL } PartsFile;

/* Makes the file if there is none. */
Parts *parts_open(const gchar *folder, GError **error);
void parts_close(Parts *parts);

/* The highest number so far, or 0. */
guint64 parts_get_last(Parts *parts);

/* `lines` has each record's JSON. Every part before these has reached the report. */
gboolean parts_add(Parts *parts, const GPtrArray *records, const GPtrArray *lines, GError **error);

/* Adds the parts in some lines of a report, with those of their pictures that exist. Into an empty
 * store, lines from before parts had numbers are added too. */
gboolean parts_import(Parts *parts, const gchar *report, gsize length, GError **error);

/* The lines of the parts after `part` that are not known to have reached the report. */
GString *parts_list_unreported(Parts *parts, guint64 part);

/* Notes that every part has reached it. */
gboolean parts_note_reported(Parts *parts, GError **error);

/* Moves the write-ahead log into the file if it has grown long. That waits for the disk. */
void parts_checkpoint(Parts *parts);

/* What the next run in this folder goes on with, such as the "lot". NULL is no value. */
gchar *parts_get_state(Parts *parts, const gchar *name);
void parts_set_state(Parts *parts, const gchar *name, const gchar *value);

/* Call it once the file is whole. `path` is from the run's folder. */
gboolean parts_name_file(Parts *parts, guint64 part, PartsFile column, const gchar *path,
                         guint64 bytes, GError **error);

/* The size of all files that the run's folder holds for its parts. */
guint64 parts_count_bytes(Parts *parts);

/* Forgets the files of the oldest part that has any and no label. Returns their size, or 0 if there
 * is no such part, and adds their paths to `paths` for the caller to delete. */
guint64 parts_forget_oldest_files(Parts *parts, GPtrArray *paths);
