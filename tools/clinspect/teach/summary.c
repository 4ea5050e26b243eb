/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/summary.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "cli.h"

/* Where there is no terminal for a bar. */
#define SECONDS_BETWEEN_LINES 10
/* If more good parts than this could be rejected, more should be taught. */
#define TOLERATED_SHARE 0.2

gboolean summary_show_progress(const gchar *doing, guint done, guint total, gpointer progress) {
  Progress *self = progress;
  const gint64 now = g_get_monotonic_time();
  if (g_strcmp0(doing, self->doing) != 0 || done < self->first_done)
    *self = (Progress){doing, now, now, done};
  const gdouble seconds = (gdouble)(now - self->start) / G_USEC_PER_SEC;
  const gdouble left = seconds * (total - MIN(done, total)) / MAX(done - self->first_done, 1);
  g_autofree gchar *text = seconds < 1 ? g_strdup(doing)
                           : left < 100
                               ? g_strdup_printf("%s, about %.0f s left", doing, ceil(left))
                               : g_strdup_printf("%s, about %.0f min left", doing, left / 60);
  cli_progress(text, done, total);
  if (!isatty(STDERR_FILENO) &&
      now - self->last_line > SECONDS_BETWEEN_LINES * G_TIME_SPAN_SECOND) {
    cli_say("%s: %.0f%%", text, 100.0 * done / total);
    self->last_line = now;
  }
  return !cli_interrupted();
}

/* A camera may wait long for its next part, so it is named only now and then. */
void summary_show_left_out(const gchar *name, const gchar *why, gpointer progress) {
  Progress *self = progress;
  const gint64 now = g_get_monotonic_time();
  if (self->is_camera && self->last_line &&
      now - self->last_line < SECONDS_BETWEEN_LINES * G_TIME_SPAN_SECOND)
    return;
  cli_say("%s is left out: %s%s", name, why, g_str_has_suffix(why, ".") ? "" : ".");
  self->last_line = now;
}

/* Returns how many there are. */
static guint print_missed(const GPtrArray *bad) {
  guint missed = 0;
  for (guint i = 0; i < bad->len; i++) {
    const GstClCorrection *each = bad->pdata[i];
    missed += each->after == GST_CL_VERDICT_PASS;
    if (each->after == GST_CL_VERDICT_PASS)
      printf("%s is bad, but cannot be told from the good parts.\n", each->name);
  }
  return missed;
}

static void print_limit(const GstClTeachingReport *report, guint missed) {
  const guint frames = report->frames->len, bad = report->bad->len;
  if (report->parts < frames)
    printf("The %u pictures show %u different part%s: near copies count as one.\n", frames,
           report->parts, report->parts == 1 ? "" : "s");
  if (report->mirrors > 0)
    puts("Mirrored pictures look like the taught ones, so they were learned too.");
  printf("The threshold is %d. It rejects %u of the %u good parts", report->threshold,
         report->rejected, frames);
  if (bad > 0)
    printf(", and misses %u of the %u bad", missed, bad);
  printf(".\nWith 90%% confidence, it will reject fewer than %.0f%% of good parts like these.\n",
         ceil(100 * report->most_rejected));
  if (report->parts < GST_CL_TEACHING_USUAL_PARTS * 7 / 8)
    printf(
        "It needs more pictures: teach it again with %d or more different good parts. That makes "
        "the limit surer, and finds fainter faults.\n",
        GST_CL_TEACHING_USUAL_PARTS);
  else if (report->most_rejected > TOLERATED_SHARE)
    printf("It needs more pictures, because these parts vary a lot: teach it again with %u or "
           "more.\n",
           2 * report->parts);
  if (bad > 0 && 2 * missed >= bad)
    cli_say(
        "Warning: this job would let most such bad parts pass. Try --tile, a larger --size or a "
        "tighter --roi, or light that shows the faults.");
}

void summary_print(const GstClTeachingReport *report, const GstClTeachingOptions *options) {
  cli_end_progress();
  for (guint i = 0; i < report->frames->len; i++) {
    const GstClTaughtFrame *frame = &g_array_index(report->frames, GstClTaughtFrame, i);
    if (frame->score > 100)
      printf("%s is unlike the others, with a score of %.0f%s. Is it a good part?\n", frame->name,
             ceil(frame->score), frame->is_left_out ? ", and was left out" : "");
  }
  const guint missed = print_missed(report->bad);
  if (report->networks)
    print_limit(report, missed);
  if (!options->bit_depth && report->brightest > 255 && report->brightest < 4096)
    puts("No pixel is above 4095. If the camera has 10 or 12 bits, teach again with --bit-depth.");
  g_autofree gchar *job = g_shell_quote(options->folder);
  if (options->has_good)
    printf("Taught from %u good parts%s%s: %s\n", report->good, report->networks ? ", with " : "",
           report->networks ? report->networks : "", options->folder);
  if (options->has_classes)
    printf("Taught classes from %u pictures: %s\n", report->classified, options->folder);
  printf("Try it on others: clinspect check %s %s\n", job,
         options->has_good ? "--good FOLDER --bad FOLDER" : "--classes FOLDER");
}
