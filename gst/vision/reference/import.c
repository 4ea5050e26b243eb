/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/import.h"

#include <math.h>

#include "files/picture.h"

#define GREY_TOLERANCE 6
#define ROLE "Reference"
#define ADVICE "Use a reference from this camera mode, or learn-frames."

G_STATIC_ASSERT(GST_CL_CHANNEL_ALL - GST_CL_CHANNEL_LUMA == GST_CL_LEARNED_ALL);

/* Fitting */

GstClSelection gst_cl_learned_selection(const GstClLearned *learned) {
  return (GstClSelection){(cl_int)learned->channel + GST_CL_CHANNEL_LUMA, learned->color};
}

GstClLearned gst_cl_stream_describe(const GstClStream *stream) {
  const GstClSelection selection = stream->selection;
  return (GstClLearned){stream->format.width, stream->format.height, stream->format.bits,
                        .channel = selection.channel - GST_CL_CHANNEL_LUMA,
                        .color = selection.color};
}

static gboolean has_format(gint width, gint height, gint bits, const GstClFormat *stream,
                           const gchar *name, const gchar *advice, GError **error) {
  if (width != stream->width || height != stream->height)
    return gst_cl_bad_setting(error, "%s is %dx%d but the stream is %dx%d. %s", name, width, height,
                              stream->width, stream->height, advice);
  if (bits != stream->bits)
    return gst_cl_bad_setting(error, "%s has %d bits a pixel but the stream has %d. %s", name, bits,
                              stream->bits, advice);
  return TRUE;
}

static gchar *channel_text(const GstClLearned *learned) {
  return learned->channel == GST_CL_LEARNED_DISTANCE
             ? g_strdup_printf("channel=distance color=#%06x", learned->color)
             : g_strdup_printf("channel=%s",
                               gst_cl_channel_name(gst_cl_learned_selection(learned).channel));
}

gboolean gst_cl_learned_fits(const GstClLearned *learned, const GstClStream *stream,
                             const gchar *name, const gchar *advice, GError **error) {
  const GstClLearned wanted = gst_cl_stream_describe(stream);
  if (!has_format(learned->width, learned->height, learned->bits, &stream->format, name, advice,
                  error))
    return FALSE;
  if (learned->channel == wanted.channel && learned->color == wanted.color)
    return TRUE;

  g_autofree gchar *was = channel_text(learned);
  g_autofree gchar *is = channel_text(&wanted);
  return gst_cl_bad_setting(error,
                            "%s was learned with %s but the stream is inspected with %s. Use that "
                            "channel, or learn it again.",
                            name, was, is);
}

/* Frames */

static gboolean keep(GstClReference *reference, const GstClStream *stream, GstClUploader *uploader,
                     GstBuffer *buffer, const GstVideoInfo *info, GstClMosaic mosaic,
                     GstClFrame *converted, GError **error) {
  const GstClFrame *frame = gst_cl_take_frame(stream->queue, uploader, buffer, info, mosaic,
                                              stream->selection, converted, error);
  if (!frame)
    return FALSE;
  gst_cl_reference_keep(reference, stream->queue, frame);
  if (frame->format.planes == 3 && !mosaic && !stream->mosaic)
    gst_cl_reference_allow_for_chroma(reference, info, stream->info);
  return TRUE;
}

static void let_go(GstClImporter *self) {
  if (self->sample)
    gst_cl_uploader_end(self->uploader, NULL);
  g_clear_pointer(&self->sample, gst_sample_unref);
}

gboolean gst_cl_importer_take(GstClImporter *self, GstClReference *reference,
                              const GstClStream *stream, GstSample *sample, GstClFrame *converted,
                              GError **error) {
  const gchar *name = "The stream on the reference pad";
  GstVideoInfo info;
  GstClMosaic mosaic;
  if (!gst_cl_parse_caps(gst_sample_get_caps(sample), &info, &mosaic))
    return gst_cl_bad_setting(error, "The reference pad's caps describe no video frame.");
  if (!has_format(info.width, info.height, (gint)info.finfo->bits, &stream->format, name, ADVICE,
                  error))
    return FALSE;
  if (!gst_cl_has_colour(&info, mosaic) && stream->selection.channel != GST_CL_CHANNEL_LUMA)
    return gst_cl_bad_setting(
        error, "%s is grey, but \"channel\" asks for colour. Give both pads the same format.",
        name);

  let_go(self);
  if (!self->uploader)
    self->uploader = gst_cl_uploader_new(stream->queue);
  self->sample = gst_sample_ref(sample);
  return keep(reference, stream, self->uploader, gst_sample_get_buffer(sample), &info, mosaic,
              converted, error);
}

void gst_cl_importer_clear(GstClImporter *self) {
  let_go(self);
  g_clear_pointer(&self->uploader, gst_cl_uploader_free);
}

/* Files */

gboolean gst_cl_reference_check_file(const gchar *path, GError **error) {
  g_autoptr(GBytes) bytes = gst_cl_read_file(ROLE, path, error);
  if (!bytes)
    return FALSE;
  return gst_cl_learned_is_file(bytes)
             ? gst_cl_learned_parse(bytes, path, &(GstClLearned){0}, error)
             : gst_cl_picture_check(ROLE, path, error);
}

/* A grey camera's frame that was saved in a colour format can be a few levels off grey. */
static gboolean is_nearly_grey(const GstClPicture *picture) {
  const gint tolerance = GREY_TOLERANCE * (gint)picture->white / 255;
  const gsize count = (gsize)picture->width * picture->height * picture->channels;
  for (gsize i = 0; i < count; i += picture->channels)
    for (gsize other = i; other <= i + 2; other += 2)
      if (abs((gint)gst_cl_picture_get(picture, picture->samples, other) -
              (gint)gst_cl_picture_get(picture, picture->samples, i + 1)) > tolerance)
        return FALSE;
  return TRUE;
}

GstClFileColour gst_cl_reference_file_colour(const gchar *path, gint width, gint height) {
  g_autoptr(GBytes) bytes = gst_cl_read_file(ROLE, path, NULL);
  GstClLearned learned;
  if (bytes && gst_cl_learned_is_file(bytes) && gst_cl_learned_parse(bytes, path, &learned, NULL))
    return (GstClFileColour){gst_cl_learned_selection(&learned)};

  g_autoptr(GError) unreadable = NULL;
  const GstClPictureRequest request = {
      ROLE, path, width, height, ADVICE, .only_samples = TRUE, .skip_large = !width};
  g_autoptr(GstClPicture) picture =
      bytes ? gst_cl_picture_decode(bytes, &request, &unreadable) : NULL;
  if (picture && !picture->samples)
    return (GstClFileColour){{GST_CL_CHANNEL_ALL}};
  if (!picture || !gst_cl_picture_has_colour(picture))
    return (GstClFileColour){{GST_CL_CHANNEL_LUMA}};
  /* Colour is compared in 8 bits, which would cost a deep grey picture its depth for nothing. */
  const gboolean grey = is_nearly_grey(picture);
  return (GstClFileColour){{grey && picture->bits > 8 ? GST_CL_CHANNEL_LUMA : GST_CL_CHANNEL_ALL},
                           grey};
}

/* For a colour stream, since those have 8 bits. */
static void reduce_to_8_bits(GstClPicture *picture) {
  const gsize count = (gsize)picture->width * picture->height * picture->channels;
  guint8 *samples = g_malloc(count);
  for (gsize i = 0; i < count; i++)
    samples[i] = (gst_cl_picture_get(picture, picture->samples, i) * 255 + picture->white / 2) /
                 picture->white;
  g_free(picture->samples);
  g_clear_pointer(&picture->luma, g_free);
  picture->samples = samples;
  picture->bits = 8;
  picture->white = 255;
}

/* Leaves in the first plane what a Bayer sensor would have seen. */
static void make_mosaic(guint8 *planes, const GstClPicture *picture, GstClMosaic mosaic) {
  const gsize pixels = (gsize)picture->width * picture->height;
  for (gsize i = 0; i < pixels; i++) {
    const gsize off_red_column = (i % picture->width + mosaic - 1) % 2;
    const gsize off_red_row = (i / picture->width + (mosaic - 1) / 2) % 2;
    planes[i] = planes[(off_red_column + off_red_row) * pixels + i];
  }
}

/* Turns a JPEG's R, G and B back into the Y, U and V that it stores. */
static void restore_yuv(guint8 *planes, GstClPicture *picture, const GstVideoInfo *stream) {
  const gsize pixels = (gsize)picture->width * picture->height;
  g_autofree guint8 *luma = gst_cl_picture_grey(picture, stream);
  for (gsize i = 0; i < pixels; i++) {
    const glong u = lround(128 + (planes[2 * pixels + i] - luma[i]) / 1.772);
    const glong v = lround(128 + (planes[i] - luma[i]) / 1.402);
    planes[i] = luma[i];
    planes[pixels + i] = CLAMP(u, 0, 255);
    planes[2 * pixels + i] = CLAMP(v, 0, 255);
  }
}

/* The picture as the stream's camera might have sent it, so that both are converted alike. */
static GstBuffer *frame_of(GstClPicture *picture, const GstClStream *stream, GstVideoInfo *info,
                           GstClMosaic *mosaic) {
  const gboolean yuv = GST_VIDEO_INFO_IS_YUV(stream->info);
  const gboolean colour = gst_cl_has_colour(stream->info, stream->mosaic) &&
                          !(yuv && stream->selection.channel == GST_CL_CHANNEL_LUMA);
  guint8 *planes =
      colour ? gst_cl_picture_rgb(picture) : gst_cl_picture_grey(picture, stream->info);
  GstVideoFormat format = colour               ? GST_VIDEO_FORMAT_RGBP
                          : picture->bits == 8 ? GST_VIDEO_FORMAT_GRAY8
                                               : GST_VIDEO_FORMAT_GRAY16_LE;
  *mosaic = gst_cl_picture_has_colour(picture) ? stream->mosaic : GST_CL_NO_MOSAIC;
  if (*mosaic) {
    make_mosaic(planes, picture, *mosaic);
    format = GST_VIDEO_FORMAT_GRAY8;
  } else if (colour && yuv && picture->luma) {
    restore_yuv(planes, picture, stream->info);
    format = GST_VIDEO_FORMAT_Y444;
  }

  gst_video_info_set_format(info, format, picture->width, picture->height);
  if (format == GST_VIDEO_FORMAT_Y444)
    info->colorimetry = stream->info->colorimetry;
  info->size = 0;
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES(info); i++) {
    info->offset[i] = info->size;
    info->stride[i] = picture->width * picture->bits / 8;
    info->size += (gsize)info->stride[i] * picture->height;
  }
  GstBuffer *buffer = gst_buffer_new_wrapped(planes, info->size);
  GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DECODE_ONLY);
  return buffer;
}

static gboolean keep_picture(GstClReference *self, const GstClStream *stream, GstClPicture *picture,
                             GError **error) {
  GstVideoInfo info;
  GstClFrame converted = {0};
  GstClMosaic mosaic;
  g_autoptr(GstBuffer) buffer = frame_of(picture, stream, &info, &mosaic);
  GstClUploader *uploader = gst_cl_uploader_new(stream->queue);
  gboolean kept = keep(self, stream, uploader, buffer, &info, mosaic, &converted, error);
  gst_cl_frame_release(stream->queue, &converted);
  kept = gst_cl_queue_wait(stream->queue, kept ? error : NULL) && kept;
  gst_cl_uploader_end(uploader, NULL);
  gst_cl_uploader_free(uploader);
  return kept;
}

gboolean gst_cl_reference_load(GstClReference *self, const GstClStream *stream, const gchar *path,
                               gchar **warning, GError **error) {
  const GstClFormat *format = &stream->format;
  g_autoptr(GBytes) bytes = gst_cl_read_file(ROLE, path, error);
  if (!bytes)
    return FALSE;

  if (gst_cl_learned_is_file(bytes)) {
    g_autofree gchar *name = g_strdup_printf(ROLE " \"%s\"", path);
    GstClLearned learned;
    if (!gst_cl_learned_parse(bytes, path, &learned, error) ||
        !gst_cl_learned_fits(&learned, stream, name, ADVICE, error))
      return FALSE;
    gst_cl_reference_set_sums(self, stream->queue, format, &learned);
    return gst_cl_queue_wait(stream->queue, error);
  }

  g_autoptr(GstClPicture) picture = gst_cl_picture_decode(
      bytes, &(GstClPictureRequest){ROLE, path, format->width, format->height, ADVICE}, error);
  if (picture && picture->bits > 8 && gst_cl_picture_has_colour(picture) &&
      gst_cl_has_colour(stream->info, stream->mosaic))
    reduce_to_8_bits(picture);
  if (!picture ||
      !has_format(picture->width, picture->height, picture->bits, format, picture->name, ADVICE,
                  error) ||
      !keep_picture(self, stream, picture, error))
    return FALSE;
  if (!gst_cl_picture_has_colour(picture) && stream->selection.channel != GST_CL_CHANNEL_LUMA)
    *warning = g_strdup_printf("%s is grey, but \"channel\" asks for colour. Its levels stand for "
                               "red, green and blue alike.",
                               picture->name);
  else
    *warning = g_strdup(picture->warning);
  return TRUE;
}
