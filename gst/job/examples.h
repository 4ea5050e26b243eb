/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pictures that a job was taught from. An example is known by its path in an examples folder,
 * such as "good/cap-7-3fa2b81c09de.png", which ends in a hash of the file. Any thread. */
#pragma once

#include "job/excerpt.h"

#define GST_CL_EXAMPLES_FOLDER "examples"

static inline gboolean gst_cl_example_is_bad(const gchar *example) {
  return g_str_has_prefix(example, "bad/");
}

/* The examples in `folder`, the good ones first. It is empty if there is no such folder. */
GST_CL_API GPtrArray *gst_cl_examples_list(const gchar *folder);

/* Copies the "file" that the sample's `info` names, or else saves its pixels under a name like
 * `name`. Returns the example. It does not wait for the disk: saving a revision does. */
GST_CL_API gchar *gst_cl_example_save(const gchar *folder, GstSample *frame, const gchar *name,
                                      gboolean is_bad, GError **error);

/* Whether two examples are copies of one file, whatever their labels. */
GST_CL_API gboolean gst_cl_examples_are_copies(const gchar *a, const gchar *b);

/* Its label and its hash, which stay when a zip file or another system changes the rest of its
 * name. */
gchar *gst_cl_example_dup_key(const gchar *example);

/* Reads a picture, or a run's original. `page` is from 1, or 0. The sample's `info` names them. */
GST_CL_API GstSample *gst_cl_example_load(const gchar *path, guint page, GError **error);
