/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect setup: serves the page on which a job is made by pointing at the picture. */
#include "commands/setup.h"

#include "setup/server.h"

#ifdef HAVE_SERVE
/* What a job may keep as its `source`: a camera, unless its address holds a password. */
static gboolean is_camera(const gchar *input) {
  return input &&
         (g_str_has_prefix(input, "/dev/") ||
          (strstr(input, "://") && !g_str_has_prefix(input, "file:") && !strpbrk(input, "@?")));
}

static gboolean set_up(const gchar *job, const gchar *input, const gchar *elements, gint port,
                       gboolean fast, GError **error) {
  g_autoptr(Workspace) workspace = workspace_open(job, is_camera(input) ? input : NULL, error);
  if (!workspace)
    return FALSE;
  const gchar *own = gst_cl_document_get(workspace_step(workspace)->document, "job", "source");
  const gchar *source = elements ? elements : own;
  g_autoptr(GError) cause = NULL;
  g_autoptr(Camera) camera = input    ? camera_open(input, NULL, error)
                             : source ? camera_open(source, workspace->folder, &cause)
                                      : NULL;
  if (input && !camera)
    return FALSE;
  if (cause)
    cli_say("Warning: There is no live picture. %s", cause->message);

  Setup setup = {workspace, camera, {.fast = fast}, .level_step = 1};
  cli_catch_interrupts();
  const gboolean served = setup_serve(&setup, port, error);
  tester_clear(&setup.tester);
  if (workspace_has_changes(workspace))
    cli_say("The changes that were not saved are given up.");
  return served;
}
#else
static gboolean set_up(const gchar *job, const gchar *input, const gchar *elements, gint port,
                       gboolean fast, GError **error) {
  return cli_fail(error, "This clinspect was built without libsoup 3, which setup needs.");
}
#endif

ExitStatus setup_main(gchar **argv, GError **error) {
  gint port = 0;
  gboolean fast = FALSE;
  g_autofree gchar *elements = NULL;
  const GOptionEntry entries[] = {
      {"source", 0, 0, G_OPTION_ARG_FILENAME, &elements, "Take frames from these elements",
       "ELEMENTS"},
      {"port", 0, 0, G_OPTION_ARG_INT, &port, "Listen on this port (any free one)", "N"},
      {"fast", 0, 0, G_OPTION_ARG_NONE, &fast, "Teach with ResNet-18 alone", NULL},
      {NULL},
  };
  g_autoptr(GOptionContext) context = cli_options(
      "JOB [INPUT]",
      "Makes or changes the job in the folder JOB, in a browser on this machine. INPUT is a\n"
      "camera, a video or a folder of pictures; by default it is the job's source.",
      "It prints the page's address, and runs until Ctrl+C.\n", entries);
  const gchar *words[2] = {NULL};
  if (!cli_parse(context, argv, G_N_ELEMENTS(words), words, error))
    return STATUS_USAGE;
  if (!words[0] || !*words[0])
    return cli_misuse(error, "Name the job's folder.");
  if (words[1] && elements)
    return cli_misuse(error, "Give an input or --source, but not both.");
  if (port < 0 || port > G_MAXUINT16)
    return cli_misuse(error, "--port takes a number from 0 to 65535.");
  return set_up(words[0], words[1], elements, port, fast, error) ? STATUS_DONE : STATUS_TROUBLE;
}
