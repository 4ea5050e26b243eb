/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* JPEG 2000 and other rare formats, through whichever decoder GStreamer has. */
#include <string.h>

#include "files/picture/reading.h"

typedef struct {
  GstClReading *reading;
  GstSample *sample;
} Decoding;

/* Hardware decoders do not agree with software ones to the last grey level. */
static GstElement *make_decoder(GstCaps *type) {
  GList *all = gst_element_factory_list_get_elements(GST_ELEMENT_FACTORY_TYPE_DECODER |
                                                         GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE |
                                                         GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO,
                                                     GST_RANK_NONE);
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

static const guint8 *find(const GstClReading *reading, const gchar *mark, gsize length,
                          gsize following) {
  const guint8 *found = memmem(reading->data, reading->size, mark, length);
  return found && found + length + following <= reading->data + reading->size ? found + length
                                                                              : NULL;
}

/* A decoder tells the size only when it has allocated the picture. */
static gboolean offer_size_in_header(GstClReading *reading) {
  const gchar *type = reading->format;
  const guint8 *at = NULL;
  if (g_str_equal(type, "image/jp2")) {
    if ((at = find(reading, "\377\117\377\121", 4, 20)))
      return gst_cl_reading_offer_size(
          reading, (gint64)gst_cl_big_endian(at + 4, 4) - gst_cl_big_endian(at + 12, 4),
          (gint64)gst_cl_big_endian(at + 8, 4) - gst_cl_big_endian(at + 16, 4));
  } else if (g_str_equal(type, "image/x-exr")) {
    if ((at = find(reading, "dataWindow\0box2i", 17, 20)))
      return gst_cl_reading_offer_size(
          reading,
          1LL + (gint32)gst_cl_little_endian(at + 12, 4) - (gint32)gst_cl_little_endian(at + 4, 4),
          1LL + (gint32)gst_cl_little_endian(at + 16, 4) - (gint32)gst_cl_little_endian(at + 8, 4));
  } else if (g_str_equal(type, "image/x-sun-raster")) {
    if ((at = find(reading, "\131\246\152\225", 4, 8)))
      return gst_cl_reading_offer_size(reading, gst_cl_big_endian(at, 4),
                                       gst_cl_big_endian(at + 4, 4));
  } else {
    return gst_cl_reading_refuse(reading, "is %s, which cannot be read. Use PNG.", type);
  }
  return gst_cl_reading_corrupt(reading, "its header is broken");
}

static GstFlowReturn keep_sample(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  Decoding *decoding = pad->chaindata;
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  if (!decoding->sample)
    decoding->sample = gst_sample_new(buffer, caps, NULL, NULL);
  gst_buffer_unref(buffer);
  return GST_FLOW_OK;
}

static gboolean take_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  gst_event_unref(event);
  return TRUE;
}

static GstBusSyncReply keep_error(GstBus *bus, GstMessage *message, gpointer reading) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    g_autoptr(GError) error = NULL;
    gst_message_parse_error(message, &error, NULL);
    gst_cl_reading_corrupt(reading, error->message);
  }
  gst_message_unref(message);
  return GST_BUS_DROP;
}

/* Runs the decoder in this thread, into a pad of our own, so nothing can wait for ever. */
static GstSample *run_decoder(GstElement *decoder, GstCaps *type, GstClReading *reading) {
  Decoding decoding = {reading};
  g_autoptr(GstBus) bus = gst_bus_new();
  g_autoptr(GstPad) in = gst_element_get_static_pad(decoder, "sink");
  g_autoptr(GstPad) out = gst_element_get_static_pad(decoder, "src");
  g_autoptr(GstPad) collector = gst_object_ref_sink(gst_pad_new("collector", GST_PAD_SINK));
  if (!in || !out)
    return NULL;

  gst_bus_set_sync_handler(bus, keep_error, reading, NULL);
  gst_element_set_bus(decoder, bus);
  gst_pad_set_chain_function_full(collector, keep_sample, &decoding, NULL);
  gst_pad_set_event_function(collector, take_event);
  gst_pad_link_full(out, collector, GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_set_active(collector, TRUE);
  gst_element_set_state(decoder, GST_STATE_PAUSED);

  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_BYTES);
  gst_pad_send_event(in, gst_event_new_stream_start("picture"));
  gst_pad_send_event(in, gst_event_new_caps(type));
  gst_pad_send_event(in, gst_event_new_segment(&segment));
  gst_pad_chain(in, gst_buffer_new_wrapped_bytes(reading->bytes));
  gst_pad_send_event(in, gst_event_new_eos());

  gst_element_set_state(decoder, GST_STATE_NULL);
  gst_element_set_bus(decoder, NULL);
  gst_pad_set_active(collector, FALSE);
  return decoding.sample;
}

/* Every format unpacks to alpha and three components, of 8 or 16 bits. Of YUV, luma is kept. */
static void copy_frame(GstClReading *reading, const GstVideoFrame *frame) {
  const GstVideoFormatInfo *format = frame->info.finfo;
  const GstClPicture *picture = reading->picture;
  const gint colours = GST_VIDEO_FORMAT_INFO_IS_RGB(format) ? 3 : 1;
  if (!gst_cl_reading_offer_size(reading, frame->info.width, frame->info.height) ||
      !gst_cl_reading_allocate(reading, colours + !!GST_VIDEO_FORMAT_INFO_HAS_ALPHA(format),
                               format->bits > 8 ? 16 : 8))
    return;

  g_autofree guint16 *row = g_new(guint16, 4 * picture->width + 32);
  for (gint y = 0; y < picture->height; y++) {
    format->unpack_func(format, GST_VIDEO_PACK_FLAG_NONE, row, frame->data, frame->info.stride, 0,
                        y, picture->width);
    for (gsize x = 0; x < (gsize)picture->width; x++)
      for (gint c = 0; c < picture->channels; c++)
        gst_cl_picture_set(picture, gst_cl_picture_row(picture, y), x * picture->channels + c,
                           gst_cl_picture_get(picture, row, 4 * x + (c < colours ? 1 + c : 0)));
  }
}

void gst_cl_read_with_gstreamer(GstClReading *reading, GstCaps *found) {
  if (!offer_size_in_header(reading))
    return;
  g_autoptr(GstCaps) type = gst_caps_copy(found);
  gst_caps_set_simple(type, "width", G_TYPE_INT, reading->picture->width, "height", G_TYPE_INT,
                      reading->picture->height, NULL);
  g_autoptr(GstElement) decoder = make_decoder(type);
  if (!decoder) {
    gst_cl_reading_refuse(reading,
                          "is %s, for which GStreamer has no decoder here. Install "
                          "gstreamer1.0-plugins-bad and gstreamer1.0-libav, or use PNG.",
                          reading->format);
    return;
  }

  g_autoptr(GstSample) sample = run_decoder(decoder, type, reading);
  GstVideoInfo info;
  GstVideoFrame frame;
  if (!sample || !gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
      gst_buffer_get_size(gst_sample_get_buffer(sample)) < info.size ||
      !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ)) {
    gst_cl_reading_corrupt(reading, "the decoder gave nothing");
    return;
  }
  copy_frame(reading, &frame);
  gst_video_frame_unmap(&frame);
}
