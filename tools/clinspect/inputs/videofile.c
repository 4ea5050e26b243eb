/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "inputs/videofile.h"

#include <gst/gst.h>

static gboolean is_cut_avi(const guint8 *bytes, gsize size) {
  guint64 end = 0;
  while (end + 8 <= size && memcmp(bytes + end, "RIFF", 4) == 0 &&
         GST_READ_UINT32_LE(bytes + end + 4) != G_MAXUINT32)
    end += 8 + (guint64)GST_READ_UINT32_LE(bytes + end + 4);
  return end > size;
}

/* The last page has to say that it is the last. */
static gboolean is_cut_ogg(const guint8 *bytes, gsize size) {
  gsize page = size - 6;
  if (memcmp(bytes, "OggS", 4) != 0)
    return FALSE;
  while (page > 0 && memcmp(bytes + page, "OggS", 5) != 0)
    page--;
  return !(bytes[page + 5] & 4);
}

/* A transport stream is made of whole packets, which may have 4 bytes before or 16 behind them. */
static gboolean is_cut_transport_stream(const guint8 *bytes, gsize size) {
  static const struct { gsize length, sync; } packets[] = {{188, 0}, {192, 4}, {204, 0}};
  for (guint i = 0; i < G_N_ELEMENTS(packets); i++) {
    gsize count = 0;
    while (count < 4 && (count + 1) * packets[i].length <= size &&
           bytes[count * packets[i].length + packets[i].sync] == 0x47)
      count++;
    if (count == 4)
      return size % packets[i].length != 0;
  }
  return FALSE;
}

gboolean video_file_is_cut(const gchar *path) {
  g_autoptr(GMappedFile) file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                    ? g_mapped_file_new(path, FALSE, NULL)
                                    : NULL;
  const gsize size = file ? g_mapped_file_get_length(file) : 0;
  const guint8 *bytes = file ? (const guint8 *)g_mapped_file_get_contents(file) : NULL;
  return size > 8 && (is_cut_avi(bytes, size) || is_cut_ogg(bytes, size) ||
                      is_cut_transport_stream(bytes, size));
}
