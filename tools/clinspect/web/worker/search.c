/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "cli.h"
#include "report/reasons.h"
#include "web/lookup.h"
#include "web/worker/worker.h"

/* The newest first. A reason is found by a piece of its text, or by its kind. */
static const gchar search[] =
    "SELECT json_group_array(json_object('part', part, 'time', captured, 'verdict', verdict, "
    "'job', job, 'lot', lot, 'label', label, 'picture', picture NOT NULL, 'original', original NOT "
    "NULL, 'file', line ->> 'source', 'reasons', line -> 'reasons')) FROM (SELECT * FROM parts "
    "WHERE part < iif(?6 = '', 1e18, 0 + ?6) "
    "AND (?1 IN ('', verdict) OR ?1 = 'rejects' AND verdict != 'pass' "
    "OR ?1 = 'labelled' AND label NOT NULL OR ?1 = 'kept' AND verdict = 'pass' AND original NOT "
    "NULL) AND ?3 IN ('', lot) AND captured >= ?4 AND (?5 = '' OR captured < ?5) "
    "AND (?2 = '' OR verdict != 'pass' AND EXISTS (SELECT 1 FROM json_each(line, '$.reasons') "
    "WHERE instr(lower(value), lower(?2)) OR kind(value) = ?2)) ORDER BY part DESC LIMIT 48)";

static const gchar suggest[] =
    "WITH recent AS (SELECT * FROM parts WHERE part > (SELECT max(part) FROM parts) - 100000) "
    "SELECT json_object('lots', (SELECT json_group_array(lot) FROM (SELECT lot FROM recent "
    "WHERE lot NOT NULL GROUP BY lot ORDER BY max(part) DESC LIMIT 30)), "
    "'reasons', (SELECT json_group_array(name) FROM (SELECT kind(value) AS name FROM recent, "
    "json_each(line, '$.reasons') WHERE verdict != 'pass' GROUP BY 1 ORDER BY count(*) DESC "
    "LIMIT 30)))";

static void get_kind(sqlite3_context *context, int count, sqlite3_value **arguments) {
  const gchar *reason = (const gchar *)sqlite3_value_text(arguments[0]);
  sqlite3_result_text(context, reason_get_kind(reason ? reason : ""), -1, g_free);
}

static gboolean answer(const gchar *text, gchar **arguments, GError **error) {
  g_autoptr(sqlite3) store = lookup_open(arguments[0]);
  sqlite3_create_function(store, "kind", 1, SQLITE_UTF8, NULL, get_kind, NULL, NULL);
  g_autoptr(sqlite3_stmt) query = query_new(store, text);
  for (gint i = 1; query && arguments[i]; i++)
    sqlite3_bind_text(query, i, arguments[i], -1, SQLITE_STATIC);
  if (!query_next(query))
    return cli_fail(error, "The parts cannot be read: %s.", sqlite3_errmsg(store));
  puts(query_text(query, 0));
  return TRUE;
}

gboolean worker_search(gchar **arguments, GError **error) {
  return answer(search, arguments, error);
}

gboolean worker_suggest(gchar **arguments, GError **error) {
  return answer(suggest, arguments, error);
}
