/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/preset.h"

#include "base/apply.h"
#include "base/presetfile.h"

#define META_PREFIX "_meta/"

/* The interface has no GError. */
static gboolean complain(GstPreset *self, GError *taken) {
  g_autoptr(GError) error = taken;
  g_assert(error);
  g_warning("%s: %s", GST_OBJECT_NAME(self), error->message);
  return FALSE;
}

static GPtrArray *read_files(GstPreset *self) {
  GError *error = NULL;
  GPtrArray *files = gst_cl_preset_files_read(G_OBJECT_TYPE(self), &error);
  if (!files)
    complain(self, error);
  return files;
}

static gboolean write_users_file(GstPreset *self, const GPtrArray *files) {
  GError *error = NULL;
  return gst_cl_preset_file_write(files->pdata[0], G_OBJECT_TYPE(self), &error) ||
         complain(self, error);
}

static GKeyFile *users_keys(const GPtrArray *files) {
  return ((GstClPresetFile *)files->pdata[0])->keys;
}

/* Groups that start with _ are not presets. */
static gboolean is_preset_name(const gchar *name) {
  return *name && *name != '_' && !strpbrk(name, "[]\t\r\n");
}

static const GstClPresetFile *file_with(const GPtrArray *files, const gchar *name) {
  for (guint i = 0; files && is_preset_name(name) && i < files->len; i++) {
    const GstClPresetFile *file = files->pdata[i];
    if (g_key_file_has_group(file->keys, name))
      return file;
  }
  return NULL;
}

static gchar **get_preset_names(GstPreset *self) {
  g_autoptr(GPtrArray) files = read_files(self);
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (guint i = 0; files && i < files->len; i++) {
    const GstClPresetFile *file = files->pdata[i];
    g_auto(GStrv) groups = g_key_file_get_groups(file->keys, NULL);
    for (gchar **group = groups; *group; group++)
      if (file_with(files, *group) == file)
        g_strv_builder_add(names, *group);
  }
  return g_strv_builder_end(names);
}

/* A saved preset says how to inspect, not where. A hand-written one may say both. */
static gchar **get_property_names(GstPreset *self) {
  guint count = 0;
  g_autofree GParamSpec **all = g_object_class_list_properties(G_OBJECT_GET_CLASS(self), &count);
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (guint i = 0; i < count; i++) {
    const gchar *name = all[i]->name;
    if (gst_cl_find_setting((GstClTransform *)self, name) && !g_str_equal(name, "device") &&
        !g_str_equal(name, "storage"))
      g_strv_builder_add(names, name);
  }
  return g_strv_builder_end(names);
}

/* A launch line loads its presets last, wherever they stand, before anyone owns the element. They
 * must not undo the rest of the line. */
static gboolean is_set_in_launch_line(GstClTransform *self, const gchar *name) {
  return g_object_is_floating(self) && !gst_cl_is_started(self) &&
         gst_cl_transform_was_created_with(self, gst_cl_find_setting(self, name));
}

/* Text is saved in GStreamer's quotes and escapes. By hand it is written bare, or in plain quotes.
 */
static gchar *read_value(GstClTransform *self, GKeyFile *keys, const gchar *preset,
                         const gchar *key) {
  g_autofree gchar *text = g_strstrip(g_key_file_get_value(keys, preset, key, NULL));
  g_auto(GValue) saved = G_VALUE_INIT;
  if (!G_IS_PARAM_SPEC_STRING(gst_cl_find_setting(self, key)))
    return g_steal_pointer(&text);
  if (gst_value_deserialize(g_value_init(&saved, G_TYPE_STRING), text) &&
      g_strcmp0(g_value_get_string(&saved), text) != 0)
    return g_strdup(g_value_get_string(&saved) ? g_value_get_string(&saved) : "");
  g_autoptr(GRegex) value =
      g_regex_new("^(?|\"(.*?)\"|'(.*?)'|(.*?))(?:\\s+[#;]\\s.*)?$", G_REGEX_RAW, 0, NULL);
  return g_regex_replace(value, text, -1, 0, "\\1", 0, NULL);
}

/* What the preset would change. */
static GstStructure *parse_preset(GstClTransform *self, const GstClPresetFile *file,
                                  const gchar *preset, GError **error) {
  g_autoptr(GstStructure) settings = gst_structure_new_empty("settings");
  g_auto(GStrv) keys = g_key_file_get_keys(file->keys, preset, NULL, NULL);
  for (gchar **key = keys; *key; key++) {
    if (g_str_has_prefix(*key, META_PREFIX))
      continue;
    g_autofree gchar *text = read_value(self, file->keys, preset, *key);
    if (!gst_cl_settings_add_text(settings, self, *key, text, error))
      return NULL;
    const gchar *name = gst_cl_find_setting(self, *key)->name;
    if (is_set_in_launch_line(self, name) ||
        gst_cl_setting_is(self, name, gst_structure_get_value(settings, name)))
      gst_structure_remove_field(settings, name);
  }
  return g_steal_pointer(&settings);
}

/* A stopped element may be half set up, and checks itself when it starts. */
static gboolean load_preset(GstPreset *preset, const gchar *name) {
  GstClTransform *self = (GstClTransform *)preset;
  g_autoptr(GPtrArray) files = read_files(preset);
  const GstClPresetFile *file = file_with(files, name);
  if (!file)
    return FALSE;
  GError *error = NULL;
  g_autoptr(GstStructure) settings = parse_preset(self, file, name, &error);
  if (!settings || (gst_cl_is_started(self) && gst_structure_n_fields(settings) > 0 &&
                    !gst_cl_settings_check(settings, self, &error))) {
    g_prefix_error(&error, "The preset \"%s\" of \"%s\" is refused. ", name, file->path);
    return complain(preset, error);
  }
  gst_cl_settings_set(settings, self);
  return TRUE;
}

static gboolean save_preset(GstPreset *self, const gchar *name) {
  g_autoptr(GPtrArray) files = read_files(self);
  if (!files || !is_preset_name(name))
    return FALSE;
  g_auto(GStrv) properties = get_property_names(self);
  for (gchar **property = properties; *property; property++) {
    g_auto(GValue) value = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(self), *property, &value);
    const gboolean is_unset = G_VALUE_HOLDS_STRING(&value) && !g_value_get_string(&value);
    g_autofree gchar *text = is_unset ? NULL : gst_value_serialize(&value);
    g_key_file_set_value(users_keys(files), name, *property, text ? text : "");
  }
  return write_users_file(self, files);
}

static gboolean delete_preset(GstPreset *self, const gchar *name) {
  g_autoptr(GPtrArray) files = read_files(self);
  return file_with(files, name) && g_key_file_remove_group(users_keys(files), name, NULL) &&
         write_users_file(self, files);
}

static void copy_preset(GKeyFile *from, const gchar *name, GKeyFile *to, const gchar *new_name) {
  g_auto(GStrv) keys = g_key_file_get_keys(from, name, NULL, NULL);
  for (gchar **key = keys; *key; key++) {
    g_autofree gchar *text = g_key_file_get_value(from, name, *key, NULL);
    g_key_file_set_value(to, new_name, *key, text);
  }
}

static gboolean rename_preset(GstPreset *self, const gchar *name, const gchar *new_name) {
  g_autoptr(GPtrArray) files = read_files(self);
  if (!files || file_with(files, name) != files->pdata[0] || !is_preset_name(new_name))
    return FALSE;
  if (g_str_equal(name, new_name))
    return TRUE;
  GKeyFile *keys = users_keys(files);
  g_key_file_remove_group(keys, new_name, NULL);
  copy_preset(keys, name, keys, new_name);
  g_key_file_remove_group(keys, name, NULL);
  return write_users_file(self, files);
}

static gboolean get_meta(GstPreset *self, const gchar *name, const gchar *tag, gchar **value) {
  g_autoptr(GPtrArray) files = read_files(self);
  const GstClPresetFile *file = file_with(files, name);
  g_autofree gchar *key = g_strconcat(META_PREFIX, tag, NULL);
  *value = file ? g_key_file_get_string(file->keys, name, key, NULL) : NULL;
  return *value != NULL;
}

/* Another file's preset is copied first, or the user's would hide it with no settings. */
static gboolean set_meta(GstPreset *self, const gchar *name, const gchar *tag, const gchar *value) {
  g_autoptr(GPtrArray) files = read_files(self);
  const GstClPresetFile *file = file_with(files, name);
  if (!file)
    return FALSE;
  copy_preset(file->keys, name, users_keys(files), name);
  g_autofree gchar *key = g_strconcat(META_PREFIX, tag, NULL);
  if (value && *value)
    g_key_file_set_string(users_keys(files), name, key, value);
  else
    g_key_file_remove_key(users_keys(files), name, key, NULL);
  return write_users_file(self, files);
}

void gst_cl_preset_interface_init(GstPresetInterface *interface) {
  interface->get_preset_names = get_preset_names;
  interface->get_property_names = get_property_names;
  interface->load_preset = load_preset;
  interface->save_preset = save_preset;
  interface->delete_preset = delete_preset;
  interface->rename_preset = rename_preset;
  interface->get_meta = get_meta;
  interface->set_meta = set_meta;
}
