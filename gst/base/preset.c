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

static GParamSpec *find_property(GstPreset *self, const gchar *name) {
  return gst_cl_find_setting((GstClTransform *)self, name);
}

/* A saved preset says how to inspect, not where. A hand-written one may say both. */
static gchar **get_property_names(GstPreset *self) {
  guint count = 0;
  g_autofree GParamSpec **all = g_object_class_list_properties(G_OBJECT_GET_CLASS(self), &count);
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (guint i = 0; i < count; i++) {
    const gchar *name = all[i]->name;
    if (find_property(self, name) && !g_str_equal(name, "device") && !g_str_equal(name, "storage"))
      g_strv_builder_add(names, name);
  }
  return g_strv_builder_end(names);
}

static gboolean parse_setting(GstPreset *self, const gchar *key, const gchar *text,
                              GstStructure *settings, GError **error) {
  GParamSpec *pspec = find_property(self, key);
  if (!pspec) {
    g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_KEY_NOT_FOUND,
                "there is no setting \"%s\". gst-inspect-1.0 lists them.", key);
    return FALSE;
  }
  g_auto(GValue) value = G_VALUE_INIT;
  g_value_init(&value, pspec->value_type);
  const gboolean parsed =
      *text ? gst_value_deserialize(&value, text) : G_VALUE_HOLDS_STRING(&value);
  if (!parsed || g_param_value_validate(pspec, &value)) {
    g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE,
                "%s cannot be \"%s\". gst-inspect-1.0 lists its values.", key, text);
    return FALSE;
  }
  gst_structure_set_value(settings, pspec->name, &value);
  return TRUE;
}

static GstStructure *parse_preset(GstPreset *self, const GstClPresetFile *file, const gchar *name,
                                  GError **error) {
  g_autoptr(GstStructure) settings = gst_structure_new_empty("settings");
  g_auto(GStrv) keys = g_key_file_get_keys(file->keys, name, NULL, NULL);
  for (gchar **key = keys; *key; key++) {
    g_autofree gchar *text = g_strstrip(g_key_file_get_value(file->keys, name, *key, NULL));
    if (!g_str_has_prefix(*key, META_PREFIX) && !parse_setting(self, *key, text, settings, error)) {
      g_prefix_error(error, "In the preset \"%s\" of \"%s\", ", name, file->path);
      return NULL;
    }
  }
  return g_steal_pointer(&settings);
}

/* A launch line loads its presets last, wherever they stand, just before the element joins a bin.
 * They must not undo the rest of the line. */
static gboolean is_set_in_launch_line(GstPreset *self, const gchar *property) {
  g_autoptr(GstObject) parent = gst_object_get_parent(GST_OBJECT(self));
  return !parent &&
         gst_cl_transform_was_created_with((GstClTransform *)self, find_property(self, property));
}

static gboolean load_preset(GstPreset *self, const gchar *name) {
  g_autoptr(GPtrArray) files = read_files(self);
  const GstClPresetFile *file = file_with(files, name);
  if (!file)
    return FALSE;
  GError *error = NULL;
  g_autoptr(GstStructure) settings = parse_preset(self, file, name, &error);
  if (!settings)
    return complain(self, error);

  gst_cl_transform_hold_settings((GstClTransform *)self, TRUE);
  for (gint i = 0; i < gst_structure_n_fields(settings); i++) {
    const gchar *property = gst_structure_nth_field_name(settings, i);
    if (!is_set_in_launch_line(self, property))
      g_object_set_property(G_OBJECT(self), property, gst_structure_get_value(settings, property));
  }
  gst_cl_transform_hold_settings((GstClTransform *)self, FALSE);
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
