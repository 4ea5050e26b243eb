/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/transform.h"

#include "base/preset.h"
#include "base/value.h"
#include "results/text.h"

typedef struct {
  GParamSpec *pspec;
  gpointer field;
  GValue value;
  GValue written;  /* to the field; unset until then */
  GError *refusal; /* of the last value that it was given */
  gboolean pending;
  gboolean from_creation;
} Setting;

G_DEFINE_ABSTRACT_TYPE_WITH_CODE(GstClTransform, gst_cl_transform, GST_TYPE_BASE_TRANSFORM,
                                 G_IMPLEMENT_INTERFACE(GST_TYPE_PRESET,
                                                       gst_cl_preset_interface_init))

static void free_setting(gpointer data) {
  Setting *setting = data;
  if (G_VALUE_HOLDS_STRING(&setting->value))
    g_free(*(gchar **)setting->field);
  g_value_unset(&setting->value);
  g_value_unset(&setting->written);
  g_clear_error(&setting->refusal);
  g_free(setting);
}

/* A property's id is its field's offset. */
static Setting *find_setting(GstClTransform *self, guint offset, GParamSpec *pspec) {
  for (guint i = 0; i < self->settings->len; i++) {
    Setting *setting = self->settings->pdata[i];
    if (setting->pspec == pspec)
      return setting;
  }
  Setting *setting = g_new0(Setting, 1);
  setting->pspec = pspec;
  setting->field = G_STRUCT_MEMBER_P(self, offset);
  g_value_init(&setting->value, pspec->value_type);
  g_ptr_array_add(self->settings, setting);
  return setting;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *pspec) {
  GstClTransform *self = (GstClTransform *)object;
  GError *refusal = NULL;
  if (!gst_cl_param_check(pspec, value, &refusal) && gst_cl_is_started(self))
    GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS, ("%s", refusal->message), (NULL));
  GST_OBJECT_LOCK(self);
  Setting *setting = find_setting(self, id, pspec);
  g_atomic_int_add(&self->refusals, (refusal != NULL) - (setting->refusal != NULL));
  g_clear_error(&setting->refusal);
  setting->refusal = refusal;
  if (!refusal)
    g_value_copy(value, &setting->value);
  self->pending = setting->pending = TRUE;
  self->unnotified = TRUE;
  setting->from_creation = self->being_created;
  g_atomic_int_add(&self->enum_changes, G_VALUE_HOLDS_ENUM(value) && !self->streaming);
  GST_OBJECT_UNLOCK(self);
}

void gst_cl_transform_get_setting(GObject *object, guint id, GValue *value, GParamSpec *pspec) {
  GstClTransform *self = (GstClTransform *)object;
  GST_OBJECT_LOCK(self);
  g_value_copy(&find_setting(self, id, pspec)->value, value);
  GST_OBJECT_UNLOCK(self);
}

void gst_cl_transform_class_install(GObjectClass *klass, guint offset, GParamSpec *pspec) {
  klass->set_property = set_property;
  klass->get_property = gst_cl_transform_get_setting;
  g_object_class_install_property(klass, offset, gst_cl_param_let_all_through(pspec));
}

/* Defaults are set here and not by G_PARAM_CONSTRUCT, which would hide from us which values were
 * given to g_object_new(). Those are set next, and creation ends with their notification. */
static void constructed(GObject *object) {
  G_OBJECT_CLASS(gst_cl_transform_parent_class)->constructed(object);
  guint count = 0;
  g_autofree GParamSpec **all = g_object_class_list_properties(G_OBJECT_GET_CLASS(object), &count);
  for (guint i = 0; i < count; i++)
    if ((all[i]->flags & G_PARAM_WRITABLE) &&
        g_type_is_a(all[i]->owner_type, GST_TYPE_CL_TRANSFORM))
      g_object_set_property(object, all[i]->name, g_param_spec_get_default_value(all[i]));
  ((GstClTransform *)object)->being_created = TRUE;
}

static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **pspecs) {
  GST_OBJECT_LOCK(object);
  ((GstClTransform *)object)->being_created = FALSE;
  ((GstClTransform *)object)->unnotified = FALSE;
  GST_OBJECT_UNLOCK(object);
  G_OBJECT_CLASS(gst_cl_transform_parent_class)->dispatch_properties_changed(object, count, pspecs);
}

gboolean gst_cl_transform_was_created_with(GstClTransform *self, GParamSpec *pspec) {
  GST_OBJECT_LOCK(self);
  const gboolean from_creation = find_setting(self, 0, pspec)->from_creation;
  GST_OBJECT_UNLOCK(self);
  return from_creation;
}

void gst_cl_transform_hold_settings(GstClTransform *self, gboolean hold) {
  GST_OBJECT_LOCK(self);
  self->holds += hold ? 1 : -1;
  GST_OBJECT_UNLOCK(self);
}

static const gchar *text_of(const GValue *value) {
  const gchar *text = g_value_get_string(value);
  return text && *text ? text : NULL;
}

gboolean gst_cl_transform_same_value(const GValue *a, const GValue *b) {
  return G_VALUE_HOLDS_STRING(a) ? g_strcmp0(text_of(a), text_of(b)) == 0
                                 : gst_value_compare(a, b) == GST_VALUE_EQUAL;
}

/* Naming a file again is how users have it read again. */
static gboolean is_news(const Setting *setting) {
  const GstClContent content = gst_cl_param_get_content(setting->pspec);
  const gboolean is_read = content == GST_CL_HOLDS_FILE || content == GST_CL_HOLDS_FILES;
  return setting->pending && (!G_IS_VALUE(&setting->written) ||
                              !gst_cl_transform_same_value(&setting->value, &setting->written) ||
                              (is_read && text_of(&setting->value)));
}

/* Names of files and other free text stay as they are. */
static gchar *field_text(const Setting *setting) {
  const gchar *text = text_of(&setting->value);
  if (!text || gst_cl_param_get_content(setting->pspec) < GST_CL_HOLDS_NUMBERS)
    return g_strdup(text);
  g_autofree gchar *tidy = gst_cl_text_tidy(text);
  return *tidy ? g_steal_pointer(&tidy) : NULL;
}

static void write_field(Setting *setting) {
  const GValue *value = &setting->value;
  g_value_unset(&setting->written);
  gst_value_init_and_copy(&setting->written, value);
  switch (G_TYPE_FUNDAMENTAL(G_VALUE_TYPE(value))) {
  case G_TYPE_INT:
    *(gint *)setting->field = g_value_get_int(value);
    break;
  case G_TYPE_UINT:
    *(guint *)setting->field = g_value_get_uint(value);
    break;
  case G_TYPE_ENUM:
    *(gint *)setting->field = g_value_get_enum(value);
    break;
  case G_TYPE_BOOLEAN:
    *(gboolean *)setting->field = g_value_get_boolean(value);
    break;
  case G_TYPE_DOUBLE:
    *(gdouble *)setting->field = g_value_get_double(value);
    break;
  default:
    g_free(*(gchar **)setting->field);
    *(gchar **)setting->field = field_text(setting);
  }
}

/* One g_object_set() notifies after its last property, so frames wait for that too. */
static gboolean is_held(const GstClTransform *self) {
  return self->holds > 0 || self->unnotified;
}

static gboolean has_news(const GstClTransform *self) {
  for (guint i = 0; self->pending && i < self->settings->len; i++)
    if (is_news(self->settings->pdata[i]))
      return TRUE;
  return FALSE;
}

static void apply_settings(GstClTransform *self, gboolean streaming) {
  const GstClTransformClass *klass = (GstClTransformClass *)G_OBJECT_GET_CLASS(self);
  g_autoptr(GSList) applied = NULL;

  GST_OBJECT_LOCK(self);
  if (streaming && klass->before_settings && !is_held(self) && has_news(self)) {
    GST_OBJECT_UNLOCK(self);
    klass->before_settings(self);
    GST_OBJECT_LOCK(self);
  }
  const gboolean held = streaming && is_held(self);
  for (guint i = 0; self->pending && !held && i < self->settings->len; i++) {
    Setting *setting = self->settings->pdata[i];
    if (is_news(setting)) {
      write_field(setting);
      g_atomic_int_add(&self->enum_changes, G_VALUE_HOLDS_ENUM(&setting->value));
      applied = g_slist_prepend(applied, setting);
    }
    setting->pending = FALSE;
  }
  self->pending &= held;
  self->streaming = streaming;
  GST_OBJECT_UNLOCK(self);

  for (const GSList *item = applied; item && klass->setting_applied; item = item->next) {
    const Setting *setting = item->data;
    klass->setting_applied(self, setting->field, setting->pspec);
  }
}

gint gst_cl_transform_get_enum(GstClTransform *self, const gchar *name) {
  GParamSpec *pspec = g_object_class_find_property(G_OBJECT_GET_CLASS(self), name);
  GST_OBJECT_LOCK(self);
  const Setting *setting = find_setting(self, 0, pspec);
  gint value = self->streaming ? *(gint *)setting->field : g_value_get_enum(&setting->value);
  GST_OBJECT_UNLOCK(self);
  return value;
}

gboolean gst_cl_is_started(GstClTransform *self) {
  return gst_pad_is_active(GST_BASE_TRANSFORM_SINK_PAD(self));
}

gboolean gst_cl_transform_check_ranges(GstClTransform *self, GError **error) {
  if (!g_atomic_int_get(&self->refusals))
    return TRUE;
  const GError *refusal = NULL;
  GST_OBJECT_LOCK(self);
  for (guint i = 0; !refusal && i < self->settings->len; i++)
    refusal = ((const Setting *)self->settings->pdata[i])->refusal;
  if (refusal)
    g_propagate_error(error, g_error_copy(refusal));
  GST_OBJECT_UNLOCK(self);
  return !refusal;
}

static gboolean check(GstClTransform *self, GError **error) {
  return TRUE;
}

gboolean gst_cl_transform_settle(GstClTransform *self, GError **error) {
  apply_settings(self, FALSE);
  return gst_cl_transform_check_ranges(self, error) &&
         GST_CL_TRANSFORM_CLASS(G_OBJECT_GET_CLASS(self))->check(self, error);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  g_autoptr(GError) error = NULL;
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED &&
      !gst_cl_transform_settle((GstClTransform *)element, &error)) {
    gst_cl_post_error(element, error);
    return GST_STATE_CHANGE_FAILURE;
  }
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS(gst_cl_transform_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    apply_settings((GstClTransform *)element, FALSE);
  return result;
}

static gboolean is_flushing(GstPad *pad) {
  GST_OBJECT_LOCK(pad);
  const gboolean flushing = GST_PAD_IS_FLUSHING(pad);
  GST_OBJECT_UNLOCK(pad);
  return flushing;
}

/* Caps take long while kernels are built, and any event waits for the frames in flight. If a stop
 * or a seek comes meanwhile, it cannot go on, and the source must not report that as an error. */
static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  const gboolean sticky = GST_EVENT_IS_STICKY(event) != 0;
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
    apply_settings((GstClTransform *)base, TRUE);
  return GST_BASE_TRANSFORM_CLASS(gst_cl_transform_parent_class)->sink_event(base, event) ||
         (sticky && is_flushing(base->srcpad));
}

/* A decoder or converter upstream would obey a late sink, and drop frames before we saw them. */
static gboolean src_event(GstBaseTransform *base, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_QOS && !gst_base_transform_is_qos_enabled(base)) {
    gst_event_unref(event);
    return TRUE;
  }
  return GST_BASE_TRANSFORM_CLASS(gst_cl_transform_parent_class)->src_event(base, event);
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *query) {
  /* GStreamer delivers an allocation query even while the element stops. The parent class would
   * then negotiate beside stop(), and keep its pool for good. The pad's stream lock is held here,
   * so a stop that has not begun waits for the answer. */
  if (GST_QUERY_IS_SERIALIZED(query) && is_flushing(base->sinkpad))
    return FALSE;

  /* Caps are transformed there and back. If "output" changes in between, none are left. */
  gint *changes = &((GstClTransform *)base)->enum_changes;
  for (;;) {
    const gint before = g_atomic_int_get(changes);
    const gboolean answered =
        GST_BASE_TRANSFORM_CLASS(gst_cl_transform_parent_class)->query(base, direction, query);
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS || g_atomic_int_get(changes) == before)
      return answered;
  }
}

/* Settings are applied before the parent class negotiates, since they can change the caps. */
static GstFlowReturn submit_input_buffer(GstBaseTransform *base, gboolean discont,
                                         GstBuffer *buffer) {
  if (base->segment.format == GST_FORMAT_TIME) {
    GstClockTime time =
        gst_segment_to_stream_time(&base->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
    if (GST_CLOCK_TIME_IS_VALID(time))
      gst_object_sync_values(GST_OBJECT(base), time);
  }
  apply_settings((GstClTransform *)base, TRUE);
  return GST_BASE_TRANSFORM_CLASS(gst_cl_transform_parent_class)
      ->submit_input_buffer(base, discont, buffer);
}

void gst_cl_transform_class_add_pads(gpointer klass, const gchar *sink_caps,
                                     const gchar *src_caps) {
  g_autoptr(GstCaps) sink = gst_caps_from_string(sink_caps);
  g_autoptr(GstCaps) src = gst_caps_from_string(src_caps);
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, sink));
  gst_element_class_add_pad_template(klass,
                                     gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, src));
}

GstFlowReturn gst_cl_transform_fail(gpointer self, GError *error) {
  gst_cl_post_error(self, error);
  g_error_free(error);
  return GST_FLOW_ERROR;
}

static void finalize(GObject *object) {
  g_ptr_array_unref(((GstClTransform *)object)->settings);
  G_OBJECT_CLASS(gst_cl_transform_parent_class)->finalize(object);
}

static void gst_cl_transform_init(GstClTransform *self) {
  self->settings = g_ptr_array_new_with_free_func(free_setting);
}

static void gst_cl_transform_class_init(GstClTransformClass *klass) {
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS(klass);
  G_OBJECT_CLASS(klass)->constructed = constructed;
  G_OBJECT_CLASS(klass)->dispatch_properties_changed = dispatch_properties_changed;
  G_OBJECT_CLASS(klass)->finalize = finalize;
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  klass->check = check;
  base_class->sink_event = sink_event;
  base_class->src_event = src_event;
  base_class->query = query;
  base_class->submit_input_buffer = submit_input_buffer;
}
