/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "line/inspection.h"

#include "job/job.h"
#include "line/announce.h"
#include "sources/capturetime.h"

typedef struct {
  InspectionOptions options;
  Input *input;
  GstClJob *job;
  GMutex job_lock; /* the plant's threads can ask for a change while the job is being freed */
  guint64 frames;
  gint64 first_frame_time, last_frame_time;
  gboolean has_camera;
  gboolean is_job_new; /* it has had no frame */
  gchar *lot;
} Inspection;

/* What the job tells */

static void take_part(GstClPart *part, gpointer data) {
  const Inspection *self = data;
  output_add_part(self->options.output, gst_cl_part_get_frame(part), gst_cl_part_get_original(part),
                  gst_cl_part_get_line(part));
}

static void take_no_part(GstSample *original, const gchar *outage, gpointer data) {
  const Inspection *self = data;
  output_add_no_part(self->options.output, outage);
}

static void show_belt(GstSample *frame, gpointer data) {
  const Inspection *self = data;
  if (!self->input->is_pictures)
    output_add_belt_frame(self->options.output, frame);
}

static void announce_lot(Inspection *self) {
  gst_cl_job_set_lot(self->job, self->lot);
  output_set_lot(self->options.output, self->lot);
}

static gboolean follow_lot(Inspection *self, gint64 captured, GError **error) {
  g_autofree gchar *lot = plant_dup_lot(self->options.plant, captured);
  if (g_strcmp0(lot, self->lot) == 0)
    return TRUE;
  if (self->frames > 0 && !gst_cl_job_drain(self->job, error))
    return FALSE;
  g_free(self->lot);
  self->lot = g_steal_pointer(&lot);
  announce_lot(self);
  return TRUE;
}

static void begin_job(Inspection *self) {
  GstBin *elements = gst_cl_job_get_elements(self->job);
  self->is_job_new = TRUE;
  announce_revision(&self->options, gst_cl_job_get_revision(self->job), elements);
  announce_history(&self->options, elements, 0);
  announce_job(&self->options, gst_cl_job_get_document(self->job), elements,
               !self->input->is_pictures && gst_cl_job_is_belt(self->job));
  if (self->lot)
    announce_lot(self);
}

static void note_change(gpointer data) {
  Inspection *self = data;
  begin_job(self);
  cli_say("The job is now \"%s\".", gst_cl_job_get_name(self->job));
}

static void note_refusal(const gchar *why, gpointer data) {
  announce_refusal(&((Inspection *)data)->options, why);
}

static void show_warning(const gchar *text, gpointer data) {
  cli_say("%s", text);
}

/* Changes of job */

static void request_change(const gchar *folder, gpointer data) {
  Inspection *self = data;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->job_lock);
  if (!self->job)
    return;
  g_autofree gchar *lot = plant_dup_lot(self->options.plant, G_MAXINT64);
  gst_cl_job_set_test_lot(self->job, lot);
  gst_cl_job_request_change(self->job, folder);
}

static guint count_backlog(gpointer data) {
  return ((Inspection *)data)->input->waiting;
}

/* Frames */

static void end_gap(Inspection *self) {
  announce_gap(&self->options, self->last_frame_time);
  self->has_camera = TRUE;
}

static gboolean inspect(Inspection *self, GstSample *frame, GError **error) {
  Input *input = self->input;
  if (!self->has_camera)
    end_gap(self);
  const gint64 captured = gst_cl_capture_get_time(gst_sample_get_buffer(frame));
  gst_cl_job_follow_change(self->job, captured);
  gst_cl_job_set_raw_camera(self->job, input->is_camera && !input->is_compressed);
  if (!follow_lot(self, captured, error) || !output_begin_frame(self->options.output, error))
    return FALSE;
  plant_begin_frame(self->options.plant);
  if (!gst_cl_job_push(self->job, frame, error)) {
    if (gst_sample_get_info(frame))
      g_prefix_error(error, "%s: ", gst_structure_get_string(gst_sample_get_info(frame), "file"));
    return FALSE;
  }
  if (self->is_job_new && input->use_allocator) {
    g_autoptr(GstAllocator) allocator = gst_cl_job_query_allocator(self->job);
    if (allocator)
      input->use_allocator(input, allocator);
  }
  self->is_job_new = FALSE;

  /* On a belt, most frames have no line to show it. */
  plant_set_state(self->options.plant, PLANT_RUNNING, NULL);
  self->last_frame_time = g_get_monotonic_time();
  if (self->frames++ == 0) {
    announce_start(gst_cl_job_get_name(self->job), gst_cl_job_get_elements(self->job));
    self->first_frame_time = self->last_frame_time;
  }
  cli_progress("Frames", input->total > 0 ? input->done : self->frames, input->total);
  return TRUE;
}

static gboolean is_time_up(const Inspection *self) {
  return self->frames > 0 && !self->input->is_pictures &&
         g_get_monotonic_time() - self->first_frame_time > self->options.seconds * G_USEC_PER_SEC;
}

static gboolean inspect_all(Inspection *self, GError **error) {
  Input *input = self->input;
  for (;;) {
    input->stopping |= cli_interrupted() || is_time_up(self);
    input->paced = output_is_watched(self->options.output);
    if (announce_hangup(gst_cl_job_get_document(self->job)))
      request_change(NULL, self);
    const gint64 asked = g_get_monotonic_time();

    g_autoptr(GstSample) frame = NULL;
    g_autoptr(GError) cause = NULL;
    switch (input->next(input, &frame, &cause)) {
    case INPUT_FRAME:
      if (!inspect(self, frame, error))
        return FALSE;
      break;
    case INPUT_IDLE:
      gst_cl_job_follow_change(self->job, asked);
      break;
    case INPUT_UNREADABLE:
      if (!gst_cl_job_drain(self->job, error) || !follow_lot(self, asked, error))
        return FALSE;
      output_add_unjudged(self->options.output, self->job, frame, cause->message);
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
      return gst_cl_job_finish(self->job, error) &&
             (!self->options.strict || !input->is_file || !cli_interrupted() ||
              cli_fail(error, "Interrupted, so the rest of the input was not inspected."));
    case INPUT_FAILED:
      gst_cl_job_finish(self->job, NULL);
      return cli_fail(error, "%s", cause->message);
    }
  }
}

static gboolean start(Inspection *self, GError **error) {
  const InspectionOptions *options = &self->options;
  const GstClJobCallbacks callbacks = {take_part,   take_no_part, show_belt,
                                       note_change, note_refusal, show_warning};
  if (!(self->job = gst_cl_job_new(options->job->document, &callbacks, self, error)) ||
      !plant_start(options->plant, output_get_report(options->output),
                   output_get_parts(options->output),
                   &(PlantRequests){request_change, NULL, NULL, count_backlog, self}, error))
    return FALSE;
  self->input->wanted = gst_cl_job_query_native_caps(self->job);
  begin_job(self);
  return TRUE;
}

ExitStatus inspection_run(const InspectionOptions *options, GError **error) {
  Inspection self = {*options, options->inputs[0], .has_camera = TRUE};
  cli_catch_interrupts();

  g_autoptr(GError) cause = NULL;
  const gboolean started = start(&self, &cause);
  const gboolean done = started && inspect_all(&self, &cause);
  if (!self.has_camera)
    end_gap(&self);
  if (started)
    plant_set_state(options->plant, PLANT_STOPPED, done ? NULL : cause->message);
  g_mutex_lock(&self.job_lock);
  GstClJob *job = g_steal_pointer(&self.job);
  g_mutex_unlock(&self.job_lock);
  g_clear_object(&job);
  const ExitStatus status = inspection_end(options, g_steal_pointer(&cause), error);
  g_free(self.lot);
  return status;
}

ExitStatus inspection_end(const InspectionOptions *options, GError *cause, GError **error) {
  const ExitStatus status = output_close(options->output, cause ? NULL : error);
  plant_free(options->plant);
  if (!cause)
    return status;
  g_propagate_error(error, cause);
  return STATUS_TROUBLE;
}
