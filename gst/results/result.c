/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/result.h"

#include "results/analytics.h"
#include "results/fields.h"

static gpointer register_meta(gpointer unused) {
  /* With any tag, videoconvert, videoscale or videocrop would drop it. */
  static const gchar *no_tags[] = {NULL};
  return (gpointer)gst_meta_register_custom(GST_CL_RESULTS_META, no_tags, NULL, NULL, NULL);
}

void gst_cl_result_register_meta(void) {
  static GOnce once = G_ONCE_INIT;
  g_once(&once, register_meta, NULL);
}

GstClResult *gst_cl_result_new(const gchar *element, const gchar *kind, gint width, gint height) {
  GstClResult *result = g_new0(GstClResult, 1);
  result->fields = gst_structure_new(GST_CL_RESULT_NAME, "element", G_TYPE_STRING, element, "kind",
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

/* The array `field`, to append to. It is made if there is none. */
static GValue *edit_array(GstStructure *structure, GstClField field) {
  if (!gst_cl_fields_get(structure, field)) {
    GValue empty = G_VALUE_INIT;
    gst_cl_fields_take(structure, field, gst_value_array_init(&empty, 2));
  }
  return (GValue *)gst_cl_fields_get(structure, field);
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
  gst_value_array_append_and_take_value(edit_array(result, GST_CL_FIELD("broken")), &rule);
}

void gst_cl_mark_unjudged(GstStructure *result, const gchar *why) {
  gst_cl_mark_blind(result, "%s", why);
  gst_structure_set(result, "wanted", G_TYPE_BOOLEAN, TRUE, NULL);
}

gboolean gst_cl_result_is_ok(const GstStructure *result) {
  const GValue *status = GST_CL_VALUE_OF(result, "status");
  return status && G_VALUE_HOLDS_STRING(status) && g_strcmp0(g_value_get_string(status), "ok") == 0;
}

static gint compare_ids(gconstpointer a, gconstpointer b) {
  return (*(const gint *)a > *(const gint *)b) - (*(const gint *)a < *(const gint *)b);
}

static gint end_of_own_ids(GstBuffer *buffer) {
  gint last = -1;
  const GstStructure *result;
  for (guint i = 0; (result = gst_cl_buffer_get_result(buffer, i)); i++) {
    const guint count = gst_cl_result_get_n_detections(result);
    if (count > 0)
      gst_structure_get_int(gst_cl_result_get_detection(result, count - 1), "id", &last);
  }
  return last + 1;
}

/* The start of the next run of `count` ids that are free in every carrier. Not simply the end of
 * the ids in use: a tracker's can be huge, and the analytics meta has room only for small ones. */
static gint first_free_id(GstBuffer *buffer, gsize count) {
  g_autoptr(GArray) used = g_array_new(FALSE, FALSE, sizeof(gint));
  gpointer state = NULL;
  const GstMeta *meta;
  while ((meta = gst_buffer_iterate_meta_filtered(buffer, &state,
                                                  GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)))
    g_array_append_val(used, ((const GstVideoRegionOfInterestMeta *)meta)->id);
  g_array_sort(used, compare_ids);

  gint first = end_of_own_ids(buffer);
#ifdef HAVE_ANALYTICS
  first = MAX(first, gst_cl_analytics_next_id(buffer));
#endif
  for (guint i = 0; i < used->len; i++) {
    const gint id = g_array_index(used, gint, i);
    if (id >= first && (gsize)(id - first) < count)
      first = id + 1;
  }
  return first;
}

static void add_roi_meta(GstBuffer *buffer, GstStructure *detection, gint id) {
  gst_cl_fields_set(detection, GST_CL_FIELD("id"), G_TYPE_INT, id, NULL);
  GstVideoRegionOfInterestMeta *meta = gst_buffer_add_video_region_of_interest_meta(
      buffer, g_value_get_string(GST_CL_VALUE_OF(detection, "label")),
      g_value_get_int(GST_CL_VALUE_OF(detection, "x")),
      g_value_get_int(GST_CL_VALUE_OF(detection, "y")),
      g_value_get_int(GST_CL_VALUE_OF(detection, "width")),
      g_value_get_int(GST_CL_VALUE_OF(detection, "height")));
  meta->id = id;
  gst_video_region_of_interest_meta_add_param(meta, gst_structure_copy(detection));
}

static void append_structure(GValue *array, GstStructure *structure) {
  GValue value = G_VALUE_INIT;
  g_value_take_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), structure);
  gst_value_array_append_and_take_value(array, &value);
}

/* One meta holds all results, because bindings can only reach a buffer's first of a kind. */
static void append_result(GstBuffer *buffer, GstStructure *result, guint64 number) {
  GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, GST_CL_RESULTS_META);
  if (!meta)
    meta = gst_buffer_add_custom_meta(buffer, GST_CL_RESULTS_META);
  GstStructure *fields = gst_custom_meta_get_structure(meta);
  GValue value = G_VALUE_INIT;
  g_value_set_uint64(g_value_init(&value, G_TYPE_UINT64), number);
  append_structure(edit_array(fields, GST_CL_FIELD("results")), result);
  gst_value_array_append_and_take_value(edit_array(fields, GST_CL_FIELD("numbers")), &value);
}

GstStructure *gst_cl_result_attach(GstClResult *result, GstBuffer *buffer) {
  gsize kept = 0;
  g_autofree GstStructure **detections =
      (GstStructure **)g_ptr_array_steal(result->detections, &kept);
  const gint first_id = first_free_id(buffer, kept);
  GValue array = G_VALUE_INIT;
  gst_value_array_init(&array, kept);
  for (gsize i = 0; i < kept; i++) {
    add_roi_meta(buffer, detections[i], first_id + (gint)i);
    append_structure(&array, detections[i]);
  }
#ifdef HAVE_ANALYTICS
  gst_cl_analytics_add(buffer, detections, kept, first_id);
#endif

  GstStructure *fields = g_steal_pointer(&result->fields);
  if (result->learning && gst_cl_result_is_ok(fields))
    gst_structure_set(fields, "status", G_TYPE_STRING, "learning", NULL);
  gst_structure_set(fields, "count", G_TYPE_INT, (gint)MAX(result->count, kept), "truncated",
                    G_TYPE_BOOLEAN, result->count > kept, NULL);
  gst_structure_take_value(fields, "detections", &array);
  append_result(buffer, fields, result->number);
  gst_cl_result_free(result);
  return fields;
}

static guint array_length(const GstStructure *structure, const gchar *field) {
  const GValue *array = structure ? gst_structure_get_value(structure, field) : NULL;
  return array && GST_VALUE_HOLDS_ARRAY(array) ? gst_value_array_get_size(array) : 0;
}

static const GstStructure *array_item(const GstStructure *structure, const gchar *field,
                                      guint index) {
  if (index >= array_length(structure, field))
    return NULL;
  return gst_value_get_structure(
      gst_value_array_get_value(gst_structure_get_value(structure, field), index));
}

static const GstStructure *meta_fields(GstBuffer *buffer) {
  gst_cl_result_register_meta();
  GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, GST_CL_RESULTS_META);
  return meta ? gst_custom_meta_get_structure(meta) : NULL;
}

guint gst_cl_buffer_get_n_results(GstBuffer *buffer) {
  return array_length(meta_fields(buffer), "results");
}

const GstStructure *gst_cl_buffer_get_result(GstBuffer *buffer, guint index) {
  return array_item(meta_fields(buffer), "results", index);
}

guint64 gst_cl_buffer_get_result_number(GstBuffer *buffer, guint index) {
  const GstStructure *fields = meta_fields(buffer);
  if (index >= array_length(fields, "numbers"))
    return 0;
  return g_value_get_uint64(gst_value_array_get_value(GST_CL_VALUE_OF(fields, "numbers"), index));
}

GstStructure *gst_cl_buffer_edit_last_result(GstBuffer *buffer) {
  return (GstStructure *)gst_cl_buffer_get_result(buffer, gst_cl_buffer_get_n_results(buffer) - 1);
}

void gst_cl_buffer_refresh_carriers(GstBuffer *buffer, const GstStructure *result) {
  const GstStructure *detection;
  for (guint i = 0; (detection = gst_cl_result_get_detection(result, i)); i++) {
    GstVideoRegionOfInterestMeta *meta = gst_buffer_get_video_region_of_interest_meta_id(
        buffer, g_value_get_int(GST_CL_VALUE_OF(detection, "id")));
    GstStructure *old =
        meta ? gst_video_region_of_interest_meta_get_param(meta, "detection") : NULL;
    if (!old)
      continue;
    g_list_find(meta->params, old)->data = gst_structure_copy(detection);
    gst_structure_free(old);
  }
}

void gst_cl_buffer_inherit_results(GstBuffer *buffer, GstBuffer *from, guint count) {
  for (guint i = 0; i < count; i++)
    append_result(buffer, gst_structure_copy(gst_cl_buffer_get_result(from, i)),
                  gst_cl_buffer_get_result_number(from, i));
}

guint gst_cl_result_get_n_detections(const GstStructure *result) {
  return array_length(result, "detections");
}

const GstStructure *gst_cl_result_get_detection(const GstStructure *result, guint index) {
  return array_item(result, "detections", index);
}
