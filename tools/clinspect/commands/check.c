/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect check: counts a job's mistakes on parts of known quality. */
#include <stdio.h>

#include "cli.h"
#include "teach/page.h"

static gchar *choose_path(const gchar *output) {
  if (output && !g_file_test(output, G_FILE_TEST_IS_DIR))
    return g_strdup(output);
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  g_autofree gchar *name = g_date_time_format(now, "check-%Y-%m-%d-%H%M%S");
  g_autofree gchar *stem = g_build_filename(output ? output : "", name, NULL);
  return cli_unused_path(stem, ".html");
}

static gboolean try_job(Trial *trial, const gchar *good_path, const gchar *bad_path,
                        GError **error) {
  g_autoptr(Input) good = NULL;
  g_autoptr(Input) bad = NULL;
  return (!good_path || (good = input_open_pictures(good_path, error))) &&
         (!bad_path || (bad = input_open_pictures(bad_path, error))) &&
         (!good || trial_add(trial, good, FALSE, error)) &&
         (!bad || trial_add(trial, bad, TRUE, error));
}

static ExitStatus conclude(const Trial *trial, const gchar *output, GError **error) {
  guint mistakes = 0;
  guint unknown = 0;
  for (guint i = 0; i < trial->outcomes->len; i++) {
    mistakes += outcome_is_wrong(&g_array_index(trial->outcomes, Outcome, i));
    unknown += g_array_index(trial->outcomes, Outcome, i).is_unknown;
  }
  g_autoptr(GString) page = page_compose(trial);
  g_autofree gchar *rejects = page_summarise(trial, FALSE);
  g_autofree gchar *misses = page_summarise(trial, TRUE);
  g_autofree gchar *path = choose_path(output);
  cli_end_progress();
  printf("%s\n%s\n", rejects, misses);
  if (!g_file_set_contents(path, page->str, (gssize)page->len, error))
    return STATUS_TROUBLE;
  printf("Page: %s\n", path);

  if (trial->unreadable > 0)
    cli_fail(error, "Pictures that could not be read: %u.", trial->unreadable);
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
  if (output && !g_str_has_suffix(output, ".html") && g_file_test(output, G_FILE_TEST_IS_REGULAR))
    return cli_misuse(error, "\"%s\" exists, and is not a page to be replaced.", output);

  g_autoptr(Job) job = job_load(path, error);
  g_autoptr(Trial) trial = job ? trial_new(job, TRUE, error) : NULL;
  if (!trial || !try_job(trial, good, bad, error))
    return STATUS_TROUBLE;
  const ExitStatus status = conclude(trial, output, error);
  return status == STATUS_REJECTED && !strict ? STATUS_DONE : status;
}
