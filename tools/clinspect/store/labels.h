/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What people have said of a run's parts, in its parts.db, and the originals that go with that.
 * Any thread may call these, also while the line runs. `run` is the run's folder. */
#pragma once

#include "job/document.h"
#include "job/evaluation.h"

typedef struct {
  GstClKeptPart kept;
  guint64 number;
  gchar *verdict;      /* "pass", "fail" or "unknown" */
  gchar *label;        /* "good", "bad", or NULL */
  gchar *job;          /* the name of the one that judged its original */
  gboolean lacks_view; /* it is bad, all views passed it, and nobody has said which shows that */
} RunPart;

/* `label` is "good" or "bad", or NULL to take one back. A part without an original is refused. */
gboolean labels_set(const gchar *run, guint64 part, const gchar *label, GError **error);

/* The same, and `view` is the one that shows a bad part's defect, or NULL. */
gboolean labels_set_in_view(const gchar *run, guint64 part, const gchar *label, const gchar *view,
                            GError **error);

/* Of RunPart, in order, and one for each view: the parts that have a label, or else all that have
 * an original. */
GPtrArray *labels_list(const gchar *run, gboolean only_labelled, GError **error);

/* Drops the parts of other jobs, unless that would leave none. Returns whether any is of `job`. */
gboolean labels_keep_own(GPtrArray *parts, const GstClDocument *job);
