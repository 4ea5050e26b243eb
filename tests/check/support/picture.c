/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "picture.h"

#include <gst/check/gstcheck.h>
#include <math.h>

#include "scratch.h"

static gsize size_of(gint width, gint height) {
  return sizeof(Picture) + sizeof(gint) * width * height;
}

Picture *picture_new(gint width, gint height, gint bits, gint value) {
  Picture *picture = g_malloc(size_of(width, height));
  *picture = (Picture){width, height, bits};
  picture_fill(picture, 0, 0, width, height, value);
  return picture;
}

Picture *picture_copy(const Picture *picture) {
  return g_memdup2(picture, size_of(picture->width, picture->height));
}

gdouble gaussian(GRand *random) {
  const gdouble radius = sqrt(-2 * log(1 - g_rand_double(random)));
  return radius * cos(2 * G_PI * g_rand_double(random));
}

Picture *picture_noise(GRand *random, gint width, gint height, gint bits, gint low, gint high) {
  Picture *picture = picture_new(width, height, bits, 0);
  FOR_EACH_PIXEL (picture, x, y)
    PIXEL(picture, x, y) = g_rand_int_range(random, low, high + 1);
  return picture;
}

Picture *picture_random(GRand *random, gint max_width, gint max_height) {
  const gint width = g_rand_int_range(random, 1, max_width + 1);
  const gint height = g_rand_int_range(random, 1, max_height + 1);
  const gint bits = g_rand_boolean(random) ? 8 : 16;
  const gint white = (1 << bits) - 1;
  const gint kind = g_rand_int_range(random, 0, 4);
  if (kind == 0)
    return picture_noise(random, width, height, bits, 0, white);

  if (kind == 1) {
    Picture *picture = picture_noise(random, width, height, bits, 0, 1);
    FOR_EACH_PIXEL (picture, x, y)
      PIXEL(picture, x, y) *= white;
    return picture;
  }

  Picture *picture = picture_noise(random, width, height, bits, white / 2, white / 2 + white / 16);
  for (gint i = width * height / 150; i >= 0; i--) {
    const gint x = g_rand_int_range(random, -2, width);
    const gint y = g_rand_int_range(random, -2, height);
    const gint blob_width = g_rand_int_range(random, 1, 9);
    const gint blob_height = g_rand_int_range(random, 1, 9);
    picture_fill(picture, x, y, blob_width, blob_height, g_rand_int_range(random, 0, white + 1));
  }
  return picture;
}

void picture_fill(Picture *picture, gint x, gint y, gint width, gint height, gint value) {
  for (gint row = MAX(y, 0); row < MIN(y + height, picture->height); row++)
    for (gint column = MAX(x, 0); column < MIN(x + width, picture->width); column++)
      PIXEL(picture, column, row) = value;
}

static GstVideoFormat format_of(const Picture *picture) {
  return picture->bits == 8 ? GST_VIDEO_FORMAT_GRAY8 : GST_VIDEO_FORMAT_GRAY16_LE;
}

GstCaps *picture_caps(const Picture *picture) {
  return gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING,
                             gst_video_format_to_string(format_of(picture)), "width", G_TYPE_INT,
                             picture->width, "height", G_TYPE_INT, picture->height, "framerate",
                             GST_TYPE_FRACTION, 0, 1, NULL);
}

GstBuffer *picture_to_buffer(const Picture *picture, gint padding) {
  const gsize bytes = picture->bits / 8;
  gsize offsets[GST_VIDEO_MAX_PLANES] = {0};
  gint strides[GST_VIDEO_MAX_PLANES] = {(gint)bytes * picture->width + padding};
  const gsize size = (gsize)strides[0] * picture->height;
  guint8 *data = memset(g_malloc(size), 0xFF, size);
  FOR_EACH_PIXEL (picture, x, y)
    for (gsize i = 0; i < bytes; i++)
      data[(gsize)y * strides[0] + x * bytes + i] = PIXEL(picture, x, y) >> 8 * i;

  GstBuffer *buffer = gst_buffer_new_wrapped(data, size);
  gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, format_of(picture),
                                 picture->width, picture->height, 1, offsets, strides);
  return buffer;
}

Picture *picture_from_buffer(GstBuffer *buffer, const GstCaps *caps) {
  GstVideoInfo info;
  GstVideoFrame frame;
  fail_unless(gst_video_info_from_caps(&info, caps));
  fail_unless(gst_video_frame_map(&frame, &info, buffer, GST_MAP_READ));

  Picture *picture = picture_new(info.width, info.height, (gint)info.finfo->bits, 0);
  const guint8 *luma = GST_VIDEO_FRAME_COMP_DATA(&frame, 0);
  FOR_EACH_PIXEL (picture, x, y) {
    const guint8 *pixel = luma + (gssize)y * GST_VIDEO_FRAME_COMP_STRIDE(&frame, 0) +
                          (gssize)x * GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, 0);
    PIXEL(picture, x, y) = picture->bits == 8 ? *pixel : GST_READ_UINT16_LE(pixel);
  }
  gst_video_frame_unmap(&frame);
  return picture;
}

void picture_save(const Picture *picture, const gchar *path) {
  g_autoptr(GString) file = g_string_new(NULL);
  g_string_printf(file, "P5\n# a test picture\n%d %d\n%d\n", picture->width, picture->height,
                  picture_white(picture));
  FOR_EACH_PIXEL (picture, x, y)
    for (gint shift = picture->bits - 8; shift >= 0; shift -= 8)
      g_string_append_c(file, (gchar)(PIXEL(picture, x, y) >> shift));
  write_file(path, file->str, (gssize)file->len);
}

void assert_same_picture(const Picture *actual, const Picture *expected, const gchar *what) {
  fail_unless(actual->width == expected->width && actual->height == expected->height &&
                  actual->bits == expected->bits,
              "%s: got %dx%d with %d bits, expected %dx%d with %d", what, actual->width,
              actual->height, actual->bits, expected->width, expected->height, expected->bits);
  FOR_EACH_PIXEL (actual, x, y)
    if (PIXEL(actual, x, y) != PIXEL(expected, x, y))
      fail("%s: pixel %d,%d of %dx%d (%d bits) is %d, expected %d", what, x, y, actual->width,
           actual->height, actual->bits, PIXEL(actual, x, y), PIXEL(expected, x, y));
}
