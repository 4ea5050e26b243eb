/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cljob
 *
 * Runs a job, and sends one buffer for each part. Setting "location" while playing changes the job
 * between two frames, or keeps the old one and posts a warning.
 *
 * |[
 * gst-launch-1.0 v4l2src ! cljob location=caps ! cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "job/bin.h"

#include "base/transform.h"
#include "base/upstream.h"
#include "job/builder.h"
#include "results/result.h"
#include "sources/capturetime.h"

#define CAPS "video/x-raw; video/x-bayer"
#define RECENT_INTERVAL (2 * G_TIME_SPAN_SECOND)

enum { PROP_LOCATION = 1, PROP_JOB_NAME, PROP_REVISION };

G_DEFINE_TYPE(GstClJobBin, gst_cl_job_bin, GST_TYPE_BIN)
GST_ELEMENT_REGISTER_DEFINE(cljob, "cljob", GST_RANK_NONE, gst_cl_job_bin_get_type())

/* Sequences. Each is a child from its start, so that all share the pipeline's OpenCL context. */

static gpointer stop_sequence(gpointer sequence) {
  gst_element_set_state(sequence, GST_STATE_NULL);
  gst_object_unref(sequence);
  return NULL;
}

static void close_sequence(GstClSequence *sequence) {
  gst_element_set_state(GST_ELEMENT(sequence), GST_STATE_NULL);
  gst_bin_remove(GST_BIN(GST_OBJECT_PARENT(sequence)), GST_ELEMENT(sequence));
}

static void link_sequence(GstClJobBin *self, GstClSequence *sequence) {
  gst_cl_ghost_pad_retarget(self->src, sequence ? sequence->src : NULL);
  gst_cl_ghost_pad_retarget(self->sink, sequence ? sequence->sink : NULL);
}

typedef enum { AS_FIRST, AS_NEXT, AS_TEST } Purpose;

static gpointer compute_revision(gpointer row) {
  return gst_cl_compute_revision(row);
}

static gboolean is_reader(GstElement *element) {
  return g_signal_lookup("take-over-texts", G_OBJECT_TYPE(element)) != 0;
}

/* Parts that are only tried or taught must not use their serial numbers up. */
static void leave_histories_alone(GstClSequence *sequence) {
  for (guint i = 0; i < sequence->row->len; i++)
    if (is_reader(sequence->row->pdata[i]))
      g_object_set(sequence->row->pdata[i], "history", NULL, NULL);
}

/* The first is linked before it starts, so that it can ask its neighbours for their context. */
static GstClSequence *open_sequence(GstClJobBin *self, GstClDocument *document, Purpose purpose,
                                    GstCaps *caps, GError **error) {
  g_autoptr(GstClSequence) sequence = gst_cl_sequence_new(document, error);
  if (!sequence)
    return NULL;
  sequence->is_silent = purpose == AS_TEST;
  if (purpose == AS_TEST || self->is_temporary)
    leave_histories_alone(sequence);
  gst_bin_add(GST_BIN(self), GST_ELEMENT(sequence));
  if (purpose == AS_FIRST)
    link_sequence(self, sequence);
  /* Hashing a model takes about as long as starting its element. */
  GThread *hasher = purpose == AS_TEST || self->is_temporary
                        ? NULL
                        : g_thread_new("cljob-revision", compute_revision, sequence->row);
  const gboolean is_ready = gst_cl_sequence_start(sequence, error) &&
                            (!caps || gst_cl_sequence_set_caps(sequence, caps, error));
  sequence->revision = hasher ? g_thread_join(hasher) : g_strdup("");
  if (is_ready)
    return sequence;
  close_sequence(sequence);
  return NULL;
}

/* Some faults, such as a mask of another size, show only on a stream. What elements learn from the
 * frame must not stay, so these are thrown away. `frame` may be NULL. */
static gboolean try_out(GstClJobBin *self, GstClDocument *document, GstCaps *caps, GstBuffer *frame,
                        GError **error) {
  GstClSequence *sequence = open_sequence(self, document, AS_TEST, caps, error);
  GST_OBJECT_LOCK(self);
  g_autofree gchar *lot = g_strdup(self->test_lot);
  GST_OBJECT_UNLOCK(self);
  if (sequence && lot)
    gst_cl_sequence_set_lot(sequence, lot);
  const gboolean works = sequence && (!frame || gst_cl_sequence_try(sequence, frame, error));
  g_clear_pointer(&sequence, close_sequence);
  return works;
}

static void refuse(GstClJobBin *self, const GError *cause) {
  gst_element_post_message(GST_ELEMENT(self),
                           gst_message_new_warning(GST_OBJECT(self), (GError *)cause, NULL));
}

/* Changing the job */

/* One that still waits is replaced, unless frames that were captured for it are on their way. */
static void enqueue(GstClJobBin *self, GstClSequence *sequence, const gchar *path) {
  GST_OBJECT_LOCK(self);
  GstClSequence *outdated = self->is_behind ? NULL : g_queue_pop_tail(&self->coming);
  sequence->ready_since = g_get_monotonic_time();
  g_queue_push_tail(&self->coming, sequence);
  g_atomic_int_set(&self->is_changing, TRUE);
  self->is_behind = FALSE;
  g_free(g_atomic_pointer_exchange(&self->location, g_strdup(path)));
  GST_OBJECT_UNLOCK(self);
  g_clear_pointer(&outdated, close_sequence);
}

gboolean gst_cl_job_bin_try(GstClJobBin *self, GstClDocument *document, GstSample *frame,
                            GError **error) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&self->preparing);
  return try_out(self, document, gst_sample_get_caps(frame), gst_sample_get_buffer(frame), error);
}

GstClSequence *gst_cl_job_bin_add_tried(GstClJobBin *self, GstClDocument *document, GstCaps *caps,
                                        GError **error) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&self->preparing);
  GstClSequence *sequence = open_sequence(self, document, AS_NEXT, caps, error);
  if (!sequence)
    return NULL;
  sequence->is_tried = TRUE;
  enqueue(self, gst_object_ref(sequence), document->file);
  return sequence;
}

void gst_cl_job_bin_prepare(GstClJobBin *self, const gchar *location) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&self->preparing);
  GST_OBJECT_LOCK(self);
  g_autofree gchar *path = g_strdup(location ? location : self->location);
  g_autoptr(GstSample) recent = self->recent ? gst_sample_ref(self->recent) : NULL;
  const gboolean is_started = self->active != NULL;
  if (!is_started)
    g_free(g_atomic_pointer_exchange(&self->location, g_strdup(path)));
  GST_OBJECT_UNLOCK(self);
  if (!is_started)
    return;

  g_autoptr(GError) error = NULL;
  g_autoptr(GstClDocument) document = gst_cl_document_load(path ? path : "", &error);
  g_autoptr(GstCaps) caps =
      recent ? gst_caps_ref(gst_sample_get_caps(recent)) : gst_pad_get_current_caps(self->sink);
  GstClSequence *sequence = NULL;
  if (!document ||
      (recent && !try_out(self, document, caps, gst_sample_get_buffer(recent), &error)) ||
      !(sequence = open_sequence(self, document, AS_NEXT, caps, &error))) {
    refuse(self, error);
    return;
  }
  sequence->is_tried = recent != NULL;
  enqueue(self, sequence, path);
}

/* Stopping a sequence frees its device's memory, which is too slow for the streaming thread. */
static void dispose_of(GstClJobBin *self, GstClSequence *sequence) {
  g_clear_pointer(&self->disposer, g_thread_join);
  gst_bin_remove(GST_BIN(self), gst_object_ref(GST_ELEMENT(sequence)));
  self->disposer = g_thread_new("cljob-dispose", stop_sequence, sequence);
}

/* So that a serial number is still known after a restart, and after any number of other jobs. */
static void hand_over_texts(GstClJobBin *self, GstClSequence *sequence) {
  for (guint i = 0; i < sequence->row->len; i++) {
    GstElement *element = sequence->row->pdata[i];
    if (!is_reader(element))
      continue;
    GstElement *before = g_hash_table_lookup(self->readers, GST_OBJECT_NAME(element));
    if (before)
      g_signal_emit_by_name(element, "take-over-texts", before);
    g_hash_table_replace(self->readers, GST_OBJECT_NAME(element), gst_object_ref(element));
  }
}

/* On a belt, the old job reports the parts that it has lost. The new one takes over those that
 * are in view, and so knows which have their verdicts already. */
static void activate(GstClJobBin *self, GstClSequence *sequence) {
  GstClSequence *old = self->active;
  if (old && old->tracker)
    gst_cl_sequence_finish(old);
  else if (old)
    gst_cl_sequence_drain(old);
  link_sequence(self, sequence);
  if (old && old->tracker && sequence->tracker)
    g_signal_emit_by_name(sequence->tracker, "take-over", old->tracker);
  hand_over_texts(self, sequence);
  g_atomic_int_set(&sequence->is_active, TRUE);
  GST_OBJECT_LOCK(self);
  self->active = sequence;
  GST_OBJECT_UNLOCK(self);

  GstStructure *fields =
      gst_structure_new(GST_CL_JOB_MESSAGE, "name", G_TYPE_STRING, sequence->name, "revision",
                        G_TYPE_STRING, sequence->revision, NULL);
  gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), fields));
  if (old)
    dispose_of(self, old);
}

static GstClSequence *pop_due(GstClJobBin *self, gint64 captured) {
  GST_OBJECT_LOCK(self);
  const GstClSequence *first = g_queue_peek_head(&self->coming);
  GstClSequence *due =
      first && first->ready_since <= captured ? g_queue_pop_head(&self->coming) : NULL;
  g_atomic_int_set(&self->is_changing, self->coming.length > 0);
  self->is_behind = self->coming.length > 0 && !self->is_driven;
  GST_OBJECT_UNLOCK(self);
  return due;
}

void gst_cl_job_bin_take_over(GstClJobBin *self, gint64 captured) {
  GstClSequence *next;
  while (g_atomic_int_get(&self->is_changing) && (next = pop_due(self, captured))) {
    if (next->is_tried)
      g_clear_pointer(&self->fallback, gst_cl_document_unref);
    else if (!self->fallback)
      self->fallback = gst_cl_document_ref(self->active->document);
    self->doubts_frame = FALSE;
    activate(self, next);
  }
}

/* A job that took over before the first frame is tried now, and gives way to the old if it fails.
 */
static void confirm(GstClJobBin *self, GstCaps *caps, GstBuffer *frame) {
  g_autoptr(GError) error = NULL;
  const gboolean works = try_out(self, self->active->document, caps, frame, &error);
  if (works && !frame)
    return;
  g_autoptr(GstClDocument) fallback = g_steal_pointer(&self->fallback);
  GstClSequence *old = works ? NULL : open_sequence(self, fallback, AS_NEXT, NULL, NULL);
  if (!old)
    return;
  GST_OBJECT_LOCK(self);
  g_free(g_atomic_pointer_exchange(&self->location, g_strdup(fallback->file)));
  GST_OBJECT_UNLOCK(self);
  activate(self, old);
  refuse(self, error);
  self->doubts_frame = TRUE;
}

static GstBuffer *doubt_frame(GstClJobBin *self, GstBuffer *buffer) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(self->sink);
  gint width = 0, height = 0;
  gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &width, "height",
                    G_TYPE_INT, &height, NULL);
  GstClResult *result = gst_cl_result_new("job", "health", width, height);
  gst_cl_result_blind(result, "The frame was meant for a job that cannot be used.");
  gst_cl_result_attach(result, buffer = gst_buffer_make_writable(buffer));
  self->doubts_frame = FALSE;
  return buffer;
}

/* The stream */

void gst_cl_job_bin_remember(GstClJobBin *self, GstSample *frame) {
  GST_OBJECT_LOCK(self);
  g_autoptr(GstSample) old = self->recent;
  self->recent = frame ? gst_sample_ref(frame) : NULL;
  GST_OBJECT_UNLOCK(self);
}

/* A camera has few buffers, so it is a copy that is kept. */
static void remember_buffer(GstClJobBin *self, GstBuffer *buffer) {
  const gint64 now = g_get_monotonic_time();
  if (self->recent && now - self->recent_since < RECENT_INTERVAL)
    return;
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(self->sink);
  g_autoptr(GstBuffer) kept = gst_buffer_copy_deep(buffer);
  g_autoptr(GstSample) frame = kept && caps ? gst_sample_new(kept, caps, NULL, NULL) : NULL;
  gst_cl_job_bin_remember(self, frame);
  self->recent_since = now;
}

/* A live frame may have waited in a queue since before the job was changed. */
static gint64 find_capture_time(GstClJobBin *self, GstBuffer *buffer) {
  return gst_cl_pad_is_live(self->sink) ? gst_cl_capture_time_from_pts(buffer, self->sink)
                                        : g_get_monotonic_time();
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  GstClJobBin *self = GST_CL_JOB_BIN(parent);
  if (!self->is_driven && g_atomic_int_get(&self->is_changing))
    gst_cl_job_bin_take_over(self, find_capture_time(self, buffer));
  g_autoptr(GstCaps) caps = self->fallback ? gst_pad_get_current_caps(pad) : NULL;
  if (caps)
    confirm(self, caps, buffer);
  if (!self->is_driven)
    remember_buffer(self, buffer);
  return gst_proxy_pad_chain_default(pad, parent,
                                     self->doubts_frame ? doubt_frame(self, buffer) : buffer);
}

static GstFlowReturn chain_list(GstPad *pad, GstObject *parent, GstBufferList *taken) {
  g_autoptr(GstBufferList) list = taken;
  GstFlowReturn flow = GST_FLOW_OK;
  for (guint i = 0; flow == GST_FLOW_OK && i < gst_buffer_list_length(list); i++)
    flow = chain(pad, parent, gst_buffer_ref(gst_buffer_list_get(list, i)));
  return flow;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  GstClJobBin *self = GST_CL_JOB_BIN(parent);
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
    GstCaps *caps;
    gst_event_parse_caps(event, &caps);
    if (!self->is_driven) {
      gst_cl_job_bin_take_over(self, G_MAXINT64);
      gst_cl_job_bin_remember(self, NULL);
    }
    if (self->fallback)
      confirm(self, caps, NULL);
  }
  return gst_pad_event_default(pad, parent, event);
}

/* States */

static gboolean start(GstClJobBin *self) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&self->preparing);
  g_autoptr(GError) error = NULL;
  g_autoptr(GstClDocument) document = NULL;
  if (self->first)
    document = gst_cl_document_ref(self->first);
  else if (self->location)
    document = gst_cl_document_load(self->location, &error);
  else
    gst_cl_bad_setting(&error, "Set \"location\" to a job's folder.");
  GstClSequence *sequence = document ? open_sequence(self, document, AS_FIRST, NULL, &error) : NULL;
  if (sequence)
    activate(self, sequence);
  else
    gst_cl_post_error(self, error);
  return sequence != NULL;
}

static void stop(GstClJobBin *self) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&self->preparing);
  GST_OBJECT_LOCK(self);
  GstClSequence *active = g_steal_pointer(&self->active);
  GST_OBJECT_UNLOCK(self);
  link_sequence(self, NULL);
  g_clear_pointer(&active, close_sequence);
  for (GstClSequence *next; (next = pop_due(self, G_MAXINT64));)
    close_sequence(next);
  g_clear_pointer(&self->disposer, g_thread_join);
  g_clear_pointer(&self->fallback, gst_cl_document_unref);
  gst_cl_job_bin_remember(self, NULL);
  self->doubts_frame = FALSE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  GstClJobBin *self = GST_CL_JOB_BIN(element);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !start(self))
    return GST_STATE_CHANGE_FAILURE;
  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS(gst_cl_job_bin_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      transition == GST_STATE_CHANGE_READY_TO_NULL)
    stop(self);
  return result;
}

/* The class */

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *pspec) {
  const gchar *location = g_value_get_string(value);
  gst_cl_job_bin_prepare(GST_CL_JOB_BIN(object), location ? location : "");
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *pspec) {
  GstClJobBin *self = GST_CL_JOB_BIN(object);
  GST_OBJECT_LOCK(self);
  if (id == PROP_LOCATION)
    g_value_set_string(value, self->location);
  else if (self->active)
    g_value_set_string(value, id == PROP_JOB_NAME ? self->active->name : self->active->revision);
  GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object) {
  GstClJobBin *self = GST_CL_JOB_BIN(object);
  g_clear_pointer(&self->first, gst_cl_document_unref);
  g_rec_mutex_clear(&self->preparing);
  g_free(self->location);
  g_free(self->test_lot);
  g_hash_table_unref(self->readers);
  G_OBJECT_CLASS(gst_cl_job_bin_parent_class)->finalize(object);
}

static GstPad *add_pad(GstClJobBin *self, const gchar *name) {
  GstPad *pad = gst_ghost_pad_new_no_target_from_template(
      name, gst_element_get_pad_template(GST_ELEMENT(self), name));
  gst_element_add_pad(GST_ELEMENT(self), pad);
  return pad;
}

static void gst_cl_job_bin_init(GstClJobBin *self) {
  g_rec_mutex_init(&self->preparing);
  self->readers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, gst_object_unref);
  self->sink = add_pad(self, "sink");
  self->src = add_pad(self, "src");
  gst_pad_set_chain_function(self->sink, chain);
  gst_pad_set_chain_list_function(self->sink, chain_list);
  gst_pad_set_event_function(self->sink, sink_event);
}

static void gst_cl_job_bin_class_init(GstClJobBinClass *klass) {
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  gst_cl_transform_class_add_pads(klass, CAPS, CAPS);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Inspection job", "Filter/Analyzer/Video",
      "Runs a job, and sends each part with its results and its verdict", GST_CL_AUTHOR);

  const GParamFlags readable = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;
  g_object_class_install_property(
      object_class, PROP_LOCATION,
      g_param_spec_string("location", "Location",
                          "The job's folder. Setting it while playing waits until that job is "
                          "ready to take over, or has been refused with a warning",
                          NULL, GST_CL_CONFIGURED));
  g_object_class_install_property(
      object_class, PROP_JOB_NAME,
      g_param_spec_string("job-name", "Job name", "Of the running job", NULL, readable));
  g_object_class_install_property(
      object_class, PROP_REVISION,
      g_param_spec_string("revision", "Revision", "A hash of the running job's settings and files",
                          NULL, readable));
}
