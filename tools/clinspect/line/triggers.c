/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "line/triggers.h"

#define MOMENT (50 * G_TIME_SPAN_MILLISECOND)
#define MAX_BACKLOG 64 /* frames of one view */
#define MAX_OWN 4      /* triggers that it makes itself */

struct Triggers {
  Parts *parts;
  guint n_views;
  GTimeSpan deadline;

  GMutex lock;
  GCond demanded, queued, done;
  GQueue open;
  JobSet *job;
  gchar *hindrance;
  gboolean one_at_a_time[MAX_VIEWS];
  gboolean is_closed;
  guint64 last_ticket;
  guint16 last_own_number;
  gint64 last_time;
};

static void clear_trigger(gpointer data) {
  Trigger *trigger = data;
  for (guint i = 0; i < MAX_VIEWS; i++) {
    g_clear_pointer(&trigger->slots[i].frame, gst_sample_unref);
    g_clear_pointer(&trigger->slots[i].parts, g_ptr_array_unref);
    g_free(trigger->slots[i].why);
  }
  jobset_unref(trigger->job);
}

void trigger_unref(Trigger *trigger) {
  g_atomic_rc_box_release_full(trigger, clear_trigger);
}

/* With the lock, from here on until the public functions. */

static void give_up_slot(Triggers *self, Slot *slot, const gchar *why) {
  if (slot->stage == SLOT_DONE)
    return;
  slot->stage = SLOT_DONE;
  slot->why = g_strdup(why);
  g_cond_signal(&self->done);
}

static void give_up(Triggers *self, Trigger *trigger, const gchar *why) {
  for (guint i = 0; i < self->n_views; i++)
    give_up_slot(self, &trigger->slots[i], why);
}

/* No two have the same time, so that a time names one. */
static Trigger *add(Triggers *self, guint16 number, gboolean is_from_plc) {
  Trigger *trigger = g_atomic_rc_box_new0(Trigger);
  self->last_time = MAX(g_get_monotonic_time(), self->last_time + 1);
  *trigger = (Trigger){++self->last_ticket,
                       number,
                       is_from_plc,
                       .time = self->last_time,
                       .deadline = number ? self->last_time + self->deadline : G_MAXINT64,
                       .job = jobset_ref(self->job)};
  g_queue_push_tail(&self->open, trigger);
  return trigger;
}

static guint count_slots(const Triggers *self, guint view, SlotStage stage) {
  guint count = 0;
  for (const GList *link = self->open.head; link; link = link->next)
    count += ((Trigger *)link->data)->slots[view].stage == stage;
  return count;
}

static Trigger *find_slot(const Triggers *self, guint view, SlotStage latest_stage) {
  for (const GList *link = self->open.head; link; link = link->next)
    if (((Trigger *)link->data)->slots[view].stage <= latest_stage)
      return link->data;
  return NULL;
}

static const gchar *find_hindrance(const Triggers *self) {
  for (guint i = 0; !self->hindrance && i < self->n_views; i++) {
    if (self->one_at_a_time[i] && find_slot(self, i, SLOT_EMPTY))
      return "the camera was still busy with the trigger before";
    if (count_slots(self, i, SLOT_QUEUED) >= MAX_BACKLOG)
      return "too many frames were waiting for inspection";
  }
  return self->hindrance;
}

static void expire(Triggers *self, Trigger *trigger) {
  if (g_get_monotonic_time() < trigger->deadline)
    return;
  for (guint i = 0; i < self->n_views; i++) {
    g_autofree gchar *why =
        g_strdup_printf("%s within the --deadline of %g seconds.",
                        trigger->slots[i].frame ? "The frame was not inspected" : "No frame came",
                        (gdouble)self->deadline / G_USEC_PER_SEC);
    give_up_slot(self, &trigger->slots[i], why);
  }
}

static gboolean is_done(Triggers *self, Trigger *trigger) {
  expire(self, trigger);
  for (guint i = 0; i < self->n_views; i++)
    if (trigger->slots[i].stage != SLOT_DONE)
      return FALSE;
  return !trigger->is_unstored;
}

static void wait_a_moment(Triggers *self, GCond *condition, gint64 latest) {
  g_cond_wait_until(condition, &self->lock, MIN(latest, g_get_monotonic_time() + MOMENT));
}

/* The line's state */

Triggers *triggers_new(JobSet *job, GTimeSpan deadline, Parts *parts) {
  Triggers *self = g_new(Triggers, 1);
  *self = (Triggers){parts, job->n_views, deadline, .job = jobset_ref(job),
                     .hindrance = g_strdup("it was starting")};
  g_autoptr(GArray) left = parts_list_triggers(parts);
  for (guint i = 0; i < left->len; i++) {
    const PartsTrigger *earlier = &g_array_index(left, PartsTrigger, i);
    self->last_ticket = earlier->ticket - 1;
    give_up(self, add(self, earlier->number, TRUE), "The run ended before the part was inspected.");
  }
  return self;
}

void triggers_free(Triggers *self) {
  g_queue_clear_full(&self->open, (GDestroyNotify)trigger_unref);
  jobset_unref(self->job);
  g_free(self->hindrance);
  g_free(self);
}

void triggers_set_job(Triggers *self, JobSet *job) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  jobset_unref(self->job);
  self->job = jobset_ref(job);
  g_cond_broadcast(&self->queued);
  g_cond_signal(&self->done);
}

JobSet *triggers_ref_job(Triggers *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return jobset_ref(self->job);
}

void triggers_set_hindrance(Triggers *self, const gchar *why) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  g_free(self->hindrance);
  self->hindrance = g_strdup(why);
}

void triggers_set_one_at_a_time(Triggers *self, guint view, gboolean one_at_a_time) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->one_at_a_time[view] = one_at_a_time;
}

gboolean triggers_is_ready(Triggers *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return !find_hindrance(self);
}

guint triggers_count_backlog(Triggers *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  guint count = 0;
  for (guint i = 0; i < self->n_views; i++)
    count += count_slots(self, i, SLOT_QUEUED);
  return count;
}

/* A trigger's way */

Trigger *triggers_begin(Triggers *self, guint16 number, gboolean is_from_plc, gboolean *is_taken) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  const gchar *hindrance = find_hindrance(self);
  if (number == 0)
    number = self->last_own_number = self->last_own_number % G_MAXUINT16 + 1;
  Trigger *trigger = add(self, number, is_from_plc);
  trigger->is_unstored = TRUE;
  *is_taken = !hindrance;
  if (hindrance) {
    g_autofree gchar *why =
        g_strdup_printf("The trigger came while the line was not ready: %s.", hindrance);
    give_up(self, trigger, why);
  }
  g_cond_signal(&self->demanded);
  return trigger;
}

guint64 triggers_commit(Triggers *self, Trigger *trigger, gboolean is_taken) {
  if (trigger->is_from_plc)
    parts_add_trigger(self->parts, (PartsTrigger){trigger->ticket, trigger->number}, is_taken);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  trigger->is_unstored = FALSE;
  g_cond_signal(&self->done);
  return self->is_closed ? 0 : trigger->ticket;
}

gint64 triggers_wait_for_demand(Triggers *self, gboolean makes_own) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (makes_own ? self->open.length >= MAX_OWN : !find_slot(self, 0, SLOT_EMPTY))
    wait_a_moment(self, &self->demanded, G_MAXINT64);
  if (makes_own && self->open.length < MAX_OWN && !self->is_closed)
    add(self, 0, FALSE);
  const Trigger *trigger = find_slot(self, 0, SLOT_EMPTY);
  return trigger ? trigger->time : 0;
}

void triggers_offer(Triggers *self, guint view, Offer offer) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  for (const GList *link = self->open.head; link; link = link->next) {
    Trigger *trigger = link->data;
    Slot *slot = &trigger->slots[view];
    if (trigger->time > offer.captured)
      break;
    if (slot->stage != SLOT_EMPTY)
      continue;
    const gboolean is_last = !link->next || ((Trigger *)link->next->data)->time > offer.captured;
    if (!is_last && offer.captured - trigger->time > offer.period) {
      give_up_slot(self, slot, "No frame came before the next trigger.");
      continue;
    }
    slot->frame = offer.frame ? gst_sample_ref(offer.frame) : NULL;
    slot->is_repeat = offer.is_repeat;
    slot->stage = SLOT_QUEUED;
    if (offer.why)
      give_up_slot(self, slot, offer.why);
    else
      g_cond_broadcast(&self->queued);
  }
}

Trigger *triggers_take_work(Triggers *self, guint view, JobSet **job) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (count_slots(self, view, SLOT_QUEUED) == 0)
    wait_a_moment(self, &self->queued, G_MAXINT64);
  Trigger *next = find_slot(self, view, SLOT_QUEUED);
  *job = jobset_ref(next ? next->job : self->job);
  if (!next || next->slots[view].stage != SLOT_QUEUED)
    return NULL;
  next->slots[view].stage = SLOT_BUSY;
  return g_atomic_rc_box_acquire(next);
}

void triggers_finish(Triggers *self, Trigger *trigger, guint view, GPtrArray *parts,
                     const gchar *why) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  Slot *slot = &trigger->slots[view];
  expire(self, trigger);
  if (slot->stage == SLOT_BUSY && !why)
    slot->parts = g_ptr_array_ref(parts);
  give_up_slot(self, slot, why);
}

Trigger *triggers_take_done(Triggers *self, JobSet **job) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  Trigger *first = g_queue_peek_head(&self->open);
  if (!first || !is_done(self, first))
    wait_a_moment(self, &self->done, first && !first->is_unstored ? first->deadline : G_MAXINT64);
  first = g_queue_peek_head(&self->open);
  *job = jobset_ref(first ? first->job : self->job);
  if (!first || !is_done(self, first))
    return NULL;
  g_cond_signal(&self->demanded);
  return g_queue_pop_head(&self->open);
}

gboolean triggers_close(Triggers *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return self->is_closed = self->open.length == 0;
}

void triggers_abandon(Triggers *self, const gchar *why) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  for (const GList *link = self->open.head; link; link = link->next)
    give_up(self, link->data, why);
}
