/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/lookup.h"

#include "store/parts.h"

#define PATIENCE_MS 1000

sqlite3 *lookup_open(const gchar *run) {
  g_autofree gchar *path = g_build_filename(run, PARTS_FILE, NULL);
  sqlite3 *store = NULL;
  sqlite3_open_v2(path, &store, SQLITE_OPEN_READONLY, NULL);
  sqlite3_busy_timeout(store, PATIENCE_MS);
  return store;
}

gchar *lookup_part(const gchar *run, guint64 part, const gchar *column) {
  g_autoptr(sqlite3) store = lookup_open(run);
  g_autofree gchar *text =
      g_strdup_printf("SELECT %s FROM parts WHERE part = %" G_GUINT64_FORMAT, column, part);
  g_autoptr(sqlite3_stmt) row = query_new(store, text);
  return query_next(row) && *query_text(row, 0) ? g_strdup(query_text(row, 0)) : NULL;
}
