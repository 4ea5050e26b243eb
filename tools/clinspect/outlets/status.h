/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of the line, as the page and the PLC both see it. Any thread may call anything here. */
#pragma once

#include "outlets/plant.h"

#define N_VERDICTS 3
#define N_LATENCY_BOUNDS 12

/* In seconds, rising. */
extern const gdouble status_latency_bounds[N_LATENCY_BOUNDS];

/* One line of the report. */
typedef struct {
  guint64 number; /* the record's; 0 is no part */
  GstClVerdict verdict;
  guint16 job_number;
  /* Of its capture, monotonic. The latest part's is 0 once a stop or a new job has outdated it. */
  gint64 time;
} Part;

typedef struct {
  PlantState state;
  gchar *why; /* or NULL */
  gchar *job;
  guint16 job_number;
  gboolean changing_job;
  gchar *refusal; /* why the last job that was asked for is not running, or NULL */
  Part latest;
  gint64 heard;               /* when the latest frame came, or the line began to run */
  gboolean stale;             /* it is running, but has not heard of a frame for too long */
  guint64 counts[N_VERDICTS]; /* since the job began, or the counts were reset */
  guint64 totals[N_VERDICTS];
  guint64 missed;
  gchar *lot;            /* or NULL */
  GStrv views;           /* their names, or NULL for a job without views */
  gboolean is_disk_full; /* parts are not being written down */
  guint backlog;         /* frames that wait for inspection */

  /* From a part's capture until the plant hears of it: how many of `totals` took no longer than
   * each bound, and the seconds of all together. */
  guint64 latencies[N_LATENCY_BOUNDS];
  gdouble latency_sum;

  gboolean is_triggered;     /* --trigger: frames are inspected only when they are asked for */
  gboolean is_trigger_ready; /* a trigger would be taken now */
} Snapshot;

void snapshot_clear(Snapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_clear)

typedef struct Status Status;

/* `jobs` is the folder of the jobs that may be asked for, or NULL. */
Status *status_new(const gchar *jobs, gdouble stale_seconds, Parts *parts,
                   const PlantRequests *requests);
void status_free(Status *status);

Snapshot status_read(Status *status);

/* From 1, chosen at random, so that a client can tell that the program has started again. */
guint16 status_run_number(const Status *status);

/* Whether `part`'s verdict can be acted on: the line runs, and the result is not stale. */
gboolean status_is_current(const Status *status, const Snapshot *now, const Part *part);

void status_set_state(Status *status, PlantState state, const gchar *why);
void status_begin_frame(Status *status);
void status_set_outage(Status *status, const gchar *why);
Part status_add_part(Status *status, const Record *record);
void status_reset_counts(Status *status);
void status_set_views(Status *status, GStrv names);
void status_set_disk_full(Status *status, gboolean is_full);
guint16 status_get_job_number(Status *status);

/* A lot is one line of UTF-8 of at most 200 bytes. Spaces around it are dropped, and "" is no lot.
 * It is stored at once, and holds for the frames that are captured from now on: their records have
 * it, and so has the `lot` property of each element that has one. */
gboolean status_check_lot(const gchar *text, GError **error);
gboolean status_set_lot(Status *status, const gchar *text, GError **error);
gchar *status_dup_lot(Status *status, gint64 captured);

/* As in PlantRequests. Returns 0 without --trigger. */
guint64 status_trigger(Status *status, guint16 number, gboolean is_from_plc, gboolean *is_taken);

/* The names of the folders that hold a job, in the order in which people count. */
GStrv status_list_jobs(const Status *status);

/* If the request does not go to the inspection, `refusal` says why, and the first returns FALSE. */
gboolean status_ask_for_job(Status *status, const gchar *name);
void status_ask_for_job_number(Status *status, guint16 number);

/* The running job's folder, without links, or NULL. */
gchar *status_dup_job_folder(Status *status);

/* Loads the job again, if it is still the one in `folder`. */
void status_reload_job(Status *status, const gchar *folder);

void status_set_job(Status *status, const gchar *name, const gchar *folder);
void status_refuse_job(Status *status, const gchar *why);
