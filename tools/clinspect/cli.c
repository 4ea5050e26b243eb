/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define BAR_LENGTH 30

static gint progress_shown, interrupted, hung_up;

gboolean cli_fail(GError **error, const gchar *format, ...) {
  va_list values;
  va_start(values, format);
  g_propagate_error(error,
                    g_error_new_valist(GST_CORE_ERROR, GST_CORE_ERROR_FAILED, format, values));
  va_end(values);
  return FALSE;
}

ExitStatus cli_misuse(GError **error, const gchar *format, ...) {
  va_list values;
  va_start(values, format);
  g_propagate_error(error,
                    g_error_new_valist(G_OPTION_ERROR, G_OPTION_ERROR_FAILED, format, values));
  va_end(values);
  return STATUS_USAGE;
}

void cli_say(const gchar *format, ...) {
  va_list values;
  va_start(values, format);
  g_autofree gchar *text = g_strdup_vprintf(format, values);
  va_end(values);
  cli_end_progress();
  fprintf(stderr, "%s\n", text);
}

GOptionContext *cli_options(const gchar *arguments, const gchar *summary, const gchar *epilogue,
                            const GOptionEntry *entries) {
  GOptionContext *context = g_option_context_new(arguments);
  g_option_context_set_summary(context, summary);
  g_option_context_set_description(context, epilogue);
  g_option_context_add_main_entries(context, entries, NULL);
  return context;
}

gboolean cli_parse(GOptionContext *context, gchar **argv, guint most, const gchar **words,
                   GError **error) {
  gint argc = (gint)g_strv_length(argv);
  if (!g_option_context_parse(context, &argc, &argv, error))
    return FALSE;
  guint count = 0;
  for (gint i = 1; i < argc; i++) {
    if (g_str_equal(argv[i], "--"))
      continue;
    if (count == most)
      return cli_fail(error, "\"%s\" is one argument too many.", argv[i]);
    words[count++] = argv[i];
  }
  return TRUE;
}

void cli_progress(const gchar *doing, guint64 done, guint64 total) {
  static _Atomic gint64 last_time;
  const gint64 now = g_get_monotonic_time();
  if ((now - last_time < G_USEC_PER_SEC / 10 && done != total) || !isatty(STDERR_FILENO))
    return;
  last_time = now;
  g_atomic_int_set(&progress_shown, TRUE);
  if (total == 0) {
    fprintf(stderr, "\r\033[K%s: %" G_GUINT64_FORMAT, doing, done);
    return;
  }
  const gdouble share = MIN(1, (gdouble)done / total);
  g_autofree gchar *bar = g_strnfill((gsize)(share * BAR_LENGTH), '#');
  fprintf(stderr, "\r\033[K%s [%-*s] %3.0f%%", doing, BAR_LENGTH, bar, 100 * share);
}

void cli_end_progress(void) {
  if (g_atomic_int_exchange(&progress_shown, FALSE))
    fputs("\r\033[K", stderr);
}

static void note_interrupt(gint number) {
  g_atomic_int_set(&interrupted, TRUE);
}

void cli_catch_interrupts(void) {
  const struct sigaction once = {.sa_handler = note_interrupt,
                                 .sa_flags = SA_RESETHAND | SA_RESTART};
  sigaction(SIGINT, &once, NULL);
  sigaction(SIGTERM, &once, NULL);
}

gboolean cli_interrupted(void) {
  return g_atomic_int_get(&interrupted);
}

static gpointer await_hangups(gpointer set) {
  for (gint number; sigwait(set, &number) == 0;)
    g_atomic_int_set(&hung_up, TRUE);
  return NULL;
}

/* A handler would not do: a driver's compiler installs its own, which deletes the build's files. */
void cli_catch_hangups(void) {
  static sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &set, NULL);
  g_thread_unref(g_thread_new("hangups", await_hangups, &set));
}

gboolean cli_take_hangup(void) {
  return g_atomic_int_exchange(&hung_up, FALSE);
}

gchar *cli_quote(const gchar *text) {
  GString *quoted = g_string_new(text);
  g_string_replace(quoted, "\\", "\\\\", 0);
  g_string_replace(quoted, "\"", "\\\"", 0);
  return g_string_free(g_string_append_c(g_string_prepend_c(quoted, '"'), '"'), FALSE);
}

gint cli_compare_names(gconstpointer a, gconstpointer b) {
  g_autofree gchar *text_a = g_utf8_make_valid(*(gchar *const *)a, -1);
  g_autofree gchar *text_b = g_utf8_make_valid(*(gchar *const *)b, -1);
  g_autofree gchar *key_a = g_utf8_collate_key_for_filename(text_a, -1);
  g_autofree gchar *key_b = g_utf8_collate_key_for_filename(text_b, -1);
  return strcmp(key_a, key_b);
}

gchar *cli_unused_path(const gchar *stem, const gchar *suffix) {
  gchar *path = g_strconcat(stem, suffix, NULL);
  for (guint number = 2; g_file_test(path, G_FILE_TEST_EXISTS); number++) {
    g_free(path);
    path = g_strdup_printf("%s-%u%s", stem, number, suffix);
  }
  return path;
}
