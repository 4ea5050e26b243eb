/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A hidden folder within a job's, for the files and examples of a revision that is not saved yet.
 * A document names such a file by gst_cl_draft_name(). Saving the revision moves them into the job.
 * What a killed process has left is removed when the next draft is made. */
#pragma once

#include "job/examples.h"
#include "job/folders.h"

typedef struct {
  gchar *name;        /* from the job's folder */
  gchar *folder;      /* absolute */
  gchar *examples;    /* absolute: the examples that the revision adds */
  GPtrArray *retired; /* the job's examples that it does without; it owns the names */
  gint lock;
  GstContext *context; /* of the jobs that are run for it, or NULL */
} GstClDraft;

GST_CL_API GstClDraft *gst_cl_draft_new(const gchar *job_folder, GError **error);

/* Removes the folder, with all that is still in it. */
GST_CL_API void gst_cl_draft_free(GstClDraft *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClDraft, gst_cl_draft_free)

/* The path of its `file`, from the job's folder. */
GST_CL_API gchar *gst_cl_draft_name(const GstClDraft *self, const gchar *file);

/* The same, for the file into which an element saves what it has learned. */
gchar *gst_cl_draft_name_learned(const GstClDraft *self, const GstClGroup *group);
