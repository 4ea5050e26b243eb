/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SVG, ICO and XPM, through whichever loaders gdk-pixbuf has. */
#include <gdk-pixbuf/gdk-pixbuf.h>
#include <string.h>

#include "files/picture/reading.h"

typedef struct {
  GstClReading *reading;
  gboolean stopped;
} Loading;

static void offer_size(GdkPixbufLoader *loader, gint width, gint height, Loading *loading) {
  loading->stopped = !gst_cl_reading_offer_size(loading->reading, width, height);
  if (loading->stopped)
    gdk_pixbuf_loader_set_size(loader, 0, 0);
}

static void copy_pixels(GstClReading *reading, GdkPixbuf *pixbuf) {
  const GstClPicture *picture = reading->picture;
  if (!gst_cl_reading_offer_size(reading, gdk_pixbuf_get_width(pixbuf),
                                 gdk_pixbuf_get_height(pixbuf)) ||
      !gst_cl_reading_allocate(reading, gdk_pixbuf_get_n_channels(pixbuf), 8))
    return;
  for (gsize y = 0; y < (gsize)picture->height; y++)
    memcpy(gst_cl_picture_row(picture, y),
           gdk_pixbuf_read_pixels(pixbuf) + y * gdk_pixbuf_get_rowstride(pixbuf),
           gst_cl_picture_row_bytes(picture));
}

void gst_cl_read_with_pixbuf(GstClReading *reading) {
  g_autoptr(GdkPixbufLoader) loader = gdk_pixbuf_loader_new_with_mime_type(reading->format, NULL);
  if (!loader) {
    gst_cl_reading_refuse(reading, "is %s, for which gdk-pixbuf has no loader here. Use PNG.",
                          reading->format);
    return;
  }

  g_autoptr(GError) error = NULL;
  Loading loading = {reading};
  g_signal_connect(loader, "size-prepared", G_CALLBACK(offer_size), &loading);
  if (gdk_pixbuf_loader_write_bytes(loader, reading->bytes, &error))
    gdk_pixbuf_loader_close(loader, &error);
  if (loading.stopped)
    return;
  GdkPixbuf *pixbuf = error ? NULL : gdk_pixbuf_loader_get_pixbuf(loader);
  if (pixbuf)
    copy_pixels(reading, pixbuf);
  else
    gst_cl_reading_corrupt(reading, error ? error->message : "it has no pixels");
}
