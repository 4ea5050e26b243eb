/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "cli.h"
#include "job/history.h"
#include "job/update.h"
#include "results/fields.h"
#include "results/json.h"
#include "store/labels.h"
#include "web/worker/worker.h"

/* Takes the structure, whose name is the step's. */
static void say(GstStructure *step) {
  gst_structure_set(step, "step", G_TYPE_STRING, gst_structure_get_name(step), NULL);
  g_autoptr(GString) line = gst_cl_json_line(step);
  fputs(line->str, stdout);
  gst_structure_free(step);
}

static gboolean say_progress(const gchar *doing, guint done, guint total, gpointer unused) {
  say(gst_structure_new("learning", "doing", G_TYPE_STRING, doing, "done", G_TYPE_UINT, done,
                        "total", G_TYPE_UINT, total, NULL));
  return !cli_interrupted();
}

static void say_corrections(GstClJobUpdate *update) {
  const GPtrArray *corrections = gst_cl_job_update_get_corrections(update);
  GstStructure *step = gst_structure_new("ready", "has-changes", G_TYPE_BOOLEAN,
                                         gst_cl_job_update_has_changes(update), NULL);
  for (guint i = 0; i < corrections->len; i++) {
    const GstClCorrection *each = corrections->pdata[i];
    GValue part = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&part, GST_TYPE_STRUCTURE),
                       gst_structure_new("part", "name", G_TYPE_STRING, each->name, "label",
                                         G_TYPE_STRING, each->is_bad ? "bad" : "good", "before",
                                         G_TYPE_STRING, gst_cl_verdict_get_name(each->before),
                                         "after", G_TYPE_STRING,
                                         gst_cl_verdict_get_name(each->after), "why", G_TYPE_STRING,
                                         each->why, NULL));
    gst_cl_fields_append(step, GST_CL_FIELD("parts"), &part);
  }
  say(step);
}

/* A run can have the parts of several jobs. */
static gboolean add_labelled(GstClJobUpdate *update, const gchar *run, const gchar *job,
                             GError **error) {
  g_autoptr(GstClDocument) document = gst_cl_document_load(job, error);
  g_autoptr(GPtrArray) parts = document ? labels_list(run, TRUE, error) : NULL;
  if (!parts)
    return FALSE;
  g_autofree gchar *name = gst_cl_document_dup_name(document);
  if (!labels_keep_job(parts, name))
    return cli_fail(error, "No part of this job has a label yet. Open one, and say whether it was "
                           "good or bad.");
  for (guint i = 0; i < parts->len; i++) {
    const RunPart *part = parts->pdata[i];
    if (!gst_cl_job_update_add_part(update, &part->kept, g_str_equal(part->label, "bad"), error))
      return FALSE;
  }
  return TRUE;
}

gboolean worker_learn(gchar **arguments, GError **error) {
  cli_catch_interrupts();
  g_autoptr(GstClJobUpdate) update =
      gst_cl_job_update_new(arguments[1], &(GstClObserver){say_progress}, error);
  if (!update || !add_labelled(update, arguments[0], arguments[1], error) ||
      !gst_cl_job_update_learn(update, error))
    return FALSE;
  say_corrections(update);
  if (!gst_cl_job_update_has_changes(update) || getchar() == EOF)
    return TRUE;
  const guint revision = gst_cl_job_update_save(update, error);
  if (revision)
    say(gst_structure_new("saved", "revision", G_TYPE_UINT, revision, NULL));
  return revision > 0;
}

gboolean worker_undo(gchar **arguments, GError **error) {
  g_autoptr(GPtrArray) revisions = gst_cl_history_list(arguments[0], error);
  if (!revisions)
    return FALSE;
  const GstClRevision *last = revisions->len ? revisions->pdata[revisions->len - 1] : NULL;
  if (!last || !last->is_current || last->number != g_ascii_strtoull(arguments[1], NULL, 10))
    return cli_fail(error, "The job has been changed since, so nothing was undone. \"clinspect "
                           "revert\" can go back to any revision.");
  const guint revision = gst_cl_history_revert(arguments[0], NULL, error);
  if (revision)
    say(gst_structure_new("undone", "revision", G_TYPE_UINT, revision, NULL));
  return revision > 0;
}
