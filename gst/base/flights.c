/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/flights.h"

struct GstClFlights {
  guint slots;
  GstClLandFunc land;
  gpointer owner;
  GThread *thread;

  GMutex lock; /* for all that follows */
  GCond has_started, has_landed;
  guint64 started, landed;
  GstFlowReturn flow;
  gboolean ending;
};

static gpointer land_in_turn(gpointer data) {
  GstClFlights *self = data;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  for (;;) {
    while (self->landed == self->started && !self->ending)
      g_cond_wait(&self->has_started, &self->lock);
    if (self->landed == self->started)
      return NULL;

    const gboolean wanted = self->flow != GST_FLOW_ERROR;
    g_mutex_unlock(&self->lock);
    const GstFlowReturn flow = self->land(self->owner, self->landed % self->slots, wanted);
    g_mutex_lock(&self->lock);
    if (wanted && flow != GST_FLOW_OK)
      self->flow = flow;
    self->landed++;
    g_cond_broadcast(&self->has_landed);
  }
}

GstClFlights *gst_cl_flights_new(guint slots, GstClLandFunc land, gpointer owner) {
  GstClFlights *self = g_new(GstClFlights, 1);
  *self = (GstClFlights){slots, land, owner};
  g_mutex_init(&self->lock);
  g_cond_init(&self->has_started);
  g_cond_init(&self->has_landed);
  if (slots > 1)
    self->thread = g_thread_new("cl-landing", land_in_turn, self);
  return self;
}

void gst_cl_flights_free(GstClFlights *self) {
  g_mutex_lock(&self->lock);
  self->ending = TRUE;
  g_cond_signal(&self->has_started);
  g_mutex_unlock(&self->lock);
  g_clear_pointer(&self->thread, g_thread_join);
  g_mutex_clear(&self->lock);
  g_cond_clear(&self->has_started);
  g_cond_clear(&self->has_landed);
  g_free(self);
}

gboolean gst_cl_flights_next_slot(GstClFlights *self, guint *slot) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  *slot = self->started % self->slots;
  return self->flow != GST_FLOW_ERROR;
}

GstFlowReturn gst_cl_flights_start(GstClFlights *self) {
  if (!self->thread)
    return self->land(self->owner, 0, TRUE);

  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->started++;
  g_cond_signal(&self->has_started);
  while (self->started - self->landed == self->slots)
    g_cond_wait(&self->has_landed, &self->lock);
  const GstFlowReturn flow = self->flow;
  self->flow = flow == GST_FLOW_ERROR ? flow : GST_FLOW_OK;
  return flow;
}

GstFlowReturn gst_cl_flights_drain(GstClFlights *self, gboolean forgiven) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  while (self->landed != self->started)
    g_cond_wait(&self->has_landed, &self->lock);
  const GstFlowReturn flow = self->flow;
  self->flow = forgiven ? GST_FLOW_OK : flow;
  return flow;
}
