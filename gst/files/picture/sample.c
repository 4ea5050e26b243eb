/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a video frame of a picture. */
#include <string.h>

#include "files/picture/reading.h"

static guint8 *to_8_bit_rgb(const GstClPicture *picture) {
  const gsize pixels = gst_cl_picture_pixels(picture);
  guint8 *rgb = g_malloc_n(pixels, 3);
  for (gsize i = 0; i < pixels; i++)
    for (gsize c = 0; c < 3; c++)
      rgb[3 * i + c] = gst_cl_picture_get(picture, picture->samples, i * picture->channels + c) *
                       255 / picture->white;
  return rgb;
}

/* Takes `rows`, which have no padding. */
static GstBuffer *wrap_rows(guint8 *rows, const GstVideoInfo *info) {
  const gsize length = (gsize)info->width * GST_VIDEO_INFO_COMP_PSTRIDE(info, 0);
  if (length == (gsize)info->stride[0])
    return gst_buffer_new_wrapped(rows, info->size);
  guint8 *padded = g_malloc0(info->size);
  for (gsize y = 0; y < (gsize)info->height; y++)
    memcpy(padded + y * info->stride[0], rows + y * length, length);
  g_free(rows);
  return gst_buffer_new_wrapped(padded, info->size);
}

GstSample *gst_cl_picture_to_sample(GstClPicture *picture, gboolean needs_colour,
                                    GstStructure *info) {
  const gboolean is_rgb =
      gst_cl_picture_has_colour(picture) && (picture->bits == 8 || needs_colour);
  const GstVideoFormat deep =
      G_BYTE_ORDER == G_LITTLE_ENDIAN ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY16_BE;
  GstVideoInfo video;
  gst_video_info_set_format(&video,
                            is_rgb               ? GST_VIDEO_FORMAT_RGB
                            : picture->bits == 8 ? GST_VIDEO_FORMAT_GRAY8
                                                 : deep,
                            picture->width, picture->height);
  const gboolean fits =
      is_rgb ? picture->channels == 3 && picture->bits == 8 : picture->channels == 1;
  guint8 *rows = fits     ? g_steal_pointer(&picture->samples)
                 : is_rgb ? to_8_bit_rgb(picture)
                          : gst_cl_picture_grey(picture, NULL);
  g_autoptr(GstBuffer) buffer = wrap_rows(rows, &video);
  g_autoptr(GstCaps) caps = gst_video_info_to_caps(&video);
  return gst_sample_new(buffer, caps, NULL, info);
}
