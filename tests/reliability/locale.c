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

/* Returns the report without its times of day. Without a context, the suite's is used. */
static gchar *report_of(const gchar *elements, GstContext *context) {
  const gchar *path = scratch_path("report.jsonl");
  g_autofree gchar *line =
      g_strdup_printf("%s ! clreport append=false location=%s", elements, path);
  g_autoptr(GstElement) pipeline = scenario_pipeline(line, context == NULL);
  if (context)
    gst_element_set_context(pipeline, context);
  pipeline_run(pipeline);
  g_autofree gchar *text = read_file(path, NULL);
  g_autoptr(GRegex) time = g_regex_new("\"time\":\"[^\"]*\"", 0, 0, NULL);
  return g_regex_replace_literal(time, text, -1, 0, "", 0, NULL);
}

GST_START_TEST(a_decimal_comma_changes_no_kernel_model_preset_or_report) {
  g_autoptr(GPtrArray) expected = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) lines = g_ptr_array_new();
  g_ptr_array_add(lines, "clsobel name=a scale=0.3 ! clanomaly name=z @preset=surface");
  FOR_EACH_SCENARIO (scenario)
    g_ptr_array_add(lines, (gpointer)scenario->elements);
  for (guint i = 0; i < lines->len; i++)
    g_ptr_array_add(expected, report_of(lines->pdata[i], NULL));

  speak_german();
  /* A context of its own builds the kernels again. */
  g_autoptr(GstContext) context = context_new();
  for (guint i = 0; i < expected->len; i++) {
    g_autofree gchar *actual = report_of(lines->pdata[i], context);
    fail_unless(strstr(actual, "\"verdict\"") && g_str_equal(actual, expected->pdata[i]),
                "%s: got %.3000s", (gchar *)lines->pdata[i], actual);
  }
  setlocale(LC_ALL, "C");
}
GST_END_TEST;

SUITE("locale", TEST(a_decimal_comma_changes_no_kernel_model_preset_or_report))
