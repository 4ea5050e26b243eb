/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/metrics.h"

static void declare(GString *text, const gchar *name, const gchar *type, const gchar *help) {
  g_string_append_printf(text, "# HELP clinspect_%s %s\n# TYPE clinspect_%s %s\n", name, help, name,
                         type);
}

static void add_sample(GString *text, const gchar *name, gdouble value) {
  gchar number[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append_printf(text, "clinspect_%s %s\n", name,
                         g_ascii_formatd(number, sizeof number, "%.15g", value));
}

static void add(GString *text, const gchar *name, const gchar *type, const gchar *help,
                gdouble value) {
  declare(text, name, type, help);
  add_sample(text, name, value);
}

static void add_latency(GString *text, const Snapshot *now) {
  declare(text, "latency_seconds", "histogram", "Time from a part's capture to its verdict.");
  for (guint i = 0; i < N_LATENCY_BOUNDS; i++) {
    gchar bound[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(
        text, "clinspect_latency_seconds_bucket{le=\"%s\"} %" G_GUINT64_FORMAT "\n",
        g_ascii_formatd(bound, sizeof bound, "%g", status_latency_bounds[i]), now->latencies[i]);
  }
  guint64 count = 0;
  for (GstClVerdict verdict = 0; verdict < N_VERDICTS; verdict++)
    count += now->totals[verdict];
  add_sample(text, "latency_seconds_bucket{le=\"+Inf\"}", (gdouble)count);
  add_sample(text, "latency_seconds_sum", now->latency_sum);
  add_sample(text, "latency_seconds_count", (gdouble)count);
}

static gchar *escape_label(const gchar *value) {
  GString *label = g_string_new(value);
  g_string_replace(label, "\\", "\\\\", 0);
  g_string_replace(label, "\"", "\\\"", 0);
  g_string_replace(label, "\n", "\\n", 0);
  return g_string_free(label, FALSE);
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
  add(text, "backlog_frames", "gauge", "Frames that wait for inspection.", now->backlog);
  add(text, "disk_full", "gauge", "Whether parts cannot be recorded.", now->is_disk_full);
  add_latency(text, now);

  g_autofree gchar *job = escape_label(now->job);
  declare(text, "job_info", "gauge", "The running job.");
  g_string_append_printf(text, "clinspect_job_info{name=\"%s\",number=\"%u\"} 1\n", job,
                         now->job_number);
  return g_string_free(text, FALSE);
}
