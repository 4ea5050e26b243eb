/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Learns from good parts, and writes a new job or teaches one that was written by hand. One thread
 * calls these, in this order. */
#pragma once

#include "job/belt.h"
#include "job/learning.h"

#define GST_CL_TEACHING_LEAST_PARTS 4
#define GST_CL_TEACHING_USUAL_PARTS 32

/* Numbers that are 0 and texts that are NULL leave the elements' defaults. */
typedef struct {
  const gchar *folder;
  GstClLearningOptions learning;
  gboolean has_good, has_classes; /* what will be added */
  gboolean has_job;               /* the folder has one; the next five are for a new job */
  const gchar *name, *roi;
  gint bit_depth;
  gboolean locate;
  const GstClBeltSurvey *belt; /* with it, parts are located too */
  const gchar *line;           /* on the belt, as cltrack takes it */

  GstClObserver observer;
  /* Told of each frame that is not learned from, with the observer's data. It may be NULL. */
  void (*left_out)(const gchar *name, const gchar *why, gpointer data);
} GstClTeachingOptions;

typedef struct {
  gchar *name;
  gdouble score; /* against the other parts */
  gboolean is_left_out;
} GstClTaughtFrame;

typedef struct {
  GArray *frames;  /* of GstClTaughtFrame */
  gchar *networks; /* their names, for people; NULL if the job has no clnovelty */
  guint parts;     /* near copies count as one */
  guint mirrors;   /* ways of mirroring the frames that were learned as well */
  gdouble brightest;
  gint threshold;
  guint rejected;         /* frames that score above it */
  gdouble most_rejected;  /* as a share of further good parts, with 90% confidence */
  const GPtrArray *bad;   /* of GstClCorrection, with the verdict `after` */
  guint good, classified; /* the parts that were learned from */
} GstClTeachingReport;

typedef struct GstClTeaching GstClTeaching;

/* Fails if the folder holds a job. */
GST_CL_API gboolean gst_cl_teaching_check_folder(const gchar *folder, GError **error);

/* The options' texts must outlast it. A new job's folder is made, and must hold no job. */
GST_CL_API GstClTeaching *gst_cl_teaching_new(const GstClTeachingOptions *options, GError **error);

/* Unless the job was saved, this removes all that was written. */
GST_CL_API void gst_cl_teaching_free(GstClTeaching *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClTeaching, gst_cl_teaching_free)

GST_CL_API GstCaps *gst_cl_teaching_query_native_caps(GstClTeaching *self);

/* Adds a picture, or the next frame of a video: first the good ones, then the bad. On a belt, a
 * frame gives the parts that cross in it. */
GST_CL_API gboolean gst_cl_teaching_add(GstClTeaching *self, GstSample *frame, const gchar *name,
                                        gboolean is_bad, GError **error);

/* The good pictures so far, without those that are blank, damaged or without a part. */
GST_CL_API guint gst_cl_teaching_count(GstClTeaching *self);

GST_CL_API gboolean gst_cl_teaching_learn(GstClTeaching *self, GError **error);

/* Adds a picture of a class. */
GST_CL_API gboolean gst_cl_teaching_add_class(GstClTeaching *self, GstSample *frame,
                                              const gchar *name, const gchar *class_name,
                                              GError **error);

GST_CL_API gboolean gst_cl_teaching_save(GstClTeaching *self, GError **error);

GST_CL_API const GstClTeachingReport *gst_cl_teaching_get_report(GstClTeaching *self);
