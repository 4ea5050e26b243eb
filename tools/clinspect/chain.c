/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "chain.h"

#include <gst/app/gstappsink.h>
#include <gst/video/video.h>

#include "cli.h"
#include "job/message.h"

#define FINISH_PATIENCE (120 * GST_SECOND)

struct Chain {
  gchar *elements;
  gboolean is_for_bayer;
  GstElement *pipeline;
  GstPad *entrance;
  GstCaps *caps;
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

/* Succeeds if no element has posted an error, and there is no `symptom` either. With `patience`,
 * the stream must also end by then. */
static gboolean check(Chain *chain, const gchar *symptom, GstClockTime patience, GError **error) {
  g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
      GST_ELEMENT_BUS(chain->pipeline), patience, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
  if (message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    g_autofree gchar *text = gst_cl_message_describe(message);
    return cli_fail(error, "%s", text);
  }
  if (patience > 0 && !message)
    symptom = "An element held the end of the stream back.";
  return !symptom || cli_fail(error, "%s", symptom);
}

static void stop(Chain *chain) {
  if (chain->pipeline)
    gst_element_set_state(chain->pipeline, GST_STATE_NULL);
  gst_clear_object(&chain->entrance);
  gst_clear_object(&chain->pipeline);
  gst_clear_caps(&chain->caps);
}

/* videoconvert knows no Bayer mosaics. */
static gboolean start(Chain *chain, gboolean is_for_bayer, GError **error) {
  g_autofree gchar *description = g_strconcat(is_for_bayer ? "bayer2rgb ! " : "",
                                              "videoconvert qos=false ! ", chain->elements, NULL);
  stop(chain);
  chain->is_for_bayer = is_for_bayer;
  if (!(chain->pipeline = chain_parse(description, error)))
    return FALSE;
  chain->entrance = gst_bin_find_unlinked_pad(GST_BIN(chain->pipeline), GST_PAD_SINK);
  const gboolean started = gst_element_set_state(chain->pipeline, GST_STATE_PLAYING);
  return check(chain, started ? NULL : "The pipeline could not be started.", 0, error);
}

Chain *chain_launch(const gchar *elements, GError **error) {
  g_autoptr(Chain) chain = g_new0(Chain, 1);
  chain->elements = g_strdup(elements);
  return start(chain, FALSE, error) ? g_steal_pointer(&chain) : NULL;
}

void chain_free(Chain *chain) {
  stop(chain);
  g_free(chain->elements);
  g_free(chain);
}

static void set_caps(Chain *chain, GstCaps *caps) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  if (!chain->caps)
    gst_pad_send_event(chain->entrance, gst_event_new_stream_start("clinspect"));
  gst_pad_send_event(chain->entrance, gst_event_new_caps(caps));
  if (!chain->caps)
    gst_pad_send_event(chain->entrance, gst_event_new_segment(&segment));
  gst_caps_replace(&chain->caps, caps);
}

gboolean chain_push(Chain *chain, GstSample *frame, GError **error) {
  GstCaps *caps = gst_sample_get_caps(frame);
  const gboolean is_bayer =
      gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-bayer");
  if ((!chain->pipeline || is_bayer != chain->is_for_bayer) && !start(chain, is_bayer, error))
    return FALSE;
  if (!chain->caps || !gst_caps_is_equal(chain->caps, caps))
    set_caps(chain, caps);
  const GstFlowReturn flow =
      gst_pad_chain(chain->entrance, gst_buffer_ref(gst_sample_get_buffer(frame)));
  g_autofree gchar *symptom = NULL;
  if (flow != GST_FLOW_OK) {
    g_autofree gchar *format = gst_caps_to_string(caps);
    symptom = g_strdup_printf("The elements refused a frame (%s) of %s.", gst_flow_get_name(flow),
                              format);
  }
  return check(chain, symptom, 0, error);
}

GstSample *chain_process(Chain *chain, GstSample *frame, GError **error) {
  if (!chain_push(chain, frame, error))
    return NULL;
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(chain->pipeline), "clinspect-exit");
  GstSample *result = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 0);
  if (!result)
    cli_fail(error, "The frame did not come out of the elements.");
  return result;
}

gboolean chain_finish(Chain *chain, GError **error) {
  if (!chain->caps)
    return TRUE;
  gst_pad_send_event(chain->entrance, gst_event_new_eos());
  return check(chain, NULL, FINISH_PATIENCE, error);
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
