/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/database.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "cli.h"
#include "store/query.h"

#define PATIENCE_MS 30000 /* with another program that is writing */

static const gchar *advise(gint code) {
  if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
    return " " DATABASE_REMEDY;
  return code == SQLITE_BUSY ? " Another program has begun to change it, and has not finished."
                             : "";
}

gboolean database_fail(sqlite3 *database, GError **error) {
  const gint code = sqlite3_errcode(database);
  /* SQLite takes a quota that is used up for any other error of the disk. */
  const gint cause =
      code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(database) : 0;
  cli_fail(error, "The store \"%s\" cannot be used: %s.%s", sqlite3_db_filename(database, "main"),
           cause ? g_strerror(cause) : sqlite3_errmsg(database), advise(code));
  if (error && (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT)) {
    (*error)->domain = GST_RESOURCE_ERROR;
    (*error)->code = GST_RESOURCE_ERROR_NO_SPACE_LEFT;
  }
  return FALSE;
}

gint64 database_ask(sqlite3 *database, const gchar *query) {
  g_autoptr(sqlite3_stmt) row = query_new(database, query);
  return query_next(row) ? sqlite3_column_int64(row, 0) : -1;
}

gboolean database_check(sqlite3 *database, GError **error) {
  const gchar *path = sqlite3_db_filename(database, "main");
  const gint64 tables = database_ask(database, "SELECT count(*) FROM sqlite_schema");
  if (tables < 0)
    return database_fail(database, error);
  if (tables == 0)
    return cli_fail(error,
                    "The store \"%s\" is empty. If it was copied, copy " PARTS_FILE "-wal too. %s",
                    path, DATABASE_REMEDY);
  if (database_ask(database, "PRAGMA application_id") != DATABASE_APPLICATION_ID)
    return cli_fail(error, "\"%s\" is another program's database. Choose another folder.", path);
  const gint64 version = database_ask(database, "PRAGMA user_version");
  return version == DATABASE_VERSION ||
         cli_fail(error,
                  "The store \"%s\" has version %" G_GINT64_FORMAT ", and this clinspect knows "
                  "only %d. Use a later release.",
                  path, version, DATABASE_VERSION);
}

sqlite3 *database_connect(const gchar *run, gint flags, GError **error) {
  g_autofree gchar *folder = realpath(run, NULL);
  g_autofree gchar *path = g_build_filename(folder ? folder : run, PARTS_FILE, NULL);
  g_autofree gchar *log = g_strconcat(path, "-wal", NULL);
  /* Even a reader makes the log's files, and only one that may write removes them again. So one
   * that may not write tells SQLite that nobody does, unless a log shows otherwise. */
  const gboolean is_immutable = !(flags & SQLITE_OPEN_CREATE) && g_access(log, F_OK) != 0 &&
                                (g_access(run, W_OK) != 0 || g_access(path, W_OK) != 0);
  g_autofree gchar *file = g_filename_to_uri(path, NULL, error);
  g_autofree gchar *uri = g_strconcat(file, is_immutable ? "?immutable=1" : "", NULL);
  sqlite3 *database = NULL;
  if (file && sqlite3_open_v2(uri, &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | flags,
                              NULL) != SQLITE_OK) {
    cli_fail(error, "The store \"%s\" cannot be opened: %s.", path,
             g_strerror(sqlite3_system_errno(database)));
    g_clear_pointer(&database, sqlite3_close);
  }
  if (database)
    sqlite3_busy_timeout(database, PATIENCE_MS);
  return database;
}

sqlite3 *database_open(const gchar *run, GError **error) {
  g_autofree gchar *path = g_build_filename(run, PARTS_FILE, NULL);
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
    cli_fail(error, "\"%s\" has no " PARTS_FILE ". Name the --output folder of a clinspect run.",
             run);
    return NULL;
  }
  sqlite3 *database = database_connect(run, SQLITE_OPEN_NOMUTEX, error);
  if (database && !database_check(database, error))
    g_clear_pointer(&database, sqlite3_close);
  return database;
}
