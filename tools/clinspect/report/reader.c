/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/reader.h"

#include <glib/gstdio.h>

#include "cli.h"
#include "store/database.h"
#include "store/report.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MINUTE_FORM "2000-01-01T00:00"

struct Reader {
  Selection selection;
  sqlite3 *database;
  gint64 last_stored; /* 0 without a store */
  gchar *report_path;
  FILE *report; /* or NULL, if the store has all that it has */
  goffset report_length;
  sqlite3_stmt *fields, *reasons;

  Entry entry;
  gchar minute[sizeof MINUTE_FORM]; /* of `entry`, in UTC */
  guint64 lines, damaged;
};

/* Opening */

static gboolean refuse_report(const Reader *self, GError **error) {
  return cli_fail(error, "\"%s\" cannot be read: %s.", self->report_path, g_strerror(errno));
}

static gboolean open_report(Reader *self, const gchar *folder, GError **error) {
  GStatBuf file;
  if (g_stat(self->report_path, &file) != 0 || !S_ISREG(file.st_mode))
    return cli_fail(error,
                    "Neither " PARTS_FILE " nor " REPORT_FILE " was found in \"%s\". Give the "
                    "folder that clinspect run wrote to.",
                    folder);
  self->report_length = file.st_size;
  return (self->report = fopen(self->report_path, "rbe")) || refuse_report(self, error);
}

/* The store is behind the report after a power cut, and in a copy that lacks its log. */
static gboolean open_store(Reader *self, const gchar *folder, GError **error) {
  const gboolean has_report = g_file_test(self->report_path, G_FILE_TEST_IS_REGULAR);
  const guint64 last_reported = has_report ? report_find_last_part(self->report_path) : 0;
  if (!(self->database = database_open(folder, error)))
    return FALSE;
  if (sqlite3_exec(self->database, "PRAGMA query_only = 1; BEGIN", NULL, NULL, NULL) != SQLITE_OK ||
      (self->last_stored = database_ask(self->database, "SELECT max(part) FROM parts")) < 0)
    return database_fail(self->database, error);
  return last_reported <= (guint64)self->last_stored || open_report(self, folder, error);
}

Reader *reader_open(const gchar *folder, Selection selection, GError **error) {
  /* Keeping these statistics takes a lock in every allocation. */
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  g_autoptr(Reader) self = g_new0(Reader, 1);
  self->selection = selection;
  self->entry.reasons = g_ptr_array_new_with_free_func(g_free);
  g_autofree gchar *store = g_build_filename(folder, PARTS_FILE, NULL);
  const gboolean has_store = g_file_test(store, G_FILE_TEST_IS_REGULAR);
  self->report_path = g_build_filename(folder, REPORT_FILE, NULL);
  if (!(has_store ? open_store : open_report)(self, folder, error))
    return NULL;
  if (!has_store)
    sqlite3_open_v2(":memory:", &self->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
  self->fields = query_new(self->database,
                           "SELECT ?1 ->> '$.verdict', coalesce(?1 ->> '$.captured', "
                           "?1 ->> '$.time'), ?1 ->> '$.lot', ?1 ->> '$.job', ?1 ->> '$.revision', "
                           "?1 ->> '$.part', json_array_length(?1, '$.views')");
  self->reasons = query_new(self->database, "SELECT value FROM json_each(?1, '$.reasons')");
  return g_steal_pointer(&self);
}

void reader_close(Reader *self) {
  sqlite3_finalize(self->fields);
  sqlite3_finalize(self->reasons);
  sqlite3_close_v2(self->database);
  g_clear_pointer(&self->report, fclose);
  g_clear_pointer(&self->entry.minute, g_date_time_unref);
  g_ptr_array_unref(self->entry.reasons);
  g_free(self->report_path);
  g_free(self);
}

sqlite3 *reader_get_database(Reader *self) {
  return self->database;
}

guint64 reader_count_damaged(Reader *self) {
  return self->damaged;
}

/* A line */

static gboolean read_minute(Reader *self) {
  Entry *entry = &self->entry;
  if (entry->minute && strncmp(entry->captured, self->minute, strlen(MINUTE_FORM)) == 0)
    return TRUE;
  g_strlcpy(self->minute, entry->captured, sizeof self->minute);
  g_autofree gchar *text = g_strconcat(self->minute, ":00Z", NULL);
  g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
  g_clear_pointer(&entry->minute, g_date_time_unref);
  entry->minute = time ? g_date_time_to_local(time) : NULL;
  return entry->minute != NULL;
}

static gboolean read_fields(Reader *self, const gchar *line, gint64 position) {
  Entry *entry = &self->entry;
  if (!query_next(query_start(self->fields, line, NULL)))
    return FALSE;
  const gchar *verdict = query_text(self->fields, 0);
  entry->verdict = record_parse_verdict(verdict);
  entry->line = line;
  entry->captured = query_text(self->fields, 1);
  entry->lot = query_text(self->fields, 2);
  entry->job = query_text(self->fields, 3);
  entry->revision = query_text(self->fields, 4);
  const gint64 part = sqlite3_column_int64(self->fields, 5);
  entry->part = part > 0 ? part : position;
  entry->has_views = sqlite3_column_int(self->fields, 6) > 0;
  return *verdict && read_minute(self);
}

static gboolean is_selected(const Selection *selection, const Entry *entry) {
  return (!selection->lot || g_str_equal(entry->lot, selection->lot)) &&
         (!selection->since || strcmp(entry->captured, selection->since) >= 0) &&
         (!selection->until || strcmp(entry->captured, selection->until) < 0);
}

/* Whether `entry` now holds a part that was asked for. */
static gboolean read_line(Reader *self, const gchar *line, gint64 position) {
  if (++self->lines % 4096 == 0)
    cli_progress("Parts", self->lines, 0);
  if (!read_fields(self, line, position)) {
    self->damaged++;
    return FALSE;
  }
  if (!is_selected(&self->selection, &self->entry))
    return FALSE;
  g_ptr_array_set_size(self->entry.reasons, 0);
  query_start(self->reasons, line, NULL);
  while (self->entry.verdict != GST_CL_VERDICT_PASS && query_next(self->reasons))
    g_ptr_array_add(self->entry.reasons, g_utf8_make_valid(query_text(self->reasons, 0), -1));
  return TRUE;
}

/* All lines */

/* Before the newest PARTS_MAX, the store keeps only parts with a picture or a label. Those are
 * mostly rejects, and would make the yield look worse than it was. */
static gboolean read_store(Reader *self, TakeEntry take, gpointer data, GError **error) {
  const Selection *selection = &self->selection;
  g_autoptr(sqlite3_stmt) rows = query_new(
      self->database, "SELECT part, line FROM parts WHERE captured >= ?1 AND captured < ?2 AND "
                      "part > ?3 AND (?4 IS NULL OR coalesce(lot, '') = ?4) ORDER BY part");
  if (!rows)
    return database_fail(self->database, error);
  query_start(rows, selection->since ? selection->since : "",
              selection->until ? selection->until : "~");
  sqlite3_bind_int64(rows, 3, self->last_stored - PARTS_MAX);
  sqlite3_bind_text(rows, 4, selection->lot, -1, SQLITE_STATIC);
  while (!cli_interrupted() && query_next(rows))
    if (read_line(self, query_text(rows, 1), sqlite3_column_int64(rows, 0)))
      take(&self->entry, data);
  return sqlite3_reset(rows) == SQLITE_OK || database_fail(self->database, error);
}

static gboolean read_report(Reader *self, TakeEntry take, gpointer data, GError **error) {
  g_autofree gchar *text = NULL;
  gsize size = 0;
  rewind(self->report);
  for (goffset left = self->report_length, length;
       left > 0 && !cli_interrupted() && (length = getline(&text, &size, self->report)) > 0;
       left -= length) {
    text[MIN(length, left)] = '\0';
    const gchar *line =
        g_strstrip(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
    const gboolean is_stored =
        self->last_stored > 0 && record_read_part(line, strlen(line)) <= (guint64)self->last_stored;
    if (*line && !is_stored && read_line(self, line, (gint64)self->lines + 1))
      take(&self->entry, data);
  }
  return !ferror(self->report) || refuse_report(self, error);
}

gboolean reader_read(Reader *self, TakeEntry take, gpointer data, GError **error) {
  self->lines = self->damaged = 0;
  return (self->last_stored == 0 || read_store(self, take, data, error)) &&
         (!self->report || read_report(self, take, data, error)) &&
         (!cli_interrupted() || cli_fail(error, "Interrupted. Nothing was written."));
}
