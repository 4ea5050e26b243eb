/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "setup/camera.h"

#include "cli.h"
#include "inputs/input.h"

#define SILENT_SECONDS 5
#define RETRY_PAUSE G_TIME_SPAN_SECOND

struct Camera {
  gchar *source, *folder;
  gboolean is_pictures;
  Input *input; /* the thread's; NULL while it cannot be opened */
  GThread *thread;

  GMutex lock;
  GCond changed;
  GstSample *frame;
  gchar *trouble; /* why there is none */
  gboolean is_asked, is_stopping;
};

static gboolean open_input(Camera *self, GError **error) {
  self->input = self->folder ? input_open_source(self->source, self->folder, error)
                             : input_open(self->source, error);
  if (!self->input)
    return FALSE;
  self->input->wanted = gst_caps_from_string("video/x-raw");
  self->input->paced = !self->input->is_pictures;
  self->input->timeout = SILENT_SECONDS;
  return TRUE;
}

/* Takes `frame`. A camera that has dropped out has none, so that no old one is captured. */
static void publish(Camera *self, GstSample *frame, const gchar *trouble) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  g_clear_pointer(&self->frame, gst_sample_unref);
  g_free(self->trouble);
  self->frame = frame;
  self->trouble = g_strdup(trouble);
  self->is_asked = FALSE;
  g_cond_broadcast(&self->changed);
  if (!frame && !self->is_stopping)
    g_cond_wait_until(&self->changed, &self->lock, g_get_monotonic_time() + RETRY_PAUSE);
}

static gboolean wait_for_turn(Camera *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  while (self->is_pictures && !self->is_asked && !self->is_stopping)
    g_cond_wait(&self->changed, &self->lock);
  return !self->is_stopping;
}

static gpointer read_frames(gpointer data) {
  Camera *self = data;
  for (gboolean gave_frame = FALSE; wait_for_turn(self);) {
    g_autoptr(GstSample) frame = NULL;
    g_autoptr(GError) error = NULL;
    const InputEvent event = self->input || open_input(self, &error)
                                 ? self->input->next(self->input, &frame, &error)
                                 : INPUT_FAILED;
    if (event == INPUT_FRAME)
      publish(self, g_steal_pointer(&frame), NULL);
    else if (event == INPUT_LOST || event == INPUT_FAILED || (event == INPUT_ENDED && !gave_frame))
      publish(self, NULL, error ? error->message : "The input has no pictures.");
    gave_frame = event == INPUT_FRAME || (gave_frame && event != INPUT_ENDED);
    if (event == INPUT_ENDED || event == INPUT_FAILED)
      g_clear_pointer(&self->input, input_free);
  }
  return NULL;
}

Camera *camera_open(const gchar *source, const gchar *folder, GError **error) {
  g_autoptr(Camera) self = g_new(Camera, 1);
  *self = (Camera){g_strdup(source), g_strdup(folder)};
  g_mutex_init(&self->lock);
  g_cond_init(&self->changed);
  if (!open_input(self, error))
    return NULL;
  self->is_pictures = self->input->is_pictures;
  self->thread = g_thread_new("camera", read_frames, self);
  camera_advance(self);
  return g_steal_pointer(&self);
}

void camera_free(Camera *self) {
  g_mutex_lock(&self->lock);
  self->is_stopping = TRUE;
  g_cond_broadcast(&self->changed);
  g_mutex_unlock(&self->lock);
  if (self->thread)
    g_thread_join(self->thread);
  g_clear_pointer(&self->frame, gst_sample_unref);
  g_clear_pointer(&self->input, input_free);
  g_mutex_clear(&self->lock);
  g_cond_clear(&self->changed);
  g_free(self->trouble);
  g_free(self->source);
  g_free(self->folder);
  g_free(self);
}

GstSample *camera_get_frame(Camera *self, GError **error) {
  if (!self) {
    cli_fail(error, "There is no camera. Upload pictures, or start clinspect setup with an input.");
    return NULL;
  }
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (self->frame)
    return gst_sample_ref(self->frame);
  cli_fail(error, "%s", self->trouble ? self->trouble : "Waiting for the camera.");
  return NULL;
}

gboolean camera_is_pictures(const Camera *self) {
  return self->is_pictures;
}

void camera_advance(Camera *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->is_asked = self->is_pictures;
  g_cond_broadcast(&self->changed);
  while (self->is_asked)
    g_cond_wait(&self->changed, &self->lock);
}
