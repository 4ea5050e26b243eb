/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/json.h"

#include <json-glib/json-glib.h>
#include <math.h>

static void add_number(JsonBuilder *builder, gdouble number) {
  if (!isfinite(number))
    json_builder_add_null_value(builder);
  else if (number == trunc(number) && fabs(number) < 0x1p63)
    json_builder_add_int_value(builder, (gint64)number);
  else
    json_builder_add_double_value(builder, number);
}

static void add_text(JsonBuilder *builder, const gchar *text) {
  g_autofree gchar *valid = text ? g_utf8_make_valid(text, -1) : NULL;
  if (valid)
    json_builder_add_string_value(builder, valid);
  else
    json_builder_add_null_value(builder);
}

static void add_scalar(JsonBuilder *builder, const GValue *value) {
  g_auto(GValue) converted = G_VALUE_INIT;
  switch (G_VALUE_TYPE(value)) {
  case G_TYPE_BOOLEAN:
    json_builder_add_boolean_value(builder, g_value_get_boolean(value));
    break;
  case G_TYPE_INT:
  case G_TYPE_UINT:
  case G_TYPE_INT64:
  case G_TYPE_UINT64:
    g_value_transform(value, g_value_init(&converted, G_TYPE_INT64));
    json_builder_add_int_value(builder, g_value_get_int64(&converted));
    break;
  case G_TYPE_FLOAT:
  case G_TYPE_DOUBLE:
    g_value_transform(value, g_value_init(&converted, G_TYPE_DOUBLE));
    add_number(builder, g_value_get_double(&converted));
    break;
  case G_TYPE_STRING:
    add_text(builder, g_value_get_string(value));
    break;
  default:
    g_value_take_string(g_value_init(&converted, G_TYPE_STRING), gst_value_serialize(value));
    add_text(builder, g_value_get_string(&converted));
  }
}

static void add_value(JsonBuilder *builder, const GValue *value) {
  if (GST_VALUE_HOLDS_ARRAY(value)) {
    json_builder_begin_array(builder);
    for (guint i = 0; i < gst_value_array_get_size(value); i++)
      add_value(builder, gst_value_array_get_value(value, i));
    json_builder_end_array(builder);
  } else if (GST_VALUE_HOLDS_STRUCTURE(value)) {
    const GstStructure *structure = gst_value_get_structure(value);
    json_builder_begin_object(builder);
    for (gint i = 0; i < gst_structure_n_fields(structure); i++) {
      const gchar *field = gst_structure_nth_field_name(structure, i);
      g_autofree gchar *name = g_strdelimit(g_strdup(field), "-", '_');
      json_builder_set_member_name(builder, name);
      add_value(builder, gst_structure_get_value(structure, field));
    }
    json_builder_end_object(builder);
  } else {
    add_scalar(builder, value);
  }
}

GString *gst_cl_json_line(const GstStructure *structure) {
  g_auto(GValue) value = G_VALUE_INIT;
  g_value_set_static_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), structure);
  g_autoptr(JsonBuilder) builder = json_builder_new();
  add_value(builder, &value);

  g_autoptr(JsonNode) root = json_builder_get_root(builder);
  g_autofree gchar *text = json_to_string(root, FALSE);
  GString *line = g_string_new(text);
  /* json-glib 1.6 escapes every control character but this one. */
  g_string_replace(line, "\x1f", "\\u001f", 0);
  return g_string_append_c(line, '\n');
}
