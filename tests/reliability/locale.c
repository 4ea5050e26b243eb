/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <locale.h>

#include "scenarios.h"

/* Few systems have it ready, so it is compiled from the sources in the locales package. */
static void speak_german(void) {
  const gchar *argv[] = {"localedef", "-i", "de_DE", "-f", "ISO-8859-1", scratch_path("de"), NULL};
  fail_unless(g_spawn_sync(NULL, (gchar **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                           NULL, NULL));
  g_setenv("LOCPATH", scratch_path(""), TRUE);
  fail_unless(setlocale(LC_ALL, "de") != NULL, "install the locales package");
  fail_unless_equals_string(localeconv()->decimal_point, ",");
}

/* Returns the report without its times of day. */
static gchar *report_of(const gchar *elements, gboolean share) {
  const gchar *path = scratch_path("report.jsonl");
  g_autofree gchar *line = g_strdup_printf(
      "%s ! clanomaly name=z @preset=surface ! clreport append=false location=%s", elements, path);
  g_autoptr(GstElement) pipeline = scenario_pipeline(line, share);
  pipeline_run(pipeline);
  g_autofree gchar *text = NULL;
  fail_unless(g_file_get_contents(path, &text, NULL, NULL));
  g_autoptr(GRegex) time = g_regex_new("\"time\":\"[^\"]*\"", 0, 0, NULL);
  return g_regex_replace_literal(time, text, -1, 0, "", 0, NULL);
}

GST_START_TEST(a_decimal_comma_changes_no_kernel_model_preset_or_report) {
  g_autoptr(GString) all = g_string_new("clsobel scale=0.3");
  for (gint i = 0; i < 8; i++) {
    g_autofree gchar *name = g_strdup_printf("name=e%d", i);
    g_string_replace(g_string_append(g_string_append(all, " ! "), scenarios()[i]), "name=a", name,
                     1);
  }
  g_autofree gchar *expected = report_of(all->str, TRUE);
  fail_unless(strstr(expected, "\"kind\":\"hog\"") != NULL);
  speak_german();
  g_autofree gchar *actual = report_of(all->str, FALSE);
  setlocale(LC_ALL, "C");
  fail_unless(g_str_equal(actual, expected), "got %.3000s", actual);
}
GST_END_TEST;

SUITE("locale", TEST(a_decimal_comma_changes_no_kernel_model_preset_or_report))
