/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/reserve.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/statvfs.h>

#define RESERVE_FILE ".clinspect-reserve"
#define DISK_SHARE 32 /* It takes no more than one part in so many. */

void reserve_keep(const gchar *folder, guint64 most) {
  struct statvfs disk;
  if (statvfs(folder, &disk) != 0)
    return;
  const guint64 size = MIN(most, (guint64)disk.f_blocks * disk.f_frsize / DISK_SHARE);
  if ((guint64)disk.f_bavail * disk.f_frsize < 2 * size)
    return;
  g_autofree gchar *path = g_build_filename(folder, RESERVE_FILE, NULL);
  const gint file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0)
    return;
  if (fallocate(file, 0, 0, (off_t)size) != 0)
    g_debug("%s holds no space", path);
  close(file);
}

gboolean reserve_release(const gchar *folder) {
  g_autofree gchar *path = g_build_filename(folder, RESERVE_FILE, NULL);
  return g_unlink(path) == 0;
}
