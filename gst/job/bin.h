/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cljob, as GstClJob drives it. */
#pragma once

#include "job/sequence.h"

/* The element message that says which job judges the frames from now on. */
#define GST_CL_JOB_MESSAGE "clinspect-job"

G_DECLARE_FINAL_TYPE(GstClJobBin, gst_cl_job_bin, GST, CL_JOB_BIN, GstBin)

struct _GstClJobBin {
  GstBin parent;
  GstPad *sink, *src;
  GRecMutex preparing;   /* also held while it starts and stops */
  gboolean is_driven;    /* its owner sets `first` and `recent`, and lets jobs take over */
  gboolean is_temporary; /* its jobs get no revision */
  GstClDocument *first;

  /* Under the object lock. */
  gchar *location;
  gchar *test_lot;       /* what elements with a "lot" are tried with */
  GstClSequence *active; /* the streaming thread reads it without the lock */
  GQueue coming;         /* the sequences that are ready to take over, in order */
  gint is_changing;      /* there are such; atomic */
  gboolean is_behind;    /* since the last of them, a frame has come that is older than it */
  GstSample *recent;     /* a frame to try jobs on */

  /* The streaming thread's. */
  gint64 recent_since;
  GstClDocument *fallback; /* the job before, until the active one has been tried on a frame */
  gboolean doubts_frame;   /* the next frame was meant for a job that has been refused */
  GThread *disposer;
  GHashTable *readers; /* by name, the last element with "unique" that has run, for its texts */
};

/* Loads and tries the job at `location`, or the latest one again if that is NULL, and keeps it
 * ready to take over. Otherwise it posts a warning. Any thread; frames go on meanwhile. */
void gst_cl_job_bin_prepare(GstClJobBin *self, const gchar *location);

/* The two halves of that, for an owner that changes several jobs as one. The second returns the
 * sequence, which never gives way to the old one again. */
gboolean gst_cl_job_bin_try(GstClJobBin *self, GstClDocument *document, GstSample *frame,
                            GError **error);
GstClSequence *gst_cl_job_bin_add_tried(GstClJobBin *self, GstClDocument *document, GstCaps *caps,
                                        GError **error);

/* Between two frames: lets a job take over that was ready by the monotonic time `captured`. */
void gst_cl_job_bin_take_over(GstClJobBin *self, gint64 captured);

/* `frame` may be NULL. */
void gst_cl_job_bin_remember(GstClJobBin *self, GstSample *frame);
