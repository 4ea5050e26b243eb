/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Teaches a job further, from parts whose quality is known. Nothing changes until it is saved.
 * One thread calls these, in this order; the job may run meanwhile. */
#pragma once

#include "job/correction.h"

typedef struct GstClJobUpdate GstClJobUpdate;

/* `job` is a job's folder or its file. `observer` is copied, and may be NULL. */
GST_CL_API GstClJobUpdate *gst_cl_job_update_new(const gchar *job, const GstClObserver *observer,
                                                 GError **error);
GST_CL_API void gst_cl_job_update_free(GstClJobUpdate *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClJobUpdate, gst_cl_job_update_free)

/* Adds a picture, or the next frame of a video. On a belt, a frame gives the parts that cross in
 * it, and a picture, whose `info` has a "file", all that it shows. `name` is for people. */
GST_CL_API gboolean gst_cl_job_update_add(GstClJobUpdate *self, GstSample *frame, const gchar *name,
                                          gboolean is_bad, GError **error);

/* Adds one part of a run, from its original. */
GST_CL_API gboolean gst_cl_job_update_add_part(GstClJobUpdate *self, const GstClKeptPart *part,
                                               gboolean is_bad, GError **error);

GST_CL_API gboolean gst_cl_job_update_learn(GstClJobUpdate *self, GError **error);

/* Of GstClCorrection: what was added, in order, and after learning how each fares. */
GST_CL_API const GPtrArray *gst_cl_job_update_get_corrections(GstClJobUpdate *self);

/* After learning: the job as it would be saved, which can be run on other pictures first. */
GST_CL_API GstClDocument *gst_cl_job_update_get_document(GstClJobUpdate *self);

/* Whether saving would change anything: not if every picture was left out or learned before. */
GST_CL_API gboolean gst_cl_job_update_has_changes(GstClJobUpdate *self);

/* Returns the new revision's number, or 0. */
GST_CL_API guint gst_cl_job_update_save(GstClJobUpdate *self, GError **error);
