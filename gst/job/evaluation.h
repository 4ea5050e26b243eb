/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a job on pictures and videos whose quality is known, and keeps how each part fared. */
#pragma once

#include "job/job.h"

/* What a part is known to be. */
typedef struct {
  gboolean is_bad;
  const gchar *class_name; /* interned. If it is set, the quality is not known */
} GstClTruth;

typedef struct {
  gchar *name;    /* for people */
  gchar *picture; /* its file, or NULL if it is from a video */
  guint page;     /* or 0 */
  GstClTruth truth;
  GstClVerdict verdict;
  const gchar *class_name; /* interned: what the job took it for, or NULL */
  gboolean has_score;
  gdouble score;
  gboolean fails_elsewhere; /* whatever the limit of the score */
  guint part;               /* of several in the picture, the one that all this is about */
  gchar *reasons;           /* why it did not pass, or NULL */
  gchar *thumbnail;         /* or NULL */
} GstClOutcome;

/* A part of a run, as its record has it. */
typedef struct {
  gchar *name;     /* for people */
  gchar *original; /* a path */
  guint page;      /* or 0 */
  gboolean was_cut_out;
  gdouble x, y;         /* from there */
  gboolean is_replaced; /* `original` is an input file that has been written again since */
} GstClKeptPart;

GstSample *gst_cl_kept_part_load(const GstClKeptPart *part, GError **error);

/* Returns what an outcome keeps of a part's frame, which has the results, or NULL. */
typedef gchar *(*GstClThumbnailFunc)(GstSample *frame);

typedef struct {
  GstClJob *job;       /* for pictures, so without a belt's tracker */
  GArray *outcomes;    /* of GstClOutcome */
  GstElement *scorer;  /* the job's last region detector, as it was first started, or NULL */
  gint limit;          /* the score above which that fails a part */
  GstContext *context; /* of its jobs */

  /* private */
  GstClThumbnailFunc make_thumbnail;
  void (*warning)(const gchar *, gpointer);
  GstClDocument *document;
  GstClJob *video_job;
  gchar *video;
  GstClTruth video_truth;
  guint video_parts;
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
                                          GstClTruth truth, GError **error);

GST_CL_API gboolean gst_cl_evaluation_add_part(GstClEvaluation *self, const GstClKeptPart *part,
                                               GstClTruth truth, GError **error);

/* A video gives an outcome for each part. Push its frames to the job that the first of these
 * returns, and then call the second. */
GST_CL_API GstClJob *gst_cl_evaluation_begin_video(GstClEvaluation *self, const gchar *name,
                                                   GstClTruth truth, GError **error);
GST_CL_API gboolean gst_cl_evaluation_end_video(GstClEvaluation *self, GError **error);

/* How many good, or bad, parts got this verdict. */
GST_CL_API guint gst_cl_evaluation_count(const GstClEvaluation *self, gboolean bad,
                                         GstClVerdict verdict);

/* A part without a verdict is neither wrong nor right. */
static inline gboolean gst_cl_outcome_is_wrong(const GstClOutcome *outcome) {
  if (outcome->truth.class_name)
    return outcome->verdict != GST_CL_VERDICT_UNKNOWN &&
           outcome->class_name != outcome->truth.class_name;
  return outcome->verdict == (outcome->truth.is_bad ? GST_CL_VERDICT_PASS : GST_CL_VERDICT_FAIL);
}

/* The last result of the element with that name, or NULL. */
const GstStructure *gst_cl_part_find_result(GstClPart *part, const gchar *element);

/* The index of the one among a frame's parts that `kept` is, or -1 if none is near. */
gint gst_cl_parts_find_kept(const GPtrArray *parts, const GstClKeptPart *kept);
