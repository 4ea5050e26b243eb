/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/pairing.h"

#include <gst/video/video.h>

#include "base/partners.h"
#include "cl/sharing.h"

#define PATIENCE G_TIME_SPAN_SECOND
#define PATIENCE_WITH_FILES (20 * G_TIME_SPAN_SECOND)
#define RETRY (G_TIME_SPAN_MILLISECOND / 10)
#define LEAD_FRAMES 2
#define COUPLED_LEAD_BYTES ((gsize)256 << 20)

typedef struct {
  GstSegment segment;
  guint group;
  GThread *thread; /* that last brought something; only compared */
  gboolean live, begun, flushing, ended;
} Stream;

struct GstClPairing {
  GstBaseTransform *transform;
  GstPadChainFunction process;

  GMutex lock; /* for all that follows; taken after the sink pad's stream lock */
  GCond changed;
  GstPad *pad;
  Stream main, second;
  gboolean running, seeking, released;

  GstClPartners partners;
  gboolean stalled;     /* the second stream used up our patience, and has sent nothing since */
  gboolean overflowing; /* likewise the main stream */

  GstBuffer *frame;  /* the main stream's, until it has its partner */
  GstClockTime time; /* of that frame, and then of the one being processed */
  gboolean matched;  /* no better partner for it could come */
  gboolean busy;     /* a frame is being processed */
  GstFlowReturn flow;
};

static gboolean is_flushing(const GstClPairing *self, const Stream *stream) {
  return !self->running || stream->flushing;
}

static gboolean on_one_thread(const GstClPairing *self) {
  return self->main.thread == self->second.thread;
}

static gboolean are_coupled(const GstClPairing *self) {
  return on_one_thread(self) ||
         (self->main.group != GST_GROUP_ID_INVALID && self->main.group == self->second.group);
}

static void forget_partners(GstClPairing *self) {
  gst_cl_partners_forget(&self->partners);
  self->stalled = self->overflowing = self->matched = FALSE;
  g_cond_broadcast(&self->changed);
}

/* Whether a frame is waiting, and has no reason to wait longer. */
static gboolean is_ready(GstClPairing *self) {
  if (!self->frame || self->seeking || is_flushing(self, &self->main))
    return FALSE;
  const guint before = self->partners.coming.length;
  self->matched = self->matched || gst_cl_partners_find(&self->partners, self->time);
  if (self->partners.coming.length < before) {
    self->overflowing = FALSE;
    g_cond_broadcast(&self->changed);
  }
  return self->matched || self->second.ended || self->stalled || !self->pad ||
         !gst_pad_is_linked(self->pad);
}

/* The main stream */

/* With the sink pad's stream lock, whichever thread this is. */
static void process_frame(GstClPairing *self) {
  GstBuffer *frame = g_steal_pointer(&self->frame);
  self->busy = TRUE;
  g_mutex_unlock(&self->lock);
  const GstFlowReturn flow =
      self->process(self->transform->sinkpad, GST_OBJECT(self->transform), frame);
  g_mutex_lock(&self->lock);
  self->flow = flow;
  self->busy = FALSE;
  g_cond_broadcast(&self->changed);
}

static void give_up_waiting(GstClPairing *self, gint64 patience) {
  self->stalled = TRUE;
  g_mutex_unlock(&self->lock);
  GST_ELEMENT_WARNING(self->transform, STREAM, FAILED,
                      ("The reference pad has had no frame for %d s. Until it has, no frame can "
                       "pass.",
                       (gint)(patience / G_TIME_SPAN_SECOND)),
                      (NULL));
  g_mutex_lock(&self->lock);
}

/* Returns when no frame is waiting. A file loses nothing by waiting, and its
 * results should not depend on how fast the other branch starts. */
static void settle(GstClPairing *self) {
  const gint64 patience = self->main.live || are_coupled(self) ? PATIENCE : PATIENCE_WITH_FILES;
  const gint64 deadline = g_get_monotonic_time() + patience;
  while (self->frame) {
    if (is_flushing(self, &self->main))
      gst_clear_buffer(&self->frame);
    else if (is_ready(self) || on_one_thread(self))
      process_frame(self);
    else if (self->seeking)
      g_cond_wait(&self->changed, &self->lock);
    else if (g_get_monotonic_time() < deadline)
      g_cond_wait_until(&self->changed, &self->lock, deadline);
    else
      give_up_waiting(self, patience);
  }
}

static GstFlowReturn main_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  GstClPairing *self = pad->chaindata;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->main.thread = g_thread_self();
  self->main.begun = TRUE;
  settle(self);
  if (self->flow == GST_FLOW_OK && !is_flushing(self, &self->main)) {
    self->frame = buffer;
    self->time = gst_cl_running_time(&self->main.segment, GST_BUFFER_PTS(buffer));
    self->matched = FALSE;
    if (is_ready(self))
      process_frame(self);
    else if (!are_coupled(self))
      settle(self);
  } else {
    gst_buffer_unref(buffer);
  }

  const GstFlowReturn flow = is_flushing(self, &self->main) ? GST_FLOW_FLUSHING : self->flow;
  self->flow = GST_FLOW_OK;
  return flow;
}

static void follow_event(GstClPairing *self, Stream *stream, GstEvent *event) {
  switch (GST_EVENT_TYPE(event)) {
  case GST_EVENT_STREAM_START:
    stream->thread = g_thread_self();
    stream->ended = FALSE;
    if (!gst_event_parse_group_id(event, &stream->group))
      stream->group = GST_GROUP_ID_INVALID;
    break;
  case GST_EVENT_SEGMENT:
    gst_event_copy_segment(event, &stream->segment);
    break;
  case GST_EVENT_FLUSH_START:
    stream->flushing = TRUE;
    break;
  case GST_EVENT_FLUSH_STOP:
    stream->flushing = stream->ended = FALSE;
    break;
  case GST_EVENT_EOS:
    stream->ended = TRUE;
    break;
  default:
    break;
  }
  g_cond_broadcast(&self->changed);
}

static gboolean is_live(GstPad *pad) {
  g_autoptr(GstQuery) query = gst_query_new_latency();
  gboolean live = FALSE;
  if (gst_pad_peer_query(pad, query))
    gst_query_parse_latency(query, &live, NULL, NULL);
  return live;
}

/* Nothing that is in order with the frames may overtake one that was set aside. */
static GstPadProbeReturn watch_main(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  GstClPairing *self = data;
  GstEvent *event = GST_IS_EVENT(info->data) ? info->data : NULL;
  if (!event && !(info->type & GST_PAD_PROBE_TYPE_PUSH))
    return GST_PAD_PROBE_OK;

  const GstEventType type = event ? GST_EVENT_TYPE(event) : GST_EVENT_UNKNOWN;
  const gboolean live = type == GST_EVENT_SEGMENT && is_live(pad);
  g_mutex_lock(&self->lock);
  if (event ? GST_EVENT_IS_SERIALIZED(event) : GST_QUERY_IS_SERIALIZED(info->data))
    settle(self);
  if (type == GST_EVENT_SEGMENT)
    self->main.live = live;
  if (type == GST_EVENT_FLUSH_STOP)
    self->flow = GST_FLOW_OK;
  if (event)
    follow_event(self, &self->main, event);
  const GstFlowReturn flow = self->flow;
  g_mutex_unlock(&self->lock);

  /* The last frame was set aside, and no later one can take its failure to the source. */
  if (type == GST_EVENT_EOS && (flow == GST_FLOW_NOT_LINKED || flow < GST_FLOW_EOS))
    GST_ELEMENT_FLOW_ERROR(self->transform, flow);
  return GST_PAD_PROBE_OK;
}

/* The second stream */

/* If the main thread has the stream lock, it is about to take the frame itself or to leave. To
 * block on that lock could hold back the partner that it waits for next. */
static void serve_waiting_frame(GstClPairing *self) {
  g_cond_broadcast(&self->changed);
  while (are_coupled(self) && is_ready(self)) {
    if (GST_PAD_STREAM_TRYLOCK(self->transform->sinkpad)) {
      process_frame(self);
      GST_PAD_STREAM_UNLOCK(self->transform->sinkpad);
    } else {
      g_cond_wait_until(&self->changed, &self->lock, g_get_monotonic_time() + RETRY);
    }
  }
}

/* Holding a coupled stream back may starve the main one, so that one may lead by far more, and then
 * loses its oldest frames if the main one does not move. */
static GstFlowReturn wait_for_room(GstClPairing *self, gsize frame_bytes) {
  const gint64 deadline = g_get_monotonic_time() + PATIENCE;
  for (;;) {
    const gboolean coupled = are_coupled(self);
    if (is_flushing(self, &self->second))
      return GST_FLOW_FLUSHING;
    if (self->main.ended && !self->seeking)
      return GST_FLOW_EOS;
    const guint lead = self->partners.coming.length;
    if (lead < LEAD_FRAMES || (coupled && lead * frame_bytes < COUPLED_LEAD_BYTES))
      return GST_FLOW_OK;

    if (!coupled || self->busy)
      g_cond_wait(&self->changed, &self->lock);
    else if (self->overflowing || on_one_thread(self))
      gst_cl_partners_advance(&self->partners);
    else
      self->overflowing = !g_cond_wait_until(&self->changed, &self->lock, deadline);
  }
}

static GstFlowReturn second_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  GstClPairing *self = pad->chaindata;
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  const GstClockTime pts = GST_BUFFER_PTS(buffer);
  const GstClockTime duration = GST_BUFFER_DURATION(buffer);
  const gsize bytes = gst_buffer_get_size(buffer);
  g_autoptr(GstSample) sample = gst_cl_partner_sample(buffer, caps);
  if (!sample)
    return GST_FLOW_NOT_NEGOTIATED;

  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->second.thread = g_thread_self();
  const GstFlowReturn flow = wait_for_room(self, bytes);
  if (flow != GST_FLOW_OK)
    return flow;

  gst_cl_partners_add(&self->partners, g_steal_pointer(&sample), &self->second.segment, pts,
                      duration);
  self->stalled = FALSE;
  serve_waiting_frame(self);
  return GST_FLOW_OK;
}

static gboolean second_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  GstClPairing *self = pad->chaindata;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  follow_event(self, &self->second, event);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
    forget_partners(self);
  if (GST_EVENT_TYPE(event) == GST_EVENT_GAP) {
    GstClockTime time;
    GstClockTime duration;
    gst_event_parse_gap(event, &time, &duration);
    gst_cl_partners_add(&self->partners, NULL, &self->second.segment, time, duration);
    self->stalled = FALSE;
  }
  if (GST_EVENT_TYPE(event) == GST_EVENT_GAP || GST_EVENT_TYPE(event) == GST_EVENT_EOS)
    serve_waiting_frame(self);
  gst_event_unref(event);
  return TRUE;
}

/* The formats that the main pad would take, which depend on the element's settings. */
static GstCaps *accepted_caps(GstObject *parent, GstCaps *filter) {
  g_autoptr(GstCaps) any = gst_pad_get_pad_template_caps(GST_BASE_TRANSFORM_SRC_PAD(parent));
  return GST_BASE_TRANSFORM_GET_CLASS(parent)->transform_caps(GST_BASE_TRANSFORM(parent),
                                                              GST_PAD_SRC, any, filter);
}

static gboolean second_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  switch (GST_QUERY_TYPE(query)) {
  case GST_QUERY_CAPS: {
    GstCaps *filter = NULL;
    gst_query_parse_caps(query, &filter);
    g_autoptr(GstCaps) caps = accepted_caps(parent, filter);
    gst_query_set_caps_result(query, caps);
    return TRUE;
  }
  case GST_QUERY_ACCEPT_CAPS:
    return gst_pad_query_default(pad, parent, query);
  case GST_QUERY_ALLOCATION:
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return TRUE;
  default:
    return gst_cl_answer_context_query(GST_ELEMENT(parent), query);
  }
}

/* The element's calls */

GstClPairing *gst_cl_pairing_new(GstBaseTransform *transform) {
  GstClPairing *self = g_new0(GstClPairing, 1);
  self->transform = transform;
  self->process = GST_PAD_CHAINFUNC(transform->sinkpad);
  g_mutex_init(&self->lock);
  g_cond_init(&self->changed);
  gst_pad_set_chain_function_full(transform->sinkpad, main_chain, self, NULL);
  gst_pad_add_probe(transform->sinkpad,
                    GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH |
                        GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
                    watch_main, self, NULL);
  return self;
}

void gst_cl_pairing_free(GstClPairing *self) {
  forget_partners(self);
  g_mutex_clear(&self->lock);
  g_cond_clear(&self->changed);
  g_free(self);
}

GstPad *gst_cl_pairing_request_pad(GstClPairing *self, GstPadTemplate *pad_template) {
  g_mutex_lock(&self->lock);
  GstPad *pad =
      self->pad ? NULL : gst_pad_new_from_template(pad_template, pad_template->name_template);
  if (pad) {
    self->pad = pad;
    self->second = (Stream){0};
    /* A stream that joins late may come from a tee that the main one would hold up. */
    self->stalled = self->main.begun;
  }
  g_mutex_unlock(&self->lock);
  if (!pad)
    return NULL;

  gst_pad_set_chain_function_full(pad, second_chain, self, NULL);
  gst_pad_set_event_function(pad, second_event);
  gst_pad_set_query_function(pad, second_query);
  gst_element_add_pad(GST_ELEMENT(self->transform), pad);
  return pad;
}

void gst_cl_pairing_release_pad(GstClPairing *self) {
  g_mutex_lock(&self->lock);
  GstPad *pad = g_steal_pointer(&self->pad);
  self->second.flushing = TRUE;
  self->released = self->running;
  forget_partners(self);
  g_mutex_unlock(&self->lock);

  gst_pad_set_active(pad, FALSE);
  gst_element_remove_pad(GST_ELEMENT(self->transform), pad);
}

void gst_cl_pairing_set_running(GstClPairing *self, gboolean running) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->running = running;
  self->released = FALSE;
  gst_clear_buffer(&self->frame);
  forget_partners(self);
  self->main = self->second = (Stream){0};
  self->flow = GST_FLOW_OK;
}

static void set_seeking(GstClPairing *self, gboolean seeking) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->seeking = seeking;
  g_cond_broadcast(&self->changed);
}

/* Nothing is paired while only one stream has moved. Coupled streams move together. */
gboolean gst_cl_pairing_seek(GstClPairing *self, GstEvent *event) {
  GstSeekFlags flags;
  gst_event_parse_seek(event, NULL, NULL, &flags, NULL, NULL, NULL, NULL);
  g_mutex_lock(&self->lock);
  g_autoptr(GstPad) pad = self->pad && !are_coupled(self) ? gst_object_ref(self->pad) : NULL;
  g_mutex_unlock(&self->lock);

  set_seeking(self, pad && (flags & GST_SEEK_FLAG_FLUSH));
  const gboolean moved = gst_pad_push_event(self->transform->sinkpad, gst_event_ref(event));
  if (moved && pad)
    gst_pad_push_event(pad, gst_event_ref(event));
  set_seeking(self, FALSE);
  gst_event_unref(event);
  return moved;
}

GstClPairingState gst_cl_pairing_get_partner(GstClPairing *self, GstSample **sample) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  const GstClPartner *partner = &self->partners.current;
  if (!self->pad)
    return self->released ? GST_CL_PAIRING_RELEASED : GST_CL_PAIRING_UNUSED;
  const gboolean too_late = GST_CLOCK_TIME_IS_VALID(partner->start) && partner->start > self->time;
  if (!partner->sample || (too_late && !self->second.ended))
    return GST_CL_PAIRING_PAIRED;

  *sample = gst_sample_ref(partner->sample);
  const gboolean recent = !self->stalled && GST_CLOCK_TIME_IS_VALID(partner->end) &&
                          self->time < partner->end + PATIENCE * GST_USECOND;
  return self->matched || self->second.ended || recent ? GST_CL_PAIRING_PAIRED
                                                       : GST_CL_PAIRING_STALE;
}
