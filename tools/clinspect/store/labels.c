/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/labels.h"

#include "cli.h"
#include "store/database.h"
#include "store/query.h"

/* A part with views has the original of one of them, and counts as a part of "JOB/VIEW". The first
 * fixture's result says where in the frame the part was. */
#define SELECT_PARTS                                                                               \
  "SELECT part, verdict, label, original, line ->> 'page', fixture ->> 'cx', fixture ->> 'cy', "   \
  "iif(line -> 'views' IS NULL, job, job || '/' || coalesce(view ->> 'name', '')) "                \
  "FROM (SELECT *, (SELECT value FROM json_each(coalesce(view, line), '$.results') "               \
  "WHERE value ->> 'kind' = 'fixture') AS fixture "                                                \
  "FROM (SELECT *, (SELECT value FROM json_each(line, '$.views') "                                 \
  "WHERE value ->> 'verdict' = verdict AND value ->> 'file' IS line ->> 'file') AS view "          \
  "FROM parts)) "

static void free_part(gpointer data) {
  RunPart *part = data;
  g_free(part->kept.name);
  g_free(part->kept.original);
  g_free(part->verdict);
  g_free(part->label);
  g_free(part->job);
  g_free(part);
}

static GPtrArray *select_parts(sqlite3 *store, const gchar *run, const gchar *condition,
                               GError **error) {
  g_autofree gchar *sql = g_strconcat(SELECT_PARTS "WHERE ", condition, " ORDER BY part", NULL);
  g_autoptr(sqlite3_stmt) row = query_new(store, sql);
  g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(free_part);
  g_autofree gchar *folder = g_canonicalize_filename(run, NULL);
  gint status = SQLITE_ERROR;
  while (row && (status = sqlite3_step(row)) == SQLITE_ROW) {
    const gchar *original = (const gchar *)sqlite3_column_text(row, 3);
    const guint64 number = sqlite3_column_int64(row, 0);
    const RunPart part = {{g_strdup_printf("Part %" G_GUINT64_FORMAT, number),
                           original ? g_canonicalize_filename(original, folder) : NULL,
                           sqlite3_column_int(row, 4), sqlite3_column_type(row, 5) != SQLITE_NULL,
                           sqlite3_column_double(row, 5), sqlite3_column_double(row, 6)},
                          number,
                          g_strdup((const gchar *)sqlite3_column_text(row, 1)),
                          g_strdup((const gchar *)sqlite3_column_text(row, 2)),
                          g_strdup((const gchar *)sqlite3_column_text(row, 7))};
    g_ptr_array_add(parts, g_memdup2(&part, sizeof part));
  }
  return status == SQLITE_DONE || database_fail(store, error) ? g_steal_pointer(&parts) : NULL;
}

GPtrArray *labels_list(const gchar *run, gboolean only_labelled, GError **error) {
  g_autoptr(sqlite3) store = database_open(run, error);
  return store ? select_parts(store, run, only_labelled ? "label NOT NULL" : "original NOT NULL",
                              error)
               : NULL;
}

static gboolean keep_job(GPtrArray *parts, const gchar *job) {
  gboolean has_own = FALSE;
  for (guint i = 0; i < parts->len; i++)
    has_own |= g_strcmp0(((RunPart *)parts->pdata[i])->job, job) == 0;
  for (guint i = parts->len; has_own && i-- > 0;)
    if (g_strcmp0(((RunPart *)parts->pdata[i])->job, job) != 0)
      g_ptr_array_remove_index(parts, i);
  return has_own;
}

/* As SELECT_PARTS names `job` if it is a view of the job in the folder above, or NULL. */
static gchar *name_as_view(const GstClDocument *job) {
  g_autofree gchar *above = job->folder ? g_path_get_dirname(job->folder) : NULL;
  g_autoptr(GstClDocument) whole = above ? gst_cl_document_load(above, NULL) : NULL;
  if (!whole)
    return NULL;
  g_autofree gchar *name = gst_cl_document_dup_name(whole);
  g_autofree gchar *view = g_path_get_basename(job->folder);
  return g_strconcat(name, "/", view, NULL);
}

gboolean labels_keep_own(GPtrArray *parts, const GstClDocument *job) {
  g_autofree gchar *name = gst_cl_document_dup_name(job);
  g_autofree gchar *view = name_as_view(job);
  return (view && keep_job(parts, view)) || keep_job(parts, name);
}

gboolean labels_set(const gchar *run, guint64 number, const gchar *label, GError **error) {
  g_autoptr(sqlite3) store = database_open(run, error);
  g_autofree gchar *condition = g_strdup_printf("part = %" G_GUINT64_FORMAT, number);
  g_autoptr(GPtrArray) found = store ? select_parts(store, run, condition, error) : NULL;
  if (!found)
    return FALSE;
  if (found->len == 0)
    return cli_fail(error, "\"%s\" has no part %" G_GUINT64_FORMAT ".", run, number);
  const GstClKeptPart *part = &((RunPart *)found->pdata[0])->kept;
  if (label && part->original && !g_file_test(part->original, G_FILE_TEST_IS_REGULAR))
    return cli_fail(error, "%s cannot be labelled: its original, \"%s\", is gone.", part->name,
                    part->original);

  /* The line waits for this change, so the change must not wait for the disk. */
  sqlite3_exec(store, "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0", NULL, NULL,
               NULL);
  /* The run may delete the original at any moment before this. */
  g_autoptr(sqlite3_stmt) change = query_new(
      store, "UPDATE parts SET label = ?1 WHERE part = ?2 AND (?1 IS NULL OR original NOT NULL)");
  sqlite3_bind_text(change, 1, label, -1, SQLITE_STATIC);
  sqlite3_bind_int64(change, 2, (gint64)number);
  if (sqlite3_step(change) != SQLITE_DONE)
    return database_fail(store, error);
  return sqlite3_changes(store) > 0 ||
         cli_fail(error,
                  "%s cannot be labelled: the run has no original of it to learn from. It keeps "
                  "one pass in --sample, for as long as --max-disk allows.",
                  part->name);
}
