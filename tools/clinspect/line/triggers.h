/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The triggers that have no result yet, in order, and which frame belongs to which. Any thread may
 * call these. Those that wait do so for a moment at most, and may return nothing. */
#pragma once

#include "clinspect/job.h"
#include "line/jobset.h"
#include "store/parts.h"

typedef enum { SLOT_EMPTY, SLOT_QUEUED, SLOT_BUSY, SLOT_DONE } SlotStage;

/* What one view has of a trigger. When it is done it has `parts`, or else `why`. */
typedef struct {
  SlotStage stage;
  GstSample *frame; /* or NULL */
  gboolean is_repeat;
  GPtrArray *parts; /* of GstClPart: all that the job found in the frame, at least one */
  gchar *why;
} Slot;

typedef struct {
  guint64 ticket;
  guint16 number; /* 0 for a part that was not asked for, but found in folders */
  gboolean is_from_plc, is_unstored;
  gint64 time, deadline; /* monotonic */
  JobSet *job;           /* that was active at that time */
  Slot slots[MAX_VIEWS];
} Trigger;

void trigger_unref(Trigger *trigger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trigger, trigger_unref)

typedef struct Triggers Triggers;

/* The PLC's triggers that an earlier run left in `parts` come first, and are unknown. */
Triggers *triggers_new(JobSet *job, GTimeSpan deadline, Parts *parts);
void triggers_free(Triggers *triggers);

/* Later triggers are this job's. */
void triggers_set_job(Triggers *triggers, JobSet *job);
JobSet *triggers_ref_job(Triggers *triggers);

/* Why no trigger is taken, or NULL. None is at first. */
void triggers_set_hindrance(Triggers *triggers, const gchar *why);

/* A view's camera takes a frame only when it is told to, and so is busy until that has come. */
void triggers_set_one_at_a_time(Triggers *triggers, guint view, gboolean one_at_a_time);

gboolean triggers_is_ready(Triggers *triggers);
guint triggers_count_backlog(Triggers *triggers);

/* Returns a new trigger, whose frames are awaited if it `is_taken`. Pass it on to the second, which
 * returns its ticket, or 0 if triggers_close() has been called. */
Trigger *triggers_begin(Triggers *triggers, guint16 number, gboolean is_from_plc,
                        gboolean *is_taken);
guint64 triggers_commit(Triggers *triggers, Trigger *trigger, gboolean is_taken);

/* For pictures and videos: the time of the oldest trigger that has no frame, or 0. If it
 * `makes_own`, such a trigger is made whenever few are open. */
gint64 triggers_wait_for_demand(Triggers *triggers, gboolean makes_own);

/* What a view's input has given. */
typedef struct {
  gint64 captured;
  GstSample *frame;   /* It may be NULL if there is a `why`. */
  const gchar *why;   /* it cannot be inspected, or NULL */
  GTimeSpan period;   /* between the frames of a camera that runs freely, or 0 */
  gboolean is_repeat; /* it is the same as the camera's frame before */
} Offer;

/* The frame belongs to the last trigger before its capture. Earlier triggers that have none share
 * it if they came within its `period`. Otherwise their own frames count as lost. */
void triggers_offer(Triggers *triggers, guint view, Offer offer);

/* Waits for the next trigger whose frame that view's job is to inspect. Without one, `job` still
 * gets the set that the view's next frame will need. */
Trigger *triggers_take_work(Triggers *triggers, guint view, JobSet **job);

/* The slot gets `parts`, or `why` if that is not NULL, unless the deadline has passed. */
void triggers_finish(Triggers *triggers, Trigger *trigger, guint view, GPtrArray *parts,
                     const gchar *why);

/* Waits for the oldest trigger to be done in every view, by its deadline at the latest. Nothing
 * changes it any more. Without one, `job` still gets the set that the next will have. */
Trigger *triggers_take_done(Triggers *triggers, JobSet **job);

/* Unless a trigger is still open: makes sure that no more are, and returns TRUE. */
gboolean triggers_close(Triggers *triggers);

/* No more results will come, so every open trigger is done. */
void triggers_abandon(Triggers *triggers, const gchar *why);
