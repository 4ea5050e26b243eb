/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/tally.h"

#include <stdio.h>

#include "results/fields.h"

void tally_add(Tally *self, const Record *record) {
  self->lines++;
  self->verdicts[record->verdict]++;
  self->missed += record->missed;
  self->uninspected += record->is_uninspected;
  if (record->verdict != GST_CL_VERDICT_UNKNOWN)
    return;
  const GValue *results = GST_CL_VALUE_OF(record->line, "results");
  gboolean blind = FALSE;
  for (guint i = 0; i < gst_cl_array_length(results); i++)
    blind |=
        g_strcmp0(gst_structure_get_string(gst_cl_array_item(results, i), "status"), "blind") == 0;
  self->blind += blind;
  self->resultless += gst_cl_array_length(results) == 0 &&
                      !GST_CL_VALUE_OF(record->line, "views") &&
                      GST_CL_NUMBER_OF(record->line, "width");
}

void tally_print(const Tally *self, gboolean is_belt) {
  cli_end_progress();
  printf("%s: %" G_GUINT64_FORMAT " (%" G_GUINT64_FORMAT " pass, %" G_GUINT64_FORMAT
         " fail, %" G_GUINT64_FORMAT " unknown)\n",
         is_belt ? "Parts" : "Frames", self->lines, self->verdicts[GST_CL_VERDICT_PASS],
         self->verdicts[GST_CL_VERDICT_FAIL], self->verdicts[GST_CL_VERDICT_UNKNOWN]);
  if (self->withheld > 0 && !is_belt)
    printf("Held back by the detector, without a line: %" G_GUINT64_FORMAT "\n", self->withheld);
}

ExitStatus tally_judge(const Tally *self, GError **error) {
  const struct {
    guint64 count;
    const gchar *what;
  } lacks[] = {
      {self->unreadable, "Pictures that could not be read"},
      {self->resultless, "Frames that no element inspected"},
      {self->blind, "Frames that could not be judged"},
      {self->uninspected, "Parts that had no frame, or no result in time"},
      {self->missed, "Frames that were lost"},
      {self->gaps, "Times that the camera dropped out"},
  };
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < G_N_ELEMENTS(lacks); i++)
    if (lacks[i].count > 0)
      g_string_append_printf(text, " %s: %" G_GUINT64_FORMAT ".", lacks[i].what, lacks[i].count);
  if (text->len > 0 || self->frames == 0) {
    cli_fail(error, "%s", text->len > 0 ? text->str + 1 : "The input gave no frame.");
    return STATUS_TROUBLE;
  }
  return self->verdicts[GST_CL_VERDICT_PASS] == self->lines && self->lines > 0 ? STATUS_DONE
                                                                               : STATUS_REJECTED;
}
