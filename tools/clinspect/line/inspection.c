/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "line/inspection.h"

#include <stdio.h>

#include "job/job.h"

typedef struct {
  InspectionOptions options;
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
  if (!self->options.input->is_pictures)
    output_add_belt_frame(self->options.output, frame);
}

static void give_lot(const GValue *item, gpointer lot) {
  GObject *element = g_value_get_object(item);
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "lot"))
    g_object_set(element, "lot", lot, NULL);
}

static void announce_lot(Inspection *self) {
  g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(gst_cl_job_get_elements(self->job));
  gst_iterator_foreach(elements, give_lot, self->lot);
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

static void announce_job(Inspection *self) {
  const GstClDocument *document = gst_cl_job_get_document(self->job);
  const gchar *name = gst_cl_job_get_name(self->job);
  self->is_job_new = TRUE;
  if (self->lot)
    announce_lot(self);
  output_begin_job(self->options.output,
                   !self->options.input->is_pictures && gst_cl_job_is_belt(self->job));
  /* A job has its number from the name that it was asked for by, or else from where that leads. */
  g_autofree gchar *given = document->file ? g_path_get_dirname(document->file) : NULL;
  g_autofree gchar *last = given ? g_path_get_basename(given) : NULL;
  plant_set_job(self->options.plant, name,
                !given || g_ascii_isdigit(*last) ? given : document->folder,
                gst_cl_job_get_elements(self->job));
}

static void note_change(gpointer data) {
  Inspection *self = data;
  announce_job(self);
  cli_say("The job is now \"%s\".", gst_cl_job_get_name(self->job));
}

static void note_refusal(const gchar *why, gpointer data) {
  const Inspection *self = data;
  cli_say("The job was not changed: %s", why);
  plant_refuse_job(self->options.plant, why);
}

static void show_warning(const gchar *text, gpointer data) {
  cli_say("%s", text);
}

/* Changes of job */

static void request_change(const gchar *folder, gpointer data) {
  Inspection *self = data;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->job_lock);
  if (self->job)
    gst_cl_job_request_change(self->job, folder);
}

static guint count_backlog(gpointer data) {
  return ((Inspection *)data)->options.input->waiting;
}

static void follow_hangup(Inspection *self) {
  if (!cli_take_hangup())
    return;
  if (gst_cl_job_get_document(self->job)->file)
    gst_cl_job_request_change(self->job, NULL);
  else
    cli_say("SIGHUP loads a job's folder again, but this run has none. It goes on.");
}

/* Frames */

static void add_device(const GValue *item, gpointer names) {
  GObject *element = g_value_get_object(item);
  gchar *name = NULL;
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "active-storage"))
    g_object_get(element, "device-name", &name, NULL);
  if (name)
    g_hash_table_add(names, name);
}

static void greet(GstClJob *job) {
  g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(gst_cl_job_get_elements(job));
  gst_iterator_foreach(elements, add_device, names);
  g_autofree gpointer *list = g_hash_table_get_keys_as_array(names, NULL);
  g_autofree gchar *devices = *list ? g_strjoinv(" and ", (gchar **)list) : g_strdup("no device");
  printf("Running %s\non %s. Ctrl+C stops it.\n", gst_cl_job_get_name(job), devices);
}

static void end_gap(Inspection *self) {
  const gdouble seconds =
      (gdouble)(g_get_monotonic_time() - self->last_frame_time) / G_USEC_PER_SEC;
  cli_say("Nothing was inspected for %.1f seconds, while the camera was away.", seconds);
  output_note_gap(self->options.output, seconds);
  self->has_camera = TRUE;
}

static gboolean inspect(Inspection *self, GstSample *frame, GError **error) {
  Input *input = self->options.input;
  if (!self->has_camera)
    end_gap(self);
  const gint64 captured = g_get_monotonic_time() - record_get_age(frame);
  gst_cl_job_follow_change(self->job, captured);
  gst_cl_job_set_raw_camera(self->job, input->is_camera && !input->is_compressed);
  if (!follow_lot(self, captured, error) || !output_begin_frame(self->options.output, error))
    return FALSE;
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
    greet(self->job);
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
    follow_hangup(self);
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
  if (!(self->job = gst_cl_job_new(options->job, &callbacks, self, error)) ||
      !plant_start(options->plant, output_get_report(options->output),
                   output_get_parts(options->output),
                   &(PlantRequests){request_change, NULL, count_backlog, self}, error))
    return FALSE;
  options->input->wanted = gst_cl_job_query_native_caps(self->job);
  announce_job(self);
  return TRUE;
}

ExitStatus inspection_run(const InspectionOptions *options, GError **error) {
  Inspection self = {*options, .has_camera = TRUE};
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
  const ExitStatus status = output_close(options->output, done ? error : NULL);
  plant_free(options->plant);
  g_free(self.lot);
  if (done)
    return status;
  g_propagate_error(error, g_steal_pointer(&cause));
  return STATUS_TROUBLE;
}
