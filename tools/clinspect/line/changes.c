/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changes the jobs of all views as one, between two triggers. */
#include "line/station.h"

#define POLL_INTERVAL (5 * G_TIME_SPAN_MILLISECOND)

static GstSample *ref_recent(View *view) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&view->station->lock);
  return view->recent ? gst_sample_ref(view->recent) : NULL;
}

static gboolean try_view(View *view, const JobSet *job, GstSample *frame, GError **error) {
  g_autofree gchar *lot = plant_dup_lot(view->station->options.plant, G_MAXINT64);
  gst_cl_job_set_test_lot(view->job, lot);
  return gst_cl_job_try(view->job, job->views[view->index], frame, error);
}

/* A job that was chosen before the first frame is tried on it, and gives way if that fails. */
static void try_running_job(View *view, GstSample *frame) {
  Station *self = view->station;
  g_autoptr(JobSet) job = triggers_ref_job(self->triggers);
  g_autoptr(GError) error = NULL;
  if (try_view(view, job, frame, &error) || !self->fallback || job->failure)
    return;
  job->failure = g_strdup(error->message);
  station_request_job(self->fallback, self);
}

void view_note_frame(View *view, GstSample *frame) {
  Station *self = view->station;
  g_autoptr(GstSample) before = ref_recent(view);
  g_autoptr(GMutexLocker) trying = before ? NULL : g_mutex_locker_new(&self->trying);
  if (!before)
    try_running_job(view, frame);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  g_clear_pointer(&view->recent, gst_sample_unref);
  view->recent = gst_sample_ref(frame);
}

void station_request_job(const gchar *path, gpointer station) {
  Station *self = station;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (self->changer)
    g_thread_pool_push(self->changer, g_strdup(path ? path : ""), NULL);
}

/* Until every view has changed to the running set. Preparing the next earlier would replace a job
 * that waiting triggers still need. */
static void wait_for_views(Station *self, const JobSet *running) {
  for (guint i = 0; i < self->n_views; i++)
    while (self->views[i].job_since != running->since && !self->is_over)
      g_usleep(POLL_INTERVAL);
}

/* If one view refuses its job, those that were prepared for the others stay unused: a view changes
 * only when the triggers have a set with a later `since`. */
static gboolean prepare(Station *self, const JobSet *running, JobSet *next, GError **error) {
  g_autoptr(GMutexLocker) trying = g_mutex_locker_new(&self->trying);
  gboolean is_tried = TRUE;
  for (guint i = 0; i < self->n_views; i++) {
    View *view = &self->views[i];
    g_autoptr(GstSample) recent = ref_recent(view);
    is_tried &= recent != NULL;
    if ((recent && !try_view(view, next, recent, error)) ||
        !(next->elements[i] = gst_cl_job_prepare(view->job, next->views[i],
                                                 recent ? gst_sample_get_caps(recent) : NULL,
                                                 &next->revisions[i], error)) ||
        !station_check_job(next, i, error))
      return FALSE;
  }
  if (is_tried)
    g_clear_pointer(&self->fallback, g_free);
  else if (!self->fallback)
    self->fallback = g_strdup(running->document->file);
  next->since = g_get_monotonic_time();
  triggers_set_job(self->triggers, next);
  return TRUE;
}

void station_change_job(gpointer data, gpointer station) {
  Station *self = station;
  g_autofree gchar *path = data;
  g_autoptr(JobSet) running = triggers_ref_job(self->triggers);
  g_autoptr(GError) error = NULL;
  wait_for_views(self, running);
  g_autoptr(JobSet) next =
      jobset_load_next(running, *path ? path : running->document->file, &error);
  if (!next || !prepare(self, running, next, &error))
    announce_refusal(&self->options, error->message);
}

gboolean station_check_job(const JobSet *job, guint view, GError **error) {
  return !gst_cl_job_elements_are_belt(job->elements[view]) ||
         cli_fail(error,
                  "\"%s\" follows parts on a belt, for which it needs every frame. It cannot be "
                  "triggered, or be a view.",
                  job->name);
}
