/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job's revisions: its earlier states, in revisions/NUMBER. docs/teaching.md has the format.
 * Any thread or process may call these. A kill at any moment leaves the old job or the new one. */
#pragma once

#include "job/draft.h"

#define GST_CL_MAX_REVISIONS 20

typedef struct {
  guint number; /* from 1 */
  guint parent; /* the one that going back from it leads to, or 0 */
  gchar *hash;  /* a report line's "revision"; empty if the job could not be built */
  gchar *saved; /* when, in UTC */
  gchar *note;  /* what it changed */
  GStrv examples;
  gboolean is_current; /* it is the last, and nothing has been edited since */
} GstClRevision;

/* Of GstClRevision, the oldest first. `job` is a job's folder or its file, here and below. */
GST_CL_API GPtrArray *gst_cl_history_list(const gchar *job, GError **error);

/* Loads a job in order to change it. A revision that was cut off is completed first. */
GST_CL_API GstClDocument *gst_cl_history_load(const gchar *job, GError **error);

/* Makes `document` the job, as a new revision, whose number it returns, or else 0. What was edited
 * by hand is kept as a revision before it.
 *
 * `base` is the document as it was loaded, or NULL if there was no job. If the file has changed
 * since then, nothing is saved. So it is if the job cannot be built. `draft` may be NULL. Its files
 * are moved, and `document` is changed to name them. After a failure they are in the draft again,
 * and `document` is of no more use. */
GST_CL_API guint gst_cl_history_save(GstClDocument *document, const GstClDocument *base,
                                     const GstClDraft *draft, const gchar *note, GError **error);

/* Brings back the settings, files and examples of a revision, as a new one, so that this can be
 * undone too. `which` is its number or its hash, or NULL for the one before. Returns the number of
 * the one that was brought back, or 0. */
GST_CL_API guint gst_cl_history_revert(const gchar *job, const gchar *which, GError **error);
