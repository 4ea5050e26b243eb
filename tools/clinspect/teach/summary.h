/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clinspect teach tells while it learns, and afterwards. */
#pragma once

#include "job/teaching.h"

typedef struct {
  guint frames; /* in all */
  gint64 start, last_line;
  gdouble first_done;
} Progress;

/* A teaching's `progress`, whose data is a Progress. */
gboolean summary_show_progress(gdouble done, gpointer progress);

void summary_print(const GstClTeachingReport *report, const GstClTeachingOptions *options);
