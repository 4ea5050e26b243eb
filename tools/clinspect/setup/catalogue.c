/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "setup/catalogue.h"

static GstElement *make_any(const gchar *type) {
  g_autofree gchar *name = g_ascii_strdown(type ? type : "", -1);
  GstElement *element = gst_element_factory_make(name, NULL);
  return element ? gst_object_ref_sink(element) : NULL;
}

/* clkernel runs a program from a file, and files can be uploaded. */
GstElement *catalogue_make(const gchar *type) {
  if (!type || g_ascii_strncasecmp(type, "cl", 2) != 0 || g_ascii_strcasecmp(type, "clkernel") == 0)
    return NULL;
  g_autoptr(GstElement) element = make_any(type);
  const GstClRole role = element ? gst_cl_element_get_role(element) : GST_CL_ROLE_NONE;
  return role == GST_CL_ROLE_DETECT || role == GST_CL_ROLE_MEASURE || role == GST_CL_ROLE_CUT_OUT
             ? g_steal_pointer(&element)
             : NULL;
}

GParamSpec *catalogue_find_setting(GstElement *element, const gchar *key) {
  /* These concern the pipeline or teaching, and not what is inspected. */
  static const gchar *const hidden[] = {
      "qos",           "device",  "storage",      "frames-in-flight", "output",
      "post-messages", "example", "learn-frames", "mark-value",       NULL};
  GParamSpec *pspec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), key);
  if (!pspec || !(pspec->flags & G_PARAM_WRITABLE) || pspec->owner_type == GST_TYPE_OBJECT ||
      g_strv_contains(hidden, pspec->name))
    return NULL;
  const GstClContent content = gst_cl_param_get_content(pspec);
  return content == GST_CL_HOLDS_FILES || content == GST_CL_HOLDS_OUTPUT_FILE ? NULL : pspec;
}

static const gchar *name_kind(const GParamSpec *pspec) {
  static const gchar *const contents[] = {
      [GST_CL_HOLDS_TEXT] = "text",     [GST_CL_HOLDS_FILE] = "file",
      [GST_CL_HOLDS_NUMBERS] = "text",  [GST_CL_HOLDS_RECTANGLE] = "rectangle",
      [GST_CL_HOLDS_LINE] = "line",     [GST_CL_HOLDS_CIRCLE] = "circle",
      [GST_CL_HOLDS_COLOUR] = "colour", [GST_CL_HOLDS_RULES] = "rules"};
  if (pspec->value_type == G_TYPE_STRING)
    return contents[gst_cl_param_get_content(pspec)];
  return G_TYPE_IS_ENUM(pspec->value_type) || pspec->value_type == G_TYPE_BOOLEAN ? "choice"
                                                                                  : "number";
}

static JsonArray *list_choices(const GParamSpec *pspec) {
  JsonArray *choices = json_array_new();
  if (pspec->value_type == G_TYPE_BOOLEAN) {
    json_array_add_string_element(choices, "true");
    json_array_add_string_element(choices, "false");
  } else if (G_TYPE_IS_ENUM(pspec->value_type)) {
    const GEnumClass *values = g_type_class_peek(pspec->value_type);
    for (guint i = 0; i < values->n_values; i++)
      json_array_add_string_element(choices, values->values[i].value_nick);
  }
  return choices;
}

static JsonObject *describe_setting(GstElement *element, GParamSpec *pspec) {
  g_auto(GValue) value = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(element), pspec->name, &value);
  g_autofree gchar *text =
      G_VALUE_HOLDS_STRING(&value) ? g_value_dup_string(&value) : gst_value_serialize(&value);
  JsonObject *setting = json_object_new();
  json_object_set_string_member(setting, "key", pspec->name);
  json_object_set_string_member(setting, "title", g_param_spec_get_nick(pspec));
  json_object_set_string_member(setting, "help", g_param_spec_get_blurb(pspec));
  json_object_set_string_member(setting, "kind", name_kind(pspec));
  json_object_set_string_member(setting, "default", text ? text : "");
  json_object_set_array_member(setting, "choices", list_choices(pspec));
  return setting;
}

static JsonObject *describe_element(GstElement *element) {
  JsonArray *settings = json_array_new();
  guint count = 0;
  g_autofree GParamSpec **all = g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
  for (guint i = 0; i < count; i++)
    if (catalogue_find_setting(element, all[i]->name))
      json_array_add_object_element(settings, describe_setting(element, all[i]));
  JsonObject *description = json_object_new();
  json_object_set_string_member(description, "title",
                                gst_element_get_metadata(element, GST_ELEMENT_METADATA_LONGNAME));
  json_object_set_string_member(description, "usual", gst_cl_element_get_usual(element));
  json_object_set_boolean_member(description, "cuts",
                                 gst_cl_element_get_role(element) == GST_CL_ROLE_CUT_OUT);
  json_object_set_array_member(description, "settings", settings);
  return description;
}

JsonObject *catalogue_describe(void) {
  JsonObject *catalogue = json_object_new();
  GList *factories = gst_registry_get_feature_list(gst_registry_get(), GST_TYPE_ELEMENT_FACTORY);
  for (const GList *factory = factories; factory; factory = factory->next) {
    const gchar *type = GST_OBJECT_NAME(factory->data);
    g_autoptr(GstElement) element = catalogue_make(type);
    if (element)
      json_object_set_object_member(catalogue, type, describe_element(element));
  }
  gst_plugin_feature_list_free(factories);
  return catalogue;
}

gboolean catalogue_visit(GstClDocument *job, GstClContent content, SettingFunc visit,
                         gconstpointer data, GError **error) {
  for (guint i = 0; i < job->groups->len; i++) {
    const GstClGroup *group = job->groups->pdata[i];
    g_autoptr(GstElement) element = make_any(gst_cl_document_get(job, group->name, "element"));
    for (guint k = group->settings->len; element && k-- > 0;) {
      const GstClSetting *setting = group->settings->pdata[k];
      GParamSpec *pspec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), setting->key);
      if (pspec && gst_cl_param_get_content(pspec) == content &&
          !visit(job, group->name, setting, data, error))
        return FALSE;
    }
  }
  return TRUE;
}
