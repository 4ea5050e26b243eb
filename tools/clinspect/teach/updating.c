/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/updating.h"

#include <stdio.h>

#include "job/update.h"
#include "store/labels.h"
#include "teach/feeding.h"
#include "teach/summary.h"

typedef struct {
  GstClJobUpdate *update;
  gboolean is_bad;
} Target;

static gboolean add_frame(GstSample *frame, const gchar *name, gpointer data, GError **error) {
  const Target *target = data;
  return (target->is_bad || feed_check_good(frame, error)) &&
         gst_cl_job_update_add(target->update, frame, name, target->is_bad, error);
}

static gboolean add_input(GstClJobUpdate *update, const gchar *path, gboolean is_bad,
                          GError **error) {
  g_autoptr(Input) input = feed_open_files(path, error);
  return input && feed_all(input, add_frame, &(Target){update, is_bad}, error) &&
         (input->unreadable == 0 ||
          cli_fail(error, "Pictures that could not be read: %u. Nothing was changed.",
                   input->unreadable));
}

static gboolean add_run(GstClJobUpdate *update, const gchar *run, GError **error) {
  g_autoptr(GPtrArray) parts = labels_list(run, TRUE, error);
  g_autofree gchar *job = gst_cl_document_dup_name(gst_cl_job_update_get_document(update));
  if (parts && !labels_keep_own(parts, gst_cl_job_update_get_document(update)))
    return cli_fail(error,
                    "No part that the job \"%s\" has judged in \"%s\" has a label. \"clinspect "
                    "label\" gives it one.",
                    job, run);
  for (guint i = 0; parts && i < parts->len; i++) {
    const RunPart *part = parts->pdata[i];
    if (part->lacks_view)
      cli_say("%s passed in every view, and is taken to show its defect in this one. If it does "
              "not, revert, and label it again with --view.",
              part->kept.name);
    if (!gst_cl_job_update_add_part(update, &part->kept, g_str_equal(part->label, "bad"), error))
      return FALSE;
  }
  return parts != NULL;
}

/* Returns how many do not get their label's verdict. */
static guint print_corrections(const GPtrArray *corrections) {
  guint all[2] = {0}, before[2] = {0}, after[2] = {0};
  cli_end_progress();
  for (guint i = 0; i < corrections->len; i++) {
    const GstClCorrection *each = corrections->pdata[i];
    all[each->is_bad]++;
    before[each->is_bad] += gst_cl_correction_is_right(each, each->before);
    after[each->is_bad] += gst_cl_correction_is_right(each, each->after);
    if (each->why)
      printf("%s (%s)%s: %s%s\n", each->name, each->is_bad ? "bad" : "good",
             each->is_left_out ? " is left out" : "", each->why,
             g_str_has_suffix(each->why, ".") ? "" : ".");
  }
  for (gint bad = 0; bad < 2; bad++)
    if (all[bad] > 0)
      printf("%s: %u of %u before, %u now.\n",
             bad ? "Bad parts that are rejected" : "Good parts that pass", before[bad], all[bad],
             after[bad]);
  return all[0] + all[1] - after[0] - after[1];
}

ExitStatus update_job(const gchar *job, const gchar *good, const gchar *bad, const gchar *run,
                      GError **error) {
  const GstClObserver observer = {summary_show_progress, feed_say_warning, &(Progress){0}};
  cli_catch_interrupts();
  g_autoptr(GstClJobUpdate) update = gst_cl_job_update_new(job, &observer, error);
  if (!update || (good && !add_input(update, good, FALSE, error)) ||
      (bad && !add_input(update, bad, TRUE, error)) || (run && !add_run(update, run, error)) ||
      !gst_cl_job_update_learn(update, error))
    return STATUS_TROUBLE;
  const guint wrong = print_corrections(gst_cl_job_update_get_corrections(update));
  const guint number =
      gst_cl_job_update_has_changes(update) ? gst_cl_job_update_save(update, error) : 0;
  g_autofree gchar *quoted = g_shell_quote(job);
  if (number)
    printf("Saved as revision %u. A running line takes it up on SIGHUP. To undo it: clinspect "
           "revert %s\n",
           number, quoted);
  else if (gst_cl_job_update_has_changes(update))
    return STATUS_TROUBLE;
  else
    puts("There is nothing new to learn, so the job is as it was.");
  if (wrong > 0)
    cli_say("Warning: parts that do not get their label's verdict: %u.", wrong);
  return STATUS_DONE;
}
