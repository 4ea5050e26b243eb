/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a running inspection tells the plant around it: the operator's page, the PLC and the MQTT
 * broker. These have threads of their own. Between plant_start() and plant_free() any thread may
 * call any function here, and none waits for the network. */
#pragma once

#include "store/parts.h"

typedef struct Plant Plant;

typedef enum {
  PLANT_STARTING,
  PLANT_RUNNING,   /* A frame would be inspected now. Each frame implies it. */
  PLANT_NO_CAMERA, /* The source dropped out, and is being reopened. */
  PLANT_STOPPED,

  /* PLANT_RUNNING also reads as one of these for a time. */
  PLANT_BLIND, /* There is an outage. */
  PLANT_HUNG,  /* The job has had one frame for longer than --stale. */
} PlantState;

/* What the plant asks of the inspection. These run on the plant's threads, and return at once. */
typedef struct {
  /* The job in `folder` is wanted, or with NULL the running one again. Answer later, with
   * plant_set_job() or plant_refuse_job(). */
  void (*request_job)(const gchar *folder, gpointer data);
  /* A part is to be inspected. Returns the `ticket` that its record will have. It returns 0
   * once the run has ended. A `number` of 0 is the next of the run's own. `is_taken` is whether the
   * line was ready for it. These two are NULL without --trigger. */
  guint64 (*trigger)(guint16 number, gboolean is_from_plc, gboolean *is_taken, gpointer data);
  gboolean (*is_trigger_ready)(gpointer data);
  /* How many frames wait for inspection. */
  guint (*count_backlog)(gpointer data);
  gpointer data;
} PlantRequests;

Plant *plant_new(void);

/* --serve, --modbus, --mqtt and their companions, for g_option_context_add_group(). */
GOptionGroup *plant_options(Plant *plant);

/* Whether the options that were parsed go together. */
gboolean plant_check_options(Plant *plant, GError **error);

/* Whether an operator, a PLC or a broker will get the verdicts. Known once the options are parsed.
 */
gboolean plant_is_told(Plant *plant);

/* These too: whether a trigger can reach the run, whether another job can be chosen, and --stale.
 */
gboolean plant_can_trigger(Plant *plant);
gboolean plant_has_jobs(Plant *plant);
GTimeSpan plant_get_stale(Plant *plant);

/* Opens the ports and starts the threads that the options ask for, if any. `report` is the run's
 * results.jsonl, which need not exist yet; its folder must. */
gboolean plant_start(Plant *plant, const gchar *report, Parts *parts, const PlantRequests *requests,
                     GError **error);

/* The lot of a frame that was captured at this monotonic time, or NULL. */
gchar *plant_dup_lot(Plant *plant, gint64 captured);

/* The frames that follow are this job's. Call it for the first job too. `folder` is NULL for a
 * detector without one. `elements` is a bin that holds the job's elements, to read limits from. */
void plant_set_job(Plant *plant, const gchar *name, const gchar *folder, GstBin *elements);

/* The running job's, or 0. */
guint16 plant_get_job_number(Plant *plant);

/* `names` is copied. Call it before the first job. */
void plant_set_views(Plant *plant, GStrv names);

/* Whether the parts that the plant hears of are not being written down. */
void plant_set_disk_full(Plant *plant, gboolean is_full);

/* The job that was asked for is not usable, and the old one goes on. */
void plant_refuse_job(Plant *plant, const gchar *why);

/* `why` is for the operator, and may be NULL. PLANT_RUNNING also says that the job has just
 * taken a frame. */
void plant_set_state(Plant *plant, PlantState state, const gchar *why);

/* The job is being given a frame. It is hung if PLANT_RUNNING does not follow. */
void plant_begin_frame(Plant *plant);

/* Why frames show nothing to judge, as with a dead lamp or a frozen camera; NULL when they do. */
void plant_set_outage(Plant *plant, const gchar *why);

/* Call it for every part, in order, as early as possible: the PLC waits for it. The record's
 * pictures may be written a moment later. */
void plant_add_part(Plant *plant, Record *record);

/* Whether there is a page to show pictures on. Known once the options are parsed. */
gboolean plant_shows_pictures(Plant *plant);

/* A frame with its results, for the page to show. It is kept until the next of that view,
 * which is 0 in a job without views. */
void plant_add_picture(Plant *plant, guint view, GstSample *picture);

/* Call it once the report is complete. A broker and a PLC that are connected get a few seconds to
 * take the last results. */
void plant_free(Plant *plant);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plant, plant_free)

/* The whole of `clinspect forward REPORT URL`, with "forward" in argv[0]. Returns the exit status.
 */
int plant_forward_main(int argc, char **argv);
