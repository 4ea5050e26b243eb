/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/record.h"

#include <math.h>

#include "results/fields.h"
#include "results/json.h"
#include "sources/capturetime.h"

#define LINE_START "{\"part\":"

Record *record_new(GstClVerdict verdict, GstStructure *line, GstSample *input) {
  Record *record = g_atomic_rc_box_new0(Record);
  const GstStructure *info = gst_sample_get_info(input);
  const gdouble missed = GST_CL_NUMBER_OF(line, "missed");
  record->verdict = verdict;
  record->line = line;
  record->missed = missed > 0 ? (guint64)missed : 0;
  if (info && GST_CL_VALUE_OF(info, "file")) {
    record->origin = gst_structure_copy(info);
    gst_structure_remove_field(line, "source");
  }
  record->captured_monotonic = gst_cl_capture_get_time(gst_sample_get_buffer(input));
  const gint64 now = g_get_real_time();
  record->captured = now - (g_get_monotonic_time() - record->captured_monotonic);
  return record;
}

Record *record_new_unjudged(const gchar *why, GstSample *input) {
  g_autofree gchar *now = record_format_time(g_get_real_time());
  GstStructure *line =
      gst_structure_new("line", "frame", G_TYPE_UINT64, (guint64)0, "pts", G_TYPE_STRING, NULL,
                        "time", G_TYPE_STRING, now, "width", G_TYPE_INT, 0, "height", G_TYPE_INT, 0,
                        "verdict", G_TYPE_STRING, "unknown", "alarm", G_TYPE_BOOLEAN, FALSE, NULL);
  GValue reason = G_VALUE_INIT;
  g_value_set_string(g_value_init(&reason, G_TYPE_STRING), why);
  gst_cl_fields_append(line, GST_CL_FIELD("reasons"), &reason);
  GValue results = G_VALUE_INIT;
  gst_structure_take_value(line, "results", gst_value_array_init(&results, 0));
  Record *record = record_new(GST_CL_VERDICT_UNKNOWN, line, input);
  record->is_uninspected = !record->origin;
  return record;
}

GstClVerdict record_parse_verdict(const gchar *name) {
  return g_str_equal(name, "pass")   ? GST_CL_VERDICT_PASS
         : g_str_equal(name, "fail") ? GST_CL_VERDICT_FAIL
                                     : GST_CL_VERDICT_UNKNOWN;
}

Record *record_new_stored(const gchar *verdict, gint64 captured) {
  Record *record = g_atomic_rc_box_new0(Record);
  const gint64 age = g_get_real_time() - captured;
  record->verdict = record_parse_verdict(verdict);
  record->line = gst_structure_new_empty("line");
  record->captured = captured;
  /* If the clock has been put back, the part's age is not known. */
  record->captured_monotonic = age >= 0 ? g_get_monotonic_time() - age : 0;
  return record;
}

/* The item of `array` whose `key` is what `*path` begins with, before a dot. `*path` then passes
 * that dot. */
static const GstStructure *follow(const GValue *array, const gchar *key, const gchar **path) {
  const GstStructure *item;
  for (guint i = 0; (item = gst_cl_array_item(array, i)); i++) {
    const gchar *name = gst_structure_get_string(item, key);
    if (name && g_ascii_strncasecmp(*path, name, strlen(name)) == 0 &&
        (*path)[strlen(name)] == '.') {
      *path += strlen(name) + 1;
      return item;
    }
  }
  return NULL;
}

/* A field that the result lacks is its first detection's. So is a size: the result's is the
 * frame's. */
static gdouble find_value(const GstStructure *line, const gchar *path) {
  const GValue *views = GST_CL_VALUE_OF(line, "views");
  const GstStructure *view = views ? follow(views, "name", &path) : line;
  const GstStructure *result =
      view ? follow(GST_CL_VALUE_OF(view, "results"), "element", &path) : NULL;
  if (!result)
    return NAN;
  g_autofree gchar *field = g_strdelimit(g_ascii_strdown(path, -1), "-", '_');
  const gboolean is_size = g_str_equal(field, "width") || g_str_equal(field, "height");
  const GstStructure *owner = !is_size && gst_structure_has_field(result, field)
                                  ? result
                                  : gst_cl_array_item(GST_CL_VALUE_OF(result, "detections"), 0);
  const GValue *value = owner ? gst_structure_get_value(owner, field) : NULL;
  return value && G_VALUE_HOLDS_BOOLEAN(value) ? g_value_get_boolean(value) : gst_cl_number(value);
}

void record_pick_values(Record *record, GStrv names) {
  const guint count = names ? g_strv_length(names) : 0;
  guint32 *floats = g_new(guint32, count);
  for (guint i = 0; i < count; i++)
    GST_WRITE_FLOAT_BE((guint8 *)&floats[i], (gfloat)find_value(record->line, names[i]));
  record->plc_values = floats ? g_bytes_new_take(floats, count * sizeof *floats) : NULL;
}

GstStructure *record_get_view(const Record *record, guint index) {
  return (GstStructure *)gst_cl_array_item(GST_CL_VALUE_OF(record->line, "views"), index);
}

static void clear(gpointer data) {
  Record *record = data;
  gst_structure_free(record->line);
  gst_clear_structure(&record->origin);
  g_free(record->picture);
  g_free(record->original);
  g_bytes_unref(record->plc_values);
}

Record *record_ref(Record *record) {
  return g_atomic_rc_box_acquire(record);
}

void record_unref(Record *record) {
  g_atomic_rc_box_release_full(record, clear);
}

gchar *record_format_time(gint64 time) {
  g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(time / G_USEC_PER_SEC);
  g_autofree gchar *text = g_date_time_format(second, "%FT%T");
  return g_strdup_printf("%s.%03dZ", text, (gint)(time % G_USEC_PER_SEC / 1000));
}

/* Adds the fields to an object that has been begun, each after a comma. */
static void append_fields(GString *json, const GstStructure *fields) {
  if (!fields || gst_structure_n_fields(fields) == 0)
    return;
  g_autoptr(GString) object = gst_cl_json_line(fields);
  g_string_append_len(g_string_append_c(json, ','), object->str + 1,
                      (gssize)(object->len - strlen("{}\n")));
}

gchar *record_to_json(const Record *record) {
  g_autofree gchar *captured = record_format_time(record->captured);
  GString *json = g_string_sized_new(1024);
  g_string_printf(json, LINE_START "%" G_GUINT64_FORMAT ",\"captured\":\"%s\"", record->part,
                  captured);
  append_fields(json, record->origin);
  if (record->gap > 0) {
    g_autoptr(GstStructure) gap =
        gst_structure_new("gap", "gap", G_TYPE_DOUBLE, ceil(record->gap * 1000) / 1000, NULL);
    append_fields(json, gap);
  }
  append_fields(json, record->line);
  return g_string_free(g_string_append_c(json, '}'), FALSE);
}

gchar *record_paths_to_json(const Record *record) {
  g_autoptr(GstStructure) paths = gst_structure_new_empty("paths");
  if (record->picture && record->verdict != GST_CL_VERDICT_PASS)
    gst_structure_set(paths, "picture", G_TYPE_STRING, record->picture, NULL);
  if (record->original)
    gst_structure_set(paths, "original", G_TYPE_STRING, record->original, NULL);
  return gst_structure_n_fields(paths) > 0
             ? g_strchomp(g_string_free(gst_cl_json_line(paths), FALSE))
             : NULL;
}

void record_append_line(const Record *record, const gchar *json, GString *report) {
  g_autofree gchar *paths = record_paths_to_json(record);
  g_string_append_len(report, json, (gssize)strlen(json) - 1);
  g_string_append_printf(report, "%s%s\n", paths ? "," : "}", paths ? paths + 1 : "");
}

guint64 record_read_part(const gchar *line, gsize length) {
  const gsize start = strlen(LINE_START);
  if (length <= start || strncmp(line, LINE_START, start) != 0 || line[length - 1] != '}')
    return 0;
  return g_ascii_strtoull(line + start, NULL, 10);
}
