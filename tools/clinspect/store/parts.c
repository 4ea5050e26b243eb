/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/parts.h"

#include <glib/gstdio.h>
#include <sqlite3.h>

#include "cli.h"

#define STORE_VERSION 1
#define APPLICATION_ID 0x434c5054 /* "CLPT" */
#define MAX_PARTS 5000000
#define CHECKPOINT_PAGES 2000
#define PATIENCE_MS 30000 /* with another program that is writing */

static const gchar schema[] =
    "CREATE TABLE parts ("
    "part INTEGER PRIMARY KEY, captured TEXT NOT NULL, "
    "verdict TEXT NOT NULL CHECK (verdict IN ('pass', 'fail', 'unknown')), "
    "job TEXT, revision TEXT, lot TEXT, label TEXT CHECK (label IN ('good', 'bad')), "
    "picture TEXT, original TEXT, bytes INTEGER NOT NULL DEFAULT 0, "
    "plc_job INTEGER, plc_trigger INTEGER, plc_values BLOB, line TEXT NOT NULL);"
    "CREATE INDEX parts_with_files ON parts (part, label, bytes) WHERE bytes > 0;"
    "CREATE TABLE delivered (outlet TEXT PRIMARY KEY, part INTEGER NOT NULL) WITHOUT ROWID;"
    "INSERT INTO delivered VALUES ('report', 0);"
    "CREATE TABLE state (name TEXT PRIMARY KEY, value) WITHOUT ROWID;"
    "CREATE TABLE triggers (ticket INTEGER PRIMARY KEY, number INTEGER NOT NULL);"
    "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID) ";"
                                                           "PRAGMA user_version = " G_STRINGIFY(
                                                               STORE_VERSION) ";";

typedef enum {
  BEGIN,
  COMMIT,
  ADD,
  IMPORT,
  PRUNE,
  REPORTED,
  UNREPORTED,
  NAME_PICTURE,
  NAME_ORIGINAL,
  OLDEST_FILES,
  FORGET_FILES,
  GET_STATE,
  SET_STATE,
  N_STATEMENTS
} Statement;

static const gchar *const sql[N_STATEMENTS] = {
    [BEGIN] = "BEGIN IMMEDIATE",
    [COMMIT] = "COMMIT",
    [ADD] = "INSERT INTO parts (part, captured, verdict, job, revision, lot, original, line) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    [IMPORT] =
        "INSERT OR IGNORE INTO parts "
        "(part, captured, verdict, job, revision, lot, picture, original, bytes, line) "
        "SELECT ?1 ->> 'part', coalesce(?1 ->> 'captured', ?1 ->> 'time'), ?1 ->> 'verdict', "
        "?1 ->> 'job', ?1 ->> 'revision', ?1 ->> 'lot', "
        "iif(own_size(picture), picture, NULL), "
        "iif(own_size(original) OR original LIKE '/%', original, NULL), "
        "own_size(picture) + own_size(original), json_remove(?1, '$.picture', '$.original') "
        "FROM (SELECT ?1 ->> 'picture' AS picture, ?1 ->> 'original' AS original "
        "WHERE json_valid(?1))",
    [PRUNE] = "DELETE FROM parts WHERE part BETWEEN ? AND ? AND label IS NULL AND bytes = 0",
    [REPORTED] = "UPDATE delivered SET part = (SELECT coalesce(max(part), 0) FROM parts) "
                 "WHERE outlet = 'report'",
    [UNREPORTED] = "SELECT line FROM parts WHERE part > "
                   "max(?, (SELECT part FROM delivered WHERE outlet = 'report')) ORDER BY part",
    [NAME_PICTURE] = "UPDATE parts SET picture = ?2, bytes = bytes + ?3 WHERE part = ?1",
    [NAME_ORIGINAL] = "UPDATE parts SET original = ?2, bytes = bytes + ?3 WHERE part = ?1",
    [OLDEST_FILES] = "SELECT part, bytes, picture, original FROM parts INDEXED BY parts_with_files "
                     "WHERE bytes > 0 AND label IS NULL ORDER BY part LIMIT 1",
    [FORGET_FILES] = "UPDATE parts SET picture = NULL, bytes = 0, "
                     "original = iif(original LIKE '/%', original, NULL) WHERE part = ?",
    [GET_STATE] = "SELECT value FROM state WHERE name = ?",
    [SET_STATE] = "REPLACE INTO state VALUES (?, ?)",
};

struct Parts {
  gchar *folder, *path;
  GMutex lock;
  sqlite3 *database;
  sqlite3_stmt *statements[N_STATEMENTS];
  gint64 last;
  gint log_pages;
};

/* Statements */

/* Undoes the transaction that is under way, if any. */
static gboolean fail(Parts *self, GError **error) {
  const gint code = sqlite3_errcode(self->database);
  cli_fail(error, "The store \"%s\" cannot be used: %s.%s", self->path,
           sqlite3_errmsg(self->database),
           code == SQLITE_NOTADB || code == SQLITE_CORRUPT
               ? " Move it away, and it is made again from the report."
               : "");
  sqlite3_exec(self->database, "ROLLBACK", NULL, NULL, NULL);
  return FALSE;
}

/* `types` has an "i" for each gint64 that follows, and a "t" for each text, which may be NULL. */
static sqlite3_stmt *bind(Parts *self, Statement which, const gchar *types, ...) {
  sqlite3_stmt *statement = self->statements[which];
  va_list values;
  va_start(values, types);
  for (gint i = 0; types[i]; i++)
    if (types[i] == 'i')
      sqlite3_bind_int64(statement, i + 1, va_arg(values, gint64));
    else
      sqlite3_bind_text(statement, i + 1, va_arg(values, const gchar *), -1, SQLITE_STATIC);
  va_end(values);
  return statement;
}

static gboolean run(sqlite3_stmt *statement) {
  sqlite3_step(statement);
  return sqlite3_reset(statement) == SQLITE_OK;
}

static gboolean execute(Parts *self, const gchar *text) {
  return sqlite3_exec(self->database, text, NULL, NULL, NULL) == SQLITE_OK;
}

static gint64 query_number(Parts *self, const gchar *text) {
  sqlite3_stmt *statement = NULL;
  sqlite3_prepare_v2(self->database, text, -1, &statement, NULL);
  const gint64 number =
      sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
  sqlite3_finalize(statement);
  return number;
}

/* Whether a path is one that a run gives its pictures. No other file is ever deleted. */
static gboolean is_own(const gchar *path) {
  return path && !strstr(path, "/../") &&
         (g_str_has_prefix(path, "rejects/") || g_str_has_prefix(path, "annotated/") ||
          g_str_has_prefix(path, "originals/"));
}

/* For SQL: the size of such a file, or 0. */
static void own_size(sqlite3_context *context, int count, sqlite3_value **arguments) {
  const Parts *self = sqlite3_user_data(context);
  const gchar *name = (const gchar *)sqlite3_value_text(arguments[0]);
  g_autofree gchar *path = is_own(name) ? g_build_filename(self->folder, name, NULL) : NULL;
  GStatBuf file;
  sqlite3_result_int64(
      context, path && g_lstat(path, &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : 0);
}

/* Opening */

static int note_log_length(void *parts, sqlite3 *database, const char *name, int pages) {
  ((Parts *)parts)->log_pages = pages;
  return SQLITE_OK;
}

static gboolean prepare(Parts *self, GError **error) {
  if (sqlite3_open(self->path, &self->database) != SQLITE_OK)
    return fail(self, error);
  sqlite3_busy_timeout(self->database, PATIENCE_MS);
  sqlite3_wal_hook(self->database, note_log_length, self);
  sqlite3_create_function(self->database, "own_size", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY, self,
                          own_size, NULL, NULL);

  const gboolean is_new = query_number(self, "SELECT count(*) FROM sqlite_schema") == 0;
  const gint64 version = query_number(self, "PRAGMA user_version");
  if (!is_new && query_number(self, "PRAGMA application_id") != APPLICATION_ID)
    return cli_fail(error, "\"%s\" is another program's database. Choose another --output.",
                    self->path);
  if (!is_new && version != STORE_VERSION)
    return cli_fail(error,
                    "The store \"%s\" has version %" G_GINT64_FORMAT ", and this clinspect knows "
                    "only %d. Use a later release, or another --output.",
                    self->path, version, STORE_VERSION);
  if (!execute(self, "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL; "
                     "PRAGMA journal_size_limit = 16000000") ||
      (is_new && !(execute(self, "BEGIN") && execute(self, schema) && execute(self, "COMMIT"))))
    return fail(self, error);
  for (gint i = 0; i < N_STATEMENTS; i++)
    if (sqlite3_prepare_v2(self->database, sql[i], -1, &self->statements[i], NULL) != SQLITE_OK)
      return fail(self, error);
  self->last = query_number(self, "SELECT max(part) FROM parts");
  return TRUE;
}

Parts *parts_open(const gchar *folder, GError **error) {
  Parts *self = g_new0(Parts, 1);
  /* SQLite would take a relative path that begins with "file:" for a URI. */
  self->folder = realpath(folder, NULL);
  self->path = g_build_filename(self->folder ? self->folder : folder, PARTS_FILE, NULL);
  if (!prepare(self, error))
    g_clear_pointer(&self, parts_close);
  return self;
}

void parts_close(Parts *self) {
  for (gint i = 0; i < N_STATEMENTS; i++)
    sqlite3_finalize(self->statements[i]);
  sqlite3_close(self->database);
  g_free(self->folder);
  g_free(self->path);
  g_free(self);
}

void parts_checkpoint(Parts *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (self->log_pages >= CHECKPOINT_PAGES)
    sqlite3_wal_checkpoint(self->database, NULL);
}

/* Parts */

guint64 parts_get_last(Parts *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return self->last;
}

gboolean parts_add(Parts *self, const GPtrArray *records, const GPtrArray *lines, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  const gint64 first = self->last + 1;
  gboolean added = run(self->statements[BEGIN]) && run(self->statements[REPORTED]);
  for (guint i = 0; added && i < records->len; i++) {
    const Record *record = records->pdata[i];
    g_autofree gchar *captured = record_format_time(record->captured);
    self->last = (gint64)record->part;
    added = run(bind(self, ADD, "ittttttt", self->last, captured,
                     gst_cl_verdict_get_name(record->verdict),
                     gst_structure_get_string(record->line, "job"),
                     gst_structure_get_string(record->line, "revision"),
                     gst_structure_get_string(record->line, "lot"),
                     record->origin ? record->original : NULL, lines->pdata[i]));
  }
  return (added && run(bind(self, PRUNE, "ii", first - MAX_PARTS, self->last - MAX_PARTS)) &&
          run(self->statements[COMMIT])) ||
         fail(self, error);
}

gboolean parts_import(Parts *self, const gchar *report, gsize length, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  sqlite3_stmt *import = self->statements[IMPORT];
  gboolean imported = run(self->statements[BEGIN]);
  for (const gchar *line = report, *end;
       imported && (end = memchr(line, '\n', length - (line - report))); line = end + 1) {
    if (self->last > 0 && record_read_part(line, end - line) == 0)
      continue;
    sqlite3_bind_text(import, 1, line, (gint)MIN(end - line, G_MAXINT), SQLITE_STATIC);
    imported = run(import);
  }
  if (!imported || !run(self->statements[REPORTED]) || !run(self->statements[COMMIT]))
    return fail(self, error);
  self->last = query_number(self, "SELECT max(part) FROM parts");
  return TRUE;
}

GString *parts_list_unreported(Parts *self, guint64 part) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  GString *lines = g_string_new(NULL);
  sqlite3_stmt *rows = bind(self, UNREPORTED, "i", (gint64)part);
  while (sqlite3_step(rows) == SQLITE_ROW)
    g_string_append_printf(lines, "%s\n", sqlite3_column_text(rows, 0));
  sqlite3_reset(rows);
  return lines;
}

gboolean parts_note_reported(Parts *self, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return run(self->statements[REPORTED]) || fail(self, error);
}

/* The line's state */

gchar *parts_get_state(Parts *self, const gchar *name) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  sqlite3_stmt *row = bind(self, GET_STATE, "t", name);
  gchar *value =
      sqlite3_step(row) == SQLITE_ROW ? g_strdup((const gchar *)sqlite3_column_text(row, 0)) : NULL;
  sqlite3_reset(row);
  return value;
}

void parts_set_state(Parts *self, const gchar *name, const gchar *value) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  run(bind(self, SET_STATE, "tt", name, value));
}

/* Their files */

gboolean parts_name_file(Parts *self, guint64 part, PartsFile column, const gchar *path,
                         guint64 bytes, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return run(bind(self, column == PARTS_PICTURE ? NAME_PICTURE : NAME_ORIGINAL, "iti", (gint64)part,
                  path, (gint64)bytes)) ||
         fail(self, error);
}

guint64 parts_count_bytes(Parts *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return query_number(self, "SELECT sum(bytes) FROM parts WHERE bytes > 0");
}

guint64 parts_forget_oldest_files(Parts *self, GPtrArray *paths) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  sqlite3_stmt *row = self->statements[OLDEST_FILES];
  gint64 part = 0;
  gint64 bytes = 0;
  if (run(self->statements[BEGIN]) && sqlite3_step(row) == SQLITE_ROW) {
    part = sqlite3_column_int64(row, 0);
    bytes = sqlite3_column_int64(row, 1);
    for (gint column = 2; column <= 3; column++) {
      const gchar *name = (const gchar *)sqlite3_column_text(row, column);
      if (is_own(name))
        g_ptr_array_add(paths, g_build_filename(self->folder, name, NULL));
    }
  }
  sqlite3_reset(row);
  if (run(bind(self, FORGET_FILES, "i", part)) &&
      run(bind(self, PRUNE, "ii", part, MIN(part, self->last - MAX_PARTS))) &&
      run(self->statements[COMMIT]))
    return bytes;
  g_ptr_array_set_size(paths, 0);
  fail(self, NULL);
  return 0;
}
