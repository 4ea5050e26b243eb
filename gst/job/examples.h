/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pictures that a job was taught from. An example is known by its path in an examples folder,
 * such as "good/cap-7-3fa2b81c09de.png", which ends in a hash of the file. Any thread. */
#pragma once

#include "job/document.h"

#define GST_CL_EXAMPLES_FOLDER "examples"

static inline gboolean gst_cl_example_is_bad(const gchar *example) {
  return g_str_has_prefix(example, "bad/");
}

/* The examples in `folder`, the good ones first. It is empty if there is no such folder. */
GST_CL_API GPtrArray *gst_cl_examples_list(const gchar *folder);

/* Copies the "file" that the sample's `info` names, or else saves its pixels under a name like
 * `name`. Returns the example. */
GST_CL_API gchar *gst_cl_example_save(const gchar *folder, GstSample *frame, const gchar *name,
                                      gboolean is_bad, GError **error);

/* Whether two examples are copies of one file, whatever their labels. */
GST_CL_API gboolean gst_cl_examples_are_copies(const gchar *a, const gchar *b);

/* Reads a picture, or a run's original. `page` is from 1, or 0. The sample's `info` names them. */
GST_CL_API GstSample *gst_cl_example_load(const gchar *path, guint page, GError **error);

/* A copy of the job that judges its examples. Those of a belt are the parts as they are cut out,
 * so it lacks the elements up to the clfixture that does so. */
GST_CL_API GstClDocument *gst_cl_document_for_examples(const GstClDocument *job);

/* Whether it has such elements. */
GST_CL_API gboolean gst_cl_document_is_belt(const GstClDocument *job);

/* The other half: those elements alone, or NULL if the job is not one for a belt. Without
 * `tracking`, it cuts out everything that is in a frame. */
GstClDocument *gst_cl_document_for_cutting(const GstClDocument *job, gboolean tracking);

/* The whole job without its cltrack, which can judge a single picture of a belt. */
GST_CL_API GstClDocument *gst_cl_document_for_pictures(const GstClDocument *job);

/* Whether the group is an element of that type, such as "clnovelty". */
GST_CL_API gboolean gst_cl_group_is(const GstClGroup *group, const gchar *element);

/* A copy of the pixels, without results, times or `info`. NULL if the frame cannot be read. */
GstSample *gst_cl_sample_copy_pixels(GstSample *frame);
