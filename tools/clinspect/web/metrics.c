/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/metrics.h"

static void declare(GString *text, const gchar *name, const gchar *type, const gchar *help) {
  g_string_append_printf(text, "# HELP clinspect_%s %s\n# TYPE clinspect_%s %s\n", name, help, name,
                         type);
}

static void add(GString *text, const gchar *name, const gchar *type, const gchar *help,
                gdouble value) {
  gchar number[G_ASCII_DTOSTR_BUF_SIZE];
  declare(text, name, type, help);
  g_string_append_printf(text, "clinspect_%s %s\n", name,
                         g_ascii_formatd(number, sizeof number, "%.15g", value));
}

gchar *metrics_format(const Snapshot *now) {
  GString *text = g_string_new(NULL);
  declare(text, "parts_total", "counter", "Lines of the report since the program started.");
  for (GstClVerdict verdict = 0; verdict < N_VERDICTS; verdict++)
    g_string_append_printf(text, "clinspect_parts_total{verdict=\"%s\"} %" G_GUINT64_FORMAT "\n",
                           gst_cl_verdict_get_name(verdict), now->totals[verdict]);
  add(text, "missed_frames_total", "counter", "Frames that were lost before inspection.",
      now->missed);
  add(text, "ready", "gauge", "Whether a frame would be inspected now.",
      now->state == PLANT_RUNNING);
  add(text, "stale", "gauge", "Whether frames have stopped coming.", now->stale);
  add(text, "silence_seconds", "gauge",
      "Time since the last frame, or since the line became ready.",
      (gdouble)(g_get_monotonic_time() - now->heard) / G_USEC_PER_SEC);

  g_autoptr(GString) job = g_string_new(now->job);
  g_string_replace(job, "\\", "\\\\", 0);
  g_string_replace(job, "\"", "\\\"", 0);
  g_string_replace(job, "\n", "\\n", 0);
  declare(text, "job_info", "gauge", "The running job.");
  g_string_append_printf(text, "clinspect_job_info{name=\"%s\",number=\"%u\"} 1\n", job->str,
                         now->job_number);
  return g_string_free(text, FALSE);
}
