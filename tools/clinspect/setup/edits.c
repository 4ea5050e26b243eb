/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "setup/edits.h"

#include <stdlib.h>

#include "base/value.h"
#include "cli.h"
#include "setup/catalogue.h"

#define MAX_GROUPS 100
#define MAX_VALUE_BYTES 1000

/* A job reads a backslash as a slash. A whole path would not move with the folder. */
gchar *edits_resolve_file(const GstClDocument *job, const gchar *name, GError **error) {
  g_autofree gchar *typed = g_canonicalize_filename(name, job->folder);
  g_autofree gchar *real = realpath(typed, NULL);
  g_autofree gchar *inside = g_strconcat(job->folder, "/", NULL);
  if (!g_regex_match_simple("^/|\\\\|(^|/)\\.\\./", name, 0, 0) && real &&
      g_str_has_prefix(real, inside) && g_file_test(real, G_FILE_TEST_IS_REGULAR))
    return g_steal_pointer(&real);
  cli_fail(error, "\"%s\" is not a file in the job's folder. Upload it.", name);
  return NULL;
}

static gboolean check_value(const GstClDocument *job, GParamSpec *pspec, const gchar *text,
                            GError **error) {
  if (gst_cl_param_get_content(pspec) == GST_CL_HOLDS_FILE) {
    g_autofree gchar *path = edits_resolve_file(job, text, error);
    return path != NULL;
  }
  g_auto(GValue) value = G_VALUE_INIT;
  return gst_cl_param_parse(pspec, text, &value, error);
}

static gboolean set(GstClDocument *job, const gchar *group, const gchar *key, const gchar *value,
                    GError **error) {
  if (value && strlen(value) > MAX_VALUE_BYTES)
    return cli_fail(error, "A setting has at most %d bytes.", MAX_VALUE_BYTES);
  if (g_str_equal(group, "job") && g_str_equal(key, "name"))
    return gst_cl_document_set(job, group, key, value, error);
  g_autoptr(GstElement) element = catalogue_make(gst_cl_document_get(job, group, "element"));
  GParamSpec *pspec = element ? catalogue_find_setting(element, key) : NULL;
  if (!pspec)
    return cli_fail(error, "The page cannot set \"%s\" of [%s].", key, group);
  return (!value || check_value(job, pspec, value, error)) &&
         gst_cl_document_set(job, group, pspec->name, value, error);
}

static gboolean add(GstClDocument *job, const gchar *group, const gchar *type, const gchar *before,
                    const gchar *comment, GError **error) {
  g_autoptr(GstElement) element = catalogue_make(type);
  if (!element)
    return cli_fail(error, "The page cannot add \"%s\", but only inspecting elements.", type);
  if (!g_regex_match_simple("^\\w[\\w-]{0,39}\\z", group, 0, 0))
    return cli_fail(error, "A tool's name has up to 40 letters, digits and hyphens.");
  if (job->groups->len > MAX_GROUPS)
    return cli_fail(error, "The page adds no more than %d tools.", MAX_GROUPS);
  return gst_cl_document_add(job, group, comment, before, error) &&
         gst_cl_document_set(job, group, "element", type, error);
}

static const gchar *text_of(JsonNode *edit, const gchar *member) {
  JsonNode *node = JSON_NODE_HOLDS_OBJECT(edit)
                       ? json_object_get_member(json_node_get_object(edit), member)
                       : NULL;
  return node && json_node_get_value_type(node) == G_TYPE_STRING ? json_node_get_string(node)
                                                                 : NULL;
}

static gboolean apply(GstClDocument *job, JsonNode *edit, GError **error) {
  const gchar *group = text_of(edit, "group");
  if (!group)
    return cli_fail(error, "An edit must name its group.");
  if (text_of(edit, "element"))
    return add(job, group, text_of(edit, "element"), text_of(edit, "before"),
               text_of(edit, "comment"), error);
  if (text_of(edit, "key"))
    return set(job, group, text_of(edit, "key"), text_of(edit, "value"), error);
  if (!gst_cl_document_find(job, group) || g_ascii_strcasecmp(group, "job") == 0)
    return cli_fail(error, "There is no tool [%s] to remove.", group);
  gst_cl_document_remove(job, group);
  return TRUE;
}

gboolean edits_apply(GstClDocument *job, JsonNode *edits, GError **error) {
  if (!edits || !JSON_NODE_HOLDS_ARRAY(edits))
    return cli_fail(error, "Edits must be a JSON array.");
  JsonArray *all = json_node_get_array(edits);
  for (guint i = 0; i < json_array_get_length(all); i++)
    if (!apply(job, json_array_get_element(all, i), error))
      return FALSE;
  return TRUE;
}
