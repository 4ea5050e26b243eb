/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/preview.h"

#include "web/jpeg.h"

#define LONGEST_SIDE 1280
#define INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

struct Preview {
  GMutex lock;
  GstSample *newest, *shown; /* the second follows the first once in each INTERVAL */
  gint64 due;
  guint serial; /* of `shown` */

  GBytes *jpeg;
  guint jpeg_serial;
};

Preview *preview_new(void) {
  Preview *preview = g_new0(Preview, 1);
  g_mutex_init(&preview->lock);
  return preview;
}

void preview_free(Preview *preview) {
  preview_forget(preview);
  g_clear_pointer(&preview->jpeg, g_bytes_unref);
  g_mutex_clear(&preview->lock);
  g_free(preview);
}

static void replace(GstSample **field, GstSample *frame) {
  gst_mini_object_replace((GstMiniObject **)field, GST_MINI_OBJECT_CAST(frame));
}

void preview_offer(Preview *preview, GstSample *frame) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&preview->lock);
  replace(&preview->newest, frame);
}

void preview_forget(Preview *preview) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&preview->lock);
  replace(&preview->newest, NULL);
  replace(&preview->shown, NULL);
}

/* Returns the frame to show, or NULL. */
static GstSample *choose(Preview *preview, guint *serial) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&preview->lock);
  if (preview->shown != preview->newest &&
      (!preview->shown || g_get_monotonic_time() >= preview->due)) {
    replace(&preview->shown, preview->newest);
    preview->due = g_get_monotonic_time() + INTERVAL;
    preview->serial++;
  }
  *serial = preview->shown ? preview->serial : 0;
  return preview->shown ? gst_sample_ref(preview->shown) : NULL;
}

guint preview_serial(Preview *preview) {
  guint serial = 0;
  g_autoptr(GstSample) frame = choose(preview, &serial);
  return serial;
}

GBytes *preview_encode(Preview *preview) {
  guint serial = 0;
  g_autoptr(GstSample) picture = choose(preview, &serial);
  if (serial != preview->jpeg_serial) {
    g_clear_pointer(&preview->jpeg, g_bytes_unref);
    preview->jpeg = picture ? jpeg_of_results(picture, LONGEST_SIDE) : NULL;
    preview->jpeg_serial = serial;
  }
  return preview->jpeg ? g_bytes_ref(preview->jpeg) : NULL;
}
