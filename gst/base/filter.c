/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/filter.h"

#include "base/negotiation.h"
#include "base/runner.h"
#include "cl/sharing.h"

/* Settings use their fields' offsets as ids, which are all larger. */
enum { PROP_DEVICE_NAME = 1, PROP_ACTIVE_STORAGE };

G_DEFINE_ABSTRACT_TYPE(GstClFilter, gst_cl_filter, GST_TYPE_CL_ANALYSER)

G_DEFINE_ENUM_TYPE(GstClStorage, gst_cl_storage,
                   {GST_CL_STORAGE_AUTO, "Images on a GPU, else buffers", "auto"},
                   {GST_CL_STORAGE_IMAGE, "CL_R image2d objects", "image"},
                   {GST_CL_STORAGE_BUFFER, "Buffer objects", "buffer"})

#define ONE_CHANNEL                                                                                \
  {GST_CL_CHANNEL_AUTO, "The element's usual choice", "auto"},                                     \
      {GST_CL_CHANNEL_LUMA, "Brightness, of any format", "luma"},                                  \
      {GST_CL_CHANNEL_RED, "The red level", "red"},                                                \
      {GST_CL_CHANNEL_GREEN, "The green level", "green"},                                          \
      {GST_CL_CHANNEL_BLUE, "The blue level", "blue"}, {                                           \
    GST_CL_CHANNEL_DISTANCE, "The largest of the three differences from color", "distance"         \
  }
G_DEFINE_ENUM_TYPE(GstClChannel, gst_cl_channel, ONE_CHANNEL)
G_DEFINE_ENUM_TYPE(GstClChannels, gst_cl_channels, ONE_CHANNEL,
                   {GST_CL_CHANNEL_ALL, "Red, green and blue together", "all"})

static GstBaseTransformClass *parent_class(void) {
  return gst_cl_filter_parent_class;
}

/* Starting and stopping */

static gboolean resolve_storage(GstClFilter *self, GError **error) {
  const gchar *name = g_getenv("GST_CL_STORAGE");
  self->wanted_storage = self->storage;
  if (self->storage != GST_CL_STORAGE_AUTO || !name || !*name)
    return TRUE;

  const GEnumValue *value =
      g_enum_get_value_by_nick(g_type_class_peek(gst_cl_storage_get_type()), name);
  if (!value)
    return gst_cl_bad_setting(error, "GST_CL_STORAGE is \"%s\". Use auto, image or buffer.", name);
  self->wanted_storage = value->value;
  return TRUE;
}

static gboolean start(GstBaseTransform *base) {
  GstClFilter *self = (GstClFilter *)base;
  g_autoptr(GError) error = NULL;
  GstClContext *context = NULL;
  if (!resolve_storage(self, &error) ||
      !(context =
            gst_cl_find_context(GST_ELEMENT(self), gst_cl_device_selector(self->device), &error))) {
    gst_cl_post_error(self, error);
    return FALSE;
  }

  GST_OBJECT_LOCK(self);
  gst_object_replace((GstObject **)&self->context, GST_OBJECT(context));
  GST_OBJECT_UNLOCK(self);
  gst_object_unref(context);
  self->runner = gst_cl_runner_new(self, self->frames_in_flight);
  g_object_notify(G_OBJECT(self), "device-name");
  return TRUE;
}

static gboolean stop(GstBaseTransform *base) {
  GstClFilter *self = (GstClFilter *)base;
  g_clear_pointer(&self->runner, gst_cl_runner_free);
  GST_OBJECT_LOCK(self);
  g_autoptr(GstClContext) context = g_steal_pointer(&self->context);
  GST_OBJECT_UNLOCK(self);
  return TRUE;
}

/* The stream */

void gst_cl_filter_drain(GstClFilter *self) {
  if (self->runner)
    gst_cl_runner_drain(self->runner, FALSE);
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  GstClFilter *self = (GstClFilter *)base;
  const GstEventType type = GST_EVENT_TYPE(event);
  const GstFlowReturn flow = GST_EVENT_IS_SERIALIZED(event) && self->runner
                                 ? gst_cl_runner_drain(self->runner, type == GST_EVENT_FLUSH_STOP)
                                 : GST_FLOW_OK;
  /* A failed push is normally returned with the next frame. At the end there is none. */
  if (type == GST_EVENT_EOS && (flow == GST_FLOW_NOT_LINKED || flow < GST_FLOW_EOS))
    GST_ELEMENT_FLOW_ERROR(self, flow);
  return parent_class()->sink_event(base, event);
}

/* Frames in flight add nothing to the least latency, but can buffer as a queue of that length does.
 */
static void add_to_latency(GstClFilter *self, GstQuery *query) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(GST_BASE_TRANSFORM_SINK_PAD(self));
  gint frames = 0;
  gint seconds = 1;
  gint in_flight = 1;
  gboolean live;
  GstClockTime least;
  GstClockTime most;
  if (caps)
    gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &frames, &seconds);
  g_object_get(self, "frames-in-flight", &in_flight, NULL);
  gst_query_parse_latency(query, &live, &least, &most);
  if (frames > 0 && GST_CLOCK_TIME_IS_VALID(most))
    most += gst_util_uint64_scale_int((in_flight - 1) * GST_SECOND, seconds, frames);
  gst_query_set_latency(query, live, least, most);
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *query) {
  GstClFilter *self = (GstClFilter *)base;
  if (direction == GST_PAD_SINK && GST_QUERY_IS_SERIALIZED(query) &&
      !GST_PAD_IS_FLUSHING(base->sinkpad))
    gst_cl_filter_drain(self);
  if (!gst_cl_answer_context_query(GST_ELEMENT(base), query) &&
      !parent_class()->query(base, direction, query))
    return FALSE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY)
    add_to_latency(self, query);
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS && direction == GST_PAD_SINK)
    gst_cl_filter_order_caps(self, query);
  return TRUE;
}

/* The runner pushes, so the parent class never gets a buffer, and does not follow the position. */
static GstFlowReturn generate_output(GstBaseTransform *base, GstBuffer **output) {
  GstBuffer *buffer = g_steal_pointer(&base->queued_buf);
  if (!buffer)
    return GST_FLOW_OK;
  if (base->segment.format == GST_FORMAT_TIME && GST_BUFFER_PTS_IS_VALID(buffer))
    base->segment.position =
        GST_BUFFER_PTS(buffer) +
        (GST_BUFFER_DURATION_IS_VALID(buffer) ? GST_BUFFER_DURATION(buffer) : 0);
  return gst_cl_runner_run(((GstClFilter *)base)->runner, buffer);
}

/* Neither is called. They tell the parent class that the element can both make new frames and work
 * in place. */
static GstFlowReturn transform(GstBaseTransform *base, GstBuffer *in, GstBuffer *out) {
  g_return_val_if_reached(GST_FLOW_ERROR);
}

static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer) {
  g_return_val_if_reached(GST_FLOW_ERROR);
}

/* Settings */

gint gst_cl_filter_highest_level(const GstClFilter *self) {
  if (self->selection.channel != GST_CL_CHANNEL_DISTANCE)
    return gst_cl_format_white(&self->format);
  gint farthest = 0;
  for (guint shift = 0; shift <= 16; shift += 8) {
    const gint level = (gint)(self->selection.color >> shift & 255);
    farthest = MAX(farthest, MAX(level, 255 - level));
  }
  return farthest;
}

static void before_settings(GstClTransform *base) {
  gst_cl_filter_drain((GstClFilter *)base);
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GstClFilter *self = (GstClFilter *)base;
  GST_CL_TRANSFORM_CLASS(parent_class())->setting_applied(base, field, pspec);
  if (!self->runner)
    return;
  gst_cl_runner_note_setting(self->runner, (pspec->flags & GST_CL_LIVE) == GST_CL_CONFIGURED);
  gst_cl_filter_follow_output(self);
}

static gboolean check(GstClTransform *base, GError **error) {
  const GstClFilter *self = (GstClFilter *)base;
  return GST_CL_TRANSFORM_CLASS(parent_class())->check(base, error) &&
         ((self->channel != GST_CL_CHANNEL_DISTANCE && !self->color) ||
          gst_cl_parse_color(self->color, &(cl_uint){0}, error));
}

static gboolean try_out(GstClTransform *candidate, GstClTransform *original, GError **error) {
  GstClFilter *self = (GstClFilter *)candidate;
  g_autoptr(GstCaps) in = gst_pad_get_current_caps(GST_BASE_TRANSFORM_SINK_PAD(original));
  g_autoptr(GstCaps) out = gst_cl_filter_class_of(self)->output_size
                               ? gst_pad_get_current_caps(GST_BASE_TRANSFORM_SRC_PAD(original))
                               : NULL;
  GST_OBJECT_LOCK(original);
  gst_object_replace((GstObject **)&self->context, (GstObject *)((GstClFilter *)original)->context);
  self->wanted_storage = ((GstClFilter *)original)->wanted_storage;
  GST_OBJECT_UNLOCK(original);

  self->runner = gst_cl_runner_new(self, 1);
  const gboolean works = !in || !self->context ||
                         (gst_cl_filter_adopt_caps(self, in, out, error) &&
                          gst_cl_runner_is_configured(self->runner, error));
  stop(GST_BASE_TRANSFORM(self));
  return works;
}

/* The class */

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *pspec) {
  GstClFilter *self = (GstClFilter *)object;
  if (id > PROP_ACTIVE_STORAGE) {
    gst_cl_transform_get_setting(object, id, value, pspec);
    return;
  }

  GST_OBJECT_LOCK(self);
  if (id == PROP_DEVICE_NAME) {
    g_value_set_string(value, self->context ? self->context->device.name : NULL);
  } else {
    GstClFormat format = {1, 1, 8, self->context ? self->wanted_storage : GST_CL_STORAGE_AUTO};
    if (self->context)
      gst_cl_format_choose_storage(&format, self->context, NULL);
    g_value_set_enum(value, (gint)(self->queue ? self->queue->storage : format.storage));
  }
  GST_OBJECT_UNLOCK(self);
}

void gst_cl_filter_class_add_channel(gpointer klass, gboolean all) {
  gst_cl_install(klass, GstClFilter, channel,
                 g_param_spec_enum("channel", "Channel", "What is inspected of a colour frame",
                                   all ? gst_cl_channels_get_type() : gst_cl_channel_get_type(),
                                   GST_CL_CHANNEL_AUTO, GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClFilter, color,
      gst_cl_param_spec(GST_CL_HOLDS_COLOUR, "color", "Color",
                        "The right colour, as #rrggbb. With it, channel=auto means distance",
                        GST_CL_CONFIGURED));
}

static void gst_cl_filter_init(GstClFilter *self) {
}

static void gst_cl_filter_class_init(GstClFilterClass *klass) {
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS(klass);
  const GParamFlags read_only = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;

  gst_cl_negotiation_class_init(base_class, parent_class());
  gst_meta_register_custom(GST_CL_PAINTED_META, (const gchar *[]){NULL}, NULL, NULL, NULL);
  base_class->start = start;
  base_class->stop = stop;
  base_class->sink_event = sink_event;
  base_class->query = query;
  base_class->generate_output = generate_output;
  base_class->transform = transform;
  base_class->transform_ip = transform_ip;
  GST_CL_TRANSFORM_CLASS(klass)->before_settings = before_settings;
  GST_CL_TRANSFORM_CLASS(klass)->setting_applied = setting_applied;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  GST_CL_TRANSFORM_CLASS(klass)->try_out = try_out;

  gst_cl_install(klass, GstClFilter, frames_in_flight,
                 g_param_spec_int("frames-in-flight", "Frames in flight",
                                  "Above 1, a frame's upload overlaps the work on earlier ones", 1,
                                  GST_CL_MAX_SLOTS - 1, 1, GST_CL_AT_START));
  gst_cl_install(
      klass, GstClFilter, device,
      g_param_spec_string("device", "Device",
                          "auto (GST_CL_DEVICE if that is set; else a GPU, an "
                          "accelerator or the CPU), gpu, cpu, an index, or part of a name",
                          "auto", GST_CL_AT_START));
  gst_cl_install(klass, GstClFilter, storage,
                 g_param_spec_enum("storage", "Storage",
                                   "How frames are kept on the device; auto follows GST_CL_STORAGE "
                                   "if that is set",
                                   gst_cl_storage_get_type(), GST_CL_STORAGE_AUTO,
                                   GST_CL_AT_START));
  object_class->get_property = get_property;
  g_object_class_install_property(object_class, PROP_DEVICE_NAME,
                                  g_param_spec_string("device-name", "Device name",
                                                      "The device in use, from PAUSED on", NULL,
                                                      read_only));
  g_object_class_install_property(
      object_class, PROP_ACTIVE_STORAGE,
      g_param_spec_enum("active-storage", "Active storage", "The storage in use, from PAUSED on",
                        gst_cl_storage_get_type(), GST_CL_STORAGE_AUTO, read_only));
}
