/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* parts.db, in which a run's folder keeps its parts. docs/records.md has the tables. Any thread may
 * call these, and each call is one transaction. Those that give no error print the first one.
 * A state, a revision or a delivery that cannot be written now is written by a later one. */
#pragma once

#include "store/record.h"

#define PARTS_FILE "parts.db"
#define PARTS_MAX 5000000

typedef struct Parts Parts;

/* The first two have a column. A further view's original is PARTS_VIEW plus the view's index, and
 * is named in the line alone. */
typedef enum { PARTS_PICTURE, PARTS_ORIGINAL, PARTS_VIEW } PartsFile;

/* Makes the file if there is none. */
Parts *parts_open(const gchar *folder, GError **error);
void parts_close(Parts *parts);

/* The highest number so far, or 0. */
guint64 parts_get_last(Parts *parts);

/* `lines` has each record's JSON. With `are_earlier_reported`, every part before these has
 * reached the report. Lack of space is GST_RESOURCE_ERROR_NO_SPACE_LEFT. */
gboolean parts_add(Parts *parts, const GPtrArray *records, const GPtrArray *lines,
                   gboolean are_earlier_reported, GError **error);

/* `limits` is JSON. */
void parts_add_revision(Parts *parts, const gchar *revision, const gchar *limits);

/* Adds the parts in some lines of a report, with those of their pictures that exist. Into an empty
 * store, lines from before parts had numbers are added too. */
gboolean parts_import(Parts *parts, const gchar *report, gsize length, GError **error);

/* The lines of the parts after `part` that are not known to have reached the report. */
GString *parts_list_unreported(Parts *parts, guint64 part);

/* Notes that every part has reached it. */
gboolean parts_note_reported(Parts *parts, GError **error);

/* Moves the write-ahead log into the file if it has grown long, or `now`, so that its space
 * is used again. That can wait for the disk. */
void parts_checkpoint(Parts *parts, gboolean now);

/* What the next run in this folder goes on with, such as the "lot". NULL is no value. */
gchar *parts_get_state(Parts *parts, const gchar *name);
void parts_set_state(Parts *parts, const gchar *name, const gchar *value);

/* Adds the verdicts of the parts after `part` to `counts`. */
void parts_count_verdicts(Parts *parts, guint64 part, guint64 counts[3]);

/* The part up to which an outlet has had them all, or -1 if it has never been used. */
gint64 parts_get_delivered(Parts *parts, const gchar *outlet);
void parts_set_delivered(Parts *parts, const gchar *outlet, gint64 part);

/* Adds up to `most` of the parts after `part`: their lines as the report had them, and their
 * numbers, as guint64. Returns FALSE if the store is damaged there. */
gboolean parts_list_lines(Parts *parts, guint64 part, guint most, GPtrArray *lines,
                          GArray *numbers);

/* The same parts as records, with only what a PLC reads of them. */
GPtrArray *parts_list_results(Parts *parts, guint64 part, guint most);

/* A trigger of the PLC's is kept until a part with its ticket, or a later one, is added. This also
 * sets the states "trigger" and, if it `is_taken`, "trigger-taken". */
typedef struct {
  guint64 ticket;
  guint16 number;
} PartsTrigger;
void parts_add_trigger(Parts *parts, PartsTrigger trigger, gboolean is_taken);
GArray *parts_list_triggers(Parts *parts);

/* Call it once the file is whole. `path` is from the run's folder. */
gboolean parts_name_file(Parts *parts, guint64 part, PartsFile file, const gchar *path,
                         guint64 bytes, GError **error);

/* The size of all files that the run's folder holds for its parts. */
guint64 parts_count_bytes(Parts *parts);

/* Forgets the files of the oldest part that has any and no label. Returns their size, or 0 if there
 * is no such part, and adds their paths to `paths` for the caller to delete. On a full disk
 * it may return 0 with paths: delete them, and call it again. */
guint64 parts_forget_oldest_files(Parts *parts, GPtrArray *paths);
