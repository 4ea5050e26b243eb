/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "line/changer.h"

#include <stdatomic.h>

#include "cli.h"
#include "clinspect/clinspect.h"

struct Changer {
  Plant *plant;
  StationFunc func;
  gpointer data;
  GThreadPool *worker;
  gchar *_Atomic request;
  Station *_Atomic ready;
  _Atomic gboolean busy;
};

typedef struct {
  gchar *path;
  GstSample *recent;
  Station *old;
} Task;

/* clfixture and clabsdiff can be blind because of what is in view, which at a change of product is
 * often the old one or none, and a rule can be if too much was found. Otherwise it is the settings.
 */
static void look_for_blindness(GstSample *frame, const GstStructure *line, gpointer why) {
  const GstStructure *result = NULL;
  for (guint i = 0; line && (result = gst_cl_buffer_get_result(gst_sample_get_buffer(frame), i));
       i++)
    if (gst_structure_has_field(result, "why"))
      break;
  gboolean truncated = FALSE;
  if (!result || *(gchar **)why ||
      (gst_structure_get_boolean(result, "truncated", &truncated) && truncated) ||
      g_strv_contains((const gchar *[]){"fixture", "difference", NULL},
                      gst_structure_get_string(result, "kind")))
    return;
  *(gchar **)why = g_strdup_printf("[%s] is blind: %s", gst_structure_get_string(result, "element"),
                                   gst_structure_get_string(result, "why"));
}

static gboolean try_out(Job *job, GstSample *frame, GError **error) {
  g_autofree gchar *why = NULL;
  g_autoptr(Station) trial = station_new(job, look_for_blindness, &why, error);
  return trial && station_push(trial, frame, error) && station_drain(trial, error) &&
         (!why || cli_fail(error, "%s: %s", job->file, why));
}

/* Some faults, such as a mask of another size, show only on a frame. What the trial learns from
 * that frame must not stay, so the line gets new elements. */
static Station *prepare(Changer *self, const Task *task, GError **error) {
  g_autoptr(Job) job = job_load(task->path, error);
  if (!job || (task->recent && !try_out(job, task->recent, error)))
    return NULL;
  g_autoptr(Station) station = station_new(job, self->func, self->data, error);
  if (station && task->recent &&
      !station_set_caps(station, gst_sample_get_caps(task->recent), error))
    return NULL;
  return g_steal_pointer(&station);
}

static void work(gpointer data, gpointer changer) {
  Changer *self = changer;
  g_autofree Task *task = data;
  if (task->old) {
    station_free(task->old);
    return;
  }
  g_autoptr(GError) error = NULL;
  Station *station = prepare(self, task, &error);
  if (!station) {
    cli_say("The job was not changed: %s", error->message);
    plant_refuse_job(self->plant, error->message);
  }
  g_free(task->path);
  g_clear_pointer(&task->recent, gst_sample_unref);
  self->ready = station;
  self->busy = FALSE;
}

Changer *changer_new(Plant *plant, StationFunc func, gpointer data) {
  Changer *self = g_new(Changer, 1);
  *self = (Changer){plant, func, data, g_thread_pool_new(work, self, 1, FALSE, NULL)};
  return self;
}

void changer_stop(Changer *self) {
  g_thread_pool_free(self->worker, FALSE, TRUE);
  if (self->ready)
    station_free(self->ready);
}

void changer_free(Changer *self) {
  g_free(self->request);
  g_free(self);
}

void changer_request(const gchar *path, gpointer changer) {
  g_free(atomic_exchange(&((Changer *)changer)->request, g_strdup(path)));
}

Station *changer_poll(Changer *self, GstSample *recent) {
  if (self->busy)
    return NULL;
  if (self->ready)
    return atomic_exchange(&self->ready, NULL);
  if (self->request) {
    const Task task = {atomic_exchange(&self->request, NULL),
                       recent ? gst_sample_ref(recent) : NULL};
    self->busy = TRUE;
    g_thread_pool_push(self->worker, g_memdup2(&task, sizeof task), NULL);
  }
  return NULL;
}

void changer_dispose(Changer *self, Station *station) {
  g_thread_pool_push(self->worker, g_memdup2(&(Task){.old = station}, sizeof(Task)), NULL);
}
