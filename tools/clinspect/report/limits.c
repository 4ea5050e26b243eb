/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/limits.h"

#include <math.h>

#include "base/analyser.h"
#include "results/json.h"

static void add(GString *list, GstElement *element, GstClRuleLimits limits) {
  g_autofree gchar *field = g_strdelimit(g_strdup(limits.field), "-", '_');
  g_autoptr(GstStructure) item =
      gst_structure_new("limits", "element", G_TYPE_STRING, GST_OBJECT_NAME(element), "field",
                        G_TYPE_STRING, field, "of-detections", G_TYPE_BOOLEAN, limits.of_detections,
                        "low", G_TYPE_DOUBLE, limits.low, "high", G_TYPE_DOUBLE, limits.high, NULL);
  g_autoptr(GString) json = gst_cl_json_line(item);
  g_string_append_printf(list, "%s%s", list->len > 0 ? "," : "", g_strchomp(json->str));
}

static void add_element(const GValue *item, gpointer list) {
  GstElement *element = g_value_get_object(item);
  /* By name, because the shared library registers the type and does not export it. */
  if (!g_type_is_a(G_OBJECT_TYPE(element), g_type_from_name("GstClAnalyser")))
    return;
  const GstClAnalyserClass *class = (GstClAnalyserClass *)G_OBJECT_GET_CLASS(element);
  if (g_strcmp0(class->kind, "novelty") == 0) {
    g_auto(GValue) threshold = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(element), "threshold", g_value_init(&threshold, G_TYPE_DOUBLE));
    add(list, element,
        (GstClRuleLimits){"score", FALSE, -INFINITY, g_value_get_double(&threshold)});
  }

  g_autofree gchar *expect = NULL;
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "expect"))
    g_object_get(element, "expect", &expect, NULL);
  GstClRules *rules = gst_cl_rules_parse(expect, &class->subject, NULL);
  GstClRuleLimits limits;
  for (guint i = 0; rules && gst_cl_rules_get_limits(rules, i, &limits); i++)
    add(list, element, limits);
  g_clear_pointer(&rules, gst_cl_rules_free);
}

gchar *limits_describe(GstBin *elements) {
  g_autoptr(GString) list = g_string_new(NULL);
  g_autoptr(GstIterator) all = gst_bin_iterate_recurse(elements);
  gst_iterator_foreach(all, add_element, list);
  return g_strdup_printf("[%s]", list->str);
}
