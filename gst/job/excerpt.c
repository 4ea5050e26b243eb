/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/excerpt.h"

/* The index of the first clfixture behind a cltrack, or 0. */
static guint find_cutter(const GstClDocument *job) {
  gboolean is_tracked = FALSE;
  for (guint i = 0; i < job->groups->len; i++) {
    is_tracked |= gst_cl_group_is(job->groups->pdata[i], "cltrack");
    if (is_tracked && gst_cl_group_is(job->groups->pdata[i], "clfixture"))
      return i;
  }
  return 0;
}

gboolean gst_cl_document_is_belt(const GstClDocument *job) {
  return find_cutter(job) > 0;
}

static GstClDocument *keep_groups(const GstClDocument *job, guint first, guint last,
                                  gboolean tracking) {
  GstClDocument *copy = gst_cl_document_copy(job);
  /* They are for a PLC, and may name elements that go. */
  gst_cl_document_set(copy, "job", "values", NULL, NULL);
  for (guint i = job->groups->len; i-- > 0;) {
    const GstClGroup *group = job->groups->pdata[i];
    if (group != gst_cl_document_find(job, "job") &&
        (i < first || i > last || (!tracking && gst_cl_group_is(group, "cltrack"))))
      g_ptr_array_remove_index(copy->groups, i);
  }
  return copy;
}

GstClDocument *gst_cl_document_for_examples(const GstClDocument *job) {
  const guint cutter = find_cutter(job);
  return keep_groups(job, cutter ? cutter + 1 : 0, G_MAXUINT, TRUE);
}

GstClDocument *gst_cl_document_for_pictures(const GstClDocument *job) {
  return keep_groups(job, 0, G_MAXUINT, find_cutter(job) == 0);
}

GstClDocument *gst_cl_document_for_cutting(const GstClDocument *job, gboolean tracking) {
  const guint cutter = find_cutter(job);
  GstClDocument *cutting = cutter ? keep_groups(job, 0, cutter, tracking) : NULL;
  if (cutting)
    cutting->may_only_measure = TRUE;
  return cutting;
}
