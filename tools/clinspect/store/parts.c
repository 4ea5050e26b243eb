/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/parts.h"

#include <glib/gstdio.h>

#include "cli.h"
#include "store/database.h"
#include "store/query.h"
#include "store/report.h"
#include "store/reserve.h"

#define CHECKPOINT_PAGES 2000
#define LONG_LOG_PAGES 250000 /* a gigabyte */

/* clang-format off */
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
    "PRAGMA application_id = " G_STRINGIFY(DATABASE_APPLICATION_ID) ";"
    "PRAGMA user_version = " G_STRINGIFY(DATABASE_VERSION) ";";
/* clang-format on */

typedef enum {
  /* These take a key and its value. */
  SET_STATE,
  SET_DELIVERED,
  ADD_REVISION,
  N_SETTERS,

  BEGIN = N_SETTERS,
  COMMIT,
  ADD,
  IMPORT,
  PRUNE,
  REPORTED,
  UNREPORTED,
  NAME_PICTURE, /* These three are in the order of PartsFile. */
  NAME_ORIGINAL,
  ADD_BYTES,
  OLDEST_FILES,
  FORGET_FILES,
  GET_STATE,
  COUNT,
  GET_DELIVERED,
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
        "own_size(picture) + own_size(original) + (SELECT total(own_size(value ->> 'original')) "
        "FROM json_each(?1, '$.views') WHERE type = 'object' AND value ->> 'original' != "
        "original), "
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
    [ADD_BYTES] = "UPDATE parts SET bytes = bytes + ?3 WHERE part = ?1",
    [OLDEST_FILES] = "SELECT part, bytes, picture, original, "
                     "iif(type = 'object', value ->> 'original', NULL) FROM ("
                     "SELECT * FROM parts INDEXED BY parts_with_files "
                     "WHERE bytes > 0 AND label IS NULL ORDER BY part LIMIT 1) "
                     "LEFT JOIN json_each(line, '$.views')",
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
  gchar *folder;
  GMutex lock;
  sqlite3 *database;
  sqlite3_stmt *statements[N_STATEMENTS];
  GHashTable *unsaved[N_SETTERS]; /* the keys and values that the next commit is to write */
  gint64 last;
  gboolean has_complained;

  /* Of the write-ahead log. */
  gint log_pages, checked_pages; /* its length now, and at the last checkpoint */
  GThread *copier;               /* which copies it into the file, or NULL */
  _Atomic gboolean is_copied;
};

/* Statements */

/* Undoes the transaction that is under way, if any. A full disk is left to the journal to tell. */
static gboolean fail(Parts *self, GError **error) {
  g_autoptr(GError) cause = NULL;
  database_fail(self->database, &cause);
  sqlite3_exec(self->database, "ROLLBACK", NULL, NULL, NULL);
  if (error) {
    *error = g_steal_pointer(&cause);
  } else if (!self->has_complained && !report_is_disk_full(cause)) {
    cli_say("%s", cause->message);
    self->has_complained = TRUE;
  }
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

/* After the rows that were wanted. Returns whether they could be read. */
static gboolean end_rows(Parts *self, sqlite3_stmt *rows) {
  return sqlite3_reset(rows) == SQLITE_OK || fail(self, NULL);
}

static gint64 read_number(Parts *self, sqlite3_stmt *row, gint64 otherwise) {
  const gint64 number = query_next(row) ? sqlite3_column_int64(row, 0) : otherwise;
  end_rows(self, row);
  return number;
}

static gboolean execute(Parts *self, const gchar *text) {
  return sqlite3_exec(self->database, text, NULL, NULL, NULL) == SQLITE_OK;
}

static gboolean commit(Parts *self) {
  for (Statement setter = 0; setter < N_SETTERS; setter++) {
    GHashTableIter unsaved;
    g_hash_table_iter_init(&unsaved, self->unsaved[setter]);
    for (gpointer key, value; g_hash_table_iter_next(&unsaved, &key, &value);)
      if (!run(bind(self, setter, "tt", key, value)))
        return FALSE;
  }
  if (!run(self->statements[COMMIT]))
    return FALSE;
  for (Statement setter = 0; setter < N_SETTERS; setter++)
    g_hash_table_remove_all(self->unsaved[setter]);
  return TRUE;
}

/* Takes `value`. */
static void put(Parts *self, Statement setter, const gchar *key, gchar *value) {
  g_hash_table_insert(self->unsaved[setter], g_strdup(key), value);
}

static gboolean save(Parts *self) {
  return (run(self->statements[BEGIN]) && commit(self)) || fail(self, NULL);
}

static void put_and_save(Parts *self, Statement setter, const gchar *key, gchar *value) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  put(self, setter, key, value);
  if (!save(self) && !self->has_complained && reserve_release(self->folder))
    save(self);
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
  Parts *self = parts;
  if (self->log_pages < LONG_LOG_PAGES && pages >= LONG_LOG_PAGES && self->checked_pages > 0)
    cli_say(PARTS_FILE "-wal has grown to a gigabyte, because another program keeps a query of "
                       "the store open. It grows until that ends.");
  if (pages < self->log_pages)
    self->checked_pages = 0;
  self->log_pages = pages;
  return SQLITE_OK;
}

/* A run must not take a job or a lot that cannot be read for none. The parts are too many to check
 * at each start. */
static gboolean check_state(Parts *self, GError **error) {
  static const gchar *const tables[] = {"state", "delivered", "triggers"};
  for (guint i = 0; i < G_N_ELEMENTS(tables); i++) {
    g_autofree gchar *text = g_strdup_printf("PRAGMA quick_check(%s)", tables[i]);
    g_autoptr(sqlite3_stmt) finding = query_new(self->database, text);
    if (!query_next(finding))
      return fail(self, error);
    if (!g_str_equal(query_text(finding, 0), "ok"))
      return cli_fail(error, "The store \"%s/" PARTS_FILE "\" is damaged. %s", self->folder,
                      DATABASE_REMEDY);
  }
  return TRUE;
}

static gboolean find_last(Parts *self, GError **error) {
  self->last = database_ask(self->database, "SELECT max(part) FROM parts");
  return self->last >= 0 || fail(self, error);
}

static gboolean prepare(Parts *self, GError **error) {
  if (!(self->database = database_connect(self->folder, SQLITE_OPEN_CREATE, error)))
    return FALSE;
  sqlite3_wal_hook(self->database, note_log_length, self);
  sqlite3_create_function(self->database, "own_size", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY, self,
                          own_size, NULL, NULL);

  const gboolean is_new = database_ask(self->database, "SELECT count(*) FROM sqlite_schema") == 0;
  if (!is_new && !(database_check(self->database, error) && check_state(self, error)))
    return FALSE;
  /* With NORMAL, a commit does not wait for the disk, and a power cut still leaves a whole file. */
  if (!execute(self, "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL; "
                     "PRAGMA journal_size_limit = 16000000") ||
      (is_new && !(execute(self, "BEGIN") && execute(self, schema) && execute(self, "COMMIT"))))
    return fail(self, error);
  for (gint i = 0; i < N_STATEMENTS; i++)
    if (!(self->statements[i] = query_new(self->database, sql[i])))
      return fail(self, error);
  return find_last(self, error);
}

Parts *parts_open(const gchar *folder, GError **error) {
  Parts *self = g_new0(Parts, 1);
  self->folder = g_strdup(folder);
  for (Statement setter = 0; setter < N_SETTERS; setter++)
    self->unsaved[setter] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  if (!prepare(self, error))
    g_clear_pointer(&self, parts_close);
  return self;
}

void parts_close(Parts *self) {
  g_clear_pointer(&self->copier, g_thread_join);
  for (Statement setter = 0; setter < N_SETTERS; setter++)
    if (g_hash_table_size(self->unsaved[setter]) > 0)
      save(self);
  for (Statement setter = 0; setter < N_SETTERS; setter++)
    g_hash_table_unref(self->unsaved[setter]);
  for (gint i = 0; i < N_STATEMENTS; i++)
    sqlite3_finalize(self->statements[i]);
  sqlite3_close(self->database);
  g_free(self->folder);
  g_free(self);
}

static gpointer copy_log(gpointer data) {
  Parts *self = data;
  g_autoptr(sqlite3) own = database_connect(self->folder, 0, NULL);
  if (own)
    sqlite3_exec(own, "PRAGMA wal_checkpoint(PASSIVE)", NULL, NULL, NULL);
  self->is_copied = TRUE;
  return NULL;
}

/* Most of the log is copied while parts go on being added. It starts afresh only once all of it has
 * been, so the rest is done under the lock. While another program reads, it cannot start afresh. */
void parts_checkpoint(Parts *self, gboolean now) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (now || self->is_copied) {
    g_clear_pointer(&self->copier, g_thread_join);
    sqlite3_wal_checkpoint(self->database, NULL);
    self->is_copied = FALSE;
    self->checked_pages = self->log_pages;
  } else if (!self->copier && self->log_pages - self->checked_pages >= CHECKPOINT_PAGES) {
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
      !commit(self))
    return fail(self, error);
  self->last = last;
  return TRUE;
}

void parts_add_revision(Parts *self, const gchar *revision, const gchar *limits) {
  put_and_save(self, ADD_REVISION, revision, g_strdup(limits));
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
  if (!imported || !run(self->statements[REPORTED]) || !commit(self))
    return fail(self, error);
  return find_last(self, error);
}

GString *parts_list_unreported(Parts *self, guint64 part) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  GString *lines = g_string_new(NULL);
  sqlite3_stmt *rows = bind(self, UNREPORTED, "i", (gint64)part);
  while (query_next(rows))
    g_string_append_printf(lines, "%s\n", query_text(rows, 0));
  end_rows(self, rows);
  return lines;
}

gboolean parts_note_reported(Parts *self, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return run(self->statements[REPORTED]) || fail(self, error);
}

/* The line's state */

gchar *parts_get_state(Parts *self, const gchar *name) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  gpointer unsaved;
  if (g_hash_table_lookup_extended(self->unsaved[SET_STATE], name, NULL, &unsaved))
    return g_strdup(unsaved);
  sqlite3_stmt *row = bind(self, GET_STATE, "t", name);
  gchar *value = query_next(row) ? g_strdup((const gchar *)sqlite3_column_text(row, 0)) : NULL;
  end_rows(self, row);
  return value;
}

void parts_set_state(Parts *self, const gchar *name, const gchar *value) {
  put_and_save(self, SET_STATE, name, g_strdup(value));
}

void parts_count_verdicts(Parts *self, guint64 part, guint64 counts[3]) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  for (GstClVerdict verdict = 0; verdict < 3; verdict++)
    counts[verdict] += read_number(
        self, bind(self, COUNT, "it", (gint64)part, gst_cl_verdict_get_name(verdict)), 0);
}

/* What has yet to reach an outlet */

gint64 parts_get_delivered(Parts *self, const gchar *outlet) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return read_number(self, bind(self, GET_DELIVERED, "t", outlet), -1);
}

void parts_set_delivered(Parts *self, const gchar *outlet, gint64 part) {
  put_and_save(self, SET_DELIVERED, outlet, g_strdup_printf("%" G_GINT64_FORMAT, part));
}

gboolean parts_list_lines(Parts *self, guint64 part, guint most, GPtrArray *lines,
                          GArray *numbers) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  sqlite3_stmt *rows = bind(self, LINES, "ii", (gint64)part, (gint64)most);
  while (query_next(rows)) {
    const guint64 number = sqlite3_column_int64(rows, 0);
    g_array_append_val(numbers, number);
    g_ptr_array_add(lines, g_strdup(query_text(rows, 1)));
  }
  return end_rows(self, rows);
}

GPtrArray *parts_list_results(Parts *self, guint64 part, guint most) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  GPtrArray *records = g_ptr_array_new_with_free_func((GDestroyNotify)record_unref);
  sqlite3_stmt *rows = bind(self, RESULTS, "ii", (gint64)part, (gint64)most);
  while (query_next(rows)) {
    Record *record = record_new_stored(query_text(rows, 1), sqlite3_column_int64(rows, 2));
    const void *values = sqlite3_column_blob(rows, 5);
    record->part = sqlite3_column_int64(rows, 0);
    record->plc_job = sqlite3_column_int(rows, 3);
    record->plc_trigger = sqlite3_column_int(rows, 4);
    record->plc_values = values ? g_bytes_new(values, sqlite3_column_bytes(rows, 5)) : NULL;
    g_ptr_array_add(records, record);
  }
  end_rows(self, rows);
  return records;
}

void parts_add_trigger(Parts *self, PartsTrigger trigger, gboolean is_taken) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  put(self, SET_STATE, "trigger", g_strdup_printf("%u", trigger.number));
  if (is_taken)
    put(self, SET_STATE, "trigger-taken", g_strdup_printf("%u", trigger.number));
  if (!(run(self->statements[BEGIN]) &&
        run(bind(self, ADD_TRIGGER, "ii", (gint64)trigger.ticket, (gint64)trigger.number)) &&
        commit(self)))
    fail(self, NULL);
}

GArray *parts_list_triggers(Parts *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  GArray *triggers = g_array_new(FALSE, FALSE, sizeof(PartsTrigger));
  sqlite3_stmt *rows = self->statements[TRIGGERS];
  while (query_next(rows)) {
    const PartsTrigger trigger = {sqlite3_column_int64(rows, 0), sqlite3_column_int(rows, 1)};
    g_array_append_val(triggers, trigger);
  }
  end_rows(self, rows);
  return triggers;
}

/* Their files */

gboolean parts_name_file(Parts *self, guint64 part, PartsFile file, const gchar *path,
                         guint64 bytes, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  const Statement change = NAME_PICTURE + MIN(file, PARTS_VIEW);
  return run(bind(self, change, "iti", (gint64)part, path, (gint64)bytes)) || fail(self, error);
}

guint64 parts_count_bytes(Parts *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  const gint64 bytes = database_ask(self->database, "SELECT sum(bytes) FROM parts WHERE bytes > 0");
  return bytes >= 0 || fail(self, NULL) ? bytes : 0;
}

guint64 parts_forget_oldest_files(Parts *self, GPtrArray *paths) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  sqlite3_stmt *row = self->statements[OLDEST_FILES];
  gint64 part = 0;
  gint64 bytes = 0;
  const gboolean has_begun = run(self->statements[BEGIN]);
  while (has_begun && query_next(row)) { /* one for each view */
    part = sqlite3_column_int64(row, 0);
    bytes = sqlite3_column_int64(row, 1);
    for (gint column = 2; column <= 4; column++) {
      const gchar *name = (const gchar *)sqlite3_column_text(row, column);
      if (is_own(name))
        g_ptr_array_add(paths, g_build_filename(self->folder, name, NULL));
    }
  }
  if (end_rows(self, row) && run(bind(self, FORGET_FILES, "i", part)) &&
      run(bind(self, PRUNE, "ii", part, MIN(part, self->last - PARTS_MAX))) && commit(self))
    return bytes;
  g_autoptr(GError) error = NULL;
  fail(self, &error);
  if (!report_is_disk_full(error))
    g_ptr_array_set_size(paths, 0);
  return 0;
}
