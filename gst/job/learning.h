/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a job's learning elements through its examples, each with what reaches it: clnovelty and a
 * clabsdiff that has learn-frames through the good ones, and clclassify through those of classes.
 */
#pragma once

#include "job/correction.h"

/* Numbers that are 0 leave the elements' own. */
typedef struct {
  const gchar *networks; /* as clnovelty's "network" takes them, for elements that name none */
  gint size, tile;
  gboolean grey; /* some frames will have no colour planes, so the others' are ignored */
} GstClLearningOptions;

/* Returns the whole path of the one among the network files that is a ResNet-18. */
GST_CL_API gchar *gst_cl_teaching_find_fast_network(gchar **paths, GError **error);

/* Whether the group learns from good parts. */
GST_CL_API gboolean gst_cl_group_learns(const GstClGroup *group);

/* Whether some element of the job that is to be taught has no networks of its own. */
GST_CL_API gboolean gst_cl_learning_needs_networks(const GstClDocument *job);

/* Gives each clnovelty the options' `size` or `tile`, or else that of the model which it has. So a
 * job that is taught again does not come to miss the small defects that it found. */
gboolean gst_cl_learning_note_detail(GstClDocument *job, const GstClLearningOptions *options,
                                     GError **error);

/* The elements before the first that learns. What they doubt is not learned from. */
GstClJob *gst_cl_learning_new_gate(const GstClDocument *job, GstClDraft *draft, GError **error);

/* A job whose elements learn from the next `parts`, and write into the draft when it finishes. With
 * `classes` it is the clclassify that learns, and the others are left out. */
GstClJob *gst_cl_learning_new(const GstClDocument *job, gboolean classes, guint parts,
                              const GstClLearningOptions *options, GstClDraft *draft,
                              const GstClObserver *observer, GError **error);

/* After that: makes `job` use what they wrote. */
gboolean gst_cl_learning_apply(GstClDocument *job, gboolean classes, const GstClDraft *draft,
                               GError **error);

/* The first element of that type, or NULL. The job owns it. */
GST_CL_API GstElement *gst_cl_job_find_element(GstClJob *job, const gchar *type);
