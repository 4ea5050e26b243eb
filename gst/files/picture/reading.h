/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the readers of the formats share. A reader offers the size from the header before it decodes
 * or allocates anything, and stops at the first call here that returns FALSE. */
#pragma once

#include "files/picture.h"

typedef struct {
  const GstClPictureRequest *request;
  GBytes *bytes;
  const guint8 *data;
  gsize size;
  const gchar *format; /* its name, for messages */
  gsize most_pixels;   /* if not 0, a larger picture ends the reading without an error */
  GstClPicture *picture;
  GError *error; /* the first one */
} GstClReading;

gboolean gst_cl_reading_offer_size(GstClReading *self, gint64 width, gint64 height);
gboolean gst_cl_reading_allocate(GstClReading *self, gint channels, gint bits);

/* Both return FALSE. The text of the first goes on from the picture's name. */
gboolean gst_cl_reading_refuse(GstClReading *self, const gchar *format, ...) G_GNUC_PRINTF(2, 3);
gboolean gst_cl_reading_corrupt(GstClReading *self, const gchar *detail);

void gst_cl_read_png(GstClReading *reading);
void gst_cl_read_jpeg(GstClReading *reading);
void gst_cl_read_tiff(GstClReading *reading);
void gst_cl_read_pnm(GstClReading *reading);
void gst_cl_read_webp(GstClReading *reading);
void gst_cl_read_bmp(GstClReading *reading);
void gst_cl_read_gif(GstClReading *reading);

/* For these two, the reading's `format` is a media type. */
void gst_cl_read_with_pixbuf(GstClReading *reading);
void gst_cl_read_with_gstreamer(GstClReading *reading, GstCaps *type);

/* The text goes on from the picture's name. */
void gst_cl_picture_warn(GstClPicture *picture, const gchar *format, ...) G_GNUC_PRINTF(2, 3);

/* Makes a picture grey if R = G = B all over, as when its palette stands for grey levels. */
void gst_cl_picture_drop_unused_colour(GstClPicture *picture);

static inline gsize gst_cl_picture_pixels(const GstClPicture *picture) {
  return (gsize)picture->width * picture->height;
}

static inline gsize gst_cl_picture_row_bytes(const GstClPicture *picture) {
  return (gsize)picture->width * picture->channels * (picture->bits / 8);
}

static inline guint8 *gst_cl_picture_row(const GstClPicture *picture, gsize y) {
  return (guint8 *)picture->samples + y * gst_cl_picture_row_bytes(picture);
}

static inline void gst_cl_picture_set(const GstClPicture *picture, gpointer values, gsize index,
                                      guint value) {
  if (picture->bits == 8)
    ((guint8 *)values)[index] = (guint8)value;
  else
    ((guint16 *)values)[index] = (guint16)value;
}

/* A number of `length` bytes at any address. GStreamer's macros make unaligned loads. */
static inline guint32 gst_cl_little_endian(const guint8 *bytes, gint length) {
  guint32 number = 0;
  while (length--)
    number = number << 8 | bytes[length];
  return number;
}

static inline guint32 gst_cl_big_endian(const guint8 *bytes, gint length) {
  return GUINT32_SWAP_LE_BE(gst_cl_little_endian(bytes, length)) >> 8 * (4 - length);
}

/* value * to / from, rounded. */
static inline guint gst_cl_rescale(guint value, guint from, guint to) {
  return (guint)(((guint64)value * to + from / 2) / from);
}
