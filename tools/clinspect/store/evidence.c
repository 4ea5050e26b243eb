/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/evidence.h"

#include "chain.h"
#include "cli.h"
#include "files/originalfile.h"
#include "results/fields.h"
#include "store/archive.h"
#include "store/backlog.h"

#define MAX_ENCODERS 12
#define AS_PNG "video/x-raw,format=RGB ! cloverlay ! pngenc compression-level=1 ! " CHAIN_EXIT
#define AS_JPEG                                                                                    \
  "video/x-raw,format=I420,colorimetry=1:4:0:0 ! cloverlay show-verdict=true "                     \
  "! jpegenc quality=90 ! " CHAIN_EXIT

typedef struct {
  Record *record;
  PartsFile file;
  GstSample *frame;
} Task;

struct Evidence {
  OutputOptions options;
  gchar *folder;
  Archive *archive;
  GThreadPool *encoders;
  GAsyncQueue *idle_png, *idle_jpeg; /* chains that no encoder is using */
  Backlog backlog;
  _Atomic gboolean is_live; /* the inspection does not wait for the encoders */

  /* The inspection's. */
  guint64 passes, left_out[2];
  gboolean has_waited; /* for room for the present part */

  /* The journal's. */
  gchar *last_stem; /* and how many pictures have had it */
  guint repeats;
};

/* Choosing */

static gboolean gets_copy(const Evidence *self, const Record *record) {
  return record->origin && self->options.keep_annotated;
}

static GstSample *hold(Evidence *self, GstSample *frame, PartsFile file, gboolean wait) {
  /* An annotated picture can be made again from its original, so it is the first to be left out. */
  const gsize limit = file == PARTS_ORIGINAL ? BACKLOG_BYTES : BACKLOG_BYTES / 2;
  /* A part that waited a second time could be waiting for its own frames. */
  const gboolean has_room =
      backlog_enter(&self->backlog, frame, self->has_waited ? G_MAXSIZE : limit, wait);
  self->has_waited = wait;
  if (has_room)
    return gst_sample_ref(frame);
  if (self->left_out[file]++ == 0)
    cli_say("Rejects come faster than they can be saved, so some lines have no %s.",
            file == PARTS_ORIGINAL ? "original" : "picture");
  return NULL;
}

Frames evidence_hold(Evidence *self, const Record *record, Frames frames, gboolean wait) {
  const OutputOptions *options = &self->options;
  const gboolean passed = record->verdict == GST_CL_VERDICT_PASS;
  const gboolean is_sampled =
      passed && options->sample > 0 && self->passes++ % options->sample == 0;
  Frames held = {.view = frames.view};
  self->is_live = !wait;
  self->has_waited = FALSE;
  if (frames.original && !record->origin && options->keep_originals && (!passed || is_sampled))
    held.original = hold(self, frames.original, PARTS_ORIGINAL, wait);
  if (held.original && frames.views)
    held.views = g_new0(GstSample *, gst_cl_array_length(GST_CL_VALUE_OF(record->line, "views")));
  for (guint i = 0; held.views && record_get_view(record, i); i++)
    if (frames.views[i] && i != frames.view)
      held.views[i] = hold(self, frames.views[i], PARTS_ORIGINAL, wait);
  if (frames.frame && (gets_copy(self, record) || (!passed && options->keep_rejects)))
    held.frame = hold(self, frames.frame, PARTS_PICTURE, wait);
  return held;
}

/* Naming */

/* No file is overwritten. The pages of a file, and the parts in a picture, share a stem, and their
 * pictures may not be written yet. */
static gchar *choose_name(Evidence *self, const gchar *stem, const gchar *suffix) {
  if (g_strcmp0(stem, self->last_stem) != 0) {
    g_free(self->last_stem);
    self->last_stem = g_strdup(stem);
    self->repeats = 0;
  }
  for (;;) {
    g_autofree gchar *name = ++self->repeats == 1
                                 ? g_strconcat(stem, suffix, NULL)
                                 : g_strdup_printf("%s-%u%s", stem, self->repeats, suffix);
    g_autofree gchar *path = g_build_filename(self->folder, name, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
      return g_steal_pointer(&name);
  }
}

static gchar *name_by_part(Evidence *self, const Record *record, const gchar *folder,
                           const gchar *suffix) {
  g_autofree gchar *stem = g_strdup_printf("%s/%08" G_GUINT64_FORMAT, folder, record->part);
  return choose_name(self, stem, suffix);
}

/* A subfolder for each view makes the originals an input for the whole job. */
static void name_views(Evidence *self, Record *record, Frames held) {
  GstStructure *view;
  for (guint i = 0; (view = record_get_view(record, i)); i++) {
    const gchar *file = gst_structure_get_string(view, "file");
    g_autofree gchar *name = file ? realpath(file, NULL) : NULL;
    if (!file && held.views && (held.views[i] || i == held.view)) {
      g_autofree gchar *folder =
          g_build_filename("originals", gst_structure_get_string(view, "name"), NULL);
      name = name_by_part(self, record, folder, ".tif");
    }
    if (name)
      gst_structure_set(view, "original", G_TYPE_STRING, name, NULL);
    if (held.views && i == held.view)
      record->original = g_steal_pointer(&name);
  }
}

void evidence_name(Evidence *self, Record *record, Frames held) {
  name_views(self, record, held);
  if (record->origin)
    record->original = realpath(gst_structure_get_string(record->origin, "file"), NULL);
  else if (held.original && !held.views)
    record->original = name_by_part(self, record, "originals", ".tif");

  if (held.frame && gets_copy(self, record)) {
    g_autofree gchar *stem =
        g_build_filename("annotated", gst_structure_get_string(record->origin, "source"), NULL);
    record->picture = choose_name(self, stem, ".png");
  } else if (held.frame) {
    record->picture = name_by_part(self, record, "rejects", ".jpg");
  }
}

/* Encoding */

static gboolean write_annotated(Evidence *self, const Task *task, const gchar *path,
                                GError **error) {
  const gboolean is_png = gets_copy(self, task->record);
  GAsyncQueue *idle = is_png ? self->idle_png : self->idle_jpeg;
  g_autoptr(Chain) chain = g_async_queue_try_pop(idle);
  if (!chain && !(chain = chain_launch(is_png ? AS_PNG : AS_JPEG, error)))
    return FALSE;

  /* An encoder gets the frames out of order, and would complain of their times. */
  g_autoptr(GstBuffer) timeless = gst_buffer_copy(gst_sample_get_buffer(task->frame));
  timeless->pts = timeless->dts = GST_CLOCK_TIME_NONE;
  g_autoptr(GstSample) frame =
      gst_sample_new(timeless, gst_sample_get_caps(task->frame), NULL, NULL);
  g_autoptr(GstSample) encoded = chain_process(chain, frame, error);
  if (!encoded)
    return FALSE;
  g_async_queue_push(idle, g_steal_pointer(&chain));

  g_autofree gpointer bytes = NULL;
  gsize size = 0;
  gst_buffer_extract_dup(gst_sample_get_buffer(encoded), 0, G_MAXSSIZE, &bytes, &size);
  return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

static void encode(gpointer data, gpointer evidence) {
  Evidence *self = evidence;
  g_autofree Task *task = data;
  g_autoptr(Record) record = task->record;
  g_autoptr(GstSample) frame = task->frame;
  g_autofree gchar *draft = archive_get_draft_path(self->archive, record, task->file);
  GError *error = NULL;
  if (self->is_live)
    backlog_lower_priority();
  if (task->file != PARTS_PICTURE)
    gst_cl_original_save(frame, draft, &error);
  else
    write_annotated(self, task, draft, &error);
  archive_add(self->archive, record, task->file, error);
  backlog_leave(&self->backlog, frame);
}

static void submit(Evidence *self, Record *record, PartsFile file, GstSample *frame) {
  const Task task = {record_ref(record), file, frame};
  g_thread_pool_push(self->encoders, g_memdup2(&task, sizeof task), NULL);
}

void evidence_save(Evidence *self, Record *record, Frames held) {
  for (guint i = 0; held.views && record_get_view(record, i); i++)
    if (held.views[i])
      submit(self, record, PARTS_VIEW + i, held.views[i]);
  g_free(held.views);
  if (held.original)
    submit(self, record, PARTS_ORIGINAL, held.original);
  if (held.frame)
    submit(self, record, PARTS_PICTURE, held.frame);
}

static void let_go(Evidence *self, GstSample *held) {
  g_autoptr(GstSample) frame = held;
  if (frame)
    backlog_leave(&self->backlog, frame);
}

void evidence_discard(Evidence *self, const Record *record, Frames held) {
  for (guint i = 0; held.views && record_get_view(record, i); i++)
    let_go(self, held.views[i]);
  g_free(held.views);
  let_go(self, held.frame);
  let_go(self, held.original);
}

void evidence_check_room(Evidence *self, gboolean is_full) {
  archive_check_room(self->archive, is_full);
}

Evidence *evidence_new(const gchar *folder, Parts *parts, const OutputOptions *options) {
  Evidence *self = g_new0(Evidence, 1);
  self->options = *options;
  self->folder = g_strdup(folder);
  self->archive = archive_new(folder, parts, options->max_disk);
  self->idle_png = g_async_queue_new_full((GDestroyNotify)chain_free);
  self->idle_jpeg = g_async_queue_new_full((GDestroyNotify)chain_free);
  /* Threads of their own, since their priority cannot be raised again. */
  self->encoders =
      g_thread_pool_new(encode, self, (gint)MIN(g_get_num_processors(), MAX_ENCODERS), TRUE, NULL);
  return self;
}

gboolean evidence_close(Evidence *self, GError **error) {
  g_thread_pool_free(self->encoders, FALSE, TRUE);
  const gboolean written = archive_close(self->archive, error);
  if (self->left_out[PARTS_PICTURE] + self->left_out[PARTS_ORIGINAL] > 0)
    cli_say("Left out, since they came faster than they could be saved: %" G_GUINT64_FORMAT
            " annotated pictures and %" G_GUINT64_FORMAT " originals.",
            self->left_out[PARTS_PICTURE], self->left_out[PARTS_ORIGINAL]);
  g_async_queue_unref(self->idle_png);
  g_async_queue_unref(self->idle_jpeg);
  g_free(self->last_stem);
  g_free(self->folder);
  g_free(self);
  return written;
}
