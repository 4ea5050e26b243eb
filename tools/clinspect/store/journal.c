/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/journal.h"

#include "cli.h"
#include "store/reserve.h"

#define MAX_WAITING 4096
#define MAX_UNSTORED 20000
#define RETRIED_AT_ONCE 100
#define RETRY_INTERVAL (G_TIME_SPAN_SECOND / 10)
#define ROOM_INTERVAL G_TIME_SPAN_SECOND
#define COMMIT_INTERVAL_US 1000 /* On a fast line, parts wait so long to share a commit. */

typedef struct {
  GPtrArray *records;
  GArray *frames; /* for each record */
} Batch;

struct Journal {
  Parts *parts;
  GstClLineFile *report;
  Evidence *evidence;
  Plant *plant;
  gboolean outlasts_full_disk;
  const gchar *folder;
  GThread *thread;

  /* The thread's. */
  GPtrArray *unstored; /* records that the plant has heard of, and the disk had no room for */
  guint64 reported;    /* the last part that the report has */
  guint64 lost;
  gboolean is_full;
  gint64 retry_due, room_due;

  GMutex lock;
  GCond added, written;
  Batch waiting;
  guint unwritten; /* those, and the ones that are being written */
  gboolean is_idle, is_closing;
  GError *failure;
};

static Batch batch_new(void) {
  return (Batch){g_ptr_array_new_with_free_func((GDestroyNotify)record_unref),
                 g_array_new(FALSE, FALSE, sizeof(Frames))};
}

static void batch_clear(Batch *batch) {
  g_ptr_array_unref(batch->records);
  g_array_unref(batch->frames);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)

static gboolean is_report_behind(const Journal *self) {
  return self->reported < parts_get_last(self->parts);
}

/* Sets `is_stored` if the store has taken the records, even if the report has not. */
static gboolean write_down(Journal *self, const GPtrArray *records, gboolean *is_stored,
                           GError **error) {
  g_autoptr(GPtrArray) stored = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GString) reported = g_string_new(NULL);
  for (guint i = 0; i < records->len; i++) {
    g_ptr_array_add(stored, record_to_json(records->pdata[i]));
    record_append_line(records->pdata[i], stored->pdata[i], reported);
  }
  const gboolean is_behind = is_report_behind(self);
  *is_stored = records->len == 0 || parts_add(self->parts, records, stored, !is_behind, error);
  if (!*is_stored || !(is_behind ? report_catch_up(self->report, self->parts, self->reported, error)
                                 : report_write(self->report, reported, error)))
    return FALSE;
  self->reported = parts_get_last(self->parts);
  return TRUE;
}

static void set_full(Journal *self, gboolean is_full) {
  if (is_full != self->is_full) {
    cli_say(is_full ? "The disk is full. Verdicts go on, and their records wait in memory."
                    : "The disk has room again, and parts are being recorded.");
    plant_set_disk_full(self->plant, is_full);
  }
  self->is_full = is_full;
  self->retry_due = g_get_monotonic_time() + RETRY_INTERVAL;
}

/* Writes what a full disk has held back, a little at a time. */
static void retry(Journal *self) {
  const guint count = MIN(self->unstored->len, RETRIED_AT_ONCE);
  const GPtrArray first = {self->unstored->pdata, count};
  gboolean is_stored = FALSE;
  parts_checkpoint(self->parts, TRUE);
  const gboolean is_written = write_down(self, &first, &is_stored, NULL);
  if (is_stored)
    g_ptr_array_remove_range(self->unstored, 0, count);
  set_full(self, !is_written || self->unstored->len > 0);
  if (is_written)
    self->retry_due = 0;
  else
    evidence_check_room(self->evidence, TRUE);
}

static void hold_back(Journal *self, Record *record) {
  g_clear_pointer(&record->picture, g_free);
  if (!record->origin)
    g_clear_pointer(&record->original, g_free);
  for (guint i = 0; !record->origin && record_get_view(record, i); i++)
    gst_structure_remove_field(record_get_view(record, i), "original");
  if (self->unstored->len < MAX_UNSTORED)
    g_ptr_array_add(self->unstored, record_ref(record));
  else
    self->lost++;
}

static gboolean handle(Journal *self, const Batch *batch, GError **error) {
  Record **records = (Record **)batch->records->pdata;
  const Frames *held = (const Frames *)batch->frames->data;
  for (guint i = 0; i < batch->records->len; i++)
    evidence_name(self->evidence, records[i], held[i]);

  g_autoptr(GError) cause = NULL;
  gboolean is_stored = FALSE;
  if (!self->failure && self->unstored->len == 0)
    write_down(self, batch->records, &is_stored, &cause);
  if (report_is_disk_full(cause) && reserve_release(self->folder)) {
    g_clear_error(&cause);
    write_down(self, is_stored ? &(GPtrArray){0} : batch->records, &is_stored, &cause);
  }
  const gboolean is_fatal = cause && !(self->outlasts_full_disk && report_is_disk_full(cause));
  if (cause && !is_fatal && !self->is_full) {
    set_full(self, TRUE);
    evidence_check_room(self->evidence, TRUE);
  }
  const gboolean goes_on = !self->failure && !is_fatal;
  for (guint i = 0; goes_on && i < batch->records->len; i++) {
    if (!is_stored)
      hold_back(self, records[i]);
    plant_add_part(self->plant, records[i]);
  }
  for (guint i = 0; i < batch->records->len; i++)
    if (goes_on && is_stored)
      evidence_save(self->evidence, records[i], held[i]);
    else
      evidence_discard(self->evidence, records[i], held[i]);
  return !is_fatal || cli_fail(error, "%s", cause->message);
}

/* The batch is empty if it is time for another try on a full disk, or if the journal is closing. */
static Batch wait_for_batch(Journal *self, gboolean *is_closing) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->is_idle = TRUE;
  while (self->unwritten == 0 && !self->is_closing)
    if (!self->is_full)
      g_cond_wait(&self->added, &self->lock);
    else if (!g_cond_wait_until(&self->added, &self->lock, self->retry_due))
      break;
  self->is_idle = FALSE;
  *is_closing = self->is_closing;
  const Batch batch = self->waiting;
  self->waiting = batch_new();
  return batch;
}

static void write_batch(Journal *self, const Batch *batch) {
  const gint64 now = g_get_monotonic_time();
  GError *error = NULL;
  if (!handle(self, batch, &error))
    plant_set_state(self->plant, PLANT_STOPPED, error->message);

  g_mutex_lock(&self->lock);
  if (error)
    self->failure = error;
  self->unwritten -= batch->records->len;
  g_cond_broadcast(&self->written);
  g_mutex_unlock(&self->lock);

  parts_checkpoint(self->parts, FALSE);
  if (now >= self->room_due) {
    evidence_check_room(self->evidence, FALSE);
    if (self->outlasts_full_disk && !self->is_full)
      reserve_keep(self->folder, RESERVE_WHILE_RUNNING);
    self->room_due = now + ROOM_INTERVAL;
  }
  const gint64 rest = now + COMMIT_INTERVAL_US - g_get_monotonic_time();
  if (rest > 0)
    g_usleep(rest);
}

static gpointer work(gpointer data) {
  Journal *self = data;
  for (gboolean is_closing = FALSE; !is_closing;) {
    g_auto(Batch) batch = wait_for_batch(self, &is_closing);
    if (batch.records->len > 0)
      write_batch(self, &batch);
    if (self->is_full && g_get_monotonic_time() >= self->retry_due)
      retry(self);
  }
  for (self->retry_due = 0; self->is_full && self->retry_due == 0;)
    retry(self);
  return NULL;
}

Journal *journal_new(Folder *folder, Evidence *evidence, Plant *plant,
                     gboolean outlasts_full_disk) {
  Journal *self = g_new(Journal, 1);
  *self = (Journal){folder->parts,
                    folder->report,
                    evidence,
                    plant,
                    outlasts_full_disk,
                    folder->path,
                    .unstored = g_ptr_array_new_with_free_func((GDestroyNotify)record_unref),
                    .reported = folder->reported,
                    .waiting = batch_new()};
  self->thread = g_thread_new("journal", work, self);
  return self;
}

void journal_add(Journal *self, Record *record, Frames held) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  while (self->unwritten >= MAX_WAITING)
    g_cond_wait(&self->written, &self->lock);
  g_ptr_array_add(self->waiting.records, record);
  g_array_append_val(self->waiting.frames, held);
  self->unwritten++;
  if (self->is_idle)
    g_cond_signal(&self->added);
}

void journal_flush(Journal *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  while (self->unwritten > 0)
    g_cond_wait(&self->written, &self->lock);
}

gboolean journal_check(Journal *self, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return !self->failure || cli_fail(error, "%s", self->failure->message);
}

gboolean journal_close(Journal *self, GError **error) {
  g_mutex_lock(&self->lock);
  self->is_closing = TRUE;
  g_cond_signal(&self->added);
  g_mutex_unlock(&self->lock);
  g_thread_join(self->thread);
  reserve_release(self->folder);
  const guint64 lost = self->lost + self->unstored->len;
  const gboolean written =
      journal_check(self, error) &&
      (lost == 0 ||
       cli_fail(error, "Parts that a full disk left without a record: %" G_GUINT64_FORMAT ".",
                lost)) &&
      (!is_report_behind(self) ||
       cli_fail(error, "The disk is full, so the last parts are only in " PARTS_FILE ".")) &&
      parts_note_reported(self->parts, error);
  g_ptr_array_unref(self->unstored);
  batch_clear(&self->waiting);
  g_clear_error(&self->failure);
  g_free(self);
  return written;
}
