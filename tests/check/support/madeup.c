/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "madeup.h"

static void append(GValue *array, GstStructure *structure) {
  GValue value = G_VALUE_INIT;
  g_value_take_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), structure);
  gst_value_array_append_and_take_value(array, &value);
}

GstStructure *add_result(GstBuffer *buffer, gint width, gint height, const gchar *label,
                         const GstVideoRectangle *boxes, gint n_boxes) {
  GValue detections = G_VALUE_INIT;
  gst_value_array_init(&detections, 0);
  for (gint i = 0; i < n_boxes; i++)
    append(&detections, gst_structure_new("detection", "label", G_TYPE_STRING, label, "x",
                                          G_TYPE_INT, boxes[i].x, "y", G_TYPE_INT, boxes[i].y,
                                          "width", G_TYPE_INT, boxes[i].w, "height", G_TYPE_INT,
                                          boxes[i].h, "score", G_TYPE_DOUBLE, 7.0, NULL));
  GstStructure *result =
      gst_structure_new("clinspect-result", "status", G_TYPE_STRING, "ok", "width", G_TYPE_INT,
                        width, "height", G_TYPE_INT, height, "count", G_TYPE_INT, n_boxes, NULL);
  gst_structure_take_value(result, "detections", &detections);

  GValue results = G_VALUE_INIT;
  gst_value_array_init(&results, 0);
  for (guint i = 0; i < count_results(buffer); i++)
    append(&results, gst_structure_copy(result_of(buffer, i)));
  append(&results, result);

  GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, "GstClInspectMeta");
  if (!meta)
    meta = gst_buffer_add_custom_meta(buffer, "GstClInspectMeta");
  gst_structure_take_value(gst_custom_meta_get_structure(meta), "results", &results);
  return result;
}

void add_fields(GstStructure *structure, const gchar *fields) {
  g_autofree gchar *text = g_strconcat("fields, ", fields, NULL);
  g_autoptr(GstStructure) parsed = gst_structure_from_string(text, NULL);
  fail_unless(parsed != NULL, "%s cannot be parsed", fields);
  for (gint i = 0; i < gst_structure_n_fields(parsed); i++) {
    const gchar *name = gst_structure_nth_field_name(parsed, i);
    gst_structure_set_value(structure, name, gst_structure_get_value(parsed, name));
  }
}
