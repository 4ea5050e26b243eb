/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/track/watch.h"

#include "results/fields.h"
#include "results/result.h"
#include "results/verdict.h"

/* A belt may be empty or crowded, so the detector's rules on its parts' number say nothing of the
 * camera. Nor do those that a single detection broke. */
static gchar *find_broken_rule(const GstStructure *result, gboolean finds_parts) {
  if (!GST_CL_VALUE_OF(result, "broken"))
    return NULL;
  g_autoptr(GstClResult) frame = gst_cl_result_new("", "", 0, 0);
  gst_cl_result_inherit_broken(frame, result, NULL);
  const GValue *rules = GST_CL_VALUE_OF(frame->fields, "broken");
  for (guint i = 0; i < gst_cl_array_length(rules); i++) {
    const gchar *rule = g_value_get_string(gst_value_array_get_value(rules, i));
    if (!finds_parts || !(g_str_has_prefix(rule, "count ") || strstr(rule, " is missing")))
      return g_strconcat(rule, ".", NULL);
  }
  return NULL;
}

static gchar *find_fault(const GstStructure *result, gboolean finds_parts) {
  if (!gst_cl_result_is_ok(result)) {
    const gchar *why = gst_structure_get_string(result, "why");
    return g_strdup(why ? why : "It is learning.");
  }
  if (!finds_parts && gst_cl_result_is_kind(result, "minmax") &&
      GST_CL_NUMBER_OF(result, "count") > 0 && gst_cl_result_lists_faults(result))
    return g_strdup("The frame's levels are beyond its limits.");
  return find_broken_rule(result, finds_parts);
}

gchar *gst_cl_find_outage(GstBuffer *buffer) {
  const guint count = gst_cl_buffer_get_n_results(buffer);
  for (guint i = 0; i < count; i++) {
    const GstStructure *result = gst_cl_buffer_get_result(buffer, i);
    g_autofree gchar *fault = find_fault(result, i + 1 == count);
    const gchar *element = fault ? gst_structure_get_string(result, "element") : NULL;
    if (fault)
      return g_strconcat(element ? element : "", element ? ": " : "", fault, NULL);
  }
  return g_strdup(GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED)
                      ? "The camera or the decoder has marked the frame as corrupt."
                      : NULL);
}

gboolean gst_cl_frame_is_misleading(GstBuffer *buffer) {
  for (guint i = 0; i + 1 < gst_cl_buffer_get_n_results(buffer); i++)
    if (gst_cl_result_is_kind(gst_cl_buffer_get_result(buffer, i), "health"))
      return TRUE;
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
}
