/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The clinspect command: picks the subcommand, and turns its error into a message. */
#include <locale.h>
#include <signal.h>
#include <stdio.h>

#include "cl/error.h"
#include "cli.h"
#include "clinspect/clinspect.h"
#include "commands/calibrate.h"
#include "commands/report.h"
#include "commands/revisions.h"
#include "commands/setup.h"
#include "outlets/plant.h"
#include "web/worker/worker.h"

static const struct {
  const gchar *name, *purpose;
  ExitStatus (*main)(gchar **argv, GError **error);
} commands[] = {
    {"setup", "Make a job in a browser, by pointing at the picture", setup_main},
    {"teach", "Learn from good parts, and write a job", teach_main},
    {"check", "Count a job's mistakes on known good and bad parts", check_main},
    {"label", "Say that a part of a run was good or bad", label_main},
    {"revert", "Take a job back to an earlier revision", revert_main},
    {"run", "Inspect a camera, a video or pictures", run_main},
    {"report", "Sum up a run: yield, reasons and Cpk", report_main},
    {"calibrate", "Measure a camera with a chessboard, for millimetres", calibrate_main},
    {"devices", "List the OpenCL devices", devices_main},
    {"forward", "Send a report's lines to an MQTT broker"},
};

static void print_usage(FILE *out) {
  fputs("Usage: clinspect COMMAND [OPTION...]\n\n", out);
  for (guint i = 0; i < G_N_ELEMENTS(commands); i++)
    fprintf(out, "  %-11s%s\n", commands[i].name, commands[i].purpose);
  fputs("\n\"clinspect COMMAND --help\" lists a command's options.\n", out);
}

/* The elements come from the library that this program is linked with, whatever plugin GStreamer
 * finds. A plugin that is loaded all the same shares that library, and so its types. */
static void start_gstreamer(void) {
  gst_init(NULL, NULL);
  gst_cl_debug_init();
  gst_cl_register_elements(NULL);
}

int main(int argc, char **argv) {
  setlocale(LC_CTYPE, "");
  setvbuf(stdout, NULL, _IOLBF, 0);
  signal(SIGPIPE, SIG_IGN);
  const gchar *word = argc > 1 ? argv[1] : "";
  if (g_strv_contains((const gchar *[]){"--help", "-h", "help", NULL}, word)) {
    print_usage(stdout);
    return STATUS_DONE;
  }
  if (g_str_equal(word, "--version")) {
    puts("clinspect " VERSION);
    return STATUS_DONE;
  }
#ifdef HAVE_SERVE
  if (g_str_equal(word, WORKER_COMMAND))
    return worker_main(argv + 2, start_gstreamer);
#endif

  for (guint i = 0; i < G_N_ELEMENTS(commands); i++) {
    if (!g_str_equal(word, commands[i].name))
      continue;
    g_autofree gchar *name = g_strconcat("clinspect ", word, NULL);
    g_set_prgname(name);
    if (!commands[i].main)
      return plant_forward_main(argc - 1, argv + 1);

    if (commands[i].main == run_main)
      cli_catch_hangups();
    start_gstreamer();
    g_autoptr(GError) error = NULL;
    const ExitStatus status = commands[i].main(argv + 1, &error);
    if (error)
      cli_say("clinspect: %s", error->message);
    if (status == STATUS_USAGE)
      cli_say("\"%s --help\" lists the options.", name);
    cli_end_progress();
    return status;
  }
  if (*word)
    cli_say("clinspect: There is no command \"%s\".", word);
  print_usage(stderr);
  return STATUS_USAGE;
}
