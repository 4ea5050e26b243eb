/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "line/station.h"

#include "line/answer.h"

/* What the plant asks */

static guint64 take_trigger(guint16 number, gboolean is_from_plc, gboolean *is_taken,
                            gpointer data) {
  Station *self = data;
  Trigger *trigger = triggers_begin(self->triggers, number, is_from_plc, is_taken);
  for (guint i = 0; *is_taken && i < self->n_views; i++)
    if (self->views[i].input->trigger)
      self->views[i].input->trigger(self->views[i].input);
  return triggers_commit(self->triggers, trigger, *is_taken);
}

static gboolean is_trigger_ready(gpointer data) {
  return triggers_is_ready(((Station *)data)->triggers);
}

static guint count_backlog(gpointer data) {
  return triggers_count_backlog(((Station *)data)->triggers);
}

/* The line's state */

void station_fail(Station *self, GError *error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (self->failure)
    g_error_free(error);
  else
    self->failure = error;
}

static PlantState find_state(const View *view) {
  const gint64 busy_since = view->busy_since;
  if (!view->is_open)
    return PLANT_STARTING;
  if (view->absence)
    return PLANT_NO_CAMERA;
  return busy_since &&
                 g_get_monotonic_time() - busy_since > plant_get_stale(view->station->options.plant)
             ? PLANT_HUNG
             : PLANT_RUNNING;
}

void station_update_state(Station *self) {
  static const gchar *const hindrances[] = {[PLANT_STARTING] = "it was starting",
                                            [PLANT_NO_CAMERA] = "a camera was away",
                                            [PLANT_HUNG] = "the job was stuck on a frame"};
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  guint index = 0;
  PlantState state;
  while ((state = find_state(&self->views[index])) == PLANT_RUNNING && index + 1 < self->n_views)
    index++;
  const GStrv names = self->options.job->view_names;
  const gchar *absence = self->views[index].absence;
  g_autofree gchar *named =
      absence && names ? g_strconcat(names[index], ": ", absence, NULL) : NULL;
  triggers_set_hindrance(self->triggers, self->is_stopping ? "it was stopping" : hindrances[state]);
  plant_set_state(self->options.plant, state, named ? named : absence);
}

/* The views' jobs */

static void keep_part(GstClPart *part, gpointer view) {
  g_ptr_array_add(((View *)view)->parts, gst_cl_part_ref(part));
}

static void show_warning(const gchar *text, gpointer view) {
  cli_say("%s", text);
}

static gboolean has_raw_camera(const View *view) {
  return view->input->is_camera && !view->input->is_compressed;
}

static gboolean inspect_frame(View *view, GstSample *frame, GError **error) {
  g_clear_pointer(&view->parts, g_ptr_array_unref);
  view->parts = g_ptr_array_new_with_free_func((GDestroyNotify)gst_cl_part_unref);
  view->busy_since = g_get_monotonic_time();
  gst_cl_job_set_raw_camera(view->job, has_raw_camera(view));
  const gboolean done =
      gst_cl_job_push(view->job, frame, error) && gst_cl_job_drain(view->job, error);
  view->busy_since = 0;
  return done;
}

/* clhealth knows a frozen camera by two equal frames in a row, but the job gets only those that
 * were asked for. So if it minds repeats, it is given such a frame twice, and the second result
 * counts. */
static gboolean inspect(View *view, const JobSet *job, const Slot *slot, GError **error) {
  const gchar *repeats = gst_cl_document_get(job->views[view->index], "job", "repeated-frames");
  const gboolean minds_repeats = g_strcmp0(repeats, "unknown") == 0 ||
                                 (has_raw_camera(view) && g_strcmp0(repeats, "good") != 0);
  return (!(slot->is_repeat && minds_repeats) || inspect_frame(view, slot->frame, error)) &&
         inspect_frame(view, slot->frame, error);
}

static void offer_allocator(View *view) {
  g_autoptr(GstAllocator) allocator = gst_cl_job_query_allocator(view->job);
  if (allocator && view->input->use_allocator)
    view->input->use_allocator(view->input, allocator);
}

gpointer view_inspect(gpointer data) {
  View *view = data;
  Station *self = view->station;
  g_autoptr(GstSample) last = NULL; /* that this job has inspected, under this lot */
  g_autofree gchar *last_lot = NULL;
  g_autoptr(GError) error = NULL;
  while (!self->is_over && !error) {
    g_autoptr(JobSet) job = NULL;
    g_autoptr(Trigger) trigger = triggers_take_work(self->triggers, view->index, &job);
    if (job->since != view->job_since) {
      gst_cl_job_follow_change(view->job, job->since);
      announce_history(&self->options, job->elements[view->index], view->index);
      view->job_since = job->since;
      g_clear_pointer(&last, gst_sample_unref);
    }
    if (!trigger)
      continue;
    const Slot *slot = &trigger->slots[view->index];
    GstSample *frame = slot->frame;
    g_autofree gchar *lot = plant_dup_lot(self->options.plant, trigger->time);
    const gboolean is_lot_new = g_strcmp0(lot, last_lot) != 0;
    const gboolean is_first = !last;
    if (is_lot_new || (is_first && lot))
      gst_cl_job_set_lot(view->job, lot);
    const gchar *why = job->failure;
    if (!why && (frame != last || is_lot_new) && !inspect(view, job, slot, &error))
      why = error->message;
    else if (!why && view->parts->len == 0)
      why = "The job found no part in the frame.";
    triggers_finish(self->triggers, trigger, view->index, view->parts, why);
    if (is_first && !why)
      offer_allocator(view);
    g_clear_pointer(&last, gst_sample_unref);
    last = gst_sample_ref(frame);
    g_free(last_lot);
    last_lot = g_steal_pointer(&lot);
  }
  if (error || !gst_cl_job_finish(view->job, &error))
    station_fail(self, g_steal_pointer(&error));
  return NULL;
}

/* The main thread */

static void begin_job(Station *self, const JobSet *job) {
  for (guint i = 0; i < self->n_views; i++)
    announce_revision(&self->options, job->revisions[i], job->elements[i]);
  announce_job(&self->options, job->document, job->elements[0], FALSE);
}

static gboolean has_failed(Station *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return self->failure != NULL;
}

static void answer_all(Station *self) {
  const InspectionOptions *options = &self->options;
  g_autoptr(JobSet) announced = jobset_ref(options->job);
  gint64 began = 0;
  for (guint64 count = 0;;) {
    if (announce_hangup(announced->document))
      station_request_job(NULL, self);
    const gboolean is_first = !began && triggers_is_ready(self->triggers);
    if (is_first) {
      announce_start(announced->name, announced->elements[0]);
      output_begin_frame(options->output, NULL); /* A line that is never triggered is no fault. */
      began = g_get_monotonic_time();
    }
    const gboolean is_failing = has_failed(self);
    self->is_stopping |= is_failing || self->has_input_ended || cli_interrupted() ||
                         (began && options->is_triggered &&
                          g_get_monotonic_time() - began > options->seconds * G_USEC_PER_SEC);
    station_update_state(self);
    if (is_failing)
      triggers_abandon(self->triggers, "The run ended before the part was inspected.");
    if (self->is_stopping && triggers_close(self->triggers))
      return;

    g_autoptr(JobSet) job = NULL;
    g_autoptr(Trigger) trigger = triggers_take_done(self->triggers, &job);
    if (job != announced) {
      begin_job(self, job);
      cli_say("The job is now \"%s\".", job->name);
      if (announced->failure)
        announce_refusal(options, announced->failure);
      jobset_unref(announced);
      announced = jobset_ref(job);
    }
    GError *error = NULL;
    if (trigger && !output_begin_frame(options->output, &error))
      station_fail(self, error);
    if (trigger) {
      station_update_state(self);
      answer_trigger(trigger, options->output, options->plant);
      cli_progress("Parts", ++count, 0);
    }
  }
}

static gboolean build_jobs(Station *self, GError **error) {
  JobSet *job = self->options.job;
  const GstClJobCallbacks callbacks = {.part = keep_part, .warning = show_warning};
  for (guint i = 0; i < self->n_views; i++) {
    View *view = &self->views[i];
    *view = (View){self, i, self->options.inputs[i]};
    if (!(view->job = gst_cl_job_new_beside(i > 0 ? self->views[i - 1].job : NULL, job->views[i],
                                            &callbacks, view, error)))
      return FALSE;
    job->elements[i] = gst_object_ref(gst_cl_job_get_elements(view->job));
    job->revisions[i] = g_strdup(gst_cl_job_get_revision(view->job));
    announce_history(&self->options, job->elements[i], i);
    view->input->wanted = gst_cl_job_query_native_caps(view->job);
    if (!station_check_job(job, i, error))
      return FALSE;
  }
  return TRUE;
}

static void run_threads(Station *self) {
  const gboolean has_files = self->views[0].input->is_file;
  for (guint i = 0; i < self->n_views; i++) {
    View *view = &self->views[i];
    view->worker = g_thread_new("job", view_inspect, view);
    if (!has_files)
      view->reader = g_thread_new("camera", view_read_camera, view);
    else if (i == 0)
      view->reader = g_thread_new("files", station_read_files, self);
  }
  answer_all(self);
  self->is_over = TRUE;
  for (guint i = 0; i < self->n_views; i++) {
    g_clear_pointer(&self->views[i].reader, g_thread_join);
    g_thread_join(self->views[i].worker);
  }
  if (!self->failure && self->options.strict && has_files && cli_interrupted())
    cli_fail(&self->failure, "Interrupted, so the rest of the input was not inspected.");
}

ExitStatus triggered_run(const InspectionOptions *options, GError **error) {
  Parts *parts = output_get_parts(options->output);
  Station self = {
      *options, triggers_new(options->job, (GTimeSpan)(options->deadline * G_USEC_PER_SEC), parts),
      options->job->n_views};
  const PlantRequests requests = {station_request_job, options->is_triggered ? take_trigger : NULL,
                                  is_trigger_ready, count_backlog, &self};
  cli_catch_interrupts();
  self.changer = g_thread_pool_new_full(station_change_job, &self, g_free, 1, FALSE, NULL);
  const gboolean started = build_jobs(&self, &self.failure) &&
                           plant_start(options->plant, output_get_report(options->output), parts,
                                       &requests, &self.failure);
  if (started) {
    plant_set_views(options->plant, options->job->view_names);
    begin_job(&self, options->job);
    run_threads(&self);
    plant_set_state(options->plant, PLANT_STOPPED, self.failure ? self.failure->message : NULL);
  }
  self.is_over = TRUE;
  g_mutex_lock(&self.lock);
  GThreadPool *changer = g_steal_pointer(&self.changer);
  g_mutex_unlock(&self.lock);
  g_thread_pool_free(changer, TRUE, TRUE);

  const ExitStatus status = inspection_end(options, self.failure, error);
  for (guint i = 0; i < self.n_views; i++) {
    View *view = &self.views[i];
    g_clear_object(&view->job);
    g_clear_pointer(&view->recent, gst_sample_unref);
    g_clear_pointer(&view->parts, g_ptr_array_unref);
    g_free(view->absence);
  }
  triggers_free(self.triggers);
  g_free(self.fallback);
  return status;
}
