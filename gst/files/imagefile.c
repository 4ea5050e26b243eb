/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/imagefile.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <gst/base/gsttypefindhelper.h>

#include "cl/memory/hostframe.h"

typedef struct {
  const GstClFormat *wanted;
  GstClImage claim; /* the size that the file gives, once that is known */
  gboolean unwanted;
  GstSample *picture;
  GError *error;
} Decoding;

GBytes *gst_cl_read_file(const gchar *role, const gchar *path, GError **error) {
  g_autoptr(GError) failure = NULL;
  GStatBuf status;
  const gchar *cause = NULL;
  gchar *contents = NULL;
  gsize size = 0;

  if (g_stat(path, &status) != 0)
    cause = g_strerror(errno);
  else if (!S_ISREG(status.st_mode))
    cause = "it is not a regular file";
  else if (status.st_size > GST_CL_MAX_IMAGE_FILE_BYTES)
    cause = "it is larger than the limit of 2 GiB";
  else if (!g_file_get_contents(path, &contents, &size, &failure))
    cause = failure->message;
  if (!cause)
    return g_bytes_new_take(contents, size);

  g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ,
              "%s \"%s\" cannot be read: %s.", role, path, cause);
  return NULL;
}

/* Hardware decoders do not agree with software ones to the last grey level. */
static GstElement *make_decoder(GstCaps *type) {
  GList *all =
      gst_element_factory_list_get_elements(GST_ELEMENT_FACTORY_TYPE_DECODER, GST_RANK_NONE);
  GList *able = g_list_sort(gst_element_factory_list_filter(all, type, GST_PAD_SINK, FALSE),
                            gst_plugin_feature_rank_compare_func);
  GstElement *decoder = NULL;
  for (GList *item = able; item && !decoder; item = item->next)
    if (!gst_element_factory_list_is_type(item->data, GST_ELEMENT_FACTORY_TYPE_HARDWARE))
      decoder = gst_element_factory_create(item->data, NULL);
  gst_plugin_feature_list_free(able);
  gst_plugin_feature_list_free(all);
  return decoder ? gst_object_ref_sink(decoder) : NULL;
}

static gboolean is_too_large(const GstClImage *claim) {
  return MAX(claim->width, claim->height) > GST_CL_MAX_SIDE;
}

/* Returns whether to go on. A header of a few bytes can claim gigabytes. */
static gboolean note_size(Decoding *decoding, const GstCaps *caps) {
  GstClImage *claim = &decoding->claim;
  const GstClFormat *wanted = decoding->wanted;
  if (!gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &claim->width,
                         "height", G_TYPE_INT, &claim->height, NULL))
    return TRUE;
  decoding->unwanted = wanted ? claim->width != wanted->width || claim->height != wanted->height
                              : is_too_large(claim);
  return !decoding->unwanted;
}

static GstFlowReturn keep_picture(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  Decoding *decoding = pad->chaindata;
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  if (!decoding->picture)
    decoding->picture = gst_sample_new(buffer, caps, NULL, NULL);
  gst_buffer_unref(buffer);
  return GST_FLOW_OK;
}

static gboolean watch_caps(GstPad *pad, GstObject *parent, GstEvent *event) {
  GstCaps *caps = NULL;
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
    gst_event_parse_caps(event, &caps);
  const gboolean accepted = !caps || note_size(pad->chaindata, caps);
  gst_event_unref(event);
  return accepted;
}

static GstBusSyncReply keep_error(GstBus *bus, GstMessage *message, gpointer data) {
  Decoding *decoding = data;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR && !decoding->error)
    gst_message_parse_error(message, &decoding->error, NULL);
  gst_message_unref(message);
  return GST_BUS_DROP;
}

/* Runs the decoder in this thread, between two pads of our own, so nothing can wait for ever. */
static void run_decoder(GstElement *decoder, GstCaps *type, GBytes *bytes, Decoding *decoding) {
  g_autoptr(GstBus) bus = gst_bus_new();
  g_autoptr(GstPad) in = gst_element_get_static_pad(decoder, "sink");
  g_autoptr(GstPad) out = gst_element_get_static_pad(decoder, "src");
  g_autoptr(GstPad) collector = gst_object_ref_sink(gst_pad_new("collector", GST_PAD_SINK));
  if (!in || !out)
    return;

  gst_bus_set_sync_handler(bus, keep_error, decoding, NULL);
  gst_element_set_bus(decoder, bus);
  gst_pad_set_chain_function_full(collector, keep_picture, decoding, NULL);
  gst_pad_set_event_function(collector, watch_caps);
  gst_pad_link_full(out, collector, GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_set_active(collector, TRUE);
  gst_element_set_state(decoder, GST_STATE_PAUSED);

  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_BYTES);
  gst_pad_send_event(in, gst_event_new_stream_start("picture"));
  gst_pad_send_event(in, gst_event_new_caps(type));
  gst_pad_send_event(in, gst_event_new_segment(&segment));
  gst_pad_chain(in, gst_buffer_new_wrapped_bytes(bytes));
  /* Told that no more is coming, jpegdec would make up the rest of a file that is cut short. */
  if (!gst_structure_has_name(gst_caps_get_structure(type, 0), "image/jpeg"))
    gst_pad_send_event(in, gst_event_new_eos());

  gst_element_set_state(decoder, GST_STATE_NULL);
  gst_element_set_bus(decoder, NULL);
  gst_pad_set_active(collector, FALSE);
}

/* luma = offset + weights . (R, G, B) */
static void luma_weights(const GstVideoInfo *like, gdouble weights[3], gdouble *offset) {
  gdouble red = 0.299;
  gdouble blue = 0.114;
  gdouble gain = 1;
  *offset = 0;
  if (like && GST_VIDEO_INFO_IS_YUV(like)) {
    gst_video_color_matrix_get_Kr_Kb(like->colorimetry.matrix, &red, &blue);
    if (like->colorimetry.range != GST_VIDEO_COLOR_RANGE_0_255) {
      gain = 219.0 / 255;
      *offset = 16;
    }
  }
  weights[0] = gain * red;
  weights[1] = gain * (1 - red - blue);
  weights[2] = gain * blue;
}

static GstClImage *to_grey(const GstVideoFrame *frame, const GstVideoInfo *like) {
  const GstVideoFormatInfo *format = frame->info.finfo;
  GstClImage *image = g_new(GstClImage, 1);
  image->width = frame->info.width;
  image->height = frame->info.height;
  image->bits = format->bits > 8 ? 16 : 8;
  image->pixels = g_malloc_n((gsize)image->width * image->height, image->bits / 8);

  gdouble weights[3] = {1, 0, 0};
  gdouble offset = 0;
  if (GST_VIDEO_FORMAT_INFO_IS_RGB(format))
    luma_weights(like, weights, &offset);

  /* Every format unpacks to alpha and three components, of the image's depth. */
  GstClImage row = {.width = 4 * image->width, .bits = image->bits};
  row.pixels = g_new(guint16, row.width + 32);
  for (gint y = 0; y < image->height; y++) {
    format->unpack_func(format, GST_VIDEO_PACK_FLAG_NONE, row.pixels, frame->data,
                        frame->info.stride, 0, y, image->width);
    for (gint x = 0; x < image->width; x++) {
      gdouble luma = offset + 0.5;
      for (gint i = 0; i < 3; i++)
        luma += weights[i] * gst_cl_image_pixel(&row, 4 * x + 1 + i, 0);
      const gsize index = (gsize)y * image->width + x;
      if (image->bits == 8)
        ((guint8 *)image->pixels)[index] = (guint8)luma;
      else
        ((guint16 *)image->pixels)[index] = (guint16)luma;
    }
  }
  g_free(row.pixels);
  return image;
}

static GstClImage *decode(GBytes *bytes, const GstVideoInfo *like, const GstClFormat *wanted,
                          gchar **cause) {
  gsize size = 0;
  const guint8 *data = g_bytes_get_data(bytes, &size);
  g_autoptr(GstCaps) type = size ? gst_type_find_helper_for_data(NULL, data, size, NULL) : NULL;
  const GstStructure *fields = type ? gst_caps_get_structure(type, 0) : NULL;
  if (!fields || !g_str_has_prefix(gst_structure_get_name(fields), "image/")) {
    *cause = g_strdup_printf("is not a picture (%zu bytes). Use PNG, PGM or JPEG.", size);
    return NULL;
  }

  g_autoptr(GstElement) decoder = make_decoder(type);
  if (!decoder) {
    *cause = g_strdup_printf("is %s, for which GStreamer has no decoder here. Install "
                             "gstreamer1.0-plugins-good and -bad, or use another format.",
                             gst_structure_get_name(fields));
    return NULL;
  }

  /* Type finding gives the size for the other usual formats. */
  g_autoptr(GstCaps) header = gst_caps_copy(type);
  if (gst_structure_has_name(fields, "image/png") && size >= 24)
    gst_caps_set_simple(header, "width", G_TYPE_INT, GST_READ_UINT32_BE(data + 16) & G_MAXINT,
                        "height", G_TYPE_INT, GST_READ_UINT32_BE(data + 20) & G_MAXINT, NULL);
  Decoding decoding = {wanted};
  if (note_size(&decoding, header))
    run_decoder(decoder, type, bytes, &decoding);
  g_autoptr(GstSample) picture = decoding.picture;
  g_autoptr(GError) error = decoding.error;
  if (decoding.unwanted && wanted)
    return g_memdup2(&decoding.claim, sizeof decoding.claim);
  if (decoding.unwanted) {
    *cause = g_strdup_printf("is %dx%d, but the limit is %d pixels a side.", decoding.claim.width,
                             decoding.claim.height, GST_CL_MAX_SIDE);
    return NULL;
  }

  GstVideoInfo info;
  GstVideoFrame frame;
  if (error || !picture || !gst_video_info_from_caps(&info, gst_sample_get_caps(picture)) ||
      !gst_cl_host_frame_map(&frame, &info, gst_sample_get_buffer(picture), GST_MAP_READ, &error)) {
    *cause =
        g_strdup_printf("is cut short or corrupt: its %zu bytes of %s hold no whole picture. %s",
                        size, gst_structure_get_name(fields), error ? error->message : "");
    return NULL;
  }
  GstClImage *image = to_grey(&frame, like);
  gst_video_frame_unmap(&frame);
  return image;
}

GstClImage *gst_cl_image_decode(GBytes *bytes, const gchar *role, const gchar *path,
                                const GstVideoInfo *like, const GstClFormat *wanted,
                                GError **error) {
  g_autofree gchar *cause = NULL;
  GstClImage *image = decode(bytes, like, wanted, &cause);
  if (!image)
    g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE, "%s \"%s\" %s", role, path,
                g_strchomp(cause));
  return image;
}

GstClImage *gst_cl_image_load(const gchar *role, const gchar *path, const GstVideoInfo *like,
                              const GstClFormat *wanted, GError **error) {
  g_autoptr(GBytes) bytes = gst_cl_read_file(role, path, error);
  return bytes ? gst_cl_image_decode(bytes, role, path, like, wanted, error) : NULL;
}

void gst_cl_image_free(GstClImage *image) {
  g_free(image->pixels);
  g_free(image);
}
