/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cljob between two pads of our own, without a pipeline. Unless the job has queues or frames in
 * flight, all its work is done inside gst_cl_job_push(). */
#include "job/job.h"

#include "cl/error.h"
#include "clinspect/opencl.h"
#include "job/bin.h"
#include "job/message.h"
#include "job/part.h"
#include "results/outage.h"

struct _GstClJob {
  GObject parent;
  GstClJobCallbacks callbacks;
  gpointer data;
  GstClJobBin *bin;
  const gchar *name, *revision; /* interned, so that they outlast a restart; atomic */
  GstPad *feed, *exit;
  GstCaps *caps;
  GstSegment segment;
  GstClockTime last_time;
  gboolean has_raw_camera;
  GstStructure *line; /* of the part between the report and the exit */

  GMutex inspecting; /* held throughout gst_cl_job_inspect() */
  GPtrArray *parts;  /* what that collects */
  GThreadPool *changer;
  gint requests; /* that the changer has not finished; atomic */

  GMutex lock;
  GQueue waiting;      /* the samples that nothing has come out for yet */
  GstSample *answered; /* the latest that something has */
  GError *trouble;
};

G_DEFINE_TYPE(GstClJob, gst_cl_job, G_TYPE_OBJECT)

/* What comes out. It is matched to what went in by its time, which every element keeps. */

static GstClockTime time_of(GstSample *sample) {
  return GST_BUFFER_PTS(gst_sample_get_buffer(sample));
}

static gint compare_time(gconstpointer sample, gconstpointer time) {
  return time_of((GstSample *)sample) != *(const GstClockTime *)time;
}

/* With the lock. The frames that wait before `end` will not come out any more. */
static void give_up_before(GstClJob *self, const GList *end) {
  while (self->waiting.head != end) {
    gst_sample_unref(g_queue_pop_head(&self->waiting));
    if (!self->trouble)
      gst_cl_bad_setting(&self->trouble, "A frame was not inspected: an element dropped it.");
  }
}

static GstSample *find_original(GstClJob *self, GstClockTime time) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  const GList *found = g_queue_find_custom(&self->waiting, &time, compare_time);
  if (!found && (!self->answered || time_of(self->answered) != time))
    found = self->waiting.head;
  if (found) {
    give_up_before(self, found);
    g_clear_pointer(&self->answered, gst_sample_unref);
    self->answered = g_queue_pop_head(&self->waiting);
  }
  return self->answered ? gst_sample_ref(self->answered) : NULL;
}

static void keep_line(GstElement *report, const GstStructure *line, GstClJob *self) {
  gst_clear_structure(&self->line);
  self->line = gst_structure_new_empty("line");
  for (gint i = 0; i < gst_structure_n_fields(line); i++) {
    const gchar *name = gst_structure_nth_field_name(line, i);
    if (!g_str_equal(name, "results"))
      gst_structure_set_value(self->line, name, gst_structure_get_value(line, name));
  }
  gst_structure_set(self->line, "job", G_TYPE_STRING, gst_cl_job_get_name(self), "revision",
                    G_TYPE_STRING, gst_cl_job_get_revision(self), NULL);
}

static GstFlowReturn take_part(GstPad *pad, GstObject *parent, GstBuffer *taken) {
  GstClJob *self = GST_PAD_ELEMENT_PRIVATE(pad);
  g_autoptr(GstBuffer) buffer = taken;
  g_autoptr(GstSample) original = find_original(self, GST_BUFFER_PTS(buffer));
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  g_return_val_if_fail(original && self->line, GST_FLOW_ERROR);
  const GstStructure *info = gst_sample_get_info(original);
  g_autoptr(GstClPart) part =
      gst_cl_part_new(gst_sample_new(buffer, caps, gst_sample_get_segment(original),
                                     info ? gst_structure_copy(info) : NULL),
                      original, g_steal_pointer(&self->line));
  if (self->parts)
    g_ptr_array_add(self->parts, gst_cl_part_ref(part));
  if (self->callbacks.part)
    self->callbacks.part(part, self->data);
  return GST_FLOW_OK;
}

static gboolean take_event(GstPad *pad, GstObject *parent, GstEvent *taken) {
  GstClJob *self = GST_PAD_ELEMENT_PRIVATE(pad);
  g_autoptr(GstEvent) event = taken;
  GstClockTime time;
  if (GST_EVENT_TYPE(event) != GST_EVENT_GAP)
    return TRUE;
  gst_event_parse_gap(event, &time, NULL);
  g_autoptr(GstSample) original = find_original(self, time);
  if (original && self->callbacks.no_part)
    self->callbacks.no_part(original, gst_cl_gap_get_outage(event), self->data);
  return TRUE;
}

static GstPadProbeReturn show_belt(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  GstClJob *self = data;
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  g_autoptr(GstSample) frame = gst_sample_new(probe->data, caps, NULL, NULL);
  self->callbacks.belt_frame(frame, self->data);
  return GST_PAD_PROBE_OK;
}

static void watch_sequence(GstClJob *self, const GstClSequence *sequence) {
  g_atomic_pointer_set(&self->name, g_intern_string(sequence->name));
  g_atomic_pointer_set(&self->revision, g_intern_string(sequence->revision));
  g_signal_connect(sequence->row->pdata[sequence->row->len - 1], "line", G_CALLBACK(keep_line),
                   self);
  if (sequence->tracker && self->callbacks.belt_frame)
    gst_pad_add_probe(sequence->tracker->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, show_belt, self,
                      NULL);
  if (gst_pad_is_active(self->feed) && self->callbacks.changed)
    self->callbacks.changed(self->data);
}

static GstBusSyncReply hear(GstBus *bus, GstMessage *taken, gpointer data) {
  GstClJob *self = data;
  g_autoptr(GstMessage) message = taken;
  const gboolean is_own = GST_MESSAGE_SRC(message) == GST_OBJECT(self->bin);
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (!self->trouble)
      gst_message_parse_error(message, &self->trouble, NULL);
  } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) {
    g_autofree gchar *text = gst_cl_message_describe(message);
    g_autofree gchar *named = g_strconcat(GST_MESSAGE_SRC_NAME(message), ": ", text, NULL);
    if (is_own && self->callbacks.refused)
      self->callbacks.refused(text, self->data);
    else if (self->callbacks.warning)
      self->callbacks.warning(named, self->data);
  } else if (is_own && gst_message_has_name(message, GST_CL_JOB_MESSAGE)) {
    watch_sequence(self, self->bin->active);
  }
  return GST_BUS_DROP;
}

/* Succeeds if no element has failed, and there is no `symptom` either. */
static gboolean check(GstClJob *self, const gchar *symptom, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (symptom && !self->trouble)
    gst_cl_bad_setting(&self->trouble, "%s", symptom);
  if (self->trouble)
    g_propagate_error(error, g_error_copy(self->trouble));
  return !self->trouble;
}

/* What goes in */

/* clhealth asks whether its frames are live. */
static gboolean answer_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  const GstClJob *self = GST_PAD_ELEMENT_PRIVATE(pad);
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
    return gst_pad_query_default(pad, parent, query);
  gst_query_set_latency(query, self->has_raw_camera, 0, GST_CLOCK_TIME_NONE);
  return TRUE;
}

void gst_cl_job_set_raw_camera(GstClJob *self, gboolean has_raw_camera) {
  self->has_raw_camera = has_raw_camera;
}

static void describe_stream(GstClJob *self, GstSample *frame) {
  GstCaps *caps = gst_sample_get_caps(frame);
  if (!self->caps)
    gst_pad_push_event(self->feed, gst_event_new_stream_start("clinspect"));
  if (!self->caps || !gst_caps_is_equal(self->caps, caps))
    gst_pad_push_event(self->feed, gst_event_new_caps(caps));
  gst_caps_replace(&self->caps, caps);

  GstSegment segment = *gst_sample_get_segment(frame);
  if (segment.format != GST_FORMAT_TIME)
    gst_segment_init(&segment, GST_FORMAT_TIME);
  if (!gst_segment_is_equal(&segment, &self->segment))
    gst_pad_push_event(self->feed, gst_event_new_segment(&segment));
  self->segment = segment;
}

gboolean gst_cl_job_push(GstClJob *self, GstSample *frame, GError **error) {
  GstCaps *caps = gst_sample_get_caps(frame);
  if (!gst_sample_get_buffer(frame) || !caps || !gst_caps_is_fixed(caps))
    return gst_cl_bad_setting(error, "A frame needs a buffer, and fixed caps that describe it.");
  /* Frames whose times do not tell them apart go through one by one. */
  const GstClockTime time = time_of(frame);
  const gboolean is_later = GST_CLOCK_TIME_IS_VALID(time) && time > self->last_time;
  self->last_time = time;
  if (!is_later && self->caps && !gst_cl_job_drain(self, error))
    return FALSE;

  describe_stream(self, frame);
  if (!check(self, NULL, error))
    return FALSE;
  g_mutex_lock(&self->lock);
  if (!is_later)
    g_clear_pointer(&self->answered, gst_sample_unref);
  g_queue_push_tail(&self->waiting, gst_sample_ref(frame));
  g_mutex_unlock(&self->lock);
  gst_cl_job_bin_remember(self->bin, frame);

  const GstFlowReturn flow = gst_pad_push(self->feed, gst_buffer_ref(gst_sample_get_buffer(frame)));
  g_autofree gchar *format = flow == GST_FLOW_OK ? NULL : gst_caps_to_string(caps);
  g_autofree gchar *symptom = format ? g_strdup_printf("The elements refused a frame (%s) of %s.",
                                                       gst_flow_get_name(flow), format)
                                     : NULL;
  return check(self, symptom, error);
}

gboolean gst_cl_job_drain(GstClJob *self, GError **error) {
  gst_cl_sequence_drain(self->bin->active);
  g_mutex_lock(&self->lock);
  give_up_before(self, NULL);
  g_mutex_unlock(&self->lock);
  return check(self, NULL, error);
}

gboolean gst_cl_job_finish(GstClJob *self, GError **error) {
  if (!gst_cl_job_drain(self, error))
    return FALSE;
  const gboolean ended = gst_cl_sequence_finish(self->bin->active);
  return check(self, ended ? NULL : "An element held the end of the stream back.", error);
}

/* Changing the job */

/* An empty path stands for the latest job. */
static void change(gpointer data, gpointer job) {
  GstClJob *self = job;
  g_autofree gchar *path = data;
  gst_cl_job_bin_prepare(self->bin, *path ? path : NULL);
  g_atomic_int_add(&self->requests, -1);
}

void gst_cl_job_request_change(GstClJob *self, const gchar *path) {
  if (!path && g_thread_pool_unprocessed(self->changer) > 0)
    return;
  g_atomic_int_inc(&self->requests);
  g_thread_pool_push(self->changer, g_strdup(path ? path : ""), NULL);
}

gboolean gst_cl_job_try(GstClJob *self, GstClDocument *document, GstSample *frame, GError **error) {
  return gst_cl_job_bin_try(self->bin, document, frame, error);
}

GstBin *gst_cl_job_prepare(GstClJob *self, GstClDocument *document, GstCaps *caps, gchar **revision,
                           GError **error) {
  g_autoptr(GstClSequence) sequence = gst_cl_job_bin_add_tried(self->bin, document, caps, error);
  *revision = sequence ? g_strdup(sequence->revision) : NULL;
  return (GstBin *)g_steal_pointer(&sequence);
}

void gst_cl_job_set_lot(GstClJob *self, const gchar *lot) {
  gst_cl_sequence_set_lot(self->bin->active, lot);
}

void gst_cl_job_set_test_lot(GstClJob *self, const gchar *lot) {
  GST_OBJECT_LOCK(self->bin);
  g_free(g_atomic_pointer_exchange(&self->bin->test_lot, g_strdup(lot)));
  GST_OBJECT_UNLOCK(self->bin);
}

void gst_cl_job_follow_change(GstClJob *self, gint64 captured) {
  if (g_atomic_int_get(&self->requests) == 0)
    gst_cl_job_bin_take_over(self->bin, captured);
}

/* Starting and stopping */

static gboolean start(GstClJob *self, GError **error) {
  const gboolean started = gst_element_set_state(GST_ELEMENT(self->bin), GST_STATE_PLAYING);
  gst_pad_set_active(self->feed, TRUE);
  return check(self, started ? NULL : "The job could not be started.", error);
}

static void stop(GstClJob *self) {
  gst_element_set_state(GST_ELEMENT(self->bin), GST_STATE_NULL);
  gst_pad_set_active(self->feed, FALSE);
  g_queue_clear_full(&self->waiting, (GDestroyNotify)gst_sample_unref);
  g_clear_pointer(&self->answered, gst_sample_unref);
  gst_clear_structure(&self->line);
  gst_clear_caps(&self->caps);
  g_clear_error(&self->trouble);
  self->segment = (GstSegment){0};
}

static GstClJob *new_job(GstContext *context, gboolean is_temporary, GstClDocument *document,
                         const GstClJobCallbacks *callbacks, gpointer data, GError **error) {
  g_autoptr(GstClJob) self = g_object_new(GST_TYPE_CL_JOB, NULL);
  if (context)
    gst_element_set_context(GST_ELEMENT(self->bin), context);
  self->callbacks = callbacks ? *callbacks : (GstClJobCallbacks){NULL};
  self->data = data;
  self->bin->is_temporary = is_temporary;
  self->bin->first = gst_cl_document_ref(document);
  self->bin->location = g_strdup(document->file);
  return start(self, error) ? g_steal_pointer(&self) : NULL;
}

static GstContext *get_context(const GstClJob *self) {
  return self ? gst_element_get_context(GST_ELEMENT(self->bin), GST_CL_CONTEXT_TYPE) : NULL;
}

GstClJob *gst_cl_job_new(GstClDocument *document, const GstClJobCallbacks *callbacks, gpointer data,
                         GError **error) {
  return new_job(NULL, FALSE, document, callbacks, data, error);
}

GstClJob *gst_cl_job_new_beside(GstClJob *other, GstClDocument *document,
                                const GstClJobCallbacks *callbacks, gpointer data, GError **error) {
  g_autoptr(GstContext) context = get_context(other);
  return new_job(context, FALSE, document, callbacks, data, error);
}

GstClJob *gst_cl_job_new_temporary(GstContext **context, GstClDocument *document,
                                   const GstClJobCallbacks *callbacks, gpointer data,
                                   GError **error) {
  GstClJob *self = new_job(*context, TRUE, document, callbacks, data, error);
  if (!*context)
    *context = get_context(self);
  return self;
}

static gpointer register_elements(gpointer unused) {
  gst_cl_debug_init();
  g_autoptr(GstElementFactory) factory = gst_element_factory_find("cljob");
  if (!factory || gst_element_factory_get_element_type(factory) != gst_cl_job_bin_get_type())
    gst_cl_register_elements(NULL);
  return NULL;
}

GstClJob *gst_cl_job_load(const gchar *path, GError **error) {
  g_return_val_if_fail(path, NULL);
  static GOnce once = G_ONCE_INIT;
  g_once(&once, register_elements, NULL);
  g_autoptr(GstClDocument) document = gst_cl_document_load(path, error);
  return document ? gst_cl_job_new(document, NULL, NULL, error) : NULL;
}

GPtrArray *gst_cl_job_inspect(GstClJob *self, GstSample *sample, GError **error) {
  g_return_val_if_fail(GST_IS_CL_JOB(self) && GST_IS_SAMPLE(sample), NULL);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->inspecting);
  if (!check(self, NULL, NULL)) {
    stop(self);
    if (!start(self, error))
      return NULL;
  }
  self->parts = g_ptr_array_new_with_free_func((GDestroyNotify)gst_cl_part_unref);
  const gboolean pushed = gst_cl_job_push(self, sample, error);
  const gboolean done = gst_cl_job_drain(self, pushed ? error : NULL) && pushed;
  g_autoptr(GPtrArray) parts = g_steal_pointer(&self->parts);
  if (!self->bin->active->tracker) /* or else a lost part can still come, at the stream's end */
    g_clear_pointer(&self->answered, gst_sample_unref);
  gst_cl_job_bin_remember(self->bin, NULL);
  return done ? g_steal_pointer(&parts) : NULL;
}

const gchar *gst_cl_job_get_name(GstClJob *self) {
  return g_atomic_pointer_get(&self->name);
}

const gchar *gst_cl_job_get_revision(GstClJob *self) {
  return g_atomic_pointer_get(&self->revision);
}

GstClDocument *gst_cl_job_get_document(GstClJob *self) {
  return self->bin->active->document;
}

GstBin *gst_cl_job_get_elements(GstClJob *self) {
  return GST_BIN(self->bin->active);
}

gboolean gst_cl_job_is_belt(GstClJob *self) {
  return gst_cl_job_elements_are_belt(GST_BIN(self->bin->active));
}

gboolean gst_cl_job_elements_are_belt(GstBin *elements) {
  return GST_CL_SEQUENCE(elements)->tracker != NULL;
}

GstCaps *gst_cl_job_query_native_caps(GstClJob *self) {
  return gst_cl_sequence_query_native_caps(self->bin->active, NULL);
}

GstAllocator *gst_cl_job_query_allocator(GstClJob *self) {
  g_autoptr(GstQuery) query = gst_query_new_allocation(self->caps, FALSE);
  GstAllocator *allocator = NULL;
  if (gst_pad_peer_query(self->feed, query) && gst_query_get_n_allocation_params(query) > 0)
    gst_query_parse_nth_allocation_param(query, 0, &allocator, NULL);
  return allocator;
}

static GstPad *new_pad(GstClJob *self, GstPadDirection direction) {
  g_autoptr(GstPadTemplate) any =
      gst_object_ref_sink(gst_pad_template_new("own", direction, GST_PAD_ALWAYS, GST_CAPS_ANY));
  GstPad *pad = gst_object_ref_sink(gst_pad_new_from_template(any, NULL));
  gst_pad_set_element_private(pad, self);
  return pad;
}

static void gst_cl_job_init(GstClJob *self) {
  g_mutex_init(&self->lock);
  g_mutex_init(&self->inspecting);
  self->changer = g_thread_pool_new_full(change, self, g_free, 1, FALSE, NULL);
  self->bin = gst_object_ref_sink(g_object_new(gst_cl_job_bin_get_type(), NULL));
  self->bin->is_driven = TRUE;
  g_autoptr(GstBus) bus = gst_bus_new();
  gst_bus_set_sync_handler(bus, hear, self, NULL);
  gst_element_set_bus(GST_ELEMENT(self->bin), bus);

  self->feed = new_pad(self, GST_PAD_SRC);
  self->exit = new_pad(self, GST_PAD_SINK);
  gst_pad_set_query_function(self->feed, answer_query);
  gst_pad_set_chain_function(self->exit, take_part);
  gst_pad_set_event_function(self->exit, take_event);
  gst_pad_set_active(self->exit, TRUE);
  gst_pad_link_full(self->feed, self->bin->sink, GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_link_full(self->bin->src, self->exit, GST_PAD_LINK_CHECK_NOTHING);
}

static void finalize(GObject *object) {
  GstClJob *self = GST_CL_JOB(object);
  g_thread_pool_free(self->changer, TRUE, TRUE);
  stop(self);
  gst_pad_set_active(self->exit, FALSE);
  gst_object_unref(self->bin);
  gst_object_unref(self->feed);
  gst_object_unref(self->exit);
  g_mutex_clear(&self->lock);
  g_mutex_clear(&self->inspecting);
  G_OBJECT_CLASS(gst_cl_job_parent_class)->finalize(object);
}

static void gst_cl_job_class_init(GstClJobClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
}
