/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a picture's samples into the planes that its users need. */
#include "files/picture/reading.h"

static guint sample(const GstClPicture *picture, gsize pixel, gint channel) {
  return gst_cl_picture_get(picture, picture->samples, pixel * picture->channels + channel);
}

/* R, G or B, of a grey picture too. */
static guint colour(const GstClPicture *picture, gsize pixel, gint channel) {
  return sample(picture, pixel, gst_cl_picture_has_colour(picture) ? channel : 0);
}

static guint brightest(const GstClPicture *picture, gsize pixel) {
  const guint red = colour(picture, pixel, 0);
  const guint green = colour(picture, pixel, 1);
  const guint blue = colour(picture, pixel, 2);
  return MAX(red, MAX(green, blue));
}

static gboolean is_opaque(const GstClPicture *picture, gsize pixel) {
  return !gst_cl_picture_has_alpha(picture) ||
         sample(picture, pixel, picture->channels - 1) > picture->white / 2;
}

void gst_cl_picture_drop_unused_colour(GstClPicture *picture) {
  const gsize pixels = gst_cl_picture_pixels(picture);
  if (!gst_cl_picture_has_colour(picture))
    return;
  for (gsize i = 0; i < pixels; i++)
    if (sample(picture, i, 0) != sample(picture, i, 1) ||
        sample(picture, i, 0) != sample(picture, i, 2))
      return;
  const gint channels = picture->channels - 2;
  for (gsize i = 0; i < pixels; i++)
    for (gint c = 0; c < channels; c++)
      gst_cl_picture_set(picture, picture->samples, i * channels + c, sample(picture, i, 2 + c));
  picture->channels = channels;
}

gpointer gst_cl_picture_grey(GstClPicture *picture, const GstVideoInfo *stream) {
  const gsize pixels = gst_cl_picture_pixels(picture);
  const gboolean yuv = stream && GST_VIDEO_INFO_IS_YUV(stream);
  const gboolean narrow = yuv && stream->colorimetry.range != GST_VIDEO_COLOR_RANGE_0_255;
  /* jpegenc stores a stream's 16 to 235 as they are, and nothing in the file says so. */
  if (picture->luma && narrow)
    gst_cl_picture_warn(picture,
                        "keeps its stored luma, and the stream's range is 16-235. That is right "
                        "if jpegenc made it from this stream. Other programs write the range "
                        "0-255, which is off by up to 20 levels: save theirs as a colour PNG.");
  if (picture->channels == 1)
    return g_memdup2(picture->samples, pixels * picture->bits / 8);
  if (picture->luma && !(stream && GST_VIDEO_INFO_IS_RGB(stream)))
    return g_memdup2(picture->luma, pixels);

  gdouble red = 0.299;
  gdouble blue = 0.114;
  if (yuv)
    gst_video_color_matrix_get_Kr_Kb(stream->colorimetry.matrix, &red, &blue);
  const gboolean squeezed = narrow && gst_cl_picture_has_colour(picture);
  const gdouble gain = squeezed ? 219.0 / 255 : 1;
  const gdouble offset = squeezed ? picture->white * 16.0 / 255 : 0;
  gpointer grey = g_malloc_n(pixels, picture->bits / 8);
  for (gsize i = 0; i < pixels; i++) {
    const gdouble luma = red * colour(picture, i, 0) + (1 - red - blue) * colour(picture, i, 1) +
                         blue * colour(picture, i, 2);
    gst_cl_picture_set(picture, grey, i, (guint)(offset + gain * luma + 0.5));
  }
  return grey;
}

gpointer gst_cl_picture_rgb(const GstClPicture *picture) {
  const gsize pixels = gst_cl_picture_pixels(picture);
  gpointer planes = g_malloc_n(3 * pixels, picture->bits / 8);
  for (gint channel = 0; channel < 3; channel++)
    for (gsize i = 0; i < pixels; i++)
      gst_cl_picture_set(picture, planes, channel * pixels + i, colour(picture, i, channel));
  return planes;
}

guint8 *gst_cl_picture_mask(GstClPicture *picture) {
  const gsize pixels = gst_cl_picture_pixels(picture);
  guint peak = 0;
  for (gsize i = 0; i < pixels; i++) {
    const guint value = brightest(picture, i);
    peak = MAX(peak, value);
  }

  const guint most_left_out = picture->lossy ? peak / 2 : 0;
  guint8 *mask = g_malloc(pixels);
  gsize counted[2] = {0}; /* clear, opaque */
  gsize dim = 0;
  for (gsize i = 0; i < pixels; i++) {
    const guint value = brightest(picture, i);
    const gboolean opaque = is_opaque(picture, i);
    mask[i] = peak ? value > most_left_out : !opaque;
    counted[opaque] += mask[i];
    dim += !mask[i] && value > peak / 8;
  }
  if (counted[0] && counted[1])
    gst_cl_picture_warn(picture,
                        "has %zu transparent pixels that still count, as they are not black "
                        "underneath. Paint black what is to be left out.",
                        counted[0]);
  /* Ringing is fainter, or lies in thin lines. */
  if (dim > pixels / 20)
    gst_cl_picture_warn(picture,
                        "is lossy, so %zu pixels of under half its brightest value are left out. "
                        "Save it as PNG for them to count.",
                        dim);
  return mask;
}

guint8 *gst_cl_picture_opaque(const GstClPicture *picture) {
  const gsize pixels = gst_cl_picture_pixels(picture);
  guint8 *opaque = g_malloc(pixels);
  for (gsize i = 0; i < pixels; i++)
    opaque[i] = is_opaque(picture, i);
  return opaque;
}
