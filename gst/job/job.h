/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rest of GstClJob, for the command and for teaching: frames in flight, and changes of job. It
 * is exported, but not installed. One thread calls these, unless a comment says otherwise. */
#pragma once

#include "clinspect/job.h"
#include "job/document.h"

/* Each may be NULL. The first three can run on a thread of the job's elements. What they are given
 * is borrowed. */
typedef struct {
  /* Each part, in order. */
  void (*part)(GstClPart *part, gpointer data);
  /* A frame that was inspected and has no part, as most on a belt. `outage` is why parts could
   * cross unseen at present, or NULL: see results/outage.h. */
  void (*no_part)(GstSample *original, const gchar *outage, gpointer data);
  /* On a belt, each whole frame with the tracker's results, before its parts. */
  void (*belt_frame)(GstSample *frame, gpointer data);
  /* Another job has taken over. Every part of the old one has been given. */
  void (*changed)(gpointer data);
  /* The job that was asked for cannot be used, and the old one goes on. Any thread. */
  void (*refused)(const gchar *why, gpointer data);
  /* An element's warning. Any thread. */
  void (*warning)(const gchar *text, gpointer data);
} GstClJobCallbacks;

/* Builds and starts the elements. `callbacks` is copied, and may be NULL. */
GST_CL_API GstClJob *gst_cl_job_new(GstClDocument *document, const GstClJobCallbacks *callbacks,
                                    gpointer data, GError **error);

/* The same, on the OpenCL context of `other`, which may be NULL. */
GST_CL_API GstClJob *gst_cl_job_new_beside(GstClJob *other, GstClDocument *document,
                                           const GstClJobCallbacks *callbacks, gpointer data,
                                           GError **error);

/* The same, for teaching and checking, which start one job after another and write no report. It
 * has an empty revision, since hashing a model takes long. It works on `*context`, and sets that if
 * it is NULL, so that kernels are built once. */
GST_CL_API GstClJob *gst_cl_job_new_temporary(GstContext **context, GstClDocument *document,
                                              const GstClJobCallbacks *callbacks, gpointer data,
                                              GError **error);

/* These are of the job that is running, and last until another takes over. Each element has the
 * name of its group. */
GST_CL_API GstClDocument *gst_cl_job_get_document(GstClJob *job);
GST_CL_API GstBin *gst_cl_job_get_elements(GstClJob *job);

/* Whether it tracks parts and cuts them out. */
GST_CL_API gboolean gst_cl_job_is_belt(GstClJob *job);
GST_CL_API gboolean gst_cl_job_elements_are_belt(GstBin *elements);

/* What the elements take without conversion, in the order in which they prefer it. */
GST_CL_API GstCaps *gst_cl_job_query_native_caps(GstClJob *job);

/* After a frame: the allocator of the memory that the first element reads fastest, or NULL. */
GST_CL_API GstAllocator *gst_cl_job_query_allocator(GstClJob *job);

/* Before the first frame: whether frames are live and were never compressed. One that equals the
 * one before then shows a frozen camera. */
GST_CL_API void gst_cl_job_set_raw_camera(GstClJob *job, gboolean has_raw_camera);

/* Between two frames: sets the "lot" of each of the running job's elements that has one. */
GST_CL_API void gst_cl_job_set_lot(GstClJob *job, const gchar *lot);

/* The lot that other jobs are tried with from now on. Any thread. */
GST_CL_API void gst_cl_job_set_test_lot(GstClJob *job, const gchar *lot);

/* Hands a frame over. With frames in flight, its parts can come later. */
GST_CL_API gboolean gst_cl_job_push(GstClJob *job, GstSample *frame, GError **error);

/* Waits for the parts of all frames that were pushed. */
GST_CL_API gboolean gst_cl_job_drain(GstClJob *job, GError **error);

/* The same, and ends the stream, which is when elements save what they have learned. */
GST_CL_API gboolean gst_cl_job_finish(GstClJob *job, GError **error);

/* Asks for the job at `path`, or with NULL for the latest one to be loaded again. It is prepared on
 * another thread while this one goes on. Any thread. */
GST_CL_API void gst_cl_job_request_change(GstClJob *job, const gchar *path);

/* In place of that, for a caller that changes several jobs as one. Any thread, and both take their
 * time. The first sends `frame` through elements that it then throws away, which also compiles
 * their kernels. The second makes the job ready to take over, and returns a reference to its
 * elements. `caps` may be NULL. */
GST_CL_API gboolean gst_cl_job_try(GstClJob *job, GstClDocument *document, GstSample *frame,
                                   GError **error);
GST_CL_API GstBin *gst_cl_job_prepare(GstClJob *job, GstClDocument *document, GstCaps *caps,
                                      gchar **revision, GError **error);

/* Lets a prepared job take over, if it was ready by `captured`: the monotonic time of the frame
 * that is pushed next, or the present if no frame waits. */
GST_CL_API void gst_cl_job_follow_change(GstClJob *job, gint64 captured);
