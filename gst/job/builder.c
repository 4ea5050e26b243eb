/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/builder.h"

#include "base/description.h"
#include "base/value.h"
#include "job/foreign.h"

/* Settings */

static gchar *resolve_paths(const GstClDocument *document, const GstClSetting *setting,
                            GstClContent content, GError **error) {
  const gboolean is_list = content == GST_CL_HOLDS_FILES;
  g_auto(GStrv) paths = g_strsplit(setting->value, ":", is_list ? -1 : 1);
  if (!*paths && document->file) {
    gst_cl_document_fail(document, setting->line, error, "\"%s\" names no file.", setting->key);
    return NULL;
  }
  for (gchar **path = paths; *path; path++) {
    g_autofree gchar *typed = *path;
    *path = gst_cl_document_resolve_path(document, typed);
    if (content != GST_CL_HOLDS_OUTPUT_FILE && !g_file_test(*path, G_FILE_TEST_EXISTS)) {
      gst_cl_document_fail(document, setting->line, error, "The file \"%s\" does not exist.%s",
                           *path,
                           g_regex_match_simple("^[A-Za-z]:\\\\", setting->value, G_REGEX_RAW, 0)
                               ? " That is a Windows path: copy the file into the job's folder."
                               : "");
      return NULL;
    }
  }
  return g_strjoinv(":", paths);
}

static gboolean set_property(const GstClDocument *document, GstElement *element,
                             const GstClSetting *setting, GError **error) {
  const gchar *key = setting->key;
  GParamSpec *pspec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), key);
  if (!pspec || !(pspec->flags & G_PARAM_WRITABLE) || pspec->owner_type == GST_TYPE_OBJECT)
    return gst_cl_document_fail(
        document, setting->line, error,
        "There is no setting \"%s\". \"gst-inspect-1.0 %s\" lists those that there are.", key,
        GST_OBJECT_NAME(gst_element_get_factory(element)));
  if (document->file && gst_cl_element_get_role(element) == GST_CL_ROLE_REPORT &&
      g_strv_contains((const gchar *[]){"location", "append", "forward", NULL}, key))
    return gst_cl_document_fail(document, setting->line, error,
                                "clinspect writes the report itself, so \"%s\" cannot be set.",
                                key);

  const GstClContent content = gst_cl_param_get_content(pspec);
  if (content == GST_CL_HOLDS_RULES &&
      g_regex_match_simple("^ ;\\s*[\\w-]+\\s*=", setting->after, 0, 0))
    return gst_cl_document_fail(document, setting->line, error,
                                "\";\" begins a comment, so the rule after it would not count. Put "
                                "a space or a comma between rules.");
  g_autofree gchar *paths = NULL;
  if ((content == GST_CL_HOLDS_FILE || content == GST_CL_HOLDS_FILES ||
       content == GST_CL_HOLDS_OUTPUT_FILE) &&
      !(paths = resolve_paths(document, setting, content, error)))
    return FALSE;

  g_auto(GValue) value = G_VALUE_INIT;
  g_autoptr(GError) cause = NULL;
  if (!gst_cl_param_parse(pspec, paths ? paths : setting->value, &value, &cause))
    return gst_cl_document_fail(document, setting->line, error, "%s", cause->message);
  g_object_set_property(G_OBJECT(element), key, &value);
  return TRUE;
}

static gboolean load_preset(const GstClDocument *document, GstElement *element,
                            const GstClSetting *setting, GError **error) {
  g_autofree gchar *lower = g_ascii_strdown(setting->value, -1);
  return (GST_IS_PRESET(element) && (gst_preset_load_preset(GST_PRESET(element), setting->value) ||
                                     gst_preset_load_preset(GST_PRESET(element), lower))) ||
         gst_cl_document_fail(document, setting->line, error,
                              "The preset \"%s\" is missing or cannot be used.", setting->value);
}

/* A detector's own default can be a painted frame, which the next one would inspect. */
static void prefer_input(GstElement *element) {
  GParamSpec *pspec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), "output");
  if (G_IS_PARAM_SPEC_ENUM(pspec) &&
      g_enum_get_value_by_nick(G_PARAM_SPEC_ENUM(pspec)->enum_class, "input"))
    gst_util_set_object_arg(G_OBJECT(element), "output", "input");
}

/* Elements */

static GstElement *make_element(const GstClDocument *document, const GstClGroup *group,
                                GError **error) {
  const GstClSetting *type = gst_cl_group_find(group, "element");
  const GstClSetting *preset = gst_cl_group_find(group, "preset");
  if (!type) {
    gst_cl_document_fail(document, group->line, error,
                         "[%s] needs a line such as element=clanomaly.", group->name);
    return NULL;
  }
  g_autofree gchar *factory = g_ascii_strdown(type->value, -1);
  g_autoptr(GstElement) element = gst_element_factory_make(factory, group->name);
  if (!element) {
    gst_cl_document_fail(document, type->line, error, "There is no element \"%s\".", type->value);
    return NULL;
  }
  gst_object_ref_sink(element);
  if (preset && !load_preset(document, element, preset, error))
    return NULL;
  prefer_input(element);
  for (guint i = 0; i < group->settings->len; i++) {
    const GstClSetting *setting = group->settings->pdata[i];
    if (setting != type && setting != preset && !set_property(document, element, setting, error))
      return NULL;
  }
  const gchar *fault = gst_cl_foreign_find_fault(element);
  if (fault) {
    gst_cl_document_fail(document, type->line, error, "%s %s", factory, fault);
    return NULL;
  }
  return g_steal_pointer(&element);
}

static GstClRole last_role(const GPtrArray *row) {
  return gst_cl_element_get_role(row->pdata[row->len - 1]);
}

static gboolean append(GPtrArray *row, GstBin *bin, GstElement *element) {
  g_ptr_array_add(row, element);
  return gst_bin_add(bin, element) &&
         (row->len == 1 || gst_element_link(row->pdata[row->len - 2], element));
}

/* Every job begins with a clhealth, which [job] has the settings of. */
static gboolean read_header(const GstClDocument *document, const GstClGroup *header,
                            GstElement *health, GError **error) {
  static const gchar *const own[] = {"version", "name", "source", "values", "views", NULL};
  static const gchar *const of_health[] = {"blank-frames", "repeated-frames", NULL};
  for (guint i = 0; i < header->settings->len; i++) {
    const GstClSetting *setting = header->settings->pdata[i];
    if (g_strv_contains(own, setting->key))
      continue;
    if (!g_strv_contains(of_health, setting->key))
      return gst_cl_document_fail(
          document, setting->line, error,
          "[job] has version, name, source, values, views, blank-frames and "
          "repeated-frames, but no \"%s\".",
          setting->key);
    if (!set_property(document, health, setting, error))
      return FALSE;
  }
  g_auto(GStrv) values = gst_cl_document_dup_list(document, "values");
  return gst_cl_document_check_values(document, values, "", error);
}

static gboolean append_groups(const GstClDocument *document, GPtrArray *row, GstBin *bin,
                              GError **error) {
  const GstClGroup *header = gst_cl_document_find(document, "job");
  for (guint i = 0; i < document->groups->len; i++) {
    const GstClGroup *group = document->groups->pdata[i];
    if (group == header)
      continue;
    g_autoptr(GstElement) element = make_element(document, group, error);
    if (!element)
      return FALSE;
    /* One that the user has put first takes the place of ours. */
    if (row->len == 1 && gst_cl_element_get_role(element) == GST_CL_ROLE_CHECK)
      gst_bin_remove(bin, g_ptr_array_remove_index(row, 0));
    else if (document->file && last_role(row) == GST_CL_ROLE_REPORT)
      return gst_cl_document_fail(document, group->line, error,
                                  "[%s] cannot follow the report, which comes last.", group->name);
    if (!append(row, bin, element))
      return gst_cl_document_fail(document, group->line, error,
                                  "[%s] cannot follow the element before it.", group->name);
  }
  return read_header(document, header, row->pdata[0], error);
}

/* A launch line's own clreport may write a file or hold frames back, so it is not the last. */
static gboolean append_report(const GstClDocument *document, GPtrArray *row, GstBin *bin,
                              GError **error) {
  if ((!document->file || last_role(row) != GST_CL_ROLE_REPORT) &&
      !append(row, bin, gst_element_factory_make("clreport", "clinspect-report")))
    return gst_cl_document_fail(document, 0, error, "The last element gives no video.");
  g_object_set(row->pdata[row->len - 1], "location", "", NULL);
  return TRUE;
}

GPtrArray *gst_cl_build(const GstClDocument *document, GstBin *bin, GError **error) {
  g_auto(GStrv) views = gst_cl_document_dup_list(document, "views");
  if (*views) {
    gst_cl_document_fail(document, 0, error,
                         "This job has views, so only a \"clinspect run\" that begins with it can "
                         "run it whole. Each view's folder, such as \"%s\", is a job of its own.",
                         *views);
    return NULL;
  }
  g_autoptr(GPtrArray) row = g_ptr_array_new();
  append(row, bin,
         gst_element_factory_make(
             "clhealth", gst_cl_document_find(document, "health") ? "clinspect-health" : "health"));
  if (!append_groups(document, row, bin, error) || !append_report(document, row, bin, error))
    return NULL;
  if (document->may_only_measure || gst_cl_elements_can_fail((GstElement **)row->pdata, row->len))
    return g_steal_pointer(&row);
  gst_cl_document_fail(document, 0, error,
                       "There is no element that could fail a part. Add a detector, or an "
                       "\"expect\" that a bad part breaks.");
  return NULL;
}
