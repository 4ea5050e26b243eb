/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the threads of a run with --trigger or views share. Each view has a thread that reads its
 * camera and one that runs its job, so that none waits for another. One more changes jobs, and the
 * main thread answers the triggers. */
#pragma once

#include "job/job.h"
#include "line/announce.h"
#include "line/triggers.h"

typedef struct Station Station;

typedef struct {
  Station *station;
  guint index;
  Input *input;
  GstClJob *job;
  GThread *reader, *worker;

  GstSample *recent;         /* a frame to try jobs on, or NULL. Under the station's lock */
  gchar *absence;            /* why the camera is away, or NULL. Likewise */
  _Atomic gboolean is_open;  /* it has been ready for a trigger */
  _Atomic gint64 busy_since; /* when the job was given the frame that it still has, or 0 */
  _Atomic gint64 job_since;  /* the `since` of the set whose job it runs */
  GPtrArray *parts;          /* the worker's: what the job has found in that frame */
} View;

struct Station {
  InspectionOptions options;
  Triggers *triggers;
  guint n_views;
  View views[MAX_VIEWS];
  _Atomic gboolean has_input_ended, is_stopping, is_over;

  GMutex trying;   /* held while jobs are tried and prepared. Take it before `lock` */
  gchar *fallback; /* under `trying`: the job to return to if the untried running one fails */

  GMutex lock;
  GThreadPool *changer; /* NULL once the run is over */
  GError *failure;      /* the first that ends the run */
};

/* Any thread. Takes `error`. */
void station_fail(Station *station, GError *error);

/* Any thread: tells the plant and the triggers whether the line is ready. */
void station_update_state(Station *station);

/* Any thread: asks for the job at `path`, or with NULL for the latest one again. */
void station_request_job(const gchar *path, gpointer station);

/* The function of `changer`, for which an empty `path` is the latest job. */
void station_change_job(gpointer path, gpointer station);

/* Whether the job of that view, which has been built, can work on single frames. */
gboolean station_check_job(const JobSet *job, guint view, GError **error);

/* A reader has a frame that jobs can be tried on. The first also compiles the running job's
 * kernels, so that no trigger waits for that. */
void view_note_frame(View *view, GstSample *frame);

/* The threads' functions. Pictures and videos have one reader for all views, which is given the
 * station. */
gpointer view_read_camera(gpointer view);
gpointer station_read_files(gpointer station);
gpointer view_inspect(gpointer view);
