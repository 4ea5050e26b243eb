/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes are no original, or are refused as one by name, or give a frame with its caps. */
#include <sys/mman.h>
#include <unistd.h>

#include "files/originalfile.h"
#include "target.h"

/* GStreamer's parser leaks a few bytes on a list that is not closed. */
static gboolean has_list(const uint8_t *data, size_t size) {
  const gchar *start = memmem(data, size, "video/", 6);
  g_autofree gchar *caps = g_strndup(start, start ? (const gchar *)data + size - start : 0);
  return caps && strpbrk(caps, "<[{");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (has_list(data, size))
    return 0;
  g_setenv("GST_REGISTRY_DISABLE", "yes", FALSE);
  gst_init(NULL, NULL);
  const gint file = memfd_create("original", 0);
  g_assert_cmpint(write(file, data, size), ==, size);
  g_autofree gchar *path = g_strdup_printf("/proc/self/fd/%d", file);
  g_autoptr(GError) error = NULL;
  g_autoptr(GstSample) frame = gst_cl_original_load(path, &error);
  close(file);
  if (error)
    g_assert_true(!frame && strstr(error->message, path));
  if (frame)
    g_assert_true(gst_caps_is_fixed(gst_sample_get_caps(frame)) &&
                  gst_buffer_get_size(gst_sample_get_buffer(frame)) > 0);
  return 0;
}
