/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/wholefile.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

GBytes *gst_cl_read_file(const gchar *role, const gchar *path, GError **error) {
  g_autoptr(GError) failure = NULL;
  GStatBuf status;
  const gchar *cause = NULL;
  gchar *contents = NULL;
  gsize size = 0;

  if (g_stat(path, &status) != 0)
    cause = g_strerror(errno);
  else if (!S_ISREG(status.st_mode))
    cause = "it is not a regular file";
  else if (status.st_size > GST_CL_MAX_FILE_BYTES)
    cause = "it is larger than the limit of 2 GiB";
  else if (!g_file_get_contents(path, &contents, &size, &failure))
    cause = failure->message;
  if (!cause)
    return g_bytes_new_take(contents, size);

  g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ,
              "%s \"%s\" cannot be read: %s.", role, path, cause);
  return NULL;
}

gboolean gst_cl_check_writable(const gchar *role, const gchar *path, GError **error) {
  g_autofree gchar *folder = g_path_get_dirname(path);
  const gchar *cause = NULL;
  if (g_access(folder, W_OK) != 0)
    cause = g_strerror(errno);
  else if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
    cause = g_strerror(ENOTDIR);
  else if (g_file_test(path, G_FILE_TEST_IS_DIR))
    cause = g_strerror(EISDIR);
  if (cause)
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_WRITE,
                "%s \"%s\" cannot be saved: %s. Name a file in a writable folder.", role, path,
                cause);
  return !cause;
}
