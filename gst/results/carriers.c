/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metas that carry results: our own, which holds them whole, and for each detection a region of
 * interest and an analytics object. */
#include "results/analytics.h"
#include "results/fields.h"
#include "results/plainmeta.h"
#include "results/result.h"

static GstClPlainMeta results_meta = {GST_CL_RESULTS_META};

void gst_cl_result_register_meta(void) {
  gst_cl_plain_meta_get_info(&results_meta);
}

GstStructure *gst_cl_buffer_get_meta_fields(GstBuffer *buffer) {
  return gst_cl_plain_meta_find(&results_meta, buffer);
}

static const GValue *results_of(GstBuffer *buffer) {
  const GstStructure *meta = gst_cl_buffer_get_meta_fields(buffer);
  return meta ? GST_CL_VALUE_OF(meta, "results") : NULL;
}

guint gst_cl_buffer_get_n_results(GstBuffer *buffer) {
  return gst_cl_array_length(results_of(buffer));
}

const GstStructure *gst_cl_buffer_get_result(GstBuffer *buffer, guint index) {
  return gst_cl_array_item(results_of(buffer), index);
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

/* The start of the next run of `count` ids that are free in every kind of meta. Not simply the end
 * of the ids in use: a tracker's can be huge, and the analytics meta has room only for small ones.
 */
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

static GValue *hold(GValue *value, GstStructure *structure) {
  g_value_take_boxed(g_value_init(value, GST_TYPE_STRUCTURE), structure);
  return value;
}

/* One meta holds all results, because bindings can only reach a buffer's first of a kind. */
static void append_result(GstBuffer *buffer, GstStructure *result, guint64 number) {
  GstStructure *meta = gst_cl_plain_meta_ensure(&results_meta, buffer);
  GValue value = G_VALUE_INIT;
  g_value_set_uint64(g_value_init(&value, G_TYPE_UINT64), number);
  gst_cl_fields_append(meta, GST_CL_FIELD("results"), hold(&(GValue)G_VALUE_INIT, result));
  gst_cl_fields_append(meta, GST_CL_FIELD("numbers"), &value);
}

/* Adopted detections are in the analytics meta already, and have their ids from it. */
static GstStructure *attach(GstClResult *result, GstBuffer *buffer, gboolean adopted) {
  gsize kept = 0;
  g_autofree GstStructure **detections =
      (GstStructure **)g_ptr_array_steal(result->detections, &kept);
  const gint first_id = first_free_id(buffer, kept);
  GValue array = G_VALUE_INIT;
  gst_value_array_init(&array, kept);
  for (gsize i = 0; i < kept; i++) {
    add_roi_meta(buffer, detections[i],
                 adopted ? (gint)GST_CL_NUMBER_OF(detections[i], "id") : first_id + (gint)i);
    gst_value_array_append_and_take_value(&array, hold(&(GValue)G_VALUE_INIT, detections[i]));
  }

  GstStructure *fields = g_steal_pointer(&result->fields);
  if (result->learning && gst_cl_result_is_ok(fields))
    gst_structure_set(fields, "status", G_TYPE_STRING, "learning", NULL);
  gst_structure_set(fields, "count", G_TYPE_INT, (gint)MAX(result->count, kept), "truncated",
                    G_TYPE_BOOLEAN, result->count > kept, NULL);
  gst_structure_take_value(fields, "detections", &array);
#ifdef HAVE_ANALYTICS
  if (!adopted)
    gst_cl_analytics_add(buffer, fields, first_id);
#endif
  append_result(buffer, fields, result->number);
  gst_cl_result_free(result);
  return fields;
}

GstStructure *gst_cl_result_attach(GstClResult *result, GstBuffer *buffer) {
  return attach(result, buffer, FALSE);
}

GstBuffer *gst_cl_buffer_adopt_detections(GstBuffer *buffer, GstPad *sink) {
#ifdef HAVE_ANALYTICS
  GstClResult *result = gst_cl_analytics_read(buffer, sink);
  if (result) {
    buffer = gst_buffer_make_writable(buffer);
    attach(result, buffer, TRUE);
  }
#endif
  return buffer;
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
#ifdef HAVE_ANALYTICS
  gst_cl_analytics_add_tracks(buffer, result);
#endif
}

void gst_cl_buffer_inherit_results(GstBuffer *buffer, GstBuffer *from, guint count) {
  const GstStructure *meta = gst_cl_buffer_get_meta_fields(from);
  const GValue *numbers = meta ? GST_CL_VALUE_OF(meta, "numbers") : NULL;
  for (guint i = 0; i < count; i++) {
    const gboolean numbered = i < gst_cl_array_length(numbers);
    append_result(buffer, gst_structure_copy(gst_cl_buffer_get_result(from, i)),
                  numbered ? g_value_get_uint64(gst_value_array_get_value(numbers, i)) : 0);
  }
}
