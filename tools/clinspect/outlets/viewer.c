/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "outlets/viewer.h"

#include <stdatomic.h>

#include "chain.h"
#include "cli.h"

#define PAINT "video/x-raw,format=BGRx ! cloverlay ! videoconvert ! videoscale ! "

struct Viewer {
  const gchar *elements;
  GThreadPool *thread;
  Chain *window;
  GstSample *_Atomic next; /* a task is queued whenever this is set */
  _Atomic gboolean is_open;
};

/* Not autovideosink: if the display does not answer, it turns to the console, and can crash. */
static const gchar *find_elements(void) {
  if (g_getenv("DISPLAY") && *g_getenv("DISPLAY"))
    return PAINT "ximagesink sync=false async=false";
  if (g_getenv("WAYLAND_DISPLAY") && *g_getenv("WAYLAND_DISPLAY"))
    return PAINT "waylandsink sync=false async=false";
  return NULL;
}

static void show_next(gpointer viewer, gpointer unused) {
  Viewer *self = viewer;
  g_autoptr(GstSample) frame = atomic_exchange(&self->next, NULL);
  g_autoptr(GError) error = NULL;
  if (!self->is_open || ((self->window || (self->window = chain_launch(self->elements, &error))) &&
                         chain_push(self->window, frame, &error)))
    return;
  cli_say("The inspection goes on without a window: %s", error->message);
  g_clear_pointer(&self->window, chain_free);
  self->is_open = FALSE;
}

Viewer *viewer_new(void) {
  if (!find_elements())
    return NULL;
  Viewer *self = g_new(Viewer, 1);
  *self =
      (Viewer){find_elements(), g_thread_pool_new(show_next, NULL, 1, TRUE, NULL), .is_open = TRUE};
  return self;
}

void viewer_free(Viewer *self) {
  g_thread_pool_free(self->thread, FALSE, TRUE);
  g_clear_pointer(&self->window, chain_free);
  g_free(self);
}

gboolean viewer_is_open(Viewer *self) {
  return self->is_open;
}

void viewer_show(Viewer *self, GstSample *frame) {
  g_autoptr(GstSample) unseen = atomic_exchange(&self->next, gst_sample_ref(frame));
  if (!unseen)
    g_thread_pool_push(self->thread, self, NULL);
}
