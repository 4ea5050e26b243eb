/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "outlets/viewer.h"

#include "chain.h"
#include "cli.h"

#define PAGE_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

struct Viewer {
  Plant *plant;              /* NULL without a page */
  const gchar *_Atomic sink; /* NULL without a window */
  GThread *thread;
  Chain *painter, *window;
  gboolean has_complained;

  GMutex lock;
  GCond changed;
  GstSample *frame; /* the next to be shown */
  gboolean closing;
};

/* Not autovideosink: if the display does not answer, it turns to the console, and can crash. */
static const gchar *find_sink(void) {
  if (g_getenv("DISPLAY") && *g_getenv("DISPLAY"))
    return "videoscale ! ximagesink sync=false async=false";
  if (g_getenv("WAYLAND_DISPLAY") && *g_getenv("WAYLAND_DISPLAY"))
    return "videoscale ! waylandsink sync=false async=false";
  return NULL;
}

static void show(Viewer *self, GstSample *frame) {
  g_autoptr(GError) error = NULL;
  if (!self->painter)
    self->painter = chain_launch("video/x-raw,format=RGB ! cloverlay ! " CHAIN_EXIT, &error);
  g_autoptr(GstSample) painted = self->painter ? chain_process(self->painter, frame, &error) : NULL;
  if (!painted)
    g_clear_pointer(&self->painter, chain_free);
  if (!painted && self->plant && !self->has_complained)
    cli_say("The page has no picture: %s", error ? error->message : "nothing was painted.");
  self->has_complained = !painted;
  if (self->plant)
    plant_add_picture(self->plant, painted);
  if (painted && self->sink && !self->window)
    self->window = chain_launch(self->sink, &error);
  if (self->sink && (error || !chain_push(self->window, painted, &error))) {
    cli_say("The inspection goes on without a window: %s", error->message);
    g_clear_pointer(&self->window, chain_free);
    self->sink = NULL;
  }
}

static gpointer work(gpointer data) {
  Viewer *self = data;
  gint64 due = 0;
  g_mutex_lock(&self->lock);
  while (!self->closing || self->frame) {
    if (!self->frame) {
      g_cond_wait(&self->changed, &self->lock);
    } else if (self->closing || !g_cond_wait_until(&self->changed, &self->lock, due)) {
      g_autoptr(GstSample) frame = g_steal_pointer(&self->frame);
      g_mutex_unlock(&self->lock);
      due = self->sink ? 0 : g_get_monotonic_time() + PAGE_INTERVAL;
      show(self, frame);
      g_mutex_lock(&self->lock);
    }
  }
  g_mutex_unlock(&self->lock);
  return NULL;
}

Viewer *viewer_new(gboolean window, Plant *plant) {
  g_autofree Viewer *self = g_new0(Viewer, 1);
  self->sink = window ? find_sink() : NULL;
  self->plant = plant_shows_pictures(plant) ? plant : NULL;
  if (!viewer_is_open(self))
    return NULL;
  self->thread = g_thread_new("viewer", work, self);
  return g_steal_pointer(&self);
}

void viewer_free(Viewer *self) {
  g_mutex_lock(&self->lock);
  self->closing = TRUE;
  g_cond_signal(&self->changed);
  g_mutex_unlock(&self->lock);
  g_thread_join(self->thread);
  g_clear_pointer(&self->painter, chain_free);
  g_clear_pointer(&self->window, chain_free);
  g_free(self);
}

gboolean viewer_is_open(Viewer *self) {
  return self->plant || self->sink;
}

gboolean viewer_wants_frame(Viewer *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return viewer_is_open(self) && !self->frame;
}

void viewer_show(Viewer *self, GstSample *frame) {
  if (!viewer_is_open(self))
    return;
  g_mutex_lock(&self->lock);
  if (!self->frame)
    g_cond_signal(&self->changed);
  g_autoptr(GstSample) unseen = self->frame;
  self->frame = gst_sample_ref(frame);
  g_mutex_unlock(&self->lock);
}
