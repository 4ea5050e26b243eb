/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a job on pictures whose quality is known, and keeps how each fared. */
#pragma once

#include "job/job.h"

typedef struct {
  gchar *file;
  guint page; /* or 0 */
  gboolean is_bad, passed, is_unknown;
  gboolean has_score;
  gdouble score;
  guint part;       /* of several in the picture, the one that all this is about */
  gchar *reasons;   /* why it did not pass, or NULL */
  gchar *thumbnail; /* or NULL */
} GstClOutcome;

/* Returns what an outcome keeps of a part's frame, which has the results, or NULL. */
typedef gchar *(*GstClThumbnailFunc)(GstSample *frame);

typedef struct {
  GstClJob *job;
  GArray *outcomes;   /* of GstClOutcome */
  GstElement *scorer; /* the job's last region detector, or NULL */
  gint limit;         /* the score above which that fails a part */
  GstClThumbnailFunc make_thumbnail;
} GstClEvaluation;

/* It runs a copy of the document. `make_thumbnail` and `warning` may be NULL. */
GST_CL_API GstClEvaluation *gst_cl_evaluation_new(const GstClDocument *document,
                                                  GstClThumbnailFunc make_thumbnail,
                                                  void (*warning)(const gchar *, gpointer),
                                                  GError **error);
GST_CL_API void gst_cl_evaluation_free(GstClEvaluation *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClEvaluation, gst_cl_evaluation_free)

/* The sample's `info` names its "file", and perhaps its "page". A picture with several parts fares
 * as its worst does, and one with none is unknown. */
GST_CL_API gboolean gst_cl_evaluation_add(GstClEvaluation *self, GstSample *picture,
                                          gboolean is_bad, GError **error);

/* How many good, or bad, pictures there are, and how many of them were judged wrongly. */
GST_CL_API guint gst_cl_evaluation_count(const GstClEvaluation *self, gboolean bad, guint *wrong);

static inline gboolean gst_cl_outcome_is_wrong(const GstClOutcome *outcome) {
  return outcome->passed == outcome->is_bad;
}

/* The last result of the element with that name, or NULL. */
const GstStructure *gst_cl_part_find_result(GstClPart *part, const gchar *element);
