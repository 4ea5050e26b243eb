/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect check: counts a job's mistakes on parts of known quality. */
#include <stdio.h>

#include "cli.h"
#include "files/wholefile.h"
#include "teach/feeding.h"
#include "teach/maps.h"
#include "teach/page.h"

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
    unknown += g_array_index(evaluation->outcomes, GstClOutcome, i).is_unknown;
  }
  g_autoptr(GString) page = page_compose(evaluation, unreadable);
  g_autofree gchar *rejects = page_summarise(evaluation, FALSE);
  g_autofree gchar *misses = page_summarise(evaluation, TRUE);
  g_autofree gchar *path = choose_path(output);
  cli_end_progress();
  printf("%s\n%s\n", rejects, misses);
  if (!check_path(path, error) || !gst_cl_write_file("Page", path, page->str, page->len, error))
    return STATUS_TROUBLE;
  printf("Page: %s\n", path);

  if (unreadable > 0)
    cli_fail(error, "Pictures that could not be read: %u.", unreadable);
  else if (unknown > 0)
    cli_fail(error, "Pictures that could not be judged, and count as rejected: %u.", unknown);
  else
    return mistakes > 0 ? STATUS_REJECTED : STATUS_DONE;
  return STATUS_TROUBLE;
}

ExitStatus check_main(gchar **argv, GError **error) {
  g_autofree gchar *good = NULL;
  g_autofree gchar *bad = NULL;
  g_autofree gchar *output = NULL;
  gboolean strict = FALSE;
  const GOptionEntry entries[] = {
      {"good", 0, 0, G_OPTION_ARG_FILENAME, &good, "Good parts that were not taught", "FOLDER"},
      {"bad", 0, 0, G_OPTION_ARG_FILENAME, &bad, "Bad parts", "FOLDER"},
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
       "The page, or a folder for it (default: check-DATE-TIME.html)", "FILE.html"},
      {"strict", 0, 0, G_OPTION_ARG_NONE, &strict, "Exit with 3 if any part is judged wrongly"},
      {NULL}};
  g_autoptr(GOptionContext) context = cli_options(
      "JOB --good FOLDER --bad FOLDER",
      "Counts a job's false rejects and misses, and writes a page with the scores, and with the\n"
      "wrong and the closest pictures.",
      "The exit status is 0 if every picture was judged, rightly or not.\n", entries);
  const gchar *path = NULL;
  if (!cli_parse(context, argv, 1, &path, error))
    return STATUS_USAGE;
  if (!path || (!good && !bad))
    return cli_misuse(error, "Give a JOB, and --good, --bad or both.");
  if (output && !g_file_test(output, G_FILE_TEST_IS_DIR) && !check_path(output, error))
    return STATUS_USAGE;

  g_autoptr(GstClDocument) job = gst_cl_document_load(path, error);
  g_autoptr(GstClEvaluation) evaluation =
      job ? gst_cl_evaluation_new(job, maps_make_thumbnail, feed_say_warning, error) : NULL;
  g_autoptr(Input) goods = NULL;
  g_autoptr(Input) bads = NULL;
  if (!evaluation || (good && !(goods = input_open_pictures(good, error))) ||
      (bad && !(bads = input_open_pictures(bad, error))) ||
      (goods && !feed_evaluation(evaluation, goods, FALSE, error)) ||
      (bads && !feed_evaluation(evaluation, bads, TRUE, error)))
    return STATUS_TROUBLE;
  const guint unreadable = (goods ? goods->unreadable : 0) + (bads ? bads->unreadable : 0);
  const ExitStatus status = conclude(evaluation, unreadable, output, error);
  return status == STATUS_REJECTED && !strict ? STATUS_DONE : status;
}
