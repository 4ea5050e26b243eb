/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/apply.h"

#include "base/value.h"
#include "clinspect/clinspect.h"

GParamSpec *gst_cl_find_setting(GstClTransform *self, const gchar *name) {
  GParamSpec *pspec = g_object_class_find_property(G_OBJECT_GET_CLASS(self), name);
  const gboolean is_setting = pspec && (pspec->flags & G_PARAM_WRITABLE) &&
                              g_type_is_a(pspec->owner_type, GST_TYPE_CL_TRANSFORM);
  return is_setting ? pspec : NULL;
}

static GParamSpec *require_setting(GstClTransform *self, const gchar *name, GError **error) {
  GParamSpec *pspec = gst_cl_find_setting(self, name);
  if (!pspec)
    gst_cl_bad_setting(error, "There is no setting \"%s\". gst-inspect-1.0 lists them.", name);
  return pspec;
}

gboolean gst_cl_settings_add_text(GstStructure *settings, GstClTransform *self, const gchar *name,
                                  const gchar *text, GError **error) {
  GParamSpec *pspec = require_setting(self, name, error);
  if (!pspec)
    return FALSE;
  g_auto(GValue) value = G_VALUE_INIT;
  if (!gst_cl_param_parse(pspec, text, &value, error))
    return FALSE;
  if (!*text)
    g_value_reset(&value);
  gst_structure_set_value(settings, pspec->name, &value);
  return TRUE;
}

/* By way of text, 3.0 is a whole number, and 3.5 is refused and not cut. */
static gboolean add_value(GstStructure *settings, GstClTransform *self, const gchar *name,
                          const GValue *value, GError **error) {
  const GParamSpec *pspec = require_setting(self, name, error);
  if (!pspec)
    return FALSE;
  const gboolean is_text = G_VALUE_HOLDS_STRING(value);
  if (is_text && G_IS_PARAM_SPEC_STRING(pspec)) {
    gst_structure_set_value(settings, pspec->name, value);
    return TRUE;
  }
  g_autofree gchar *text = is_text ? g_value_dup_string(value) : gst_value_serialize(value);
  return gst_cl_settings_add_text(settings, self, name, text ? text : "", error);
}

gboolean gst_cl_setting_is(GstClTransform *self, const gchar *name, const GValue *value) {
  g_auto(GValue) present = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(self), name, &present);
  return gst_cl_transform_same_value(&present, value);
}

static GstClTransform *make_copy(GstClTransform *self) {
  GObject *copy = gst_object_ref_sink(g_object_new(G_OBJECT_TYPE(self), NULL));
  guint count = 0;
  g_autofree GParamSpec **all = g_object_class_list_properties(G_OBJECT_GET_CLASS(self), &count);
  for (guint i = 0; i < count; i++) {
    g_auto(GValue) value = G_VALUE_INIT;
    if (!gst_cl_find_setting(self, all[i]->name))
      continue;
    g_object_get_property(G_OBJECT(self), all[i]->name, &value);
    g_object_set_property(copy, all[i]->name, &value);
  }
  return (GstClTransform *)copy;
}

gboolean gst_cl_settings_check(const GstStructure *settings, GstClTransform *self, GError **error) {
  const GstClTransformClass *klass = GST_CL_TRANSFORM_CLASS(G_OBJECT_GET_CLASS(self));
  g_autoptr(GstClTransform) copy = make_copy(self);
  gst_cl_settings_set(settings, copy);
  return gst_cl_transform_settle(copy, error) &&
         (!klass->try_out || !gst_pad_has_current_caps(GST_BASE_TRANSFORM_SINK_PAD(self)) ||
          klass->try_out(copy, self, error));
}

void gst_cl_settings_set(const GstStructure *settings, GstClTransform *self) {
  gst_cl_transform_hold_settings(self, TRUE);
  for (gint i = 0; i < gst_structure_n_fields(settings); i++) {
    const gchar *name = gst_structure_nth_field_name(settings, i);
    g_object_set_property(G_OBJECT(self), name, gst_structure_get_value(settings, name));
  }
  gst_cl_transform_hold_settings(self, FALSE);
}

static gboolean can_change_now(const GstStructure *settings, GstClTransform *self, GError **error) {
  for (gint i = 0; gst_cl_is_started(self) && i < gst_structure_n_fields(settings); i++) {
    const gchar *name = gst_structure_nth_field_name(settings, i);
    if (!(gst_cl_find_setting(self, name)->flags & GST_PARAM_MUTABLE_PLAYING) &&
        !gst_cl_setting_is(self, name, gst_structure_get_value(settings, name)))
      return gst_cl_bad_setting(error, "%s can change only while the element is stopped.", name);
  }
  return TRUE;
}

gboolean gst_cl_element_apply(GstElement *element, const GstStructure *properties, GError **error) {
  g_return_val_if_fail(GST_IS_ELEMENT(element) && properties, FALSE);
  if (!G_TYPE_CHECK_INSTANCE_TYPE(element, GST_TYPE_CL_TRANSFORM))
    return gst_cl_bad_setting(error, "A %s is not an element of the clinspect plugin.",
                              G_OBJECT_TYPE_NAME(element));

  GstClTransform *self = (GstClTransform *)element;
  g_autoptr(GstStructure) settings = gst_structure_new_empty("settings");
  for (gint i = 0; i < gst_structure_n_fields(properties); i++) {
    const gchar *name = gst_structure_nth_field_name(properties, i);
    if (!add_value(settings, self, name, gst_structure_get_value(properties, name), error))
      return FALSE;
  }
  if (!can_change_now(settings, self, error) || !gst_cl_settings_check(settings, self, error))
    return FALSE;
  gst_cl_settings_set(settings, self);
  return TRUE;
}
