/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/reasons.h"

#include "results/fields.h"
#include "results/result.h"

static GString *begin_reason(const GstStructure *result) {
  const gchar *element = gst_structure_get_string(result, "element");
  return g_string_append(g_string_new(element), element ? ": " : "");
}

static gdouble centre(const GValue *given, gdouble start, gdouble size) {
  return floor((given ? gst_cl_number(given) : start + (size - 1) / 2) + 0.5);
}

static void append_position(GString *reason, const GstStructure *detection) {
  g_string_append_printf(reason, ", at %.0f,%.0f",
                         centre(GST_CL_VALUE_OF(detection, "cx"), GST_CL_NUMBER_OF(detection, "x"),
                                GST_CL_NUMBER_OF(detection, "width")),
                         centre(GST_CL_VALUE_OF(detection, "cy"), GST_CL_NUMBER_OF(detection, "y"),
                                GST_CL_NUMBER_OF(detection, "height")));
}

static const GstStructure *highest_scoring(const GstStructure *result) {
  const GstStructure *best = gst_cl_result_get_detection(result, 0), *other;
  for (guint i = 1; (other = gst_cl_result_get_detection(result, i)); i++)
    if (GST_CL_NUMBER_OF(other, "score") > GST_CL_NUMBER_OF(best, "score"))
      best = other;
  return best;
}

/* Names the largest region or the best match, which is listed first, or else the most novel one. */
static void describe_faults(GString *reason, const GstStructure *result, gint faults) {
  const gboolean is_novelty = gst_cl_result_is_kind(result, "novelty");
  const GstStructure *fault =
      is_novelty ? highest_scoring(result) : gst_cl_result_get_detection(result, 0);
  if (!fault) {
    g_string_append_printf(reason, "%d unlisted fault%s", faults, faults == 1 ? "" : "s");
    return;
  }

  const gchar *label = gst_structure_get_string(fault, "label");
  const gdouble level = GST_CL_NUMBER_OF(fault, "level"), limit = GST_CL_NUMBER_OF(fault, "limit");
  if (is_novelty)
    g_string_append_printf(reason, "%.0f%% of the limit", GST_CL_NUMBER_OF(fault, "score"));
  else if (!isnan(level))
    g_string_append_printf(reason, "level %.0f is %s the limit of %.0f", level,
                           level > limit ? "over" : "under", limit);
  else
    g_string_append_printf(reason, "%s of %.0fx%.0f pixels",
                           !label || gst_cl_result_is_kind(result, label) ? "region" : label,
                           GST_CL_NUMBER_OF(fault, "width"), GST_CL_NUMBER_OF(fault, "height"));
  append_position(reason, fault);
  if (faults > 1)
    g_string_append_printf(reason, ", and %d more", faults - 1);
}

void gst_cl_explain(const GstStructure *result, gint faults, GPtrArray *reasons) {
  if (faults > 0) {
    GString *reason = begin_reason(result);
    describe_faults(reason, result, faults);
    g_ptr_array_add(reasons, g_string_free(reason, FALSE));
  }

  const GValue *broken = GST_CL_VALUE_OF(result, "broken");
  for (guint i = 0; i < gst_cl_array_length(broken); i++) {
    const gchar *rule = g_value_get_string(gst_value_array_get_value(broken, i));
    const GstStructure *culprit = gst_cl_result_find_culprit(result, rule);
    GString *reason = g_string_append(begin_reason(result), rule);
    if (culprit)
      append_position(reason, culprit);
    g_ptr_array_add(reasons, g_string_free(reason, FALSE));
  }

  if (!gst_cl_result_is_ok(result)) {
    const gchar *why = gst_structure_get_string(result, "why");
    GString *reason = g_string_append(begin_reason(result), why ? why : "still learning");
    g_ptr_array_add(reasons, g_string_free(reason, FALSE));
  }
}
