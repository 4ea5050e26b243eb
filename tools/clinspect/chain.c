/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "chain.h"

#include <gst/video/video.h>

#include "cli.h"

#define FINISH_PATIENCE (120 * G_TIME_SPAN_SECOND)

struct Chain {
  GstElement *pipeline;
  GstPad *feed;
  GstPad *inner; /* the sink pad behind the entrance */
  GstCaps *caps;
  GstSegment segment;

  ChainFunc func;
  gpointer data;
  GstStructure *info; /* of the frames that are coming out */
  GstSample *last;

  GMutex lock;
  GCond changed;
  gchar *trouble, *culprit;
  gboolean ended;
};

GstElement *chain_parse(const gchar *description, GError **error) {
  g_autoptr(GError) cause = NULL;
  GstElement *pipeline =
      gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &cause);
  if (pipeline)
    return gst_object_ref_sink(pipeline);
  cli_fail(error, "The pipeline could not be built: %s.", cause ? cause->message : description);
  return NULL;
}

gchar *chain_describe_message(GstMessage *message) {
  g_autoptr(GError) error = NULL;
  g_autofree gchar *details = NULL;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    gst_message_parse_error(message, &error, &details);
  else
    gst_message_parse_warning(message, &error, &details);
  /* The first line of the details is a place in the sources. */
  gchar *cause = details ? strchr(details, '\n') : NULL;
  if (!cause || !*g_strstrip(cause))
    return g_strdup(error->message);
  return g_strdup_printf("%s (%s)", error->message, g_strdelimit(cause, "\n", ' '));
}

static GstBusSyncReply hear(GstBus *bus, GstMessage *message, gpointer data) {
  Chain *chain = data;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&chain->lock);
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS) {
    chain->ended = TRUE;
  } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR && !chain->trouble) {
    chain->trouble = chain_describe_message(message);
    chain->culprit = g_strdup(GST_MESSAGE_SRC_NAME(message));
  } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING && !chain->trouble) {
    g_autofree gchar *text = chain_describe_message(message);
    cli_say("%s: %s", GST_MESSAGE_SRC_NAME(message), text);
  }
  g_cond_signal(&chain->changed);
  gst_message_unref(message);
  return GST_BUS_DROP;
}

/* Succeeds if no element has posted an error, and there is no `symptom` either. */
static gboolean check(Chain *chain, const gchar *symptom, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&chain->lock);
  const gchar *text = chain->trouble ? chain->trouble : symptom;
  return !text || cli_fail(error, "%s", text);
}

const gchar *chain_get_culprit(Chain *chain) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&chain->lock);
  return chain->culprit;
}

static GstPadProbeReturn receive(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Chain *chain = data;
  GstBuffer *buffer = GST_IS_BUFFER(probe->data) ? probe->data : NULL;
  if (!buffer && gst_event_has_name(probe->data, "clinspect-info")) {
    gst_clear_structure(&chain->info);
    gst_structure_get(gst_event_get_structure(probe->data), "info", GST_TYPE_STRUCTURE,
                      &chain->info, NULL);
  }
  if (!buffer && GST_EVENT_TYPE(probe->data) != GST_EVENT_GAP)
    return GST_PAD_PROBE_OK;

  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  g_autoptr(GstSample) sample =
      gst_sample_new(buffer, caps, NULL, chain->info ? gst_structure_copy(chain->info) : NULL);
  if (chain->func)
    chain->func(sample, chain->data);
  else
    gst_mini_object_replace((GstMiniObject **)&chain->last, GST_MINI_OBJECT(sample));
  return GST_PAD_PROBE_OK;
}

static GstPad *find_pad(Chain *chain, const gchar *element_name, const gchar *name) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(chain->pipeline), element_name);
  return element ? gst_element_get_static_pad(element, name) : NULL;
}

Chain *chain_new(GstElement *pipeline, ChainFunc func, gpointer data) {
  Chain *chain = g_new(Chain, 1);
  *chain = (Chain){.pipeline = pipeline, .func = func, .data = data};
  chain->feed = gst_object_ref_sink(gst_pad_new("feed", GST_PAD_SRC));
  g_autoptr(GstPad) converted = find_pad(chain, "clinspect-entrance", "src");
  chain->inner = gst_pad_get_peer(converted);

  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  gst_bus_set_sync_handler(bus, hear, chain, NULL);
  g_autoptr(GstPad) out = find_pad(chain, "clinspect-exit", "sink");
  if (out)
    gst_pad_add_probe(out, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, receive,
                      chain, NULL);
  return chain;
}

void chain_free(Chain *chain) {
  gst_element_set_state(chain->pipeline, GST_STATE_NULL);
  gst_pad_set_active(chain->feed, FALSE);
  gst_object_unref(chain->feed);
  gst_clear_object(&chain->inner);
  gst_object_unref(chain->pipeline);
  gst_clear_caps(&chain->caps);
  gst_clear_structure(&chain->info);
  g_clear_pointer(&chain->last, gst_sample_unref);
  g_free(chain->trouble);
  g_free(chain->culprit);
  g_free(chain);
}

gboolean chain_start(Chain *chain, GError **error) {
  gst_pad_set_active(chain->feed, TRUE);
  const gboolean started =
      chain->inner && gst_element_set_state(chain->pipeline, GST_STATE_PLAYING);
  return check(chain, started ? NULL : "The pipeline could not be started.", error);
}

Chain *chain_launch(const gchar *elements, GError **error) {
  g_autofree gchar *description = g_strconcat(CHAIN_ENTRANCE " ! ", elements, NULL);
  GstElement *pipeline = chain_parse(description, error);
  g_autoptr(Chain) chain = pipeline ? chain_new(pipeline, NULL, NULL) : NULL;
  return chain && chain_start(chain, error) ? g_steal_pointer(&chain) : NULL;
}

GstCaps *chain_get_native_caps(Chain *chain) {
  return gst_pad_query_caps(chain->inner, NULL);
}

/* Returns the pad that takes such frames. videoconvert knows no Bayer mosaics, so these go past
 * it if the elements take them, and otherwise through bayer2rgb first. */
static GstPad *open_entrance(Chain *chain, GstCaps *caps, GError **error) {
  g_autoptr(GstPad) entrance = find_pad(chain, "clinspect-entrance", "sink");
  if (!gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-bayer"))
    return g_steal_pointer(&entrance);

  g_autoptr(GstCaps) native = chain_get_native_caps(chain);
  if (gst_caps_can_intersect(native, caps)) {
    g_autoptr(GstPad) converted = gst_pad_get_peer(chain->inner);
    gst_pad_unlink(converted, chain->inner);
    return gst_object_ref(chain->inner);
  }
  g_autoptr(GstElement) demosaic = chain_parse("bayer2rgb", error);
  if (!demosaic)
    return NULL;
  gst_bin_add(GST_BIN(chain->pipeline), demosaic);
  gst_element_link(demosaic, GST_PAD_PARENT(entrance));
  gst_element_sync_state_with_parent(demosaic);
  return gst_element_get_static_pad(demosaic, "sink");
}

gboolean chain_set_caps(Chain *chain, GstCaps *caps, GError **error) {
  if (chain->caps && gst_caps_is_equal(chain->caps, caps))
    return TRUE;
  if (!chain->caps) {
    g_autoptr(GstPad) entrance = open_entrance(chain, caps, error);
    if (!entrance)
      return FALSE;
    gst_pad_link_full(chain->feed, entrance, GST_PAD_LINK_CHECK_NOTHING);
    gst_pad_push_event(chain->feed, gst_event_new_stream_start("clinspect"));
  }
  gst_caps_replace(&chain->caps, caps);
  gst_pad_push_event(chain->feed, gst_event_new_caps(caps));
  return check(chain, NULL, error);
}

static void set_segment(Chain *chain, const GstSegment *segment) {
  GstSegment whole;
  gst_segment_init(&whole, GST_FORMAT_TIME);
  if (segment->format != GST_FORMAT_TIME)
    segment = &whole;
  if (gst_segment_is_equal(segment, &chain->segment))
    return;
  chain->segment = *segment;
  gst_pad_push_event(chain->feed, gst_event_new_segment(segment));
}

gboolean chain_push(Chain *chain, GstSample *sample, GError **error) {
  if (!chain_set_caps(chain, gst_sample_get_caps(sample), error))
    return FALSE;
  set_segment(chain, gst_sample_get_segment(sample));
  if (gst_sample_get_info(sample)) {
    GstStructure *info = gst_structure_new("clinspect-info", "info", GST_TYPE_STRUCTURE,
                                           gst_sample_get_info(sample), NULL);
    gst_pad_push_event(chain->feed, gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, info));
  }

  const GstFlowReturn flow =
      gst_pad_push(chain->feed, gst_buffer_ref(gst_sample_get_buffer(sample)));
  g_autofree gchar *symptom = NULL;
  if (flow != GST_FLOW_OK) {
    g_autofree gchar *format = gst_caps_to_string(chain->caps);
    symptom = g_strdup_printf("The elements refused a frame (%s) of %s.", gst_flow_get_name(flow),
                              format);
  }
  return check(chain, symptom, error);
}

gboolean chain_drain(Chain *chain, GError **error) {
  g_autoptr(GstQuery) query = gst_query_new_drain();
  gst_pad_peer_query(chain->feed, query);
  return check(chain, NULL, error);
}

GstSample *chain_process(Chain *chain, GstSample *sample, GError **error) {
  if (!chain_push(chain, sample, error) ||
      !check(chain, chain->last ? NULL : "The frame did not come out of the elements.", error))
    return NULL;
  return g_steal_pointer(&chain->last);
}

GstSample *chain_fit(GstSample *frame, gint width, gint height, const gchar *elements) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(frame)))
    return NULL;
  const gdouble scale = MIN((gdouble)width / info.width, (gdouble)height / info.height);
  g_autofree gchar *description = g_strdup_printf(
      "videoscale method=bilinear2 add-borders=false ! video/x-raw,width=%d,height=%d "
      "! videoconvert ! video/x-raw,format=RGB ! %s ! " CHAIN_EXIT,
      MAX(16, (gint)(info.width * scale + 0.5)), MAX(16, (gint)(info.height * scale + 0.5)),
      elements);
  g_autoptr(Chain) chain = chain_launch(description, NULL);
  return chain ? chain_process(chain, frame, NULL) : NULL;
}

gboolean chain_finish(Chain *chain, GError **error) {
  if (!chain->caps)
    return check(chain, NULL, error);
  set_segment(chain, &chain->segment);
  gst_pad_push_event(chain->feed, gst_event_new_eos());

  const gint64 deadline = g_get_monotonic_time() + FINISH_PATIENCE;
  g_mutex_lock(&chain->lock);
  while (!chain->ended && !chain->trouble &&
         g_cond_wait_until(&chain->changed, &chain->lock, deadline))
    continue;
  const gboolean ended = chain->ended;
  g_mutex_unlock(&chain->lock);
  return check(chain, ended ? NULL : "An element held the end of the stream back.", error);
}
