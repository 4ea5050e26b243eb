/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/regions/area.h"

#include "files/picture.h"

gboolean gst_cl_parse_roi(const gchar *text, const GstClFormat *format, GstVideoRectangle *roi,
                          GError **error) {
  *roi = (GstVideoRectangle){0, 0, format->width, format->height};
  if (!text)
    return TRUE;

  g_auto(GStrv) parts = g_strsplit(text, ",", -1);
  guint64 numbers[4];
  gboolean valid = g_strv_length(parts) == 4;
  for (gint i = 0; valid && i < 4; i++)
    valid =
        g_ascii_string_to_unsigned(g_strstrip(parts[i]), 10, i / 2, G_MAXINT, &numbers[i], NULL);
  if (!valid)
    return gst_cl_bad_setting(error,
                              "The roi is \"%s\". Use \"x,y,w,h\": four whole numbers, none "
                              "negative, with a width and a height of at least 1.",
                              text);
  if (numbers[0] + numbers[2] > (guint64)roi->w || numbers[1] + numbers[3] > (guint64)roi->h)
    return gst_cl_bad_setting(error,
                              "The roi \"%s\" reaches outside the %dx%d frame. It is x,y,w,h.",
                              text, roi->w, roi->h);
  *roi =
      (GstVideoRectangle){(gint)numbers[0], (gint)numbers[1], (gint)numbers[2], (gint)numbers[3]};
  return TRUE;
}

gboolean gst_cl_area_check(const gchar *roi, const gchar *mask, GError **error) {
  const GstClFormat largest = {GST_CL_MAX_SIDE, GST_CL_MAX_SIDE};
  return gst_cl_parse_roi(roi, &largest, &(GstVideoRectangle){0}, error) &&
         (!mask || gst_cl_picture_check("Mask", mask, error));
}

gboolean gst_cl_area_load(GstClArea *self, GstClQueue *queue, const GstClFormat *format,
                          const gchar *roi, const gchar *mask, GError **error) {
  const GstClPictureRequest request = {"Mask", mask, format->width, format->height,
                                       "Use a mask of the frame's size."};
  GstVideoRectangle box;
  g_autoptr(GstClPicture) picture = NULL;
  if (!gst_cl_parse_roi(roi, format, &box, error) ||
      (mask && !(picture = gst_cl_picture_load(&request, error))))
    return FALSE;

  g_autofree guint8 *counts = picture ? gst_cl_picture_mask(picture) : NULL;
  const gsize words = gst_cl_plane_words(format);
  g_free(self->bits);
  g_free(self->warning);
  *self = (GstClArea){self->plane, g_malloc0(gst_cl_plane_bytes(format)), 0, box,
                      picture ? g_steal_pointer(&picture->warning) : NULL};
  for (gsize y = box.y; y < (gsize)box.y + box.h; y++)
    for (gsize x = box.x; x < (gsize)box.x + box.w; x++) {
      const guint32 inspected = !counts || counts[y * format->width + x];
      self->bits[y * words + x / 32] |= inspected << x % 32;
      self->pixels += inspected;
    }
  gst_cl_queue_write(queue, &self->plane, self->bits, gst_cl_plane_bytes(format));
  return TRUE;
}

gboolean gst_cl_area_meets(const GstClArea *self, const GstClFormat *format,
                           GstVideoRectangle box) {
  const GstVideoRectangle *roi = &self->roi;
  const gint right = MIN(box.x + box.w, roi->x + roi->w);
  for (gint y = MAX(box.y, roi->y); y < MIN(box.y + box.h, roi->y + roi->h); y++) {
    const guint32 *words = self->bits + (gsize)y * gst_cl_plane_words(format);
    for (gint x = MAX(box.x, roi->x); x < right; x += words[x / 32] ? 1 : 32 - x % 32)
      if (gst_cl_plane_bit(self->bits, format->width, x, y))
        return TRUE;
  }
  return FALSE;
}

void gst_cl_area_clear(GstClArea *self) {
  gst_cl_buffer_release(&self->plane);
  g_clear_pointer(&self->bits, g_free);
  g_clear_pointer(&self->warning, g_free);
}
