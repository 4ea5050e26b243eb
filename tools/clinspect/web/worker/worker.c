/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/worker/worker.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli.h"

#define MAX_INHERITED 4096
#define LOWEST_PRIORITY 19

static const struct {
  const gchar *name;
  guint n_arguments;
  gboolean needs_gstreamer;
  gboolean (*run)(gchar **arguments, GError **error);
} tasks[] = {
    {"search", 7, FALSE, worker_search},
    {"suggest", 1, FALSE, worker_suggest},
    {"original", 2, TRUE, worker_draw_original},
    {"map", 3, TRUE, worker_draw_map},
    {"learn", 2, TRUE, worker_learn},
    {"undo", 2, TRUE, worker_undo},
};

/* The run's files are left open when it starts a worker, because closing them would take a fork,
 * which stalls the inspection. When memory runs out, the system is to end the worker first. */
static void step_back(void) {
  for (gint file = STDERR_FILENO + 1; file < MAX_INHERITED; file++)
    close(file);
  setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
  FILE *score = fopen("/proc/self/oom_score_adj", "we");
  if (score) {
    fputs("1000", score);
    fclose(score);
  }
}

int worker_main(gchar **words, void (*start_gstreamer)(void)) {
  step_back();
  for (guint i = 0; *words && i < G_N_ELEMENTS(tasks); i++) {
    if (!g_str_equal(*words, tasks[i].name) || g_strv_length(words + 1) != tasks[i].n_arguments)
      continue;
    if (tasks[i].needs_gstreamer)
      start_gstreamer();
    g_autoptr(GError) error = NULL;
    if (tasks[i].run(words + 1, &error))
      return STATUS_DONE;
    g_autofree gchar *cause = g_utf8_make_valid(error->message, -1);
    puts(g_strdelimit(cause, "\n", ' '));
    return STATUS_TROUBLE;
  }
  cli_say("clinspect: Only the operator's page uses this command.");
  return STATUS_USAGE;
}
