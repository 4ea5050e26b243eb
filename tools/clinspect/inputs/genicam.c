/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "inputs/genicam.h"

#include <gmodule.h>
#include <gst/base/gstpushsrc.h>

#include "sources/capturetime.h"

#define MOMENT (50 * G_TIME_SPAN_MILLISECOND)
#define SHORTEST_SILENCE (2 * G_TIME_SPAN_SECOND)
#define SILENT_PERIODS 3
#define GIGE_LAST_ID 65535 /* The next is 1. */
#define MAX_DRIFT 2e-4     /* of the camera's clock */

/* The library is the one that aravissrc has loaded, so the command needs none of its own. */
#define ARAVIS_FUNCTIONS(F)                                                                        \
  F(gpointer, camera_get_device, (gpointer))                                                       \
  F(guint, camera_get_payload, (gpointer, GError **))                                              \
  F(gpointer, camera_create_stream, (gpointer, gpointer, gpointer, GError **))                     \
  F(void, camera_start_acquisition, (gpointer, GError **))                                         \
  F(void, camera_stop_acquisition, (gpointer, GError **))                                          \
  F(gboolean, camera_is_software_trigger_supported, (gpointer, GError **))                         \
  F(void, camera_set_trigger, (gpointer, const gchar *, GError **))                                \
  F(const gchar *, camera_get_trigger_source, (gpointer, GError **))                               \
  F(void, camera_software_trigger, (gpointer, GError **))                                          \
  F(void, stream_push_buffer, (gpointer, gpointer))                                                \
  F(gpointer, stream_timeout_pop_buffer, (gpointer, guint64))                                      \
  F(gpointer, buffer_new, (gsize, gpointer))                                                       \
  F(gint, buffer_get_status, (gpointer))                                                           \
  F(guint64, buffer_get_frame_id, (gpointer))                                                      \
  F(guint64, buffer_get_timestamp, (gpointer))                                                     \
  F(guint64, buffer_get_system_timestamp, (gpointer))                                              \
  F(guint32, buffer_get_image_pixel_format, (gpointer))                                            \
  F(gpointer, buffer_get_data, (gpointer, gsize *))

typedef struct {
#define DECLARE(type, name, parameters)                                                            \
  type(*name) parameters; // NOLINT(bugprone-macro-parentheses)
  ARAVIS_FUNCTIONS(DECLARE)
} Aravis;

G_DECLARE_FINAL_TYPE(GenicamSource, genicam_source, GENICAM, SOURCE, GstPushSrc)

struct _GenicamSource {
  GstPushSrc parent;
  Aravis arv;
  GstBaseSrc *aravissrc;
  gboolean is_aravissrc_started, is_asked;
  _Atomic gboolean is_triggered, is_flushing, has_lost_control;

  GstCaps *caps;          /* once the camera is set up; under the object lock */
  GThreadPool *commander; /* sends software triggers, or is NULL; likewise */
  gpointer camera, stream;
  gint width, height;
  gsize size; /* of the last whole frame */
  GTimeSpan longest_silence;

  gboolean has_frame;
  guint64 last_id, number;
  gint64 last_tick;    /* the last frame's time by the camera's clock */
  gint64 clock_offset; /* the least that a frame's arrival by our clock was after its tick */
};

G_DEFINE_TYPE(GenicamSource, genicam_source, GST_TYPE_PUSH_SRC)

/* Setting the camera up */

static GstBaseSrcClass *class_of(const GenicamSource *self) {
  return GST_BASE_SRC_GET_CLASS(self->aravissrc);
}

static gboolean start(GstBaseSrc *base) {
  GenicamSource *self = GENICAM_SOURCE(base);
  gst_element_set_bus(GST_ELEMENT(self->aravissrc), GST_ELEMENT_BUS(self));
  return self->is_aravissrc_started = class_of(self)->start(self->aravissrc);
}

static void stop_aravissrc(GenicamSource *self) {
  if (self->is_aravissrc_started)
    class_of(self)->stop(self->aravissrc);
  self->is_aravissrc_started = FALSE;
}

static GstCaps *get_caps(GstBaseSrc *base, GstCaps *filter) {
  GenicamSource *self = GENICAM_SOURCE(base);
  GST_OBJECT_LOCK(self);
  g_autoptr(GstCaps) caps = self->caps ? gst_caps_ref(self->caps) : NULL;
  GST_OBJECT_UNLOCK(self);
  if (!caps)
    caps = class_of(self)->get_caps(self->aravissrc, NULL);
  return filter ? gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer(&caps);
}

static GstCaps *fixate(GstBaseSrc *base, GstCaps *caps) {
  GenicamSource *self = GENICAM_SOURCE(base);
  return self->caps ? gst_caps_fixate(caps) : class_of(self)->fixate(self->aravissrc, caps);
}

static void send_trigger(gpointer unused, gpointer source) {
  GenicamSource *self = source;
  self->arv.camera_software_trigger(self->camera, NULL);
}

static void note_lost_control(gpointer device, GenicamSource *self) {
  self->has_lost_control = TRUE;
}

/* Returns whether software is to trigger the camera. */
static gboolean choose_trigger(GenicamSource *self) {
  if (!self->is_asked)
    return FALSE;
  if (self->is_triggered)
    return g_strcmp0(self->arv.camera_get_trigger_source(self->camera, NULL), "Software") == 0;
  g_autoptr(GError) error = NULL;
  if (!self->arv.camera_is_software_trigger_supported(self->camera, NULL))
    return FALSE;
  self->arv.camera_set_trigger(self->camera, "Software", &error);
  self->is_triggered = !error;
  return !error;
}

static gboolean open_stream(GenicamSource *self, GError **error) {
  gint buffers = 0;
  gboolean resends = TRUE;
  g_object_get(self->aravissrc, "num-arv-buffers", &buffers, "packet-resend", &resends, NULL);
  self->size = self->arv.camera_get_payload(self->camera, error);
  if (*error || !(self->stream = self->arv.camera_create_stream(self->camera, NULL, NULL, error)))
    return FALSE;
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(self->stream), "packet-resend"))
    gst_util_set_object_arg(self->stream, "packet-resend", resends ? "always" : "never");
  for (gint i = 0; i < buffers; i++)
    self->arv.stream_push_buffer(self->stream, self->arv.buffer_new(self->size, NULL));
  g_signal_connect_object(self->arv.camera_get_device(self->camera), "control-lost",
                          G_CALLBACK(note_lost_control), self, 0);
  self->arv.camera_start_acquisition(self->camera, error);
  return !*error;
}

/* The camera keeps its settings when aravissrc lets go of it. */
static gboolean set_caps(GstBaseSrc *base, GstCaps *caps) {
  GenicamSource *self = GENICAM_SOURCE(base);
  if (self->caps || !class_of(self)->set_caps(self->aravissrc, caps))
    return self->caps != NULL;
  g_object_get(self->aravissrc, "camera", &self->camera, NULL);
  stop_aravissrc(self);
  const gboolean is_commanded = choose_trigger(self);
  g_autoptr(GError) error = NULL;
  if (!open_stream(self, &error)) {
    GST_ELEMENT_ERROR(self, RESOURCE, READ,
                      ("The camera does not start: %s", error ? error->message : "no stream"),
                      (NULL));
    return FALSE;
  }
  const GstStructure *fields = gst_caps_get_structure(caps, 0);
  gint frames = 0, seconds = 1;
  gst_structure_get(fields, "width", G_TYPE_INT, &self->width, "height", G_TYPE_INT, &self->height,
                    NULL);
  gst_structure_get_fraction(fields, "framerate", &frames, &seconds);
  self->longest_silence = MAX(
      SHORTEST_SILENCE, frames > 0 ? SILENT_PERIODS * G_TIME_SPAN_SECOND * seconds / frames : 0);
  GST_OBJECT_LOCK(self);
  self->caps = gst_caps_ref(caps);
  self->commander = is_commanded ? g_thread_pool_new(send_trigger, self, 1, TRUE, NULL) : NULL;
  GST_OBJECT_UNLOCK(self);
  return TRUE;
}

static gboolean stop(GstBaseSrc *base) {
  GenicamSource *self = GENICAM_SOURCE(base);
  GST_OBJECT_LOCK(self);
  GThreadPool *commander = g_steal_pointer(&self->commander);
  GST_OBJECT_UNLOCK(self);
  if (commander)
    g_thread_pool_free(commander, TRUE, TRUE);
  stop_aravissrc(self);
  if (self->camera && !self->has_lost_control)
    self->arv.camera_stop_acquisition(self->camera, NULL);
  g_clear_object(&self->stream);
  g_clear_object(&self->camera);
  return TRUE;
}

/* Frames */

/* Returns the monotonic time of the exposure. A frame that was held up on its way arrives later, by
 * the camera's clock, than the quickest frame did: that delay is taken off its arrival. */
static gint64 find_exposure(GenicamSource *self, gpointer image) {
  const gint64 first_packet = (gint64)(self->arv.buffer_get_system_timestamp(image) / 1000);
  const gint64 age = first_packet > 0 ? MAX(0, g_get_real_time() - first_packet) : 0;
  const gint64 arrived = g_get_monotonic_time() - age;
  const gint64 tick = (gint64)(self->arv.buffer_get_timestamp(image) / 1000);
  const gint64 drift = 1 + (gint64)(MAX_DRIFT * (gdouble)(tick - self->last_tick));
  self->clock_offset = self->last_tick > 0 && tick > self->last_tick
                           ? MIN(arrived - tick, self->clock_offset + drift)
                           : arrived - tick;
  self->last_tick = tick;
  return tick + self->clock_offset;
}

static void count(GenicamSource *self, guint64 id) {
  const gboolean has_wrapped =
      self->last_id <= GIGE_LAST_ID && self->last_id > id + GIGE_LAST_ID / 2;
  if (self->has_frame)
    self->number += id > self->last_id ? id - self->last_id
                    : has_wrapped      ? id + GIGE_LAST_ID - self->last_id
                                       : 1;
  self->has_frame = TRUE;
  self->last_id = id;
}

/* GStreamer's rows begin at multiples of 4 bytes. Returns NULL if the image is too short. */
static GstBuffer *copy_pixels(GenicamSource *self, gpointer image) {
  gsize size = 0;
  const guint8 *pixels = self->arv.buffer_get_data(image, &size);
  const gsize row =
      (gsize)self->width * (self->arv.buffer_get_image_pixel_format(image) >> 16 & 0xff) / 8;
  const gsize stride = GST_ROUND_UP_4(row);
  if (row == 0 || size < row * self->height)
    return NULL;
  self->size = stride * self->height;
  guint8 *copy = g_malloc(self->size);
  for (gint y = 0; y < self->height; y++) {
    memcpy(copy + y * stride, pixels + y * row, row);
    memset(copy + y * stride + row, 0, stride - row);
  }
  return gst_buffer_new_wrapped(copy, self->size);
}

/* Returns NULL for an incomplete frame of a free-running camera. */
static GstBuffer *take_image(GenicamSource *self, gpointer image) {
  count(self, self->arv.buffer_get_frame_id(image));
  GstBuffer *frame = self->arv.buffer_get_status(image) == 0 ? copy_pixels(self, image) : NULL;
  const gint64 exposed = frame ? find_exposure(self, image) : g_get_monotonic_time();
  self->arv.stream_push_buffer(self->stream, image);
  if (!frame && !self->is_triggered)
    return NULL;
  if (!frame) {
    const gsize size = self->size + (gsize)3 * self->height;
    frame = gst_buffer_new_wrapped(g_malloc0(size), size);
    GST_BUFFER_FLAG_SET(frame, GST_BUFFER_FLAG_CORRUPTED);
  }
  gst_cl_capture_set_time(frame, exposed);
  const GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(self));
  const GstClockTime age = (g_get_monotonic_time() - exposed) * GST_USECOND;
  frame->pts = GST_CLOCK_TIME_IS_VALID(now) && now > age ? now - age : 0;
  frame->offset = self->number;
  frame->offset_end = self->number + 1;
  return frame;
}

static GstFlowReturn create(GstPushSrc *base, GstBuffer **frame) {
  GenicamSource *self = GENICAM_SOURCE(base);
  const gint64 deadline = g_get_monotonic_time() + self->longest_silence;
  while (!self->is_flushing) {
    gpointer image = self->arv.stream_timeout_pop_buffer(self->stream, MOMENT);
    if (image && (*frame = take_image(self, image)))
      return GST_FLOW_OK;
    if (self->has_lost_control || (!self->is_triggered && g_get_monotonic_time() > deadline)) {
      GST_ELEMENT_ERROR(
          self, RESOURCE, READ,
          ("The camera %s.", self->has_lost_control ? "does not answer" : "sends no whole frames"),
          (NULL));
      return GST_FLOW_ERROR;
    }
  }
  return GST_FLOW_FLUSHING;
}

/* The class */

static gboolean unlock(GstBaseSrc *base) {
  GENICAM_SOURCE(base)->is_flushing = TRUE;
  return TRUE;
}

static gboolean unlock_stop(GstBaseSrc *base) {
  GENICAM_SOURCE(base)->is_flushing = FALSE;
  return TRUE;
}

static void finalize(GObject *object) {
  GenicamSource *self = GENICAM_SOURCE(object);
  gst_clear_object(&self->aravissrc);
  gst_clear_caps(&self->caps);
  G_OBJECT_CLASS(genicam_source_parent_class)->finalize(object);
}

static void genicam_source_init(GenicamSource *self) {
  gst_base_src_set_live(GST_BASE_SRC(self), TRUE);
  gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
}

static void genicam_source_class_init(GenicamSourceClass *klass) {
  GstBaseSrcClass *base = GST_BASE_SRC_CLASS(klass);
  G_OBJECT_CLASS(klass)->finalize = finalize;
  base->start = start;
  base->stop = stop;
  base->get_caps = get_caps;
  base->fixate = fixate;
  base->set_caps = set_caps;
  base->unlock = unlock;
  base->unlock_stop = unlock_stop;
  GST_PUSH_SRC_CLASS(klass)->create = create;
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass),
      gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_CAPS_ANY));
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "GenICam camera", "Source/Video",
                                        "Reads a camera that aravissrc has set up", "clinspect");
}

/* Taking over */

static gint is_other_source(gconstpointer item, gconstpointer unused) {
  GstElement *element = g_value_get_object(item);
  return !GST_IS_BASE_SRC(element) ||
         !g_str_equal(GST_OBJECT_NAME(gst_element_get_factory(element)), "aravissrc");
}

static gboolean find_functions(GstElement *aravissrc, Aravis *arv) {
  g_autoptr(GstPlugin) plugin =
      gst_plugin_feature_get_plugin(GST_PLUGIN_FEATURE(gst_element_get_factory(aravissrc)));
  GModule *module = g_module_open(gst_plugin_get_filename(plugin), G_MODULE_BIND_LOCAL);
  gboolean found = module != NULL;
#define FIND(type, name, parameters)                                                               \
  found = found && g_module_symbol(module, "arv_" #name, (gpointer *)&arv->name);
  ARAVIS_FUNCTIONS(FIND)
  g_clear_pointer(&module, g_module_close); /* The plugin stays loaded. */
  return found;
}

GstElement *genicam_take_over(GstBin *pipeline, gboolean is_triggered, gboolean is_asked) {
  g_autoptr(GstIterator) sources = gst_bin_iterate_sources(pipeline);
  g_auto(GValue) item = G_VALUE_INIT;
  Aravis arv;
  if (!gst_iterator_find_custom(sources, is_other_source, &item, NULL) ||
      !find_functions(g_value_get_object(&item), &arv))
    return NULL;
  GstBaseSrc *aravissrc = g_value_dup_object(&item);
  g_autoptr(GstPad) peer = gst_pad_get_peer(aravissrc->srcpad);
  gst_bin_remove(pipeline, GST_ELEMENT(aravissrc));
  GenicamSource *self = g_object_new(genicam_source_get_type(), "name", GST_OBJECT_NAME(aravissrc),
                                     "num-buffers", aravissrc->num_buffers, NULL);
  self->arv = arv;
  self->aravissrc = aravissrc;
  self->is_triggered = is_triggered;
  self->is_asked = is_asked;
  gst_bin_add(pipeline, GST_ELEMENT(self));
  if (peer)
    gst_pad_link(GST_BASE_SRC_PAD(self), peer);
  return GST_ELEMENT(self);
}

gboolean genicam_is_triggered(GstElement *source) {
  return GENICAM_SOURCE(source)->is_triggered;
}

void genicam_trigger(GstElement *source) {
  GenicamSource *self = GENICAM_SOURCE(source);
  GST_OBJECT_LOCK(self);
  if (self->commander)
    g_thread_pool_push(self->commander, self, NULL);
  GST_OBJECT_UNLOCK(self);
}
