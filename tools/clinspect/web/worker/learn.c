/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "cli.h"
#include "job/history.h"
#include "job/update.h"
#include "results/fields.h"
#include "results/json.h"
#include "store/labels.h"
#include "web/worker/worker.h"

#define MAX_COMPARED 50 /* of the newest rejects, and as many passes */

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

static void add_row(GstStructure *step, GstClField list, const gchar *name, const gchar *label,
                    GstClVerdict before, GstClVerdict after, const gchar *why) {
  GValue row = G_VALUE_INIT;
  g_value_take_boxed(g_value_init(&row, GST_TYPE_STRUCTURE),
                     gst_structure_new("part", "name", G_TYPE_STRING, name, "label", G_TYPE_STRING,
                                       label, "before", G_TYPE_STRING,
                                       gst_cl_verdict_get_name(before), "after", G_TYPE_STRING,
                                       gst_cl_verdict_get_name(after), "why", G_TYPE_STRING, why,
                                       NULL));
  gst_cl_fields_append(step, list, &row);
}

/* A run can have the parts of several jobs. */
static GPtrArray *list_parts(const gchar *run, const GstClDocument *job, gboolean only_labelled,
                             GError **error) {
  GPtrArray *parts = labels_list(run, only_labelled, error);
  if (parts && !labels_keep_own(parts, job))
    g_ptr_array_set_size(parts, 0);
  return parts;
}

static gboolean add_labelled(GstClJobUpdate *update, const gchar *run, const GstClDocument *job,
                             GError **error) {
  g_autoptr(GPtrArray) parts = list_parts(run, job, TRUE, error);
  for (guint i = 0; parts && i < parts->len; i++) {
    const RunPart *part = parts->pdata[i];
    if (!gst_cl_job_update_add_part(update, &part->kept, g_str_equal(part->label, "bad"), error))
      return FALSE;
  }
  return parts && (parts->len > 0 || cli_fail(error, "No part of this job has a label yet. Open "
                                                     "one, and say whether it was good or bad."));
}

/* Fails if the original has been deleted meanwhile, for one. */
static gboolean judge(GstClEvaluation *job, const RunPart *part, GstClVerdict *verdict) {
  if (!gst_cl_evaluation_add_part(job, &part->kept, (GstClTruth){0}, NULL))
    return FALSE;
  *verdict = g_array_index(job->outcomes, GstClOutcome, job->outcomes->len - 1).verdict;
  return TRUE;
}

/* A flawed part that was called good by mistake shows here: other rejects would pass with it. */
static gboolean compare_others(GstStructure *step, const gchar *run, const GstClDocument *now,
                               const GstClDocument *updated, GError **error) {
  g_autoptr(GPtrArray) parts = list_parts(run, now, FALSE, error);
  g_autoptr(GstClEvaluation) old = parts ? gst_cl_evaluation_new(now, NULL, NULL, error) : NULL;
  g_autoptr(GstClEvaluation) fresh = old ? gst_cl_evaluation_new(updated, NULL, NULL, error) : NULL;
  if (!fresh)
    return FALSE;
  guint compared[2] = {0};
  for (guint i = parts->len; i-- > 0 && !cli_interrupted();) {
    const RunPart *part = parts->pdata[i];
    guint *count = &compared[g_str_equal(part->verdict, "pass")];
    GstClVerdict before, after;
    if (part->label || *count == MAX_COMPARED || !judge(old, part, &before) ||
        !judge(fresh, part, &after))
      continue;
    ++*count;
    if (before != after)
      add_row(step, GST_CL_FIELD("others"), part->kept.name, NULL, before, after, NULL);
    say_progress("Judging other parts", compared[0] + compared[1],
                 MIN(parts->len, 2 * MAX_COMPARED), NULL);
  }
  gst_structure_set(step, "compared", G_TYPE_UINT, compared[0] + compared[1], NULL);
  return TRUE;
}

static gboolean say_changes(GstClJobUpdate *update, const gchar *run, const GstClDocument *job,
                            GError **error) {
  const GPtrArray *corrections = gst_cl_job_update_get_corrections(update);
  const gboolean has_changes = gst_cl_job_update_has_changes(update);
  g_autoptr(GstStructure) step =
      gst_structure_new("ready", "has-changes", G_TYPE_BOOLEAN, has_changes, NULL);
  for (guint i = 0; i < corrections->len; i++) {
    const GstClCorrection *each = corrections->pdata[i];
    add_row(step, GST_CL_FIELD("parts"), each->name, each->is_bad ? "bad" : "good", each->before,
            each->after, each->why);
  }
  if (has_changes && !compare_others(step, run, job, gst_cl_job_update_get_document(update), error))
    return FALSE;
  say(g_steal_pointer(&step));
  return TRUE;
}

gboolean worker_learn(gchar **arguments, GError **error) {
  const gchar *run = arguments[0];
  cli_catch_interrupts();
  g_autoptr(GstClJobUpdate) update =
      gst_cl_job_update_new(arguments[1], &(GstClObserver){say_progress}, error);
  g_autoptr(GstClDocument) job =
      update ? gst_cl_document_ref(gst_cl_job_update_get_document(update)) : NULL;
  if (!job || !add_labelled(update, run, job, error) || !gst_cl_job_update_learn(update, error) ||
      !say_changes(update, run, job, error))
    return FALSE;
  if (!gst_cl_job_update_has_changes(update) || cli_interrupted() || getchar() == EOF)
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
