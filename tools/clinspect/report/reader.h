/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the parts of a run's folder, one at a time, from its store, and from its report those that
 * the store lacks. */
#pragma once

#include "clinspect/clinspect.h"
#include "store/query.h"

typedef struct {
  const gchar *lot;           /* or NULL for all */
  const gchar *since, *until; /* as a line has its times, or NULL. `until` is not included */
} Selection;

/* Its texts are empty where the line lacks the field. */
typedef struct {
  gint64 part;
  GstClVerdict verdict;
  const gchar *line, *captured, *lot, *job, *revision;
  gboolean has_views;
  GDateTime *minute; /* of `captured`, in local time */
  GPtrArray *reasons;
} Entry;

typedef void (*TakeEntry)(const Entry *entry, gpointer data);

typedef struct Reader Reader;

Reader *reader_open(const gchar *folder, Selection selection, GError **error);
void reader_close(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_close)

/* The store, or an empty database. */
sqlite3 *reader_get_database(Reader *reader);

/* Gives each selected part to `take`. Every call gives the same ones, also while the line runs. */
gboolean reader_read(Reader *reader, TakeEntry take, gpointer data, GError **error);

/* The lines that were no part's record, in the last reading. */
guint64 reader_count_damaged(Reader *reader);
