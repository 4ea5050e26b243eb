/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/output.h"

#include <stdio.h>

#include "outlets/montage.h"
#include "outlets/viewer.h"
#include "results/outage.h"
#include "store/folder.h"
#include "store/journal.h"
#include "store/recorder.h"
#include "store/tally.h"

/* Drawing a belt for people to watch takes at most one part in so many of the job's time. */
#define MONTAGE_SHARE 10

struct Output {
  Input *input;
  Plant *plant;
  Folder *folder;
  Evidence *evidence;
  Journal *journal;
  Recorder *recorder; /* or NULL */
  Viewer *viewer;     /* or NULL */

  GMutex lock; /* frames may come out on another thread than they go in */
  Montage montage;
  gint64 montage_due;
  gboolean is_belt;
  gdouble gap;
  gchar *lot;
  GStrv values;
  guint64 last_part;
  Tally tally;
  GError *failure; /* of the belt's picture */
};

Output *output_open(const OutputOptions *options, Input *input, Plant *plant, GError **error) {
  Folder *folder = folder_open(options->folder, options->append, error);
  if (!folder)
    return NULL;
  Output *self = g_new(Output, 1);
  *self = (Output){input, plant, folder, evidence_new(folder->path, folder->parts, options),
                   .last_part = parts_get_last(folder->parts)};
  self->journal =
      journal_new(folder, self->evidence, plant, plant_is_told(plant) || !input->is_file);
  if (options->keep_annotated && !input->is_pictures)
    self->recorder = recorder_new(folder->path);
  self->viewer = options->window ? viewer_new() : NULL;
  return self;
}

/* Ends every thread. The first error counts. */
static void finish(Output *self) {
  g_clear_pointer(&self->viewer, viewer_free);
  if (!self->journal)
    return;
  journal_close(g_steal_pointer(&self->journal), self->failure ? NULL : &self->failure);
  evidence_close(g_steal_pointer(&self->evidence), self->failure ? NULL : &self->failure);
  if (self->recorder)
    recorder_finish(self->recorder, self->failure ? NULL : &self->failure);
}

void output_free(Output *self) {
  finish(self);
  g_clear_pointer(&self->recorder, recorder_free);
  montage_clear(&self->montage);
  folder_close(self->folder);
  g_clear_error(&self->failure);
  g_free(self->lot);
  g_strfreev(self->values);
  g_free(self);
}

const gchar *output_get_report(Output *self) {
  return self->folder->report_path;
}

Parts *output_get_parts(Output *self) {
  return self->folder->parts;
}

gboolean output_is_watched(Output *self) {
  return plant_shows_pictures(self->plant) || (self->viewer && viewer_is_open(self->viewer));
}

void output_begin_job(Output *self, const GstClDocument *job, gboolean is_belt) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  journal_flush(self->journal);
  montage_clear(&self->montage);
  self->is_belt = is_belt;
  g_strfreev(self->values);
  self->values = gst_cl_document_dup_list(job, "values");
}

void output_set_lot(Output *self, const gchar *lot) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  g_free(self->lot);
  self->lot = g_strdup(lot);
}

void output_note_gap(Output *self, gdouble seconds) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->gap += seconds;
  self->tally.gaps++;
}

gboolean output_begin_frame(Output *self, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->tally.frames++;
  return journal_check(self->journal, error) &&
         (!self->recorder || recorder_check(self->recorder, error)) &&
         (!self->failure || cli_fail(error, "%s", self->failure->message));
}

/* A file loses nothing by waiting for the encoders. A camera would lose frames, and a PLC time. */
static gboolean may_wait(const Output *self) {
  return self->input->is_file || !(self->input->is_camera || plant_is_told(self->plant));
}

/* Takes `record`. Frames are numbered by the run, since each job's clreport starts at 0. */
static void add_record(Output *self, Record *record, Frames frames) {
  record->part = ++self->last_part;
  record->gap = self->gap;
  self->gap = 0;
  gst_cl_fields_set(record->line, GST_CL_FIELD("frame"), G_TYPE_UINT64, self->tally.lines, NULL);
  if (self->lot)
    gst_structure_set(record->line, "lot", G_TYPE_STRING, self->lot, NULL);
  record->plc_job = plant_get_job_number(self->plant);
  record_pick_values(record, self->values);
  tally_add(&self->tally, record);
  journal_add(self->journal, record, evidence_hold(self->evidence, record, frames, may_wait(self)));
}

static void show(Output *self, GstSample *frame) {
  plant_add_picture(self->plant, 0, frame);
  if (self->viewer)
    viewer_show(self->viewer, frame);
  if (self->recorder)
    recorder_add(self->recorder, frame, may_wait(self));
}

/* clhealth has a result only on a frame that shows a fault of the camera or the lamp. */
const gchar *output_find_outage(GstBuffer *frame) {
  const GstStructure *result;
  for (guint i = 0; (result = gst_cl_buffer_get_result(frame, i)); i++)
    if (g_strcmp0(gst_structure_get_string(result, "kind"), "health") == 0)
      return gst_structure_get_string(result, "why");
  return gst_cl_buffer_get_outage(frame);
}

void output_add_part(Output *self, GstSample *frame, GstSample *original,
                     const GstStructure *line) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  GstBuffer *buffer = gst_sample_get_buffer(frame);
  const GstClVerdict verdict = gst_cl_buffer_get_verdict(buffer);
  plant_set_outage(self->plant, verdict == GST_CL_VERDICT_PASS ? NULL : output_find_outage(buffer));
  add_record(self, record_new(verdict, gst_structure_copy(line), original),
             (Frames){frame, original});
  if (!self->is_belt)
    show(self, frame);
  else if (self->recorder || output_is_watched(self))
    montage_add_part(&self->montage, frame);
}

void output_add_record(Output *self, Record *record, Frames frames) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  add_record(self, record, frames);
}

void output_show(Output *self, guint view, GstSample *frame) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (view == 0)
    show(self, frame);
  else
    plant_add_picture(self->plant, view, frame);
}

void output_add_unjudged(Output *self, GstClJob *job, GstSample *input, const gchar *why) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  Record *record = record_new_unjudged(why, input);
  gst_structure_set(record->line, "job", G_TYPE_STRING, gst_cl_job_get_name(job), "revision",
                    G_TYPE_STRING, gst_cl_job_get_revision(job), NULL);
  add_record(self, record, (Frames){0});
}

void output_add_no_part(Output *self, const gchar *outage) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->tally.withheld++;
  plant_set_outage(self->plant, outage);
}

void output_add_belt_frame(Output *self, GstSample *frame) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  const gint64 now = g_get_monotonic_time();
  if (self->failure || !(self->recorder || (output_is_watched(self) && now >= self->montage_due)))
    return;
  g_autoptr(GstSample) composed = montage_compose(&self->montage, frame, &self->failure);
  if (composed)
    show(self, composed);
  self->montage_due = now + MONTAGE_SHARE * (g_get_monotonic_time() - now);
}

static void print_folder(const Output *self, const gchar *title, const gchar *name) {
  g_autofree gchar *path = g_build_filename(self->folder->path, name, NULL);
  if (g_file_test(path, G_FILE_TEST_IS_DIR))
    printf("%s: %s\n", title, path);
}

ExitStatus output_close(Output *self, GError **error) {
  finish(self);
  self->tally.unreadable = self->input->unreadable;
  if (self->tally.lines + self->tally.withheld > 0) {
    tally_print(&self->tally, self->is_belt);
    printf("Results: %s\n", self->folder->report_path);
    if (self->recorder && recorder_get_path(self->recorder))
      printf("Annotated: %s\n", recorder_get_path(self->recorder));
    print_folder(self, "Annotated", "annotated");
    print_folder(self, "Rejects", "rejects");
    print_folder(self, "Originals", "originals");
  }
  if (!self->failure)
    return tally_judge(&self->tally, error);
  g_propagate_error(error, g_steal_pointer(&self->failure));
  return STATUS_TROUBLE;
}
