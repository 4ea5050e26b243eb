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

GBytes *gst_cl_read_small_file(const gchar *role, const gchar *path, gint most_mib,
                               GError **error) {
  GStatBuf status;
  if (g_stat(path, &status) != 0 || status.st_size <= (goffset)most_mib << 20)
    return gst_cl_read_file(role, path, error);
  gst_cl_refuse_file(error, "%s \"%s\" is too large: it has %zu bytes, and the limit is %d MiB.",
                     role, path, (gsize)status.st_size, most_mib);
  return NULL;
}

gboolean gst_cl_write_file(const gchar *role, const gchar *path, gconstpointer data, gsize size,
                           GError **error) {
  g_autoptr(GError) failure = NULL;
  if (g_file_set_contents_full(path, data, (gssize)size,
                               G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0666,
                               &failure))
    return TRUE;
  g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE, "%s \"%s\" cannot be saved: %s",
              role, path, failure->message);
  return FALSE;
}

void gst_cl_digest(const guint8 *data, gsize size, guint8 *digest) {
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(checksum, data, (gssize)size);
  g_checksum_get_digest(checksum, digest, &(gsize){GST_CL_DIGEST_BYTES});
}

gboolean gst_cl_refuse_file(GError **error, const gchar *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree gchar *cause = g_strdup_vprintf(format, args);
  va_end(args);
  g_autofree gchar *text = g_utf8_make_valid(cause, -1);
  g_set_error_literal(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, text);
  return FALSE;
}
