/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/record.h"

#include <math.h>

#include "results/fields.h"
#include "results/json.h"

#define LINE_START "{\"part\":"

gint64 record_get_age(GstSample *input) {
  static GstStaticCaps unix_time = GST_STATIC_CAPS("timestamp/x-unix");
  g_autoptr(GstCaps) reference = gst_static_caps_get(&unix_time);
  GstBuffer *frame = gst_sample_get_buffer(input);
  const GstReferenceTimestampMeta *stamp =
      frame ? gst_buffer_get_reference_timestamp_meta(frame, reference) : NULL;
  return stamp ? MAX(0, g_get_real_time() - (gint64)(stamp->timestamp / GST_USECOND)) : 0;
}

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
  const gint64 now = g_get_real_time();
  const gint64 age = record_get_age(input);
  record->captured = now - age;
  record->captured_monotonic = g_get_monotonic_time() - age;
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
  return record_new(GST_CL_VERDICT_UNKNOWN, line, input);
}

static void clear(gpointer data) {
  Record *record = data;
  gst_structure_free(record->line);
  gst_clear_structure(&record->origin);
  g_free(record->picture);
  g_free(record->original);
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

void record_append_line(const Record *record, const gchar *json, GString *report) {
  g_autoptr(GstStructure) paths = gst_structure_new_empty("paths");
  if (record->picture && record->verdict != GST_CL_VERDICT_PASS)
    gst_structure_set(paths, "picture", G_TYPE_STRING, record->picture, NULL);
  if (record->original)
    gst_structure_set(paths, "original", G_TYPE_STRING, record->original, NULL);
  g_string_append_len(report, json, (gssize)strlen(json) - 1);
  append_fields(report, paths);
  g_string_append(report, "}\n");
}

guint64 record_read_part(const gchar *line, gsize length) {
  const gsize start = strlen(LINE_START);
  if (length <= start || strncmp(line, LINE_START, start) != 0 || line[length - 1] != '}')
    return 0;
  return g_ascii_strtoull(line + start, NULL, 10);
}
