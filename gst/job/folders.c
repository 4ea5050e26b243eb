/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "cl/error.h"
#include "files/wholefile.h"

gint gst_cl_lock_folder(const gchar *path, gboolean wait) {
  const gint folder = g_open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
  if (folder < 0 || flock(folder, LOCK_EX | (wait ? 0 : LOCK_NB)) == 0)
    return folder;
  close(folder);
  return -1;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void gst_cl_remove_tree(const gchar *path) {
  g_autoptr(GDir) dir =
      g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(path, 0, NULL);
  for (const gchar *name; dir && (name = g_dir_read_name(dir));) {
    g_autofree gchar *inner = g_build_filename(path, name, NULL);
    gst_cl_remove_tree(inner);
  }
  g_remove(path);
}

gboolean gst_cl_move(const gchar *from, const gchar *to, GError **error) {
  g_autofree gchar *folder = g_path_get_dirname(to);
  if (g_mkdir_with_parents(folder, 0777) == 0 && g_rename(from, to) == 0)
    return TRUE;
  if (errno != EXDEV)
    return gst_cl_bad_setting(error, "\"%s\" cannot be saved: %s.", to, g_strerror(errno));
  g_autoptr(GBytes) bytes = gst_cl_read_file("The file", from, error);
  if (!bytes || !gst_cl_write_file("The file", to, g_bytes_get_data(bytes, NULL),
                                   g_bytes_get_size(bytes), error))
    return FALSE;
  g_unlink(from);
  return TRUE;
}

gint gst_cl_sync(const gchar *path) {
  const gint file = g_open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC, 0);
  /* Some file systems have nothing to do for a folder, and say EINVAL. */
  const gint failure = file < 0 || (g_fsync(file) != 0 && errno != EINVAL) ? errno : 0;
  if (file >= 0)
    close(file);
  return failure;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
gint gst_cl_sync_tree(const gchar *path) {
  g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
  gint failure = 0;
  for (const gchar *name; dir && !failure && (name = g_dir_read_name(dir));) {
    g_autofree gchar *inner = g_build_filename(path, name, NULL);
    failure = gst_cl_sync_tree(inner);
  }
  return failure ? failure : gst_cl_sync(path);
}
