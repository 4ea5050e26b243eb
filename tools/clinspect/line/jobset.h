/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job as a run uses it: its document, and those of its views. A job without views is its own
 * only one. It does not change once a trigger has it, but for `failure`. */
#pragma once

#include "job/document.h"

#define MAX_VIEWS 16

typedef struct {
  GstClDocument *document;
  gchar *name;
  GStrv view_names; /* NULL if it has no views */
  guint n_views;
  GstClDocument *views[MAX_VIEWS];

  /* Once the views' jobs have been built. */
  GstBin *elements[MAX_VIEWS];
  gchar *revisions[MAX_VIEWS];
  gint64 since;           /* when all of them were ready to take over, monotonic */
  gchar *_Atomic failure; /* why the first frame showed that it cannot be used, or NULL */
} JobSet;

/* Loads the views of `document`. */
JobSet *jobset_new(GstClDocument *document, GError **error);
JobSet *jobset_ref(JobSet *set);
void jobset_unref(JobSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobSet, jobset_unref)

/* The same for the job at `path`, which is to have the cameras of `running`, and so its views. */
JobSet *jobset_load_next(const JobSet *running, const gchar *path, GError **error);

/* Of all views together. */
gchar *jobset_dup_revision(const JobSet *set);
