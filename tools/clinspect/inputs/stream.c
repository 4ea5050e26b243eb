/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A camera or a video. Its frames wait in an appsink, so that a slow moment of the job, such as the
 * change to another, loses none. */
#include <gst/app/gstappsink.h>

#include "chain.h"
#include "cli.h"
#include "inputs/capture.h"
#include "inputs/damage.h"
#include "inputs/genicam.h"
#include "inputs/input.h"
#include "job/message.h"

#define MOMENT (50 * GST_MSECOND)
#define REOPEN_INTERVAL G_TIME_SPAN_SECOND
#define MAX_WAITING_FRAMES 64
#define MAX_WAITING_BYTES (256 << 20)
#define MAX_LOST_FRAMES 16384 /* in a row. A larger step is a counter that has begun again */
#define MAX_TRIGGERED_BYTES (1 << 30)

typedef struct {
  Input input;
  gchar *elements;
  gboolean is_uri, is_network_camera;
  gint is_closed; /* to further frames; atomic */

  GstElement *pipeline; /* NULL while the camera is away */
  GstAppSink *sink;
  Damage *damage;
  Capture capture;
  gchar *trouble;
  gboolean is_live, is_open, has_worked, is_lost;
  gint64 last_activity;

  /* Of a triggered camera. */
  GWeakRef genicam;    /* its source, for any thread */
  guint64 next_number; /* that a frame should have, or GST_BUFFER_OFFSET_NONE */
  guint lost;          /* frames that are yet to be told of, before the next */
  GstSample *held;
} Stream;

static GstPadProbeReturn take_frame(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Stream *self = data;
  if (g_atomic_int_get(&self->is_closed))
    return GST_PAD_PROBE_DROP;
  const gsize size = MAX(1, gst_buffer_get_size(probe->data));
  const guint most = self->input.is_file ? 4
                     : self->input.is_triggered
                         ? MAX(4, MAX_TRIGGERED_BYTES / size)
                         : CLAMP(MAX_WAITING_BYTES / size, 4, MAX_WAITING_FRAMES);
  gst_app_sink_set_max_buffers(self->sink, most);
  if (self->input.is_camera && (self->input.waiting < most || !gst_app_sink_get_drop(self->sink)))
    self->input.waiting++;
  if (!self->input.is_file)
    probe->data =
        capture_take(&self->capture, probe->data, GST_BASE_SINK(self->sink), self->is_live);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn answer_query(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Stream *self = data;
  if (GST_QUERY_TYPE(probe->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  capture_propose_allocation(&self->capture, probe->data);
  return GST_PAD_PROBE_HANDLED;
}

static void use_allocator(Input *input, GstAllocator *allocator) {
  /* A decoder reads its pictures again, and has demands of its own on their memory. */
  if (!input->is_compressed)
    capture_set_allocator(&((Stream *)input)->capture, allocator);
}

static gboolean is_made_by(GstElement *element, const gchar *factory) {
  return gst_element_get_factory(element) &&
         g_str_equal(GST_OBJECT_NAME(gst_element_get_factory(element)), factory);
}

static gboolean has_default(GstElement *element, const gchar *name) {
  GParamSpec *pspec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
  g_auto(GValue) value = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(element), name, &value);
  return g_param_value_defaults(pspec, &value);
}

/* Over UDP packets get lost, and hardware decoders do not tell when they conceal that. */
static void prefer_safe_settings(GstBin *pipeline, GstBin *parent, GstElement *element,
                                 Stream *self) {
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "force-sw-decoders"))
    g_object_set(element, "force-sw-decoders", TRUE, NULL);
  if (!is_made_by(element, "rtspsrc"))
    return;
  g_autofree gchar *location = NULL;
  g_object_get(element, "location", &location, NULL);
  if (location && gst_uri_has_protocol(location, "rtsp") && has_default(element, "protocols"))
    gst_util_set_object_arg(G_OBJECT(element), "protocols", "tcp");
  self->is_network_camera = TRUE;
}

static void prepare_item(const GValue *item, gpointer self) {
  prefer_safe_settings(NULL, NULL, g_value_get_object(item), self);
}

/* The job's own formats come first. Others are converted. */
static void offer_formats(Stream *self) {
  g_autoptr(GstCaps) memory = gst_caps_from_string("video/x-raw; video/x-bayer");
  g_autoptr(GstCaps) caps = self->input.wanted ? gst_caps_intersect_full(self->input.wanted, memory,
                                                                         GST_CAPS_INTERSECT_FIRST)
                                               : gst_caps_new_empty();
  caps = gst_caps_merge(caps, gst_caps_copy_nth(memory, 0));
  if (strstr(self->elements, "video/x-bayer"))
    caps = gst_caps_merge(caps, gst_caps_copy_nth(memory, 1));
  gst_app_sink_set_caps(self->sink, caps);
}

static gboolean open_stream(Stream *self, GError **error) {
  g_autofree gchar *description =
      g_strconcat(self->elements,
                  " ! appsink name=clinspect-input sync=false wait-on-eos=false "
                  "enable-last-sample=false",
                  NULL);
  if (!(self->pipeline = chain_parse(description, error)))
    return FALSE;
  self->sink = GST_APP_SINK(gst_bin_get_by_name(GST_BIN(self->pipeline), "clinspect-input"));
  offer_formats(self);
  const gboolean is_wired =
      g_regex_match_simple("TriggerMode=On|\\strigger\\s*=", self->elements, G_REGEX_RAW, 0);
  GstElement *genicam = genicam_take_over(GST_BIN(self->pipeline), is_wired, self->input.is_asked);
  g_weak_ref_set(&self->genicam, genicam);
  self->input.is_triggered = is_wired;
  self->next_number = GST_BUFFER_OFFSET_NONE;
  /* A free-running GenICam camera that is made to wait only keeps older frames. */
  gst_app_sink_set_drop(self->sink, !self->is_uri && !self->input.is_triggered &&
                                        strstr(self->elements, "aravissrc"));
  gst_pad_add_probe(GST_BASE_SINK_PAD(self->sink), GST_PAD_PROBE_TYPE_BUFFER, take_frame, self,
                    NULL);
  gst_pad_add_probe(GST_BASE_SINK_PAD(self->sink),
                    GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH, answer_query,
                    self, NULL);
  g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(GST_BIN(self->pipeline));
  gst_iterator_foreach(elements, prepare_item, self);
  g_signal_connect(self->pipeline, "deep-element-added", G_CALLBACK(prefer_safe_settings), self);
  self->damage = damage_watch(self->pipeline);

  GstStateChangeReturn state = gst_element_set_state(self->pipeline, GST_STATE_PAUSED);
  self->is_live = state == GST_STATE_CHANGE_NO_PREROLL;
  self->is_open = FALSE;
  self->input.is_camera |= self->is_live;
  gst_base_sink_set_sync(GST_BASE_SINK(self->sink), self->input.paced && !self->input.is_camera);
  if (state == GST_STATE_CHANGE_FAILURE ||
      !gst_element_set_state(self->pipeline, GST_STATE_PLAYING))
    self->trouble = g_strdup("");
  self->last_activity = g_get_monotonic_time();
  return TRUE;
}

static void close_stream(Stream *self) {
  if (self->pipeline)
    gst_element_set_state(self->pipeline, GST_STATE_NULL);
  gst_clear_object(&self->sink);
  gst_clear_object(&self->pipeline);
  g_clear_pointer(&self->damage, damage_free);
  capture_clear(&self->capture);
  self->input.waiting = 0;
  g_clear_pointer(&self->trouble, g_free);
  self->last_activity = g_get_monotonic_time();
}

/* decodebin can swallow the error of a stream that is not linked, so the warning counts too. */
static gboolean is_without_video(const Stream *self, GstMessage *message, const gchar *text) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    return strstr(text, "not-linked") != NULL;
  g_autoptr(GError) warning = NULL;
  gst_message_parse_warning(message, &warning, NULL);
  return self->is_uri && g_error_matches(warning, GST_PARSE_ERROR, GST_PARSE_ERROR_DELAYED_LINK);
}

static void read_bus(Stream *self) {
  g_autoptr(GstBus) bus = gst_element_get_bus(self->pipeline);
  for (GstMessage *message;
       (message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING));
       gst_message_unref(message)) {
    g_autofree gchar *text = gst_cl_message_describe(message);
    const gboolean no_video = is_without_video(self, message, text);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING && !no_video) {
      damage_note_warning(self->damage, message);
    } else if (!self->trouble || !*self->trouble) {
      g_free(self->trouble);
      self->trouble = g_strdup(no_video ? "The input holds no video." : text);
    }
  }
}

static void note_opening(Stream *self) {
  g_autoptr(GstElement) genicam = self->is_open ? NULL : g_weak_ref_get(&self->genicam);
  if (genicam)
    self->input.is_triggered = genicam_is_triggered(genicam);
  self->is_open = TRUE;
  self->is_lost = FALSE;
}

static void note_progress(Stream *self, GstSample *frame) {
  const GstClockTime time = GST_BUFFER_PTS(gst_sample_get_buffer(frame));
  gint64 duration = 0;
  if (self->input.is_file && self->input.total == 0 &&
      gst_element_query_duration(self->pipeline, GST_FORMAT_TIME, &duration))
    self->input.total = MAX(0, duration);
  self->input.done = GST_CLOCK_TIME_IS_VALID(time) ? time : 0;
  self->last_activity = g_get_monotonic_time();
  self->input.is_compressed = damage_has_decoder(self->damage);
  self->has_worked = TRUE;
  note_opening(self);
}

static gint lacks_caps(gconstpointer item, gconstpointer unused) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(g_value_get_object(item), "src");
  return !pad || !gst_pad_has_current_caps(pad);
}

/* A camera takes frames once it has agreed on a format. Other sources may name none before their
 * first data, and after a loss only that shows that they are back. */
static gboolean has_opened(const Stream *self) {
  g_autoptr(GstIterator) sources = gst_bin_iterate_sources(GST_BIN(self->pipeline));
  g_auto(GValue) item = G_VALUE_INIT;
  return (!self->is_live && !self->is_lost) ||
         gst_iterator_find_custom(sources, lacks_caps, &item, NULL);
}

/* Only a camera that has worked is reopened: one that never did is most likely a mistake. */
static InputEvent give_up(Stream *self, const gchar *why, GError **error) {
  const gboolean reopen = self->input.is_camera && self->has_worked;
  const gboolean is_news = !self->is_lost;
  if (is_news)
    cli_fail(error, "%s", *why ? why : "The input could not be started.");
  if (!reopen)
    return INPUT_FAILED;
  close_stream(self);
  self->is_lost = TRUE;
  return is_news ? INPUT_LOST : INPUT_IDLE;
}

/* Each frame that a triggered camera has lost is told of in its place. */
static InputEvent give_triggered(Stream *self, GstSample **frame, GError **error) {
  if (self->lost > 0) {
    self->lost--;
    *frame = gst_sample_new(NULL, NULL, NULL, NULL);
    cli_fail(error, "The camera lost the frame.");
    return INPUT_UNREADABLE;
  }
  g_autoptr(GstSample) held = g_steal_pointer(&self->held);
  *frame = input_isolate_frame(held);
  if (!GST_BUFFER_FLAG_IS_SET(gst_sample_get_buffer(held), GST_BUFFER_FLAG_CORRUPTED))
    return INPUT_FRAME;
  cli_fail(error, "The frame came incomplete from the camera.");
  return INPUT_UNREADABLE;
}

static void hold_triggered(Stream *self, GstSample *frame) {
  const GstBuffer *buffer = gst_sample_get_buffer(frame);
  const gboolean is_numbered = buffer->offset_end == buffer->offset + 1;
  const guint64 lost = buffer->offset - self->next_number;
  self->lost =
      is_numbered && buffer->offset > self->next_number && lost <= MAX_LOST_FRAMES ? lost : 0;
  self->next_number = is_numbered ? buffer->offset_end : GST_BUFFER_OFFSET_NONE;
  self->held = frame;
}

static void trigger(Input *input) {
  g_autoptr(GstElement) genicam = g_weak_ref_get(&((Stream *)input)->genicam);
  if (genicam)
    genicam_trigger(genicam);
}

static GstCaps *dup_caps(Input *input) {
  GstPad *pad = GST_BASE_SINK_PAD(((Stream *)input)->sink);
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  if (!caps)
    caps = gst_pad_peer_query_caps(pad, NULL);
  return gst_caps_is_fixed(caps) ? g_steal_pointer(&caps) : NULL;
}

static InputEvent next(Input *input, GstSample **frame, GError **error) {
  Stream *self = (Stream *)input;
  if (self->held)
    return give_triggered(self, frame, error);
  const gint64 silence = g_get_monotonic_time() - self->last_activity;
  if (input->stopping && (!self->pipeline || !self->input.is_camera))
    return !self->pipeline || damage_check(self->damage, FALSE, error) ? INPUT_ENDED : INPUT_FAILED;
  g_atomic_int_set(&self->is_closed, input->stopping);
  if (!self->pipeline && self->is_lost && silence < REOPEN_INTERVAL) {
    g_usleep(MOMENT / GST_USECOND);
    return INPUT_IDLE;
  }
  if (!self->pipeline)
    return open_stream(self, error) ? INPUT_IDLE : INPUT_FAILED;

  *frame = gst_app_sink_try_pull_sample(self->sink, input->stopping ? 0 : MOMENT);
  const gboolean ended = !*frame && gst_app_sink_is_eos(self->sink);
  read_bus(self);
  if (*frame) {
    input->waiting -= input->waiting > 0;
    damage_note_frame(self->damage, gst_sample_get_buffer(*frame));
    note_progress(self, *frame);
    if (!input->is_triggered)
      return INPUT_FRAME;
    hold_triggered(self, g_steal_pointer(frame));
    return give_triggered(self, frame, error);
  }
  if (input->stopping)
    return INPUT_ENDED;
  if (self->trouble)
    return give_up(self, self->trouble, error);
  if (ended && self->input.is_camera && (self->is_uri || self->is_network_camera) && input->endless)
    return give_up(self, "The camera ended its stream.", error);
  if (ended)
    return self->input.is_camera || damage_check(self->damage, TRUE, error) ? INPUT_ENDED
                                                                            : INPUT_FAILED;
  const gboolean may_be_silent = input->is_asked && input->is_triggered;
  if (input->is_camera && !may_be_silent && input->timeout > 0 &&
      silence > input->timeout * G_USEC_PER_SEC)
    return give_up(self, "The camera sent no frame within --timeout.", error);
  if (self->is_open || !has_opened(self))
    return INPUT_IDLE;
  note_opening(self);
  /* A triggered camera may never have been asked for a frame. */
  self->has_worked |= input->is_triggered;
  return INPUT_OPENED;
}

static void free_stream(Input *input) {
  close_stream((Stream *)input);
  capture_set_allocator(&((Stream *)input)->capture, NULL);
  g_clear_pointer(&((Stream *)input)->held, gst_sample_unref);
  g_weak_ref_clear(&((Stream *)input)->genicam);
  g_free(((Stream *)input)->elements);
  g_free(input);
}

Input *input_open_elements(const gchar *elements) {
  Stream *self = g_new0(Stream, 1);
  self->input = (Input){next, free_stream, use_allocator, trigger, dup_caps};
  self->elements = g_strdup(elements);
  return &self->input;
}

Input *input_open_uri(const gchar *uri) {
  g_autofree gchar *quoted = cli_quote(uri);
  g_autofree gchar *elements = g_strconcat("uridecodebin uri=", quoted, NULL);
  Input *input = input_open_elements(elements);
  input->is_file = g_ascii_strncasecmp(uri, "file:", strlen("file:")) == 0;
  ((Stream *)input)->is_uri = TRUE;
  return input;
}

Input *input_open_camera(const gchar *device) {
  g_autofree gchar *quoted = cli_quote(device);
  g_autofree gchar *elements = g_strconcat("v4l2src device=", quoted, " ! decodebin", NULL);
  Input *input = input_open_elements(elements);
  input->is_camera = TRUE;
  return input;
}
