/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "line/inspection.h"

#include <signal.h>
#include <stdio.h>

#include "line/changer.h"

typedef struct {
  InspectionOptions options;
  Station *station;
  Changer *changer;
  GstSample *recent;
  guint64 frames;
  gint64 first_frame_time, last_frame_time;
  gboolean has_camera;
} Inspection;

static gint reload_wanted;

static void note_hangup(gint number) {
  g_atomic_int_set(&reload_wanted, TRUE);
}

static void announce_job(Inspection *self) {
  const Job *job = station_get_job(self->station);
  const gboolean is_belt =
      !self->options.input->is_pictures && station_watch_belt(self->station, output_show_belt);
  output_set_job(self->options.output, job->name, is_belt);
  /* A job has its number from the name that it was asked for by, or else from where that leads. */
  g_autofree gchar *given = job->file ? g_path_get_dirname(job->file) : NULL;
  g_autofree gchar *name = given ? g_path_get_basename(given) : NULL;
  plant_set_job(self->options.plant, job->name,
                name && g_ascii_isdigit(*name) ? given : job->folder,
                station_get_elements(self->station));
}

static gboolean follow_job_change(Inspection *self, GError **error) {
  if (g_atomic_int_exchange(&reload_wanted, FALSE))
    changer_request(station_get_job(self->station)->file, self->changer);
  Station *station = changer_poll(self->changer, self->recent);
  if (!station)
    return TRUE;
  const gboolean finished = station_drain(self->station, error);
  changer_dispose(self->changer, self->station);
  self->station = station;
  announce_job(self);
  cli_say("The job is now \"%s\".", station_get_job(station)->name);
  return finished;
}

static void end_gap(Inspection *self) {
  const gdouble seconds =
      (gdouble)(g_get_monotonic_time() - self->last_frame_time) / G_USEC_PER_SEC;
  cli_say("Nothing was inspected for %.1f seconds, while the camera was away.", seconds);
  output_note_gap(self->options.output, seconds);
  self->has_camera = TRUE;
}

static gboolean inspect(Inspection *self, GstSample *frame, GError **error) {
  const Input *input = self->options.input;
  if (!self->has_camera)
    end_gap(self);
  g_clear_pointer(&self->recent, gst_sample_unref);
  self->recent = gst_sample_ref(frame);
  if (!output_expect(self->options.output, frame, error))
    return FALSE;
  if (!station_push(self->station, frame, error)) {
    if (gst_sample_get_info(frame))
      g_prefix_error(error, "%s: ", gst_structure_get_string(gst_sample_get_info(frame), "file"));
    return FALSE;
  }

  /* On a belt, most frames have no line to show it. */
  plant_set_state(self->options.plant, PLANT_RUNNING, NULL);
  self->last_frame_time = g_get_monotonic_time();
  if (self->frames++ == 0) {
    const Job *job = station_get_job(self->station);
    g_autofree gchar *devices = station_name_devices(self->station);
    printf("Running %s\non %s. Ctrl+C stops it.\n", job->name, devices);
    self->first_frame_time = self->last_frame_time;
  }
  cli_progress("Frames", input->total > 0 ? input->done : self->frames, input->total);
  return TRUE;
}

static gboolean is_time_up(const Inspection *self) {
  return self->frames > 0 && !self->options.input->is_pictures &&
         g_get_monotonic_time() - self->first_frame_time > self->options.seconds * G_USEC_PER_SEC;
}

static gboolean inspect_all(Inspection *self, GError **error) {
  Input *input = self->options.input;
  for (;;) {
    input->stopping |= cli_interrupted() || is_time_up(self);
    input->paced = output_is_watched(self->options.output);
    if (!follow_job_change(self, error))
      return FALSE;

    g_autoptr(GstSample) frame = NULL;
    g_autoptr(GError) cause = NULL;
    switch (input->next(input, &frame, &cause)) {
    case INPUT_FRAME:
      if (!inspect(self, frame, error))
        return FALSE;
      break;
    case INPUT_IDLE:
    case INPUT_UNREADABLE:
      break;
    case INPUT_OPENED:
      /* A triggered camera sends a frame only when the PLC has seen that all is ready. */
      plant_set_state(self->options.plant, PLANT_RUNNING, NULL);
      break;
    case INPUT_LOST:
      cli_say("The camera dropped out, and is being reopened: %s", cause->message);
      plant_set_state(self->options.plant, PLANT_NO_CAMERA, cause->message);
      self->has_camera = FALSE;
      break;
    case INPUT_ENDED:
      return station_finish(self->station, error) &&
             (!self->options.strict || !input->is_file || !cli_interrupted() ||
              cli_fail(error, "Interrupted, so the rest of the input was not inspected."));
    case INPUT_FAILED:
      station_finish(self->station, NULL);
      return cli_fail(error, "%s", cause->message);
    }
  }
}

static gboolean start(Inspection *self, GError **error) {
  const InspectionOptions *options = &self->options;
  if (!(self->station = station_new(options->job, output_take, options->output, error)) ||
      !plant_start(options->plant, output_get_report(options->output), changer_request,
                   self->changer, error))
    return FALSE;
  options->input->wanted = station_get_native_caps(self->station);
  announce_job(self);
  return TRUE;
}

ExitStatus inspection_run(const InspectionOptions *options, GError **error) {
  Inspection self = {*options, .has_camera = TRUE};
  self.changer = changer_new(options->plant, output_take, options->output);
  cli_catch_interrupts();
  if (options->job->file)
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = note_hangup, .sa_flags = SA_RESTART}, NULL);

  g_autoptr(GError) cause = NULL;
  const gboolean started = start(&self, &cause);
  const gboolean done = started && inspect_all(&self, &cause);
  if (!self.has_camera)
    end_gap(&self);
  if (started)
    plant_set_state(options->plant, PLANT_STOPPED, done ? NULL : cause->message);
  changer_stop(self.changer);
  g_clear_pointer(&self.station, station_free);
  g_clear_pointer(&self.recent, gst_sample_unref);
  const ExitStatus status = output_close(options->output, done ? error : NULL);
  plant_free(options->plant);
  changer_free(self.changer);
  if (done)
    return status;
  g_propagate_error(error, g_steal_pointer(&cause));
  return STATUS_TROUBLE;
}
