/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect check: counts a job's mistakes on parts of known quality. */
#include <stdio.h>

#include "cli.h"
#include "files/wholefile.h"
#include "store/labels.h"
#include "teach/feeding.h"
#include "teach/maps.h"
#include "teach/page.h"
#include "teach/tables.h"

static gchar *choose_path(const gchar *output) {
  if (output && !g_file_test(output, G_FILE_TEST_IS_DIR))
    return g_strdup(output);
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  g_autofree gchar *name = g_date_time_format(now, "check-%Y-%m-%d-%H%M%S");
  g_autofree gchar *stem = g_build_filename(output ? output : "", name, NULL);
  return cli_unused_path(stem, ".html");
}

static gboolean check_path(const gchar *path, GError **error) {
  return page_may_replace(path) ||
         cli_fail(error,
                  "\"%s\" exists, and is not a page of clinspect check. Choose another --output.",
                  path);
}

static ExitStatus conclude(const GstClEvaluation *evaluation, guint unreadable, const gchar *output,
                           GError **error) {
  guint mistakes = 0;
  guint unknown = 0;
  for (guint i = 0; i < evaluation->outcomes->len; i++) {
    mistakes += gst_cl_outcome_is_wrong(&g_array_index(evaluation->outcomes, GstClOutcome, i));
    unknown +=
        g_array_index(evaluation->outcomes, GstClOutcome, i).verdict == GST_CL_VERDICT_UNKNOWN;
  }
  g_autoptr(GString) page = page_compose(evaluation, unreadable);
  g_autofree gchar *summary = tables_summarise(evaluation);
  g_autofree gchar *path = choose_path(output);
  cli_end_progress();
  puts(summary);
  if (!check_path(path, error) || !gst_cl_write_file("Page", path, page->str, page->len, error))
    return STATUS_TROUBLE;
  printf("Page: %s\n", path);

  if (unreadable > 0)
    cli_fail(error, "Pictures that could not be read: %u.", unreadable);
  else if (unknown > 0)
    cli_fail(error, "Parts that could not be judged: %u.", unknown);
  else
    return mistakes > 0 ? STATUS_REJECTED : STATUS_DONE;
  return STATUS_TROUBLE;
}

static gboolean add_classes(GstClEvaluation *evaluation, const gchar *folder, guint *unreadable,
                            GError **error) {
  g_autoptr(GPtrArray) names = feed_list_classes(folder, error);
  if (names && !gst_cl_job_find_element(evaluation->job, "clclassify") &&
      !gst_cl_job_find_element(evaluation->job, "clinfer"))
    return cli_fail(error, "--classes needs a job with a clclassify or a clinfer.");
  for (guint i = 0; names && i < names->len; i++) {
    g_autofree gchar *path = g_build_filename(folder, names->pdata[i], NULL);
    const GstClTruth truth = {.class_name = g_intern_string(names->pdata[i])};
    if (!feed_evaluation(evaluation, path, truth, unreadable, error))
      return FALSE;
  }
  return names != NULL;
}

/* Prints each verdict that would change. Only the parts with a label stay in the evaluation. */
static gboolean add_run(GstClEvaluation *evaluation, const gchar *run, guint *unreadable,
                        GError **error) {
  g_autoptr(GPtrArray) parts = labels_list(run, FALSE, error);
  guint judged = 0, changed = 0;
  if (!parts || (parts->len == 0 && !cli_fail(error, "\"%s\" has kept no originals.", run)))
    return FALSE;
  labels_keep_own(parts, gst_cl_job_get_document(evaluation->job));
  for (guint i = 0; i < parts->len; i++) {
    const RunPart *part = parts->pdata[i];
    g_autoptr(GError) failure = NULL;
    cli_progress("Judging again", i, parts->len);
    if (!gst_cl_evaluation_add_part(evaluation, &part->kept,
                                    (GstClTruth){g_strcmp0(part->label, "bad") == 0}, &failure)) {
      cli_say("%s: %s", part->kept.name, failure->message);
      ++*unreadable;
      continue;
    }
    const guint last = evaluation->outcomes->len - 1;
    const GstClOutcome *now = &g_array_index(evaluation->outcomes, GstClOutcome, last);
    judged++;
    if (!g_str_equal(part->verdict, gst_cl_verdict_get_name(now->verdict))) {
      changed++;
      cli_end_progress();
      printf("%s%s%s: was %s, would be %s%s%s\n", now->name, part->label ? ", labelled " : "",
             part->label ? part->label : "", part->verdict, gst_cl_verdict_get_name(now->verdict),
             now->reasons ? ": " : "", now->reasons ? now->reasons : "");
    }
    if (!part->label)
      g_array_remove_index(evaluation->outcomes, last);
  }
  cli_end_progress();
  printf("Verdicts that would change: %u of %u parts with an original\n", changed, judged);
  return TRUE;
}

ExitStatus check_main(gchar **argv, GError **error) {
  g_autofree gchar *good = NULL;
  g_autofree gchar *bad = NULL;
  g_autofree gchar *output = NULL;
  g_autofree gchar *classes = NULL;
  g_autofree gchar *run = NULL;
  gboolean strict = FALSE;
  const GOptionEntry entries[] = {
      {"good", 0, 0, G_OPTION_ARG_FILENAME, &good, "Good parts that were not taught", "FOLDER"},
      {"bad", 0, 0, G_OPTION_ARG_FILENAME, &bad, "Bad parts", "FOLDER"},
      {"classes", 0, 0, G_OPTION_ARG_FILENAME, &classes, "A subfolder for each class", "FOLDER"},
      {"run", 0, 0, G_OPTION_ARG_FILENAME, &run,
       "Judge a run's originals again, and show the verdicts that would change", "FOLDER"},
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
       "The page, or a folder for it (default: check-DATE-TIME.html)", "FILE.html"},
      {"strict", 0, 0, G_OPTION_ARG_NONE, &strict, "Exit with 3 if any part is judged wrongly"},
      {NULL}};
  g_autoptr(GOptionContext) context = cli_options(
      "JOB --good FOLDER --bad FOLDER",
      "Counts a job's false rejects and misses, and writes a page with the scores, and with the\n"
      "wrong and the closest pictures. In place of a folder, --good and --bad take a video.",
      "The exit status is 0 if every picture was judged, rightly or not.\n", entries);
  const gchar *path = NULL;
  if (!cli_parse(context, argv, 1, &path, error))
    return STATUS_USAGE;
  if (!path || (!good && !bad && !classes && !run))
    return cli_misuse(error, "Give a JOB, and one or more of --good, --bad, --classes and --run.");
  if (output && !g_file_test(output, G_FILE_TEST_IS_DIR) && !check_path(output, error))
    return STATUS_USAGE;

  g_autoptr(GstClDocument) job = gst_cl_document_load(path, error);
  g_autoptr(GstClEvaluation) evaluation =
      job ? gst_cl_evaluation_new(job, maps_make_thumbnail, feed_say_warning, error) : NULL;
  guint unreadable = 0;
  if (!evaluation ||
      (good && !feed_evaluation(evaluation, good, (GstClTruth){FALSE}, &unreadable, error)) ||
      (bad && !feed_evaluation(evaluation, bad, (GstClTruth){TRUE}, &unreadable, error)) ||
      (classes && !add_classes(evaluation, classes, &unreadable, error)) ||
      (run && !add_run(evaluation, run, &unreadable, error)))
    return STATUS_TROUBLE;
  if (evaluation->outcomes->len == 0 && unreadable == 0)
    return STATUS_DONE;
  const ExitStatus status = conclude(evaluation, unreadable, output, error);
  return status == STATUS_REJECTED && !strict ? STATUS_DONE : status;
}
