/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/regions/area.h"

#include "files/imagefile.h"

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

gboolean gst_cl_area_configure(GstClQueue *queue, const gchar *roi, const gchar *mask,
                               GError **error) {
  const GstClFormat *format = &queue->format;
  GstVideoRectangle box;
  g_autoptr(GstClImage) image = NULL;
  if (!gst_cl_parse_roi(roi, format, &box, error) ||
      (mask && !(image = gst_cl_image_load("Mask", mask, NULL, format, error))))
    return FALSE;
  if (image && (image->width != format->width || image->height != format->height))
    return gst_cl_bad_setting(
        error, "Mask \"%s\" is %dx%d but the stream is %dx%d. Use a mask of the frame's size.",
        mask, image->width, image->height, format->width, format->height);

  const gsize words = gst_cl_plane_words(format);
  g_autofree guint32 *plane = g_new0(guint32, words * format->height);
  for (gint y = box.y; y < box.y + box.h; y++)
    for (gint x = box.x; x < box.x + box.w; x++)
      plane[y * words + x / 32] |= (guint32)(!image || gst_cl_image_pixel(image, x, y)) << x % 32;
  gst_cl_queue_write(queue, gst_cl_area(queue), plane, sizeof *plane * words * format->height);
  return TRUE;
}
