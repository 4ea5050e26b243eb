/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/file.h>

#include "cli.h"
#include "store/reserve.h"

static gchar *make_dated_folder(void) {
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  g_autofree gchar *dated = g_date_time_format(now, "inspection/%Y-%m-%d-%H%M%S");
  gchar *path = g_strdup(dated);
  g_mkdir("inspection", 0777);
  for (guint number = 2; g_mkdir(path, 0777) != 0 && errno == EEXIST; number++) {
    g_free(path);
    path = g_strdup_printf("%s-%u", dated, number);
  }
  return path;
}

static gboolean take(Folder *self, gboolean append, GError **error) {
  if (g_mkdir_with_parents(self->path, 0777) != 0 ||
      (self->lock = open(self->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
    return cli_fail(error, "The folder \"%s\" cannot be made: %s.", self->path, g_strerror(errno));
  if (flock(self->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return cli_fail(error, "Another inspection is writing to \"%s\".", self->path);
  GStatBuf earlier;
  if (!append && g_stat(self->report_path, &earlier) == 0 && earlier.st_size > 0)
    return cli_fail(error,
                    "\"%s\" holds an earlier inspection. Choose another --output, or add to it "
                    "with --append.",
                    self->path);
  return TRUE;
}

Folder *folder_open(const gchar *path, gboolean append, GError **error) {
  g_autoptr(Folder) self = g_new0(Folder, 1);
  signal(SIGXFSZ, SIG_IGN); /* A limit on the size of files is then an error like any other. */
  self->lock = -1;
  self->is_new = !path || !g_file_test(path, G_FILE_TEST_EXISTS);
  self->path = path ? g_strdup(path) : make_dated_folder();
  self->report_path = g_build_filename(self->path, REPORT_FILE, NULL);
  if (!take(self, append, error))
    return NULL;
  self->is_continued = append;
  reserve_release(self->path);
  if (!(self->parts = parts_open(self->path, error)) ||
      !(self->report = report_open(self->report_path, self->parts, &self->reported, error)))
    return NULL;
  return g_steal_pointer(&self);
}

void folder_close(Folder *self) {
  const gboolean has_store = self->parts != NULL;
  const gboolean is_unused = self->is_new && has_store && parts_get_last(self->parts) == 0;
  g_clear_pointer(&self->report, gst_cl_line_file_close);
  g_clear_pointer(&self->parts, parts_close);
  if (is_unused) {
    g_autofree gchar *store = g_build_filename(self->path, PARTS_FILE, NULL);
    g_unlink(store);
    g_unlink(self->report_path);
    g_rmdir(self->path);
  } else if (self->is_continued && has_store) {
    reserve_keep(self->path, RESERVE_BETWEEN_RUNS);
  }
  if (self->lock >= 0)
    close(self->lock);
  g_free(self->report_path);
  g_free(self->path);
  g_free(self);
}
