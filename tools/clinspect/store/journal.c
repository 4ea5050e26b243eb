/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/journal.h"

#include "cli.h"

#define MAX_WAITING 4096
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
  GThread *thread;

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

static gboolean write_down(Journal *self, const Batch *batch, GError **error) {
  g_autoptr(GPtrArray) stored = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GString) reported = g_string_new(NULL);
  for (guint i = 0; i < batch->records->len; i++) {
    Record *record = batch->records->pdata[i];
    evidence_name(self->evidence, record, g_array_index(batch->frames, Frames, i));
    g_ptr_array_add(stored, record_to_json(record));
    record_append_line(record, stored->pdata[i], reported);
  }
  return parts_add(self->parts, batch->records, stored, error) &&
         report_write(self->report, reported, error);
}

static void hand_on(Journal *self, const Batch *batch, gboolean is_written) {
  for (guint i = 0; is_written && i < batch->records->len; i++)
    plant_add_part(self->plant, batch->records->pdata[i]);
  for (guint i = 0; i < batch->records->len; i++) {
    const Frames held = g_array_index(batch->frames, Frames, i);
    if (is_written)
      evidence_save(self->evidence, batch->records->pdata[i], held);
    else
      evidence_discard(self->evidence, held);
  }
}

/* The batch is empty once the journal is closing and nothing waits. */
static Batch wait_for_batch(Journal *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->is_idle = TRUE;
  while (self->unwritten == 0 && !self->is_closing)
    g_cond_wait(&self->added, &self->lock);
  self->is_idle = FALSE;
  const Batch batch = self->waiting;
  self->waiting = batch_new();
  return batch;
}

static gpointer work(gpointer data) {
  Journal *self = data;
  for (;;) {
    g_auto(Batch) batch = wait_for_batch(self);
    if (batch.records->len == 0)
      return NULL;
    const gint64 due = g_get_monotonic_time() + COMMIT_INTERVAL_US;
    GError *error = NULL;
    hand_on(self, &batch, !self->failure && write_down(self, &batch, &error));
    if (error)
      plant_set_state(self->plant, PLANT_STOPPED, error->message);

    g_mutex_lock(&self->lock);
    if (error)
      self->failure = error;
    self->unwritten -= batch.records->len;
    g_cond_broadcast(&self->written);
    g_mutex_unlock(&self->lock);

    parts_checkpoint(self->parts);
    const gint64 rest = due - g_get_monotonic_time();
    if (rest > 0)
      g_usleep(rest);
  }
}

Journal *journal_new(Parts *parts, GstClLineFile *report, Evidence *evidence, Plant *plant) {
  Journal *self = g_new(Journal, 1);
  *self = (Journal){parts, report, evidence, plant, .waiting = batch_new()};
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
  const gboolean written = journal_check(self, error) && parts_note_reported(self->parts, error);
  batch_clear(&self->waiting);
  g_clear_error(&self->failure);
  g_free(self);
  return written;
}
