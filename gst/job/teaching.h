/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Learns from good parts, and writes a new job. One thread calls these, in this order. */
#pragma once

#include "job/evaluation.h"

#define GST_CL_TEACHING_LEAST_PARTS 4
#define GST_CL_TEACHING_USUAL_PARTS 32

/* Numbers that are 0 and texts that are NULL leave the elements' defaults. */
typedef struct {
  const gchar *folder, *name;
  const gchar *networks; /* as clnovelty's "network" takes them */
  const gchar *roi;
  gint size, tile, bit_depth;
  gboolean grey; /* some frames will have no colour planes, so the others' are ignored */

  /* Each may be NULL. `progress` is told how many frames' worth of work is done, and returns
   * whether to go on. */
  gboolean (*progress)(gdouble frames, gpointer data);
  void (*warning)(const gchar *text, gpointer data);
  gpointer data;
} GstClTeachingOptions;

typedef struct {
  gchar *name;
  gdouble score; /* against the other parts */
  gboolean is_left_out;
} GstClTaughtFrame;

typedef struct {
  GArray *frames;  /* of GstClTaughtFrame */
  gchar *networks; /* their names, for people */
  guint parts;     /* near copies count as one */
  guint mirrors;   /* ways of mirroring the frames that were learned as well */
  gdouble brightest;
  gint threshold;
  guint rejected;         /* frames that score above it */
  gdouble most_rejected;  /* as a share of further good parts, with 90% confidence */
  guint bad, bad_passing; /* of the bad parts that could be scored */
} GstClTeachingReport;

typedef struct GstClTeaching GstClTeaching;

/* Returns the whole path of the one among the network files that is a ResNet-18. */
GST_CL_API gchar *gst_cl_teaching_find_fast_network(gchar **paths, GError **error);

/* Fails if the folder holds a job. */
GST_CL_API gboolean gst_cl_teaching_check_folder(const gchar *folder, GError **error);

/* The folder is made, and must hold no job. The options' texts are copied. */
GST_CL_API GstClTeaching *gst_cl_teaching_new(const GstClTeachingOptions *options, GError **error);

/* Unless the job was saved, this removes all that was written. */
GST_CL_API void gst_cl_teaching_free(GstClTeaching *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClTeaching, gst_cl_teaching_free)

GST_CL_API GstCaps *gst_cl_teaching_query_native_caps(GstClTeaching *self);

/* A frame that is blank, damaged, or without a part is not learned from. Then `refusal` says why,
 * and else it becomes NULL. */
GST_CL_API gboolean gst_cl_teaching_add(GstClTeaching *self, GstSample *frame, const gchar *name,
                                        gchar **refusal, GError **error);

GST_CL_API gboolean gst_cl_teaching_learn(GstClTeaching *self, GError **error);

/* The job as it would be saved now. */
GST_CL_API GstClDocument *gst_cl_teaching_get_document(GstClTeaching *self);

/* Optional. Lowers the threshold if that serves the bad parts of an evaluation of that job. It is
 * never raised: parts with gross faults say nothing of those with faint ones. */
GST_CL_API gboolean gst_cl_teaching_tighten(GstClTeaching *self, const GstClEvaluation *evaluation,
                                            GError **error);

GST_CL_API gboolean gst_cl_teaching_save(GstClTeaching *self, GError **error);

/* Until it has learned, this has only the frames' names. */
GST_CL_API const GstClTeachingReport *gst_cl_teaching_get_report(GstClTeaching *self);
