/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect label: says what a part of a run really was. */
#include <stdio.h>

#include "commands/revisions.h"
#include "store/labels.h"

ExitStatus label_main(gchar **argv, GError **error) {
  g_autofree gchar *view = NULL;
  const GOptionEntry entries[] = {{"view", 0, 0, G_OPTION_ARG_FILENAME, &view,
                                   "The view that shows a bad part's defect", "NAME"},
                                  {NULL}};
  g_autoptr(GOptionContext) context = cli_options(
      "RUN PART good|bad|none",
      "Says what a part really was. RUN is a run's folder, and PART the part's number in its\n"
      "report. \"clinspect teach --update JOB --run RUN\" learns from the labels.",
      "With \"none\", a label is taken back.\n", entries);
  const gchar *words[3] = {NULL};
  guint64 part;
  if (!cli_parse(context, argv, 3, words, error))
    return STATUS_USAGE;
  if (!words[2] || !g_strv_contains((const gchar *[]){"good", "bad", "none", NULL}, words[2]))
    return cli_misuse(error, "Give a run's folder, a part's number, and good, bad or none.");
  if (!g_ascii_string_to_unsigned(words[1], 10, 1, G_MAXINT64, &part, NULL))
    return cli_misuse(error, "\"%s\" is not a part's number.", words[1]);
  if (view && !g_str_equal(words[2], "bad"))
    return cli_misuse(error, "--view is for a bad part. A good one is good in every view.");
  const gchar *label = g_str_equal(words[2], "none") ? NULL : words[2];
  if (!labels_set_in_view(words[0], part, label, view, error))
    return STATUS_TROUBLE;
  printf("Part %" G_GUINT64_FORMAT " %s%s.\n", part, label ? "is labelled " : "has no label",
         label ? label : "");
  return STATUS_DONE;
}
