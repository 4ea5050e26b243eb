/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/picture/reading.h"

#include "cl/memory/frame.h"

gboolean gst_cl_reading_refuse(GstClReading *self, const gchar *format, ...) {
  va_list values;
  va_start(values, format);
  g_autofree gchar *cause = g_strdup_vprintf(format, values);
  va_end(values);
  if (!self->error)
    g_set_error(&self->error, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE, "%s %s",
                self->picture->name, cause);
  return FALSE;
}

gboolean gst_cl_reading_corrupt(GstClReading *self, const gchar *detail) {
  return gst_cl_reading_refuse(
      self, "is cut short or corrupt: its %zu bytes of %s hold no whole picture (%s).", self->size,
      self->format, detail);
}

gboolean gst_cl_reading_offer_size(GstClReading *self, gint64 width, gint64 height) {
  const GstClPictureRequest *request = self->request;
  g_autofree gchar *size = g_strdup_printf("%" G_GINT64_FORMAT "x%" G_GINT64_FORMAT, width, height);
  if (self->error)
    return FALSE;
  if (width < 1 || height < 1)
    return gst_cl_reading_refuse(self, "is corrupt: its header gives a size of %s.", size);
  if (request->width && (width != request->width || height != request->height))
    return gst_cl_bad_setting(&self->error, "%s is %s but the stream is %dx%d. %s",
                              self->picture->name, size, request->width, request->height,
                              request->advice ? request->advice : "Use one of the frame's size.");
  if (MAX(width, height) > GST_CL_MAX_SIDE)
    return gst_cl_reading_refuse(self, "is %s, but the limit is %d pixels a side.", size,
                                 GST_CL_MAX_SIDE);
  self->picture->width = (gint)width;
  self->picture->height = (gint)height;
  return !self->most_pixels || gst_cl_picture_pixels(self->picture) <= self->most_pixels;
}

gboolean gst_cl_reading_allocate(GstClReading *self, gint channels, gint bits) {
  GstClPicture *picture = self->picture;
  picture->channels = channels;
  picture->bits = bits;
  picture->white = (1U << bits) - 1;
  picture->samples = g_try_malloc0_n(picture->height, gst_cl_picture_row_bytes(picture));
  return picture->samples ||
         gst_cl_reading_refuse(self, "is %dx%d, for which there is not enough memory.",
                               picture->width, picture->height);
}

void gst_cl_picture_warn(GstClPicture *picture, const gchar *format, ...) {
  va_list values;
  va_start(values, format);
  g_autofree gchar *text = g_strdup_vprintf(format, values);
  va_end(values);
  g_autofree gchar *earlier = picture->warning;
  picture->warning = earlier ? g_strjoin(" ", earlier, "It", text, NULL)
                             : g_strjoin(" ", picture->name, text, NULL);
}
