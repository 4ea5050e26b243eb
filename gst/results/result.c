/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/result.h"

#include "results/fields.h"

GstClResult *gst_cl_result_new(const gchar *element, const gchar *kind, gint width, gint height) {
  GstClResult *result = g_new0(GstClResult, 1);
  g_autofree gchar *name = g_utf8_make_valid(element, -1);
  result->fields = gst_structure_new(GST_CL_RESULT_NAME, "element", G_TYPE_STRING, name, "kind",
                                     G_TYPE_STRING, kind, "status", G_TYPE_STRING, "ok", "width",
                                     G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
  result->detections = g_ptr_array_new_with_free_func((GDestroyNotify)gst_structure_free);
  return result;
}

void gst_cl_result_free(GstClResult *result) {
  g_clear_pointer(&result->fields, gst_structure_free);
  g_ptr_array_unref(result->detections);
  g_free(result);
}

GstStructure *gst_cl_result_add_detection(GstClResult *result, const gchar *label,
                                          GstVideoRectangle box, gdouble score,
                                          gdouble confidence) {
  /* A structure refuses a string that is not UTF-8. */
  g_autofree gchar *text = g_utf8_make_valid(
      label ? label : g_value_get_string(GST_CL_VALUE_OF(result->fields, "kind")), -1);
  GstStructure *detection = gst_cl_fields_new(
      GST_CL_FIELD("detection"), GST_CL_FIELD("label"), G_TYPE_STRING, text, GST_CL_FIELD("x"),
      G_TYPE_INT, box.x, GST_CL_FIELD("y"), G_TYPE_INT, box.y, GST_CL_FIELD("width"), G_TYPE_INT,
      box.w, GST_CL_FIELD("height"), G_TYPE_INT, box.h, GST_CL_FIELD("score"), G_TYPE_DOUBLE, score,
      GST_CL_FIELD("confidence"), G_TYPE_DOUBLE, confidence, NULL);
  g_ptr_array_add(result->detections, detection);
  return detection;
}

void gst_cl_result_weigh_regions(GstClResult *result, GstVideoRectangle inspected, gsize pixels) {
  gdouble area = 0, longest = 0;
  for (guint i = 0; i < result->detections->len; i++) {
    const GstStructure *region = result->detections->pdata[i];
    area += GST_CL_NUMBER_OF(region, "area");
    longest =
        fmax(longest, fmax(GST_CL_NUMBER_OF(region, "width"), GST_CL_NUMBER_OF(region, "height")));
  }
  if (result->count > result->detections->len)
    area = GST_CL_NUMBER_OF(result->fields, "flagged-pixels");
  if (area > 0 && (10 * area >= (gdouble)pixels || 2 * longest >= MAX(inspected.w, inspected.h)))
    gst_cl_result_mark_extensive(result);
}

G_GNUC_PRINTF(1, 0) static gchar *format_text(const gchar *format, va_list args) {
  g_autofree gchar *text = g_strdup_vprintf(format, args);
  return g_utf8_make_valid(text, -1);
}

void gst_cl_mark_blind(GstStructure *result, const gchar *format, ...) {
  if (GST_CL_VALUE_OF(result, "why"))
    return;
  va_list args;
  va_start(args, format);
  g_autofree gchar *why = format_text(format, args);
  va_end(args);
  gst_structure_set(result, "status", G_TYPE_STRING, "blind", "why", G_TYPE_STRING, why, NULL);
}

void gst_cl_mark_broken(GstStructure *result, const gchar *format, ...) {
  GValue rule = G_VALUE_INIT;
  va_list args;
  va_start(args, format);
  g_value_take_string(g_value_init(&rule, G_TYPE_STRING), format_text(format, args));
  va_end(args);
  gst_cl_fields_append(result, GST_CL_FIELD("broken"), &rule);
}

void gst_cl_mark_unjudged(GstStructure *result, const gchar *why) {
  gst_cl_mark_blind(result, "%s", why);
  gst_structure_set(result, "wanted", G_TYPE_BOOLEAN, TRUE, NULL);
}

void gst_cl_mark_unusable(GstStructure *result, const gchar *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree gchar *why = format_text(format, args);
  va_end(args);
  gst_cl_mark_blind(result, "%s", why);
  gst_structure_set(result, "placeholder", G_TYPE_BOOLEAN, TRUE, NULL);
}

gboolean gst_cl_result_is_kind(const GstStructure *result, const gchar *kind) {
  const GValue *own = GST_CL_VALUE_OF(result, "kind");
  return own && G_VALUE_HOLDS_STRING(own) && g_strcmp0(g_value_get_string(own), kind) == 0;
}

gboolean gst_cl_result_is_ok(const GstStructure *result) {
  const GValue *status = GST_CL_VALUE_OF(result, "status");
  return status && G_VALUE_HOLDS_STRING(status) && g_strcmp0(g_value_get_string(status), "ok") == 0;
}

guint gst_cl_result_get_n_detections(const GstStructure *result) {
  return result ? gst_cl_array_length(GST_CL_VALUE_OF(result, "detections")) : 0;
}

const GstStructure *gst_cl_result_get_detection(const GstStructure *result, guint index) {
  return result ? gst_cl_array_item(GST_CL_VALUE_OF(result, "detections"), index) : NULL;
}

gboolean gst_cl_detection_get_outline(const GstStructure *result, const GstStructure *detection,
                                      GstClOutline *outline) {
  const GValue *angle = GST_CL_VALUE_OF(detection, "angle");
  if (!angle)
    return FALSE;
  const gdouble scale = gst_cl_number(GST_CL_VALUE_OF(detection, "scale"));
  *outline =
      (GstClOutline){gst_cl_number(GST_CL_VALUE_OF(detection, "cx")),
                     gst_cl_number(GST_CL_VALUE_OF(detection, "cy")),
                     gst_cl_number(GST_CL_VALUE_OF(detection, "length")),
                     gst_cl_number(GST_CL_VALUE_OF(detection, "breadth")), gst_cl_number(angle)};
  if (!isnan(scale)) {
    outline->width = scale * gst_cl_number(GST_CL_VALUE_OF(result, "model-width"));
    outline->height = scale * gst_cl_number(GST_CL_VALUE_OF(result, "model-height"));
  }
  return isfinite(outline->cx + outline->cy + outline->width + outline->height + outline->angle);
}

static gboolean has_broken(const GstStructure *structure, const gchar *rule) {
  const GValue *broken = GST_CL_VALUE_OF(structure, "broken");
  for (guint i = 0; i < gst_cl_array_length(broken); i++)
    if (g_str_equal(g_value_get_string(gst_value_array_get_value(broken, i)), rule))
      return TRUE;
  return FALSE;
}

const GstStructure *gst_cl_result_find_culprit(const GstStructure *result, const gchar *rule) {
  const GstStructure *detection;
  for (guint i = 0; (detection = gst_cl_result_get_detection(result, i)); i++)
    if (has_broken(detection, rule))
      return detection;
  return NULL;
}

void gst_cl_result_inherit_broken(GstClResult *part, const GstStructure *result,
                                  const GstStructure *detection) {
  const GValue *of_result = GST_CL_VALUE_OF(result, "broken");
  const GValue *own = detection ? GST_CL_VALUE_OF(detection, "broken") : NULL;
  for (guint i = 0; i < gst_cl_array_length(of_result); i++) {
    const gchar *rule = g_value_get_string(gst_value_array_get_value(of_result, i));
    if (!gst_cl_result_find_culprit(result, rule))
      gst_cl_result_break(part, "%s", rule);
  }
  for (guint i = 0; i < gst_cl_array_length(own); i++)
    gst_cl_result_break(part, "%s", g_value_get_string(gst_value_array_get_value(own, i)));
}
