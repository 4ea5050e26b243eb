/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every connection to parts.db shares: opening it, knowing it, and telling of its errors. */
#pragma once

#include <sqlite3.h>

#include "store/parts.h"

#define DATABASE_VERSION 1
#define DATABASE_APPLICATION_ID 0x434c5054 /* "CLPT" */
#define DATABASE_REMEDY                                                                            \
  "Move it away, and the parts are read from results.jsonl, without their labels."

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)

/* `flags` are added to SQLITE_OPEN_READWRITE. A store that may only be read is opened too. */
sqlite3 *database_connect(const gchar *run, gint flags, GError **error);

/* Connects one thread to the store that a run's folder has, and checks it. */
sqlite3 *database_open(const gchar *run, GError **error);

/* Whether it is a store, and of this version. */
gboolean database_check(sqlite3 *database, GError **error);

/* Sets the error from the last call's, and returns FALSE. Lack of space is
 * GST_RESOURCE_ERROR_NO_SPACE_LEFT. */
gboolean database_fail(sqlite3 *database, GError **error);

/* The number that a query gives first, which is 0 for NULL. It is -1 if the query fails. */
gint64 database_ask(sqlite3 *database, const gchar *query);
