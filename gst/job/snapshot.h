/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The folder of one revision: revision.ini, job.ini, and under files/ a copy of each small file
 * that the job names in its own folder. Models are large and never rewritten, so they stay where
 * they are. `job` is the absolute path of the job's job.ini. */
#pragma once

#include "job/history.h"

void gst_cl_revision_free(GstClRevision *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClRevision, gst_cl_revision_free)

GstClRevision *gst_cl_snapshot_read(const gchar *folder, GError **error);

/* The record is written last. `saved` becomes the present. */
gboolean gst_cl_snapshot_write(const gchar *folder, const gchar *job, const gchar *text,
                               const GstClRevision *revision, GError **error);

/* The record goes first, so that what a kill leaves is not taken for a revision. */
void gst_cl_snapshot_remove(const gchar *folder);

/* Whether the job's text and files are the snapshot's. */
gboolean gst_cl_snapshot_is_current(const gchar *folder, const gchar *job);

/* The absolute paths of the taught models that it names in the job's folder. */
GStrv gst_cl_snapshot_list_models(const gchar *folder, const gchar *job);

/* Returns the job as it was. A file that has changed since is brought back under another name. */
GstClDocument *gst_cl_snapshot_restore(const gchar *folder, const gchar *job, guint number,
                                       GError **error);

/* Moves the draft's files that `document` names into the job's folder, under unused names.
 * `moved` gets the new path of each as a key, and the old one as its value. */
gboolean gst_cl_snapshot_adopt(GstClDocument *document, const GstClDraft *draft, guint number,
                               GHashTable *moved, GError **error);

/* Builds the elements, without starting them, and returns the hash that a report's lines have. */
gchar *gst_cl_document_hash(const GstClDocument *document, GError **error);
