/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/preset.h"

#include <gio/gio.h>

#include "elements/transform.h"

#define LOADING "clinspect-loading-preset"

static const GstPresetInterface *stock(void) {
  return g_type_default_interface_peek(GST_TYPE_PRESET);
}

/* pipelines/presets/TYPE.prs, or an empty file. */
static GKeyFile *open_built_in(GstPreset *self) {
  g_autofree gchar *path =
      g_strdup_printf("/gst/clinspect/presets/%s.prs", G_OBJECT_TYPE_NAME(self));
  g_autoptr(GBytes) text = g_resources_lookup_data(path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
  GKeyFile *file = g_key_file_new();
  if (text)
    g_key_file_load_from_bytes(file, text, G_KEY_FILE_NONE, NULL);
  g_key_file_remove_group(file, "_presets_", NULL);
  return file;
}

static gchar **get_preset_names(GstPreset *self) {
  g_autoptr(GKeyFile) file = open_built_in(self);
  g_auto(GStrv) found = stock()->get_preset_names(self);
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (guint i = 0; found && found[i]; i++) {
    g_strv_builder_add(names, found[i]);
    g_key_file_remove_group(file, found[i], NULL);
  }
  g_auto(GStrv) built_in = g_key_file_get_groups(file, NULL);
  g_strv_builder_addv(names, (const gchar **)built_in);
  return g_strv_builder_end(names);
}

static gboolean get_meta(GstPreset *self, const gchar *name, const gchar *tag, gchar **value) {
  g_auto(GStrv) found = stock()->get_preset_names(self);
  if (found && g_strv_contains((const gchar *const *)found, name))
    return stock()->get_meta(self, name, tag, value);

  g_autoptr(GKeyFile) file = open_built_in(self);
  g_autofree gchar *key = g_strconcat("_meta/", tag, NULL);
  *value = g_key_file_get_value(file, name, key, NULL);
  return *value != NULL;
}

static GParamSpec *find_property(gpointer object, const gchar *name) {
  return g_object_class_find_property(G_OBJECT_GET_CLASS(object), name);
}

/* A preset says how to inspect, not what the element is called or where it runs. Only someone who
 * writes the file by hand can add that. */
static gchar **get_property_names(GstPreset *self) {
  g_auto(GStrv) all = stock()->get_property_names(self);
  if (g_object_get_data(G_OBJECT(self), LOADING))
    return g_steal_pointer(&all);

  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (guint i = 0; all[i]; i++)
    if (g_type_is_a(find_property(self, all[i])->owner_type, GST_TYPE_CL_TRANSFORM) &&
        !g_str_equal(all[i], "device") && !g_str_equal(all[i], "storage"))
      g_strv_builder_add(names, all[i]);
  return g_strv_builder_end(names);
}

/* Files are read into and written from a second element, so that values can be put right on their
 * way, and a playing element never sees a wrong one. */
static GObject *new_stand_in(GstPreset *self) {
  return gst_object_ref_sink(g_object_new(G_OBJECT_TYPE(self), "name", "preset", NULL));
}

static gboolean load_built_in(GObject *element, const gchar *name) {
  g_autoptr(GKeyFile) file = open_built_in(GST_PRESET(element));
  g_auto(GStrv) keys = g_key_file_get_keys(file, name, NULL, NULL);
  for (guint i = 0; keys && keys[i]; i++) {
    g_autofree gchar *value = g_key_file_get_value(file, name, keys[i], NULL);
    if (!g_str_has_prefix(keys[i], "_meta/"))
      gst_util_set_object_arg(element, keys[i], value);
  }
  return keys != NULL;
}

/* A launch line loads its presets last, wherever they stand, just before the element joins a bin.
 * They must not undo the rest of the line. */
static gboolean is_set_in_launch_line(GstPreset *self, GParamSpec *pspec) {
  g_autoptr(GstObject) parent = gst_object_get_parent(GST_OBJECT(self));
  return !parent && gst_cl_transform_was_created_with((GstClTransform *)self, pspec);
}

/* GStreamer does not load text as it saved it. It leaves unset text out, so that the last preset's
 * roi would stay; it cannot read a quotation mark back; and "1,2" returns as "1\,2". */
static gchar *text_for_file(const gchar *text) {
  GString *safe = g_string_new(text);
  g_string_replace(safe, "\\", "\\134", 0);
  g_string_replace(safe, "\"", "\\042", 0);
  return g_string_free(safe, FALSE);
}

static gchar *text_from_file(const gchar *text) {
  g_autofree gchar *safe = text && *text ? g_strcompress(text) : NULL;
  return safe ? g_strcompress(safe) : NULL;
}

static void pass_on(GObject *stand_in, GParamSpec *pspec, GstPreset *self) {
  if (g_type_is_a(pspec->owner_type, GST_TYPE_CL_TRANSFORM) && is_set_in_launch_line(self, pspec))
    return;

  g_auto(GValue) value = G_VALUE_INIT;
  g_object_get_property(stand_in, pspec->name, &value);
  if (G_VALUE_HOLDS_STRING(&value))
    g_value_take_string(&value, text_from_file(g_value_get_string(&value)));
  g_object_set_property(G_OBJECT(self), pspec->name, &value);
}

static gboolean load_preset(GstPreset *self, const gchar *name) {
  g_autoptr(GObject) stand_in = new_stand_in(self);
  g_signal_connect(stand_in, "notify", G_CALLBACK(pass_on), self);
  g_object_set_data(stand_in, LOADING, self);

  gst_cl_transform_hold_settings((GstClTransform *)self, TRUE);
  const gboolean loaded =
      stock()->load_preset(GST_PRESET(stand_in), name) || load_built_in(stand_in, name);
  gst_cl_transform_hold_settings((GstClTransform *)self, FALSE);
  return loaded;
}

static gboolean save_preset(GstPreset *self, const gchar *name) {
  g_autoptr(GObject) stand_in = new_stand_in(self);
  g_auto(GStrv) properties = get_property_names(self);
  for (guint i = 0; properties[i]; i++) {
    g_auto(GValue) value = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(self), properties[i], &value);
    if (G_VALUE_HOLDS_STRING(&value))
      g_value_take_string(&value, text_for_file(g_value_get_string(&value)));
    g_object_set_property(stand_in, properties[i], &value);
  }
  return stock()->save_preset(GST_PRESET(stand_in), name);
}

void gst_cl_preset_interface_init(GstPresetInterface *interface) {
  interface->get_preset_names = get_preset_names;
  interface->get_property_names = get_property_names;
  interface->get_meta = get_meta;
  interface->load_preset = load_preset;
  interface->save_preset = save_preset;
}
