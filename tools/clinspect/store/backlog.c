/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/backlog.h"

#include <sys/resource.h>
#include <unistd.h>

#define RESULTS_BYTES 8192 /* a generous guess at what comes with the pixels */
#define LOWEST_PRIORITY 19

static gsize size_of(GstSample *frame) {
  return gst_buffer_get_size(gst_sample_get_buffer(frame)) + RESULTS_BYTES;
}

gboolean backlog_enter(Backlog *self, GstSample *frame, gsize limit, gboolean wait) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  while (wait && self->bytes >= limit)
    g_cond_wait(&self->shrunk, &self->lock);
  if (self->bytes >= limit)
    return FALSE;
  self->bytes += size_of(frame);
  return TRUE;
}

void backlog_leave(Backlog *self, GstSample *frame) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->bytes -= size_of(frame);
  g_cond_broadcast(&self->shrunk);
}

/* On Linux each thread has a priority of its own. */
void backlog_lower_priority(void) {
  setpriority(PRIO_PROCESS, gettid(),
              MIN(getpriority(PRIO_PROCESS, getpid()) + 10, LOWEST_PRIORITY));
}
