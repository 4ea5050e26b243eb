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

gboolean summary_show_progress(gdouble done, gpointer progress) {
  Progress *self = progress;
  const gint64 now = g_get_monotonic_time();
  if (!self->start) {
    self->start = self->last_line = now;
    self->first_done = done;
  }
  const gdouble seconds = (gdouble)(now - self->start) / G_USEC_PER_SEC;
  const gdouble left = seconds * fmax(self->frames - done, 0) / fmax(done - self->first_done, 1e-9);
  g_autofree gchar *doing = seconds < 1 ? g_strdup("Learning")
                            : left < 100
                                ? g_strdup_printf("Learning, about %.0f s left", ceil(left))
                                : g_strdup_printf("Learning, about %.0f min left", left / 60);
  cli_progress(doing, (guint64)(100 * done), 100 * (guint64)self->frames);
  if (!isatty(STDERR_FILENO) &&
      now - self->last_line > SECONDS_BETWEEN_LINES * G_TIME_SPAN_SECOND) {
    cli_say("%s: %.0f%%", doing, 100 * done / self->frames);
    self->last_line = now;
  }
  return !cli_interrupted();
}

static void print_limit(const GstClTeachingReport *report) {
  const guint frames = report->frames->len;
  if (report->parts < frames)
    printf("The %u pictures show %u different part%s: near copies count as one.\n", frames,
           report->parts, report->parts == 1 ? "" : "s");
  if (report->mirrors > 0)
    puts("Mirrored pictures look like the taught ones, so they were learned too.");
  printf("The threshold is %d. It rejects %u of the %u good parts", report->threshold,
         report->rejected, frames);
  if (report->bad > 0)
    printf(", and misses %u of the %u bad", report->bad_passing, report->bad);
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
  if (report->bad > 0 && 2 * report->bad_passing >= report->bad)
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
  print_limit(report);
  if (!options->bit_depth && report->brightest > 255 && report->brightest < 4096)
    puts("No pixel is above 4095. If the camera has 10 or 12 bits, teach again with --bit-depth.");
  g_autofree gchar *path = g_build_filename(options->folder, GST_CL_JOB_FILE, NULL);
  g_autofree gchar *job = g_shell_quote(options->folder);
  printf("Taught from %u good parts, with %s: %s\n"
         "Try it on others: clinspect check %s --good FOLDER --bad FOLDER\n",
         report->frames->len, report->networks, path, job);
}
