/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/labels.h"

#include <glib/gstdio.h>

#include "cli.h"
#include "store/database.h"
#include "store/query.h"

/* The key in the table `state` for the view in which a bad part shows its defect. */
#define BAD_VIEW "'bad-view-' || part"

/* A part with views gives a row for each view with an original, as a part of the job "JOB/VIEW".
 * "bad" is for the view that was named with it, or else for those with the part's verdict. The
 * first fixture's result says where in the frame the part was. */
static const gchar select_sql[] =
    "SELECT part, coalesce(view ->> 'verdict', verdict), "
    "iif(label = 'bad' AND NOT coalesce(bad_view = view ->> 'name', view ->> 'verdict' = verdict, "
    "TRUE), NULL, label) AS own_label, "
    "iif(original IS NULL, NULL, coalesce(view ->> 'original', original)), line ->> 'page', "
    "fixture ->> 'cx', fixture ->> 'cy', coalesce(job || '/' || (view ->> 'name'), job), "
    "(julianday(captured) - 2440587.5) * 86400, "
    "view NOT NULL AND label = 'bad' AND verdict = 'pass' AND bad_view IS NULL "
    "FROM (SELECT *, (SELECT value FROM json_each(coalesce(view, line), '$.results') "
    "WHERE value ->> 'kind' = 'fixture') AS fixture, "
    "(SELECT value FROM state WHERE name = " BAD_VIEW ") AS bad_view "
    "FROM (SELECT parts.*, value AS view FROM parts LEFT JOIN json_each(line, '$.views') "
    "ON value ->> 'original' NOT NULL)) ";

static void free_part(gpointer data) {
  RunPart *part = data;
  g_free(part->kept.name);
  g_free(part->kept.original);
  g_free(part->verdict);
  g_free(part->label);
  g_free(part->job);
  g_free(part);
}

static gdouble seconds(struct timespec time) {
  return (gdouble)time.tv_sec + (gdouble)time.tv_nsec / 1e9;
}

/* An input folder may have been filled again under the same names. A camera's wrong clock moves
 * only the one time of a file, and a new owner only the other. */
static gboolean is_replaced(const gchar *original, gdouble captured) {
  GStatBuf file;
  return original && g_path_is_absolute(original) && g_stat(original, &file) == 0 &&
         MIN(seconds(file.st_mtim), seconds(file.st_ctim)) > captured + 0.002;
}

static GPtrArray *select_parts(sqlite3 *store, const gchar *run, const gchar *condition,
                               GError **error) {
  g_autofree gchar *sql = g_strconcat(select_sql, "WHERE ", condition, " ORDER BY part", NULL);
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
                           sqlite3_column_double(row, 5), sqlite3_column_double(row, 6),
                           is_replaced(original, sqlite3_column_double(row, 8))},
                          number,
                          g_strdup((const gchar *)sqlite3_column_text(row, 1)),
                          g_strdup((const gchar *)sqlite3_column_text(row, 2)),
                          g_strdup((const gchar *)sqlite3_column_text(row, 7)),
                          sqlite3_column_int(row, 9)};
    g_ptr_array_add(parts, g_memdup2(&part, sizeof part));
  }
  return status == SQLITE_DONE || database_fail(store, error) ? g_steal_pointer(&parts) : NULL;
}

GPtrArray *labels_list(const gchar *run, gboolean only_labelled, GError **error) {
  g_autoptr(sqlite3) store = database_open(run, error);
  const gchar *condition =
      only_labelled ? "label NOT NULL AND own_label NOT NULL" : "original NOT NULL";
  return store ? select_parts(store, run, condition, error) : NULL;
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

/* As `select_sql` names `job` if it is a view of the job in the folder above, or NULL. */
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

static gboolean check_originals(const GPtrArray *found, const gchar *view, GError **error) {
  g_autofree gchar *ending = g_strconcat("/", view, NULL);
  gboolean has_view = !view;
  for (guint i = 0; i < found->len; i++) {
    const RunPart *part = found->pdata[i];
    const gchar *original = part->kept.original;
    if (part->kept.is_replaced || (original && !g_file_test(original, G_FILE_TEST_IS_REGULAR)))
      return cli_fail(error, "%s cannot be labelled: its original, \"%s\", %s.", part->kept.name,
                      original, part->kept.is_replaced ? "has been replaced" : "is gone");
    has_view |= part->job && g_str_has_suffix(part->job, ending);
  }
  return has_view || cli_fail(error, "The part has no original from a view \"%s\".", view);
}

static gboolean set_bad_view(sqlite3 *store, guint64 number, const gchar *view) {
  g_autoptr(sqlite3_stmt) change =
      query_new(store, view ? "REPLACE INTO state SELECT " BAD_VIEW ", ?2 FROM (SELECT ?1 AS part)"
                            : "DELETE FROM state WHERE name = (SELECT " BAD_VIEW
                              " FROM (SELECT ?1 AS part))");
  sqlite3_bind_int64(change, 1, (gint64)number);
  if (view)
    sqlite3_bind_text(change, 2, view, -1, SQLITE_STATIC);
  return sqlite3_step(change) == SQLITE_DONE;
}

gboolean labels_set(const gchar *run, guint64 number, const gchar *label, GError **error) {
  return labels_set_in_view(run, number, label, NULL, error);
}

gboolean labels_set_in_view(const gchar *run, guint64 number, const gchar *label, const gchar *view,
                            GError **error) {
  g_autoptr(sqlite3) store = database_open(run, error);
  g_autofree gchar *condition = g_strdup_printf("part = %" G_GUINT64_FORMAT, number);
  g_autoptr(GPtrArray) found = store ? select_parts(store, run, condition, error) : NULL;
  if (!found)
    return FALSE;
  if (found->len == 0)
    return cli_fail(error, "\"%s\" has no part %" G_GUINT64_FORMAT ".", run, number);
  const GstClKeptPart *part = &((RunPart *)found->pdata[0])->kept;
  if (label && !check_originals(found, view, error))
    return FALSE;

  /* The line waits for this change, so the change must not wait for the disk. */
  sqlite3_exec(store, "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0", NULL, NULL,
               NULL);
  /* The run may delete the original at any moment before this. */
  g_autoptr(sqlite3_stmt) change = query_new(
      store, "UPDATE parts SET label = ?1 WHERE part = ?2 AND (?1 IS NULL OR original NOT NULL)");
  sqlite3_bind_text(change, 1, label, -1, SQLITE_STATIC);
  sqlite3_bind_int64(change, 2, (gint64)number);
  if (!set_bad_view(store, number, view) || sqlite3_step(change) != SQLITE_DONE)
    return database_fail(store, error);
  return sqlite3_changes(store) > 0 ||
         cli_fail(error,
                  "%s cannot be labelled: the run has no original of it to learn from. It keeps "
                  "one pass in --sample, for as long as --max-disk allows.",
                  part->name);
}
