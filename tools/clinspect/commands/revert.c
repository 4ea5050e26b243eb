/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect revert: takes a job back to an earlier revision, or lists them. */
#include <stdio.h>

#include "commands/revisions.h"
#include "job/history.h"

static ExitStatus print_revisions(const gchar *job, GError **error) {
  g_autoptr(GPtrArray) revisions = gst_cl_history_list(job, error);
  if (!revisions)
    return STATUS_TROUBLE;
  const GstClRevision *revision = NULL;
  for (guint i = 0; i < revisions->len; i++) {
    revision = revisions->pdata[i];
    printf("%3u  %s  %-16s  %s%s\n", revision->number, revision->saved, revision->hash,
           revision->note, revision->is_current ? " (in use)" : "");
  }
  if (!revision || !revision->is_current)
    puts(revision ? "The job has been edited since." : "The job has no revisions yet.");
  return STATUS_DONE;
}

ExitStatus revert_main(gchar **argv, GError **error) {
  gboolean list = FALSE;
  const GOptionEntry entries[] = {
      {"list", 0, 0, G_OPTION_ARG_NONE, &list, "Show the revisions, and change nothing"}, {NULL}};
  g_autoptr(GOptionContext) context =
      cli_options("JOB [REVISION]",
                  "Takes a job back to an earlier revision, by default the one before. REVISION\n"
                  "is its number, or the hash that a report's lines have.",
                  "This is saved as a revision too, so it can be undone.\n", entries);
  const gchar *words[2] = {NULL};
  if (!cli_parse(context, argv, 2, words, error))
    return STATUS_USAGE;
  if (!words[0] || (list && words[1]))
    return cli_misuse(error, "Give a JOB, and either a REVISION or --list, or neither.");
  if (list)
    return print_revisions(words[0], error);
  const guint number = gst_cl_history_revert(words[0], words[1], error);
  if (!number)
    return STATUS_TROUBLE;
  printf("The job is as it was in revision %u. A running line takes it up on SIGHUP.\n", number);
  return STATUS_DONE;
}
