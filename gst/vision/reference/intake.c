/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/intake.h"

#include "files/picture.h"

#define ROLE "Reference"
#define ADVICE "Use a reference from this camera mode, or learn-frames."

G_STATIC_ASSERT(GST_CL_CHANNEL_ALL - GST_CL_CHANNEL_LUMA == GST_CL_LEARNED_ALL);

/* Fitting */

/* A grey stream's red, green and blue are its luma. */
static GstClSelection selection_of(const GstClStream *stream) {
  if (stream->selection.channel == GST_CL_CHANNEL_DISTANCE)
    return stream->selection;
  return (GstClSelection){gst_cl_has_colour(stream->info, stream->mosaic)
                              ? stream->selection.channel
                              : GST_CL_CHANNEL_LUMA};
}

GstClLearned gst_cl_stream_describe(const GstClStream *stream) {
  const GstClSelection selection = selection_of(stream);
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
  static const gchar *const names[] = {"luma", "red", "green", "blue", NULL, "all"};
  return learned->channel == GST_CL_LEARNED_DISTANCE
             ? g_strdup_printf("channel=distance color=#%06x", learned->color)
             : g_strdup_printf("channel=%s", names[learned->channel]);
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
  return gst_cl_bad_setting(
      error, "%s was learned with %s but the stream %s %s. Use that channel, or learn it again.",
      name, was,
      gst_cl_has_colour(stream->info, stream->mosaic) ? "is inspected with" : "is grey, and gives",
      is);
}

/* Frames */

static gboolean keep(GstClReference *reference, const GstClStream *stream, GstClUploader *uploader,
                     GstBuffer *buffer, const GstVideoInfo *info, GstClMosaic mosaic,
                     GstClFrame *converted, GError **error) {
  const GstClFrame *frame = gst_cl_take_frame(stream->queue, uploader, buffer, info, mosaic,
                                              selection_of(stream), converted, error);
  if (frame)
    gst_cl_reference_keep(reference, stream->queue, frame);
  return frame != NULL;
}

static void let_go(GstClIntake *self) {
  if (self->sample)
    gst_cl_uploader_end(self->uploader, NULL);
  g_clear_pointer(&self->sample, gst_sample_unref);
}

gboolean gst_cl_intake_take(GstClIntake *self, GstClReference *reference, const GstClStream *stream,
                            GstSample *sample, GstClFrame *converted, GError **error) {
  const gchar *name = "The stream on the reference pad";
  GstVideoInfo info;
  GstClMosaic mosaic;
  if (!gst_cl_parse_caps(gst_sample_get_caps(sample), &info, &mosaic))
    return gst_cl_bad_setting(error, "The reference pad's caps describe no video frame.");
  if (!has_format(info.width, info.height, (gint)info.finfo->bits, &stream->format, name, ADVICE,
                  error))
    return FALSE;
  if (!gst_cl_has_colour(&info, mosaic) && gst_cl_has_colour(stream->info, stream->mosaic) &&
      stream->selection.channel != GST_CL_CHANNEL_LUMA)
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

void gst_cl_intake_clear(GstClIntake *self) {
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

/* The picture as a camera might have sent it: in colour, unless the stream's own luma is wanted. */
static GstBuffer *frame_of(GstClPicture *picture, const GstClStream *stream, GstVideoInfo *info) {
  const gboolean colour =
      gst_cl_has_colour(stream->info, stream->mosaic) &&
      !(GST_VIDEO_INFO_IS_YUV(stream->info) && stream->selection.channel == GST_CL_CHANNEL_LUMA);
  const GstVideoFormat grey =
      picture->bits == 8 ? GST_VIDEO_FORMAT_GRAY8 : GST_VIDEO_FORMAT_GRAY16_LE;
  gst_video_info_set_format(info, colour ? GST_VIDEO_FORMAT_RGBP : grey, picture->width,
                            picture->height);
  info->size = 0;
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES(info); i++) {
    info->offset[i] = info->size;
    info->stride[i] = picture->width * picture->bits / 8;
    info->size += (gsize)info->stride[i] * picture->height;
  }
  GstBuffer *buffer = gst_buffer_new_wrapped(colour ? gst_cl_picture_rgb(picture)
                                                    : gst_cl_picture_grey(picture, stream->info),
                                             info->size);
  GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DECODE_ONLY);
  return buffer;
}

static gboolean keep_picture(GstClReference *self, const GstClStream *stream, GstClPicture *picture,
                             GError **error) {
  GstVideoInfo info;
  GstClFrame converted = {0};
  g_autoptr(GstBuffer) buffer = frame_of(picture, stream, &info);
  GstClUploader *uploader = gst_cl_uploader_new(stream->queue);
  gboolean kept = keep(self, stream, uploader, buffer, &info, GST_CL_NO_MOSAIC, &converted, error);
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
  if (!picture ||
      !has_format(picture->width, picture->height, picture->bits, format, picture->name, ADVICE,
                  error) ||
      !keep_picture(self, stream, picture, error))
    return FALSE;
  if (!gst_cl_picture_has_colour(picture) && gst_cl_has_colour(stream->info, stream->mosaic) &&
      stream->selection.channel != GST_CL_CHANNEL_LUMA)
    *warning = g_strdup_printf("%s is grey, but \"channel\" asks for colour. Its levels stand for "
                               "red, green and blue alike.",
                               picture->name);
  else
    *warning = g_strdup(picture->warning);
  return TRUE;
}
