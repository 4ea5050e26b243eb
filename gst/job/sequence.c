/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/sequence.h"

#include "base/description.h"
#include "cl/error.h"
#include "clinspect/clinspect.h"
#include "job/builder.h"
#include "job/message.h"
#include "results/verdict.h"

#define FINISH_PATIENCE (120 * G_TIME_SPAN_SECOND)

G_DEFINE_TYPE(GstClSequence, gst_cl_sequence, GST_TYPE_BIN)

static GstPad *sink_of(GstElement *element) {
  return element->sinkpads->data;
}

void gst_cl_ghost_pad_retarget(GstPad *ghost, GstPad *target) {
  g_autoptr(GstPad) inner = GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(ghost)));
  gst_ghost_pad_set_target(GST_GHOST_PAD(ghost), NULL);
  if (target)
    gst_pad_link_full(GST_PAD_IS_SRC(inner) ? inner : target,
                      GST_PAD_IS_SRC(inner) ? target : inner, GST_PAD_LINK_CHECK_NO_RECONFIGURE);
}

/* Errors */

static GError *blame(const GstClSequence *self, GstMessage *message) {
  const GstClGroup *group = gst_cl_document_find(self->document, GST_MESSAGE_SRC_NAME(message));
  g_autofree gchar *text = gst_cl_message_describe(message);
  GError *error = NULL;
  gst_message_parse_error(message, &error, NULL);
  g_free(error->message);
  g_autofree gchar *whole = group && group->line
                                ? g_strdup_printf("%s, line %u: [%s]: %s", self->document->file,
                                                  group->line, group->name, text)
                                : g_steal_pointer(&text);
  error->message = g_utf8_make_valid(whole, -1);
  return error;
}

static void handle_message(GstBin *bin, GstMessage *taken) {
  GstClSequence *self = GST_CL_SEQUENCE(bin);
  g_autoptr(GstMessage) message = taken;
  const GstMessageType type = GST_MESSAGE_TYPE(message);
  if (type == GST_MESSAGE_ERROR) {
    g_autoptr(GError) error = blame(self, message);
    if (g_atomic_int_get(&self->is_active))
      GST_BIN_CLASS(gst_cl_sequence_parent_class)
          ->handle_message(bin, gst_message_new_error(GST_MESSAGE_SRC(message), error, NULL));
    GST_OBJECT_LOCK(self);
    if (!self->trouble)
      self->trouble = g_steal_pointer(&error);
    g_cond_signal(&self->changed);
    GST_OBJECT_UNLOCK(self);
  } else if (!self->is_silent || (type != GST_MESSAGE_WARNING && type != GST_MESSAGE_ELEMENT)) {
    GST_BIN_CLASS(gst_cl_sequence_parent_class)->handle_message(bin, g_steal_pointer(&message));
  }
}

/* Succeeds if no element has failed, and there is no `symptom` either. */
static gboolean check(GstClSequence *self, const gchar *symptom, GError **error) {
  GST_OBJECT_LOCK(self);
  GError *trouble = g_steal_pointer(&self->trouble);
  GST_OBJECT_UNLOCK(self);
  if (trouble)
    g_propagate_error(error, trouble);
  return !trouble && (!symptom || gst_cl_document_fail(self->document, 0, error, "%s", symptom));
}

/* The entrance */

GstCaps *gst_cl_sequence_query_native_caps(GstClSequence *self, GstCaps *filter) {
  return gst_pad_query_caps(sink_of(self->row->pdata[0]), filter);
}

/* Frames are converted only for the elements' own sake, and never for those downstream, which would
 * change the results. videoconvert knows no Bayer mosaics, so these go through bayer2rgb first. */
static void choose_entrance(GstClSequence *self, GstCaps *caps) {
  GstElement *first = self->row->pdata[0];
  GstElement *entrance = gst_caps_can_intersect(self->accepted, caps) ? first : self->converter;
  if (entrance != first &&
      gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-bayer")) {
    if (!self->demosaic &&
        (self->demosaic = gst_element_factory_make("bayer2rgb", "clinspect-demosaic"))) {
      gst_bin_add(GST_BIN(self), self->demosaic);
      gst_element_sync_state_with_parent(self->demosaic);
    }
    entrance = self->demosaic ? self->demosaic : entrance;
  }
  g_autoptr(GstPad) target = gst_ghost_pad_get_target(GST_GHOST_PAD(self->sink));
  if (target == sink_of(entrance))
    return;
  gst_cl_ghost_pad_retarget(self->sink, NULL);
  gst_element_unlink(self->converter, first);
  if (self->demosaic)
    gst_element_unlink(self->demosaic, self->converter);
  if (entrance != first)
    gst_element_link_pads_full(self->converter, NULL, first, NULL, GST_PAD_LINK_CHECK_NOTHING);
  if (entrance == self->demosaic)
    gst_element_link(self->demosaic, self->converter);
  gst_cl_ghost_pad_retarget(self->sink, sink_of(entrance));
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
    GstCaps *caps;
    gst_event_parse_caps(event, &caps);
    choose_entrance(GST_CL_SEQUENCE(parent), caps);
  }
  return gst_pad_event_default(pad, parent, event);
}

/* The elements' own formats come first, so that a source which offers several gives the best. */
static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  static GstStaticCaps convertible = GST_STATIC_CAPS("video/x-raw; video/x-bayer");
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS && GST_QUERY_TYPE(query) != GST_QUERY_ACCEPT_CAPS)
    return gst_pad_query_default(pad, parent, query);
  GstClSequence *self = GST_CL_SEQUENCE(parent);
  g_autoptr(GstCaps) any = gst_static_caps_get(&convertible);
  GstCaps *asked;
  if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
    gst_query_parse_accept_caps(query, &asked);
    g_autoptr(GstCaps) possible = gst_caps_can_intersect(self->accepted, asked)
                                      ? gst_cl_sequence_query_native_caps(self, NULL)
                                      : gst_caps_ref(any);
    gst_query_set_accept_caps_result(query, gst_caps_can_intersect(asked, possible));
    return TRUE;
  }
  gst_query_parse_caps(query, &asked);
  g_autoptr(GstCaps) all = gst_cl_sequence_query_native_caps(self, NULL);
  all = gst_caps_merge(all, gst_pad_query_caps(sink_of(self->converter), NULL));
  all = gst_caps_merge(all, gst_caps_copy_nth(any, 1));
  g_autoptr(GstCaps) caps =
      gst_caps_intersect_full(all, asked ? asked : any, GST_CAPS_INTERSECT_FIRST);
  gst_query_set_caps_result(query, caps);
  return TRUE;
}

/* Trying it out */

gboolean gst_cl_sequence_set_caps(GstClSequence *self, GstCaps *caps, GError **error) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_send_event(self->sink, gst_event_new_stream_start("clinspect"));
  const gboolean taken = gst_pad_send_event(self->sink, gst_event_new_caps(caps)) &&
                         gst_pad_send_event(self->sink, gst_event_new_segment(&segment));
  return check(self, taken ? NULL : "The elements do not take the stream's format.", error);
}

/* These kinds can be blind because of what is in view, which at a change of product is often the
 * old one or none, and a rule can be if too much was found. Otherwise it is the settings. */
static gchar *find_blindness(GstBuffer *buffer) {
  static const gchar *const by_view[] = {"health", "fixture", "difference", NULL};
  const GstStructure *result = NULL;
  for (guint i = 0; (result = gst_cl_buffer_get_result(buffer, i)); i++)
    if (gst_structure_has_field(result, "why"))
      break;
  gboolean truncated = FALSE;
  if (!result || (gst_structure_get_boolean(result, "truncated", &truncated) && truncated) ||
      g_strv_contains(by_view, gst_structure_get_string(result, "kind")))
    return NULL;
  return g_strdup_printf("[%s] is blind: %s", gst_structure_get_string(result, "element"),
                         gst_structure_get_string(result, "why"));
}

static GstPadProbeReturn discard(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  GstClSequence *self = data;
  if (!self->blindness)
    self->blindness = find_blindness(probe->data);
  return GST_PAD_PROBE_DROP;
}

void gst_cl_sequence_drain(GstClSequence *self) {
  g_autoptr(GstQuery) query = gst_query_new_drain();
  gst_pad_query(self->sink, query);
}

gboolean gst_cl_sequence_try(GstClSequence *self, GstBuffer *frame, GError **error) {
  gst_pad_add_probe(self->src, GST_PAD_PROBE_TYPE_BUFFER, discard, self, NULL);
  const GstFlowReturn flow = gst_pad_chain(self->sink, gst_buffer_ref(frame));
  gst_cl_sequence_drain(self);
  return check(self, flow == GST_FLOW_OK ? self->blindness : "The elements refused a frame.",
               error);
}

/* The end */

static GstPadProbeReturn await_end(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  GstClSequence *self = data;
  const GstEventType type = GST_EVENT_TYPE(probe->data);
  if (type != GST_EVENT_EOS && type != GST_EVENT_FLUSH_START)
    return GST_PAD_PROBE_OK;
  GST_OBJECT_LOCK(self);
  self->has_ended = TRUE;
  g_cond_signal(&self->changed);
  GST_OBJECT_UNLOCK(self);
  return type == GST_EVENT_EOS ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

gboolean gst_cl_sequence_finish(GstClSequence *self) {
  if (!gst_pad_has_current_caps(self->sink))
    return TRUE;
  gst_cl_sequence_drain(self);
  gst_pad_add_probe(self->src, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
                    await_end, self, NULL);
  const gboolean sent = gst_pad_send_event(self->sink, gst_event_new_eos());
  const gint64 deadline = g_get_monotonic_time() + FINISH_PATIENCE;
  GST_OBJECT_LOCK(self);
  while (sent && !self->has_ended && !self->trouble &&
         g_cond_wait_until(&self->changed, GST_OBJECT_GET_LOCK(self), deadline))
    continue;
  const gboolean ended = self->has_ended;
  GST_OBJECT_UNLOCK(self);
  return ended;
}

/* The class */

static GstPadProbeReturn settle_faults(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  probe->data = gst_cl_buffer_settle_faults(probe->data);
  return GST_PAD_PROBE_OK;
}

static GstElement *find_belt_tracker(const GPtrArray *row) {
  GstElement *tracker = NULL;
  for (guint i = 0; i < row->len; i++) {
    const GstClRole role = gst_cl_element_get_role(row->pdata[i]);
    if (tracker && role == GST_CL_ROLE_CUT_OUT)
      return tracker;
    tracker = role == GST_CL_ROLE_TRACK ? row->pdata[i] : tracker;
  }
  return NULL;
}

GstClSequence *gst_cl_sequence_new(GstClDocument *document, GError **error) {
  g_autoptr(GstClSequence) self =
      gst_object_ref_sink(g_object_new(gst_cl_sequence_get_type(), NULL));
  self->document = gst_cl_document_ref(document);
  self->name = gst_cl_document_dup_name(document);
  if (!(self->row = gst_cl_build(document, GST_BIN(self), error)))
    return NULL;
  if (!(self->converter = gst_element_factory_make("videoconvert", "clinspect-entrance"))) {
    gst_cl_bad_setting(error, "videoconvert is missing. Install GStreamer's base plugins.");
    return NULL;
  }
  self->accepted = gst_cl_sequence_query_native_caps(self, NULL);
  self->tracker = find_belt_tracker(self->row);
  g_object_set(self->converter, "qos", FALSE, NULL);
  gst_bin_add(GST_BIN(self), self->converter);
  gst_element_link_pads_full(self->converter, NULL, self->row->pdata[0], NULL,
                             GST_PAD_LINK_CHECK_NOTHING);

  const GstElement *report = self->row->pdata[self->row->len - 1];
  self->sink = gst_ghost_pad_new("sink", sink_of(self->converter));
  self->src = gst_ghost_pad_new("src", report->srcpads->data);
  gst_pad_add_probe(self->sink, GST_PAD_PROBE_TYPE_BUFFER, settle_faults, NULL, NULL);
  gst_pad_add_probe(self->src, GST_PAD_PROBE_TYPE_BUFFER, settle_faults, NULL, NULL);
  gst_pad_set_event_function(self->sink, sink_event);
  gst_pad_set_query_function(self->sink, sink_query);
  gst_element_add_pad(GST_ELEMENT(self), self->sink);
  gst_element_add_pad(GST_ELEMENT(self), self->src);
  gst_element_set_locked_state(GST_ELEMENT(self), TRUE);
  return g_steal_pointer(&self);
}

gboolean gst_cl_sequence_start(GstClSequence *self, GError **error) {
  const gboolean started = gst_element_set_state(GST_ELEMENT(self), GST_STATE_PLAYING);
  return check(self, started ? NULL : "The elements could not be started.", error);
}

void gst_cl_sequence_set_lot(GstClSequence *self, const gchar *lot) {
  for (guint i = 0; i < self->row->len; i++)
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(self->row->pdata[i]), "lot"))
      g_object_set(self->row->pdata[i], "lot", lot, NULL);
}

static void finalize(GObject *object) {
  GstClSequence *self = GST_CL_SEQUENCE(object);
  gst_cl_document_unref(self->document);
  g_clear_pointer(&self->row, g_ptr_array_unref);
  gst_clear_caps(&self->accepted);
  g_clear_error(&self->trouble);
  g_cond_clear(&self->changed);
  g_free(self->blindness);
  g_free(self->name);
  g_free(self->revision);
  G_OBJECT_CLASS(gst_cl_sequence_parent_class)->finalize(object);
}

static void gst_cl_sequence_init(GstClSequence *self) {
  g_cond_init(&self->changed);
}

static void gst_cl_sequence_class_init(GstClSequenceClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
  GST_BIN_CLASS(klass)->handle_message = handle_message;
}
