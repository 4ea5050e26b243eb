/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Labelled pictures, and how a job's models learn from them. */
#pragma once

#include "job/draft.h"
#include "job/evaluation.h"

/* Each may be NULL. They are called on the caller's thread, but for `warning`. */
typedef struct {
  /* `doing` is a word or two for people. It returns whether to go on. */
  gboolean (*progress)(const gchar *doing, guint done, guint total, gpointer data);
  void (*warning)(const gchar *text, gpointer data);
  gpointer data;
} GstClObserver;

typedef struct {
  gchar *name;    /* for people */
  gchar *example; /* see examples.h */
  gchar *path;    /* of its file, until the revision is saved */
  gboolean is_bad;
  gboolean is_one_part; /* the label is of one part, and says nothing of others in the picture */
  GstClVerdict before, after;
  gboolean is_known;    /* the job has it as an example, and judges it rightly */
  gboolean is_left_out; /* it is neither learned nor kept */
  gchar *why;           /* it is left out, or does not get its label's verdict; else NULL */
} GstClCorrection;

GstClCorrection *gst_cl_correction_new(const gchar *name, const gchar *folder,
                                       const gchar *example);
void gst_cl_correction_free(GstClCorrection *self);

static inline gboolean gst_cl_correction_is_right(const GstClCorrection *self, GstClVerdict got) {
  return (got == GST_CL_VERDICT_PASS) != self->is_bad;
}

/* Tells the observer, and fails if that wants to stop. */
GST_CL_API gboolean gst_cl_observer_tell(const GstClObserver *self, const gchar *doing, guint done,
                                         guint total, GError **error);

/* Starts a temporary job on the draft's OpenCL context. `observer` may be NULL. */
GstClJob *gst_cl_draft_start_job(GstClDraft *draft, GstClDocument *job,
                                 const GstClObserver *observer, GError **error);

/* Returns the parts that the job finds in its picture. */
GPtrArray *gst_cl_correction_inspect(const GstClCorrection *self, GstClJob *job, GError **error);

/* Shows the job the picture of each GstClCorrection in turn, while threads read the next ones.
 * `*current` is the one that it is at. */
gboolean gst_cl_corrections_show(const GPtrArray *corrections, GstClJob *job,
                                 const GstClCorrection **current, GError **error);

/* The first that does not pass, or else the last. NULL if there is none, which is unknown. */
GstClPart *gst_cl_parts_find_worst(const GPtrArray *parts);
GstClVerdict gst_cl_verdict_of(GstClPart *part);

/* Adds the corrections to the model of each clnovelty. `job` then names the
 * new models, which are in the draft. */
gboolean gst_cl_corrections_learn(const GPtrArray *corrections, GstClDocument *job,
                                  GstClDraft *draft, const GstClObserver *observer, GError **error);
