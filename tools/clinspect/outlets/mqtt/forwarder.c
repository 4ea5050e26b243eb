/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "outlets/mqtt/forwarder.h"

#include <glib/gstdio.h>

#include "outlets/mqtt/broker.h"
#include "outlets/mqtt/outbox.h"

#define SAVE_EVERY G_TIME_SPAN_SECOND
#define FIRST_RETRY (G_TIME_SPAN_SECOND / 4)
#define LAST_RETRY (10 * G_TIME_SPAN_SECOND)
#define BACKLOG_LINES_A_SECOND 1000
#define TIME_TO_LEAVE G_TIME_SPAN_SECOND

/* It has a reference count, because its thread is abandoned if it is stuck in reaching the host. */
struct Forwarder {
  Broker *broker;
  Outbox *outbox;
  gchar *report;
  goffset report_size;
  GThread *thread;
  gint finishing; /* atomic: the report is complete */
  gint cancelled; /* atomic */

  GMutex lock;
  GCond changed;
  gboolean ended;
  gboolean sent_all;
};

static void clear(gpointer data) {
  Forwarder *forwarder = data;
  g_clear_pointer(&forwarder->broker, broker_free);
  if (forwarder->outbox)
    forwarder->outbox->free(forwarder->outbox);
  g_free(forwarder->report);
  g_mutex_clear(&forwarder->lock);
  g_cond_clear(&forwarder->changed);
}

static void pause_for(Forwarder *forwarder, GTimeSpan span) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&forwarder->lock);
  if (!g_atomic_int_get(&forwarder->finishing))
    g_cond_wait_until(&forwarder->changed, &forwarder->lock, g_get_monotonic_time() + span);
}

/* A broker drops what its subscribers cannot take in time. So a backlog goes out at a steady rate,
 * on top of the rate at which the report grows. */
static void pace(Forwarder *forwarder, const gchar *const *lines, guint count, gint64 began) {
  GStatBuf report;
  const goffset size = g_stat(forwarder->report, &report) == 0 ? report.st_size : 0;
  const goffset growth = forwarder->report_size > 0 ? MAX(0, size - forwarder->report_size) : 0;
  forwarder->report_size = size;
  goffset sent = 0;
  for (guint i = 0; i < count; i++)
    sent += (goffset)strlen(lines[i]) + 1;
  if (sent <= growth)
    return;
  const gint64 rest = began - g_get_monotonic_time() +
                      (sent - growth) * count * G_USEC_PER_SEC / sent / BACKLOG_LINES_A_SECOND;
  if (rest > 0)
    g_usleep(rest);
}

/* Returns whether it sent the whole of a complete report. */
static gboolean send_report(Forwarder *forwarder) {
  Outbox *outbox = forwarder->outbox;
  GTimeSpan retry = FIRST_RETRY;
  gint64 next_save = 0;
  while (!g_atomic_int_get(&forwarder->cancelled)) {
    gboolean finishing = g_atomic_int_get(&forwarder->finishing);
    const gchar *const *lines;
    guint count = outbox->peek(outbox, &lines);
    if (count == 0 && finishing)
      return !outbox->is_damaged;

    gboolean works = broker_connect(forwarder->broker);
    guint accepted = 0;
    if (works && count > 0) {
      const gint64 began = g_get_monotonic_time();
      accepted = broker_publish(forwarder->broker, lines, count);
      pace(forwarder, lines, accepted, began);
      outbox->advance(outbox, accepted);
      works = accepted > 0;
    } else if (works) {
      works = broker_idle(forwarder->broker);
    }

    gboolean is_due = accepted == count && g_get_monotonic_time() >= next_save;
    if ((is_due || !works) && outbox->save(outbox))
      next_save = g_get_monotonic_time() + SAVE_EVERY;
    if (works) {
      retry = FIRST_RETRY;
    } else if (finishing) {
      break;
    } else {
      pause_for(forwarder, retry);
      retry = MIN(2 * retry, LAST_RETRY);
    }
  }
  return FALSE;
}

static gpointer run(gpointer data) {
  Forwarder *forwarder = data;
  gboolean sent = send_report(forwarder);
  forwarder->outbox->save(forwarder->outbox);

  g_mutex_lock(&forwarder->lock);
  forwarder->ended = TRUE;
  forwarder->sent_all = sent;
  g_cond_broadcast(&forwarder->changed);
  g_mutex_unlock(&forwarder->lock);
  g_atomic_rc_box_release_full(forwarder, clear);
  return NULL;
}

Forwarder *forwarder_start(const gchar *report, gboolean is_own, const gchar *url, GError **error) {
  Forwarder *forwarder = g_atomic_rc_box_new0(Forwarder);
  g_mutex_init(&forwarder->lock);
  g_cond_init(&forwarder->changed);
  forwarder->report = g_strdup(report);
  if (!(forwarder->broker = broker_new(url, &forwarder->cancelled, error)) ||
      !(forwarder->outbox = outbox_open(report, is_own, error))) {
    g_atomic_rc_box_release_full(forwarder, clear);
    return NULL;
  }
  forwarder->thread = g_thread_new("mqtt", run, g_atomic_rc_box_acquire(forwarder));
  return forwarder;
}

static void wait_for_end(Forwarder *forwarder, GTimeSpan span) {
  gint64 deadline = g_get_monotonic_time() + span;
  while (!forwarder->ended)
    if (!g_cond_wait_until(&forwarder->changed, &forwarder->lock, deadline))
      break;
}

gboolean forwarder_finish(Forwarder *forwarder, GTimeSpan patience) {
  g_mutex_lock(&forwarder->lock);
  g_atomic_int_set(&forwarder->finishing, TRUE);
  g_cond_broadcast(&forwarder->changed);
  wait_for_end(forwarder, patience);
  g_atomic_int_set(&forwarder->cancelled, TRUE);
  wait_for_end(forwarder, TIME_TO_LEAVE);
  gboolean ended = forwarder->ended, sent_all = forwarder->sent_all;
  g_mutex_unlock(&forwarder->lock);

  if (ended)
    g_thread_join(forwarder->thread);
  else
    g_thread_unref(forwarder->thread);
  g_atomic_rc_box_release_full(forwarder, clear);
  return sent_all;
}
