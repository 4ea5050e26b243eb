/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/parts.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <sqlite3.h>

#include "cli.h"

#define CHECKPOINT_PAGES 2000
#define PATIENCE_MS 30000 /* with another program that is writing */

static const gchar schema[] =
    "CREATE TABLE parts ("
    "part INTEGER PRIMARY KEY, captured TEXT NOT NULL, "
    "verdict TEXT NOT NULL CHECK (verdict IN ('pass', 'fail', 'unknown')), "
    "job TEXT, revision TEXT, lot TEXT, label TEXT CHECK (label IN ('good', 'bad')), "
    "picture TEXT, original TEXT, bytes INTEGER NOT NULL DEFAULT 0, "
    "plc_job INTEGER, plc_trigger INTEGER, plc_values BLOB, paths TEXT, line TEXT NOT NULL);"
    "CREATE INDEX parts_with_files ON parts (part, label, bytes) WHERE bytes > 0;"
    "CREATE TABLE delivered (outlet TEXT PRIMARY KEY, part INTEGER NOT NULL) WITHOUT ROWID;"
    "INSERT INTO delivered VALUES ('report', 0);"
    "CREATE TABLE revisions (revision TEXT PRIMARY KEY, limits TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE state (name TEXT PRIMARY KEY, value) WITHOUT ROWID;"
    "CREATE TABLE triggers (ticket INTEGER PRIMARY KEY, number INTEGER NOT NULL);"
    "PRAGMA application_id = " G_STRINGIFY(
        PARTS_APPLICATION_ID) ";"
                              "PRAGMA user_version = " G_STRINGIFY(PARTS_VERSION) ";";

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
  ADD_REVISION,
  COUNT,
  GET_DELIVERED,
  SET_DELIVERED,
  LINES,
  RESULTS,
  ADD_TRIGGER,
  TRIGGERS,
  ANSWERED,
  N_STATEMENTS
} Statement;

static const gchar *const sql[N_STATEMENTS] = {
    [BEGIN] = "BEGIN IMMEDIATE",
    [COMMIT] = "COMMIT",
    [ADD] = "INSERT INTO parts (part, captured, verdict, job, revision, lot, original, "
            "plc_job, plc_trigger, paths, line, plc_values) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?)",
    [IMPORT] =
        "INSERT OR IGNORE INTO parts "
        "(part, captured, verdict, job, revision, lot, picture, original, bytes, paths, line) "
        "SELECT ?1 ->> 'part', coalesce(?1 ->> 'captured', ?1 ->> 'time'), ?1 ->> 'verdict', "
        "?1 ->> 'job', ?1 ->> 'revision', ?1 ->> 'lot', "
        "iif(own_size(picture), picture, NULL), "
        "iif(own_size(original) OR original LIKE '/%', original, NULL), "
        "own_size(picture) + own_size(original), "
        "nullif(json_patch('{}', json_object('picture', picture, 'original', original)), '{}'), "
        "json_remove(?1, '$.picture', '$.original') "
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
    [ADD_REVISION] = "INSERT OR IGNORE INTO revisions VALUES (?, ?)",
    [COUNT] = "SELECT count(*) FROM parts WHERE part > ? AND verdict = ?",
    [GET_DELIVERED] = "SELECT part FROM delivered WHERE outlet = ?",
    [SET_DELIVERED] = "REPLACE INTO delivered VALUES (?, ?)",
    [LINES] = "SELECT part, iif(paths IS NULL, line, "
              "substr(line, 1, length(line) - 1) || ',' || substr(paths, 2)) "
              "FROM parts WHERE part > ? ORDER BY part LIMIT ?",
    [RESULTS] = "SELECT part, verdict, (julianday(captured) - 2440587.5) * 86400e6, plc_job, "
                "plc_trigger, plc_values FROM parts WHERE part > ? ORDER BY part LIMIT ?",
    [ADD_TRIGGER] = "REPLACE INTO triggers VALUES (?, ?)",
    [TRIGGERS] = "SELECT ticket, number FROM triggers ORDER BY ticket",
    [ANSWERED] = "DELETE FROM triggers WHERE ticket <= ?",
};

struct Parts {
  gchar *folder, *path;
  GMutex lock;
  sqlite3 *database;
  sqlite3_stmt *statements[N_STATEMENTS];
  gint64 last;
  gint log_pages;
  GThread *copier; /* of the log into the file, or NULL */
  _Atomic gboolean is_copied;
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
  const gint cause = code == SQLITE_IOERR ? sqlite3_system_errno(self->database) : 0;
  if (error && (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT)) {
    (*error)->domain = GST_RESOURCE_ERROR;
    (*error)->code = GST_RESOURCE_ERROR_NO_SPACE_LEFT;
  }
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

static gint64 read_number(sqlite3_stmt *statement, gint64 otherwise) {
  const gint64 number =
      sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : otherwise;
  sqlite3_reset(statement);
  return number;
}

static gboolean execute(Parts *self, const gchar *text) {
  return sqlite3_exec(self->database, text, NULL, NULL, NULL) == SQLITE_OK;
}

static gint64 query_number(Parts *self, const gchar *text) {
  sqlite3_stmt *statement = NULL;
  sqlite3_prepare_v2(self->database, text, -1, &statement, NULL);
  const gint64 number = read_number(statement, 0);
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
  if (!is_new && query_number(self, "PRAGMA application_id") != PARTS_APPLICATION_ID)
    return cli_fail(error, "\"%s\" is another program's database. Choose another --output.",
                    self->path);
  if (!is_new && version != PARTS_VERSION)
    return cli_fail(error,
                    "The store \"%s\" has version %" G_GINT64_FORMAT ", and this clinspect knows "
                    "only %d. Use a later release, or another --output.",
                    self->path, version, PARTS_VERSION);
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
  g_clear_pointer(&self->copier, g_thread_join);
  for (gint i = 0; i < N_STATEMENTS; i++)
    sqlite3_finalize(self->statements[i]);
  sqlite3_close(self->database);
  g_free(self->folder);
  g_free(self->path);
  g_free(self);
}

static gpointer copy_log(gpointer data) {
  Parts *self = data;
  sqlite3 *own = NULL;
  if (sqlite3_open_v2(self->path, &own, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK)
    sqlite3_exec(own, "PRAGMA wal_checkpoint(PASSIVE)", NULL, NULL, NULL);
  sqlite3_close(own);
  self->is_copied = TRUE;
  return NULL;
}

/* Most of the log is copied while parts go on being added. It starts afresh only once all of it has
 * been, so the rest is done under the lock. */
void parts_checkpoint(Parts *self, gboolean now) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (now || self->is_copied) {
    g_clear_pointer(&self->copier, g_thread_join);
    sqlite3_wal_checkpoint(self->database, NULL);
    self->is_copied = FALSE;
    self->log_pages = 0;
  } else if (!self->copier && self->log_pages >= CHECKPOINT_PAGES) {
    self->copier = g_thread_new("checkpoint", copy_log, self);
  }
}

/* Parts */

guint64 parts_get_last(Parts *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return self->last;
}

static gboolean add_one(Parts *self, const Record *record, const gchar *line) {
  g_autofree gchar *captured = record_format_time(record->captured);
  g_autofree gchar *paths = record_paths_to_json(record);
  sqlite3_stmt *add =
      bind(self, ADD, "ittttttiitt", (gint64)record->part, captured,
           gst_cl_verdict_get_name(record->verdict), gst_structure_get_string(record->line, "job"),
           gst_structure_get_string(record->line, "revision"),
           gst_structure_get_string(record->line, "lot"), record->origin ? record->original : NULL,
           (gint64)record->plc_job, (gint64)record->plc_trigger, paths, line);
  gsize size = 0;
  const void *values = record->plc_values ? g_bytes_get_data(record->plc_values, &size) : NULL;
  sqlite3_bind_blob(add, sqlite3_bind_parameter_count(add), values, (gint)size, SQLITE_STATIC);
  return run(add) &&
         (!record->plc_trigger || run(bind(self, ANSWERED, "i", (gint64)record->ticket)));
}

gboolean parts_add(Parts *self, const GPtrArray *records, const GPtrArray *lines,
                   gboolean are_earlier_reported, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  const gint64 last = (gint64)((Record *)records->pdata[records->len - 1])->part;
  gboolean added =
      run(self->statements[BEGIN]) && (!are_earlier_reported || run(self->statements[REPORTED]));
  for (guint i = 0; added && i < records->len; i++)
    added = add_one(self, records->pdata[i], lines->pdata[i]);
  if (!added || !run(bind(self, PRUNE, "ii", self->last + 1 - PARTS_MAX, last - PARTS_MAX)) ||
      !run(self->statements[COMMIT]))
    return fail(self, error);
  self->last = last;
  return TRUE;
}

void parts_add_revision(Parts *self, const gchar *revision, const gchar *limits) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  run(bind(self, ADD_REVISION, "tt", revision, limits));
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

void parts_count_verdicts(Parts *self, guint64 part, guint64 counts[3]) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  for (GstClVerdict verdict = 0; verdict < 3; verdict++)
    counts[verdict] +=
        read_number(bind(self, COUNT, "it", (gint64)part, gst_cl_verdict_get_name(verdict)), 0);
}

/* What has yet to reach an outlet */

gint64 parts_get_delivered(Parts *self, const gchar *outlet) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return read_number(bind(self, GET_DELIVERED, "t", outlet), -1);
}

void parts_set_delivered(Parts *self, const gchar *outlet, gint64 part) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  run(bind(self, SET_DELIVERED, "ti", outlet, part));
}

void parts_list_lines(Parts *self, guint64 part, guint most, GPtrArray *lines, GArray *numbers) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  sqlite3_stmt *rows = bind(self, LINES, "ii", (gint64)part, (gint64)most);
  while (sqlite3_step(rows) == SQLITE_ROW) {
    const guint64 number = sqlite3_column_int64(rows, 0);
    g_array_append_val(numbers, number);
    g_ptr_array_add(lines, g_strdup((const gchar *)sqlite3_column_text(rows, 1)));
  }
  sqlite3_reset(rows);
}

GPtrArray *parts_list_results(Parts *self, guint64 part, guint most) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  GPtrArray *records = g_ptr_array_new_with_free_func((GDestroyNotify)record_unref);
  sqlite3_stmt *rows = bind(self, RESULTS, "ii", (gint64)part, (gint64)most);
  while (sqlite3_step(rows) == SQLITE_ROW) {
    Record *record = record_new_stored((const gchar *)sqlite3_column_text(rows, 1),
                                       sqlite3_column_int64(rows, 2));
    const void *values = sqlite3_column_blob(rows, 5);
    record->part = sqlite3_column_int64(rows, 0);
    record->plc_job = sqlite3_column_int(rows, 3);
    record->plc_trigger = sqlite3_column_int(rows, 4);
    record->plc_values = values ? g_bytes_new(values, sqlite3_column_bytes(rows, 5)) : NULL;
    g_ptr_array_add(records, record);
  }
  sqlite3_reset(rows);
  return records;
}

void parts_add_trigger(Parts *self, PartsTrigger trigger, gboolean is_taken) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  const gint64 number = trigger.number;
  if (!(run(self->statements[BEGIN]) &&
        run(bind(self, ADD_TRIGGER, "ii", (gint64)trigger.ticket, number)) &&
        run(bind(self, SET_STATE, "ti", "trigger", number)) &&
        (!is_taken || run(bind(self, SET_STATE, "ti", "trigger-taken", number))) &&
        run(self->statements[COMMIT])))
    fail(self, NULL);
}

GArray *parts_list_triggers(Parts *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  GArray *triggers = g_array_new(FALSE, FALSE, sizeof(PartsTrigger));
  sqlite3_stmt *rows = self->statements[TRIGGERS];
  while (sqlite3_step(rows) == SQLITE_ROW) {
    const PartsTrigger trigger = {sqlite3_column_int64(rows, 0), sqlite3_column_int(rows, 1)};
    g_array_append_val(triggers, trigger);
  }
  sqlite3_reset(rows);
  return triggers;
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
      run(bind(self, PRUNE, "ii", part, MIN(part, self->last - PARTS_MAX))) &&
      run(self->statements[COMMIT]))
    return bytes;
  if (sqlite3_errcode(self->database) != SQLITE_FULL)
    g_ptr_array_set_size(paths, 0);
  fail(self, NULL);
  return 0;
}
