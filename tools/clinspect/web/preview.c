/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/preview.h"

#include <gst/video/video.h>

#include "chain.h"

#define LONGEST_SIDE 1280

struct Preview {
  GMutex lock;
  GstSample *picture;
  guint serial;

  GBytes *jpeg;
  guint jpeg_serial;
};

Preview *preview_new(void) {
  Preview *preview = g_new0(Preview, 1);
  g_mutex_init(&preview->lock);
  return preview;
}

void preview_free(Preview *preview) {
  g_clear_pointer(&preview->picture, gst_sample_unref);
  g_clear_pointer(&preview->jpeg, g_bytes_unref);
  g_mutex_clear(&preview->lock);
  g_free(preview);
}

static void replace(Preview *preview, GstSample *picture) {
  g_mutex_lock(&preview->lock);
  GstSample *old = preview->picture;
  preview->picture = picture;
  preview->serial++;
  g_mutex_unlock(&preview->lock);
  g_clear_pointer(&old, gst_sample_unref);
}

void preview_offer(Preview *preview, GstSample *picture) {
  replace(preview, gst_sample_ref(picture));
}

void preview_forget(Preview *preview) {
  replace(preview, NULL);
}

guint preview_serial(Preview *preview) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&preview->lock);
  return preview->picture ? preview->serial : 0;
}

static GBytes *encode(GstSample *picture) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(picture)))
    return NULL;
  g_autoptr(GstSample) jpeg =
      chain_fit(picture, MIN(info.width, LONGEST_SIDE), MIN(info.height, LONGEST_SIDE), "jpegenc");
  if (!jpeg)
    return NULL;
  gpointer bytes = NULL;
  gsize size = 0;
  gst_buffer_extract_dup(gst_sample_get_buffer(jpeg), 0, G_MAXSSIZE, &bytes, &size);
  return g_bytes_new_take(bytes, size);
}

GBytes *preview_encode(Preview *preview) {
  g_mutex_lock(&preview->lock);
  g_autoptr(GstSample) picture = preview->picture ? gst_sample_ref(preview->picture) : NULL;
  guint serial = preview->serial;
  g_mutex_unlock(&preview->lock);

  if (serial != preview->jpeg_serial) {
    g_clear_pointer(&preview->jpeg, g_bytes_unref);
    preview->jpeg = picture ? encode(picture) : NULL;
    preview->jpeg_serial = serial;
  }
  return preview->jpeg ? g_bytes_ref(preview->jpeg) : NULL;
}
