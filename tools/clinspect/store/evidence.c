/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/evidence.h"

#include <errno.h>

#include <glib/gstdio.h>

#include "chain.h"
#include "cli.h"

#define MAX_WAITING_BYTES (256 << 20)
#define PAINT "video/x-raw,format=RGB ! cloverlay "

typedef struct {
  gchar *path;
  guint64 bytes;
  gint64 time;
} Picture;

typedef struct {
  GstSample *frame;
  gchar *path;
} Task;

struct Evidence {
  gchar *folder, *began;
  gchar *last_name; /* and how many pictures have had it */
  guint repeats;
  gboolean has_skipped;
  GThreadPool *writer;

  GMutex lock;
  GCond room;
  gsize waiting_bytes;

  /* The writer's. */
  Chain *png, *jpeg;
  GQueue pictures; /* oldest first, if there is a limit */
  guint64 bytes, limit;
  gboolean has_deleted;
  guint unwritten;
};

static void free_picture(gpointer picture) {
  g_free(((Picture *)picture)->path);
  g_free(picture);
}

static void remember(Evidence *self, const gchar *path, guint64 bytes, gint64 time) {
  g_queue_push_tail(&self->pictures,
                    g_memdup2(&(Picture){g_strdup(path), bytes, time}, sizeof(Picture)));
  self->bytes += bytes;
}

static void remember_folder(Evidence *self, const gchar *folder) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  for (const gchar *name; listing && (name = g_dir_read_name(listing));) {
    g_autofree gchar *path = g_build_filename(folder, name, NULL);
    GStatBuf file;
    if (g_lstat(path, &file) != 0)
      continue;
    if (S_ISDIR(file.st_mode))
      remember_folder(self, path);
    else if (g_str_has_suffix(name, ".png") || g_str_has_suffix(name, ".jpg"))
      remember(self, path, file.st_size, (gint64)GST_TIMESPEC_TO_TIME(file.st_mtim));
  }
}

static gint compare_ages(gconstpointer first, gconstpointer second, gpointer unused) {
  const Picture *a = first;
  const Picture *b = second;
  return a->time == b->time ? strcmp(a->path, b->path) : a->time < b->time ? -1 : 1;
}

static void make_room(Evidence *self, guint64 bytes) {
  while (self->bytes + bytes > self->limit && self->pictures.length > 0) {
    if (!self->has_deleted)
      cli_say("The pictures have reached --max-disk, so the oldest are being deleted.");
    self->has_deleted = TRUE;
    Picture *oldest = g_queue_pop_head(&self->pictures);
    g_unlink(oldest->path);
    self->bytes -= oldest->bytes;
    free_picture(oldest);
  }
}

static GstSample *encode(Evidence *self, const Task *task, GError **error) {
  const gboolean is_png = g_str_has_suffix(task->path, ".png");
  Chain **chain = is_png ? &self->png : &self->jpeg;
  if (!*chain)
    *chain = chain_launch(is_png ? PAINT "! pngenc compression-level=3 ! " CHAIN_EXIT
                                 : PAINT "show-verdict=true ! jpegenc quality=92 ! " CHAIN_EXIT,
                          error);
  GstSample *encoded = *chain ? chain_process(*chain, task->frame, error) : NULL;
  if (!encoded)
    g_clear_pointer(chain, chain_free);
  return encoded;
}

static gboolean write_picture(Evidence *self, const Task *task, GError **error) {
  g_autoptr(GstSample) encoded = encode(self, task, error);
  if (!encoded)
    return FALSE;
  g_autofree gchar *folder = g_path_get_dirname(task->path);
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return cli_fail(error, "%s.", g_strerror(errno));

  g_autofree gpointer bytes = NULL;
  gsize size = 0;
  gst_buffer_extract_dup(gst_sample_get_buffer(encoded), 0, G_MAXSSIZE, &bytes, &size);
  if (self->limit > 0)
    make_room(self, size);
  if (!g_file_set_contents(task->path, bytes, (gssize)size, error))
    return FALSE;
  if (self->limit > 0)
    remember(self, task->path, size, 0);
  return TRUE;
}

static void work(gpointer data, gpointer evidence) {
  Evidence *self = evidence;
  g_autofree Task *task = data;
  g_autoptr(GError) error = NULL;
  if (!write_picture(self, task, &error) && self->unwritten++ < 10)
    cli_say("%s could not be written: %s", task->path, error->message);

  g_mutex_lock(&self->lock);
  self->waiting_bytes -= gst_buffer_get_size(gst_sample_get_buffer(task->frame));
  g_cond_signal(&self->room);
  g_mutex_unlock(&self->lock);
  gst_sample_unref(task->frame);
  g_free(task->path);
}

Evidence *evidence_new(const gchar *folder, guint64 limit) {
  Evidence *self = g_new0(Evidence, 1);
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  self->folder = g_strdup(folder);
  self->began = g_date_time_format(now, "%Y-%m-%d-%H%M%S");
  self->limit = limit;
  self->writer = g_thread_pool_new(work, self, 1, TRUE, NULL);
  return self;
}

void evidence_adopt_earlier(Evidence *self) {
  if (self->limit == 0)
    return;
  g_autofree gchar *copies = g_build_filename(self->folder, "annotated", NULL);
  g_autofree gchar *rejects = g_build_filename(self->folder, "rejects", NULL);
  remember_folder(self, copies);
  remember_folder(self, rejects);
  g_queue_sort(&self->pictures, compare_ages, NULL);
}

/* The pages of a file, and the parts in a picture, share a name, and are not written yet. */
static gchar *choose_path(Evidence *self, const gchar *name, const gchar *suffix) {
  if (g_strcmp0(name, self->last_name) != 0) {
    g_free(self->last_name);
    self->last_name = g_strdup(name);
    self->repeats = 0;
  }
  for (;;) {
    g_autofree gchar *path = ++self->repeats == 1
                                 ? g_strconcat(name, suffix, NULL)
                                 : g_strdup_printf("%s-%u%s", name, self->repeats, suffix);
    g_autofree gchar *whole = g_build_filename(self->folder, path, NULL);
    if (!g_file_test(whole, G_FILE_TEST_EXISTS))
      return g_steal_pointer(&path);
  }
}

static gchar *save(Evidence *self, GstSample *frame, const gchar *name, const gchar *suffix,
                   gboolean wait) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  while (wait &&
         (self->waiting_bytes > MAX_WAITING_BYTES || g_thread_pool_unprocessed(self->writer) > 4))
    g_cond_wait(&self->room, &self->lock);
  if (self->waiting_bytes > MAX_WAITING_BYTES) {
    if (!self->has_skipped)
      cli_say("Rejects come faster than they can be saved, so some lines have no picture.");
    self->has_skipped = TRUE;
    return NULL;
  }

  /* A copy, since the frame may belong to a pool with few others. */
  g_autoptr(GstBuffer) copy = gst_buffer_copy_deep(gst_sample_get_buffer(frame));
  GST_BUFFER_PTS(copy) = GST_BUFFER_DTS(copy) = GST_CLOCK_TIME_NONE;
  self->waiting_bytes += gst_buffer_get_size(copy);
  gchar *path = choose_path(self, name, suffix);
  const Task task = {gst_sample_new(copy, gst_sample_get_caps(frame), NULL, NULL),
                     g_build_filename(self->folder, path, NULL)};
  g_thread_pool_push(self->writer, g_memdup2(&task, sizeof task), NULL);
  return path;
}

gchar *evidence_save_copy(Evidence *self, GstSample *frame, const gchar *name) {
  g_autofree gchar *path = g_build_filename("annotated", name, NULL);
  return save(self, frame, path, ".png", TRUE);
}

gchar *evidence_save_reject(Evidence *self, GstSample *frame, guint64 number, gboolean wait) {
  g_autofree gchar *path = g_strdup_printf("rejects/%s-%08" G_GUINT64_FORMAT, self->began, number);
  return save(self, frame, path, ".jpg", wait);
}

gboolean evidence_close(Evidence *self, GError **error) {
  g_thread_pool_free(self->writer, FALSE, TRUE);
  const guint unwritten = self->unwritten;
  g_clear_pointer(&self->png, chain_free);
  g_clear_pointer(&self->jpeg, chain_free);
  g_queue_clear_full(&self->pictures, free_picture);
  g_free(self->folder);
  g_free(self->began);
  g_free(self->last_name);
  g_free(self);
  return unwritten == 0 || cli_fail(error, "Pictures that could not be written: %u.", unwritten);
}
