/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "line.h"

#include <signal.h>
#include <stdio.h>

#include "changer.h"

typedef struct {
  LineOptions options;
  Station *station;
  Changer *changer;
  GstSample *recent;
  guint64 frames;
  gint64 first_frame_time, last_frame_time;
  gboolean has_camera;
} Line;

static gint reload_wanted;

static void note_hangup(gint number) {
  g_atomic_int_set(&reload_wanted, TRUE);
}

static void announce_job(Line *line) {
  const Job *job = station_get_job(line->station);
  const gboolean is_belt =
      !line->options.input->is_pictures && station_watch_belt(line->station, output_show_belt);
  output_set_job(line->options.output, job->name, is_belt);
  plant_set_job(line->options.plant, job->name, job->folder, station_get_elements(line->station));
}

static gboolean follow_job_change(Line *line, GError **error) {
  if (g_atomic_int_exchange(&reload_wanted, FALSE))
    changer_request(station_get_job(line->station)->file, line->changer);
  Station *station = changer_poll(line->changer, line->recent);
  if (!station)
    return TRUE;
  const gboolean finished = station_drain(line->station, error);
  changer_dispose(line->changer, line->station);
  line->station = station;
  announce_job(line);
  cli_say("The job is now \"%s\".", station_get_job(station)->name);
  return finished;
}

static void end_gap(Line *line) {
  const gdouble seconds =
      (gdouble)(g_get_monotonic_time() - line->last_frame_time) / G_USEC_PER_SEC;
  cli_say("Nothing was inspected for %.1f seconds, while the camera was away.", seconds);
  output_note_gap(line->options.output, seconds);
  line->has_camera = TRUE;
}

static gboolean inspect(Line *line, GstSample *frame, GError **error) {
  const Input *input = line->options.input;
  if (!line->has_camera)
    end_gap(line);
  g_clear_pointer(&line->recent, gst_sample_unref);
  line->recent = gst_sample_ref(frame);
  if (!output_expect(line->options.output, frame, error))
    return FALSE;
  if (!station_push(line->station, frame, error)) {
    if (gst_sample_get_info(frame))
      g_prefix_error(error, "%s: ", gst_structure_get_string(gst_sample_get_info(frame), "file"));
    return FALSE;
  }

  /* On a belt, most frames have no line to show it. */
  plant_set_state(line->options.plant, PLANT_RUNNING, NULL);
  line->last_frame_time = g_get_monotonic_time();
  if (line->frames++ == 0) {
    const Job *job = station_get_job(line->station);
    g_autofree gchar *devices = station_name_devices(line->station);
    printf("Running %s\non %s. Ctrl+C stops it.\n", job->name, devices);
    line->first_frame_time = line->last_frame_time;
  }
  cli_progress("Frames", input->total > 0 ? input->done : line->frames, input->total);
  return TRUE;
}

static gboolean is_time_up(const Line *line) {
  return line->frames > 0 && !line->options.input->is_pictures &&
         g_get_monotonic_time() - line->first_frame_time > line->options.seconds * G_USEC_PER_SEC;
}

static gboolean inspect_all(Line *line, GError **error) {
  Input *input = line->options.input;
  for (;;) {
    input->stopping |= cli_interrupted() || is_time_up(line);
    input->paced = output_is_watched(line->options.output);
    if (!follow_job_change(line, error))
      return FALSE;

    g_autoptr(GstSample) frame = NULL;
    g_autoptr(GError) cause = NULL;
    switch (input->next(input, &frame, &cause)) {
    case INPUT_FRAME:
      if (!inspect(line, frame, error))
        return FALSE;
      break;
    case INPUT_IDLE:
      break;
    case INPUT_LOST:
      cli_say("The camera dropped out, and is being reopened: %s", cause->message);
      plant_set_state(line->options.plant, PLANT_NO_CAMERA, cause->message);
      line->has_camera = FALSE;
      break;
    case INPUT_ENDED:
      return station_finish(line->station, error);
    case INPUT_FAILED:
      station_finish(line->station, NULL);
      return cli_fail(error, "%s", cause->message);
    }
  }
}

static gboolean start(Line *line, GError **error) {
  const LineOptions *options = &line->options;
  if (!(line->station = station_new(options->job, output_take, options->output, error)) ||
      !plant_start(options->plant, output_get_report(options->output), changer_request,
                   line->changer, error))
    return FALSE;
  options->input->wanted = station_get_native_caps(line->station);
  announce_job(line);
  /* A triggered camera sends its first frame only when the PLC has seen that all is ready. */
  plant_set_state(options->plant, PLANT_RUNNING, NULL);
  return TRUE;
}

Status line_run(const LineOptions *options, GError **error) {
  Line line = {*options, .has_camera = TRUE};
  line.changer = changer_new(options->plant, output_take, options->output);
  cli_catch_interrupts();
  if (options->job->file)
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = note_hangup, .sa_flags = SA_RESTART}, NULL);

  g_autoptr(GError) cause = NULL;
  const gboolean started = start(&line, &cause);
  const gboolean done = started && inspect_all(&line, &cause);
  if (!line.has_camera)
    end_gap(&line);
  if (started)
    plant_set_state(options->plant, PLANT_STOPPED, done ? NULL : cause->message);
  changer_stop(line.changer);
  g_clear_pointer(&line.station, station_free);
  g_clear_pointer(&line.recent, gst_sample_unref);
  const Status status = output_close(options->output, done ? error : NULL);
  plant_free(options->plant);
  changer_free(line.changer);
  if (done)
    return status;
  g_propagate_error(error, g_steal_pointer(&cause));
  return STATUS_TROUBLE;
}
