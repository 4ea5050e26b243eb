/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/dispatcher.h"

/* Most frames finish within this many microseconds, and a sleep would add half again to them. */
#define SPIN 1000

/* Under load the next batch comes within this time, and waking up would delay it. */
#define LINGER 100

struct GstClDispatcher {
  gint batches; /* atomic: started, and not yet done */
  gint waiting; /* atomic: the length of `arrivals` */

  GMutex lock; /* for all that follows, and each batch's `done` */
  GCond arrived;
  GThread *thread;
  GQueue arrivals;
  gboolean ending;
};

GstClDispatcher *gst_cl_dispatcher_new(void) {
  GstClDispatcher *self = g_new0(GstClDispatcher, 1);
  g_mutex_init(&self->lock);
  g_cond_init(&self->arrived);
  return self;
}

void gst_cl_dispatcher_free(GstClDispatcher *self) {
  g_mutex_lock(&self->lock);
  self->ending = TRUE;
  g_cond_signal(&self->arrived);
  g_mutex_unlock(&self->lock);
  g_clear_pointer(&self->thread, g_thread_join);
  g_mutex_clear(&self->lock);
  g_cond_clear(&self->arrived);
  g_free(self);
}

gint gst_cl_dispatcher_load(GstClDispatcher *self) {
  return g_atomic_int_get(&self->batches);
}

/* How long to sleep between polls, for work that has taken `waited` microseconds so far. */
static gint64 pause_after(gint64 waited) {
  return waited < SPIN ? 0 : MIN(waited / 32, 1000);
}

/* The context's thread */

static gboolean start_next(GstClDispatcher *self, GQueue *running) {
  if (!g_atomic_int_get(&self->waiting))
    return FALSE;

  g_mutex_lock(&self->lock);
  GstClBatch *batch = g_queue_pop_head_link(&self->arrivals)->data;
  g_atomic_int_add(&self->waiting, -1);
  g_mutex_unlock(&self->lock);
  gst_cl_batch_flush(batch);
  g_queue_push_tail_link(running, &batch->link);
  return TRUE;
}

static gboolean finish_one(GstClDispatcher *self, GQueue *running) {
  GList *link = running->head;
  while (link && gst_cl_batch_is_running(link->data))
    link = link->next;
  if (!link)
    return FALSE;

  GstClBatch *batch = link->data;
  g_queue_unlink(running, link);
  gst_cl_batch_finish(batch);
  g_atomic_int_add(&self->batches, -1);
  g_mutex_lock(&self->lock);
  batch->done = TRUE;
  g_cond_signal(&batch->finished);
  g_mutex_unlock(&self->lock);
  return TRUE;
}

/* Returns FALSE at the context's end. */
static gboolean sleep_until(GstClDispatcher *self, gint64 time) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (!self->arrivals.length && !self->ending)
    g_cond_wait_until(&self->arrived, &self->lock, time);
  return !self->ending;
}

static gpointer dispatch(gpointer data) {
  GstClDispatcher *self = data;
  GQueue running = G_QUEUE_INIT;
  for (gint64 moved_at = 0;;) {
    const gint64 now = g_get_monotonic_time();
    const gboolean started = start_next(self, &running);
    if (finish_one(self, &running) || started) {
      moved_at = g_get_monotonic_time();
      continue;
    }
    const gint64 pause = running.length            ? pause_after(now - moved_at)
                         : now - moved_at < LINGER ? 0
                                                   : G_TIME_SPAN_HOUR;
    if (!pause)
      g_thread_yield();
    else if (!sleep_until(self, now + pause))
      return NULL;
  }
}

/* The callers' threads */

static gboolean is_polled(const GstClBatch *batch) {
  return !batch->context->device.shares_memory;
}

static gboolean is_for_the_thread(const GstClBatch *batch) {
  return is_polled(batch) &&
         (batch->side_queue || g_atomic_int_get(&batch->context->dispatcher->batches) > 0);
}

/* The device can begin with an upload while the rest is still being launched. */
void gst_cl_batch_add(GstClBatch *batch, const GstClCommand *command) {
  gst_cl_batch_note(batch, command);
  if (!batch->side_queue && !is_for_the_thread(batch))
    gst_cl_batch_issue(batch);
}

void gst_cl_batch_start(GstClBatch *batch) {
  GstClDispatcher *self = batch->context->dispatcher;
  batch->handed_over = batch->commands->len && is_for_the_thread(batch);
  g_atomic_int_inc(&self->batches);
  if (!batch->handed_over) {
    gst_cl_batch_flush(batch);
    return;
  }

  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (!self->thread)
    self->thread = g_thread_new("cl-dispatcher", dispatch, self);
  batch->done = FALSE;
  g_queue_push_tail_link(&self->arrivals, &batch->link);
  g_atomic_int_inc(&self->waiting);
  g_cond_signal(&self->arrived);
}

static void poll_alone(GstClBatch *batch) {
  const gint64 start = g_get_monotonic_time();
  while (gst_cl_batch_is_running(batch)) {
    const gint64 pause = pause_after(g_get_monotonic_time() - start);
    if (pause)
      g_usleep(pause);
    else
      g_thread_yield();
  }
}

gboolean gst_cl_batch_await(GstClBatch *batch, GError **error) {
  GstClDispatcher *self = batch->context->dispatcher;
  if (batch->handed_over) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!batch->done)
      g_cond_wait(&batch->finished, &self->lock);
  } else {
    if (is_polled(batch))
      poll_alone(batch);
    gst_cl_batch_finish(batch);
    g_atomic_int_add(&self->batches, -1);
  }

  if (!batch->error)
    return TRUE;
  g_propagate_error(error, g_steal_pointer(&batch->error));
  return FALSE;
}
