/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short ways to use SQLite's statements. Its JSON functions read the lines, since json-glib would
 * take minutes over a million. */
#pragma once

#include <glib.h>
#include <math.h>
#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* NULL if the text is wrong for this database. Such a statement gives no rows. */
static inline sqlite3_stmt *query_new(sqlite3 *database, const gchar *text) {
  sqlite3_stmt *query = NULL;
  sqlite3_prepare_v2(database, text, -1, &query, NULL);
  return query;
}

/* Starts again with these as ?1 and, unless it is NULL, ?2. They must last while rows are read. */
static inline sqlite3_stmt *query_start(sqlite3_stmt *query, const gchar *one, const gchar *two) {
  sqlite3_reset(query);
  sqlite3_bind_text(query, 1, one, -1, SQLITE_STATIC);
  if (two)
    sqlite3_bind_text(query, 2, two, -1, SQLITE_STATIC);
  return query;
}

static inline gboolean query_next(sqlite3_stmt *query) {
  return sqlite3_step(query) == SQLITE_ROW;
}

/* Empty for NULL. It lasts until the next row. */
static inline const gchar *query_text(sqlite3_stmt *query, gint column) {
  const gchar *text = (const gchar *)sqlite3_column_text(query, column);
  return text ? text : "";
}

/* NaN for anything but a number. */
static inline gdouble query_number(sqlite3_stmt *query, gint column) {
  const gint type = sqlite3_column_type(query, column);
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_column_double(query, column)
                                                        : NAN;
}
