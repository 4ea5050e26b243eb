/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/pairing.h"

#include "cl/memory/memory.h"
#include "cl/sharing.h"

#define PATIENCE G_TIME_SPAN_SECOND
#define PATIENCE_WITH_FILES (20 * G_TIME_SPAN_SECOND)
#define MAX_JITTER (20 * GST_MSECOND)
#define LEAD_FRAMES 2
#define COUPLED_LEAD_BYTES ((gsize)256 << 20)

typedef struct {
  GstSample *sample;
  GstClockTime start, end; /* running times; no other partner is expected before the end */
} Partner;

typedef struct {
  GstSegment segment;
  guint group;
  GThread *thread; /* that last brought something; only compared */
  gboolean live, begun, flushing, ended;
} Stream;

struct GstClPairing {
  GstBaseTransform *transform;
  GstPadChainFunction process;

  GMutex lock; /* for all that follows */
  GCond changed;
  GstPad *pad;
  Stream main, second;
  gboolean running, seeking;

  GQueue coming; /* of Partner */
  Partner current;
  gboolean stalled;     /* the second stream used up our patience, and has sent nothing since */
  gboolean overflowing; /* likewise the main stream */

  GstBuffer *frame;  /* the main stream's, until it has its partner */
  GstClockTime time; /* of that frame, and then of the one being processed */
  gboolean busy;     /* a frame is being processed */
  GstFlowReturn flow;
};

static GstClockTime running_time(const Stream *stream, GstClockTime time) {
  return stream->segment.format == GST_FORMAT_TIME
             ? gst_segment_to_running_time(&stream->segment, GST_FORMAT_TIME, time)
             : GST_CLOCK_TIME_NONE;
}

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

/* Partners */

static void advance(GstClPairing *self) {
  g_autofree Partner *next = g_queue_pop_head(&self->coming);
  g_clear_pointer(&self->current.sample, gst_sample_unref);
  self->current = *next;
  g_cond_broadcast(&self->changed);
}

static void forget_partners(GstClPairing *self) {
  while (self->coming.length)
    advance(self);
  g_clear_pointer(&self->current.sample, gst_sample_unref);
  self->current.start = self->current.end = GST_CLOCK_TIME_NONE;
  self->stalled = self->overflowing = FALSE;
}

/* Advances to the waiting frame's partner. Returns whether no better one can come. */
static gboolean find_partner(GstClPairing *self) {
  const GstClockTime time = self->time;
  if (self->seeking)
    return FALSE;
  for (const Partner *next; (next = g_queue_peek_head(&self->coming));) {
    const gboolean timed = GST_CLOCK_TIME_IS_VALID(time) && GST_CLOCK_TIME_IS_VALID(next->start);
    if (timed && next->start > time)
      return TRUE;
    advance(self);
    self->overflowing = FALSE;
    if (!timed)
      return TRUE;
  }
  return self->second.ended || self->stalled || !self->pad || !gst_pad_is_linked(self->pad) ||
         (GST_CLOCK_TIME_IS_VALID(time) && GST_CLOCK_TIME_IS_VALID(self->current.end) &&
          time < self->current.end);
}

/* The main stream */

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
                      ("The reference pad has had no frame for %d s. Until it has, frames are "
                       "compared with its last one, if any.",
                       (gint)(patience / G_TIME_SPAN_SECOND)),
                      (NULL));
  g_mutex_lock(&self->lock);
}

/* Returns when no frame is waiting or being processed. A file loses nothing by waiting, and its
 * results should not depend on how fast the other branch starts. */
static void settle(GstClPairing *self) {
  const gint64 patience = self->main.live || are_coupled(self) ? PATIENCE : PATIENCE_WITH_FILES;
  const gint64 deadline = g_get_monotonic_time() + patience;
  while (self->frame || self->busy) {
    if (self->busy || (self->seeking && !is_flushing(self, &self->main) && !on_one_thread(self)))
      g_cond_wait(&self->changed, &self->lock);
    else if (is_flushing(self, &self->main))
      gst_clear_buffer(&self->frame);
    else if (find_partner(self) || on_one_thread(self))
      process_frame(self);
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
  if (self->flow == GST_FLOW_OK) {
    self->frame = buffer;
    self->time = running_time(&self->main, GST_BUFFER_PTS(buffer));
    if (!is_flushing(self, &self->main) && find_partner(self))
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

static void serve_waiting_frame(GstClPairing *self) {
  g_cond_broadcast(&self->changed);
  if (self->frame && are_coupled(self) && !is_flushing(self, &self->main) && find_partner(self))
    process_frame(self);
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
    if (self->coming.length < LEAD_FRAMES ||
        (coupled && self->coming.length * frame_bytes < COUPLED_LEAD_BYTES))
      return GST_FLOW_OK;

    if (!coupled || self->busy)
      g_cond_wait(&self->changed, &self->lock);
    else if (self->overflowing || on_one_thread(self))
      advance(self);
    else
      self->overflowing = !g_cond_wait_until(&self->changed, &self->lock, deadline);
  }
}

/* Our own device memories come from pools without a limit. Any other may be one of a camera's few.
 */
static GstSample *sample_to_keep(GstPad *pad, GstBuffer *buffer) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  const gboolean ours = gst_buffer_n_memory(buffer) == 1 &&
                        gst_cl_memory_peek(gst_buffer_peek_memory(buffer, 0), NULL);
  g_autoptr(GstBuffer) kept = ours ? gst_buffer_ref(buffer) : gst_buffer_new();
  if (!ours && !gst_buffer_copy_into(
                   kept, buffer,
                   GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_META | GST_BUFFER_COPY_DEEP, 0, -1))
    return NULL;
  return caps ? gst_sample_new(kept, caps, NULL, NULL) : NULL;
}

/* A camera's durations are nominal, and its next frame may start a little early. */
static GstClockTime sure_end(const Stream *stream, GstClockTime start, GstClockTime duration) {
  if (!GST_CLOCK_TIME_IS_VALID(start))
    return start;
  const GstClockTime length = GST_CLOCK_TIME_IS_VALID(duration)
                                  ? (GstClockTime)((gdouble)duration / ABS(stream->segment.rate))
                                  : 1;
  return start + MAX(length - MIN(length / 4, MAX_JITTER), 1);
}

static GstFlowReturn second_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  GstClPairing *self = pad->chaindata;
  g_autoptr(GstSample) sample = sample_to_keep(pad, buffer);
  const GstClockTime pts = GST_BUFFER_PTS(buffer);
  const GstClockTime duration = GST_BUFFER_DURATION(buffer);
  const gsize bytes = gst_buffer_get_size(buffer);
  gst_buffer_unref(buffer);
  if (!sample)
    return GST_FLOW_NOT_NEGOTIATED;

  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->second.thread = g_thread_self();
  const GstFlowReturn flow = wait_for_room(self, bytes);
  if (flow != GST_FLOW_OK)
    return flow;

  const GstClockTime start = running_time(&self->second, pts);
  const Partner partner = {g_steal_pointer(&sample), start,
                           sure_end(&self->second, start, duration)};
  g_queue_push_tail(&self->coming, g_memdup2(&partner, sizeof partner));
  self->stalled = FALSE;
  serve_waiting_frame(self);
  return GST_FLOW_OK;
}

/* The last frame holds through a gap. */
static void bridge_gap(GstClPairing *self, GstEvent *event) {
  GstClockTime time;
  GstClockTime duration;
  gst_event_parse_gap(event, &time, &duration);
  Partner *last = self->coming.length ? g_queue_peek_tail(&self->coming) : &self->current;
  time = running_time(&self->second, time);
  if (GST_CLOCK_TIME_IS_VALID(time))
    last->end = sure_end(&self->second, time, duration);
}

static gboolean second_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  GstClPairing *self = pad->chaindata;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  follow_event(self, &self->second, event);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
    forget_partners(self);
  if (GST_EVENT_TYPE(event) == GST_EVENT_GAP)
    bridge_gap(self, event);
  if (GST_EVENT_TYPE(event) == GST_EVENT_GAP || GST_EVENT_TYPE(event) == GST_EVENT_EOS)
    serve_waiting_frame(self);
  gst_event_unref(event);
  return TRUE;
}

static gboolean second_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  switch (GST_QUERY_TYPE(query)) {
  case GST_QUERY_CAPS:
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
  forget_partners(self);
  g_cond_broadcast(&self->changed);
  g_mutex_unlock(&self->lock);

  gst_pad_set_active(pad, FALSE);
  gst_element_remove_pad(GST_ELEMENT(self->transform), pad);
}

void gst_cl_pairing_set_running(GstClPairing *self, gboolean running) {
  g_mutex_lock(&self->lock);
  self->running = running;
  g_cond_broadcast(&self->changed);
  gst_clear_buffer(&self->frame);
  forget_partners(self);
  self->main = self->second = (Stream){0};
  self->flow = GST_FLOW_OK;
  g_autoptr(GstPad) pad = self->pad ? gst_object_ref(self->pad) : NULL;
  g_mutex_unlock(&self->lock);

  /* The second stream's thread may be in a frame, and the transform stops with its own sink pad. */
  if (pad && !running) {
    gst_pad_set_active(self->transform->srcpad, FALSE);
    gst_pad_set_active(pad, FALSE);
  }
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

gboolean gst_cl_pairing_has_pad(GstClPairing *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return self->pad != NULL;
}

GstSample *gst_cl_pairing_get_partner(GstClPairing *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  const gboolean too_late = GST_CLOCK_TIME_IS_VALID(self->current.start) &&
                            self->current.start > self->time && !self->second.ended;
  return self->current.sample && !too_late ? gst_sample_ref(self->current.sample) : NULL;
}
