/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clinspect teach tells while it learns, and afterwards. */
#pragma once

#include "job/teaching.h"

/* Zeroed, it is ready. */
typedef struct {
  const gchar *doing;
  gint64 start, last_line;
  guint first_done;
  gboolean is_camera;
} Progress;

/* For an observer whose data is a Progress. */
gboolean summary_show_progress(const gchar *doing, guint done, guint total, gpointer progress);
void summary_show_left_out(const gchar *name, const gchar *why, gpointer progress);

void summary_print(const GstClTeachingReport *report, const GstClTeachingOptions *options);
