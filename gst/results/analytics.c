/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/analytics.h"

#include <gst/analytics/analytics.h>
#include <math.h>

#include "results/fields.h"

/* The meta keeps a matrix of relations, so its size is the square of its highest id. */
#define ID_LIMIT 1024

/* It also grows by its first size, copying that matrix each time. */
#define LEAST_ROOM 32
#define BYTES_PER_ENTRY 64

gint gst_cl_analytics_next_id(GstBuffer *buffer) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
  return meta ? (gint)gst_analytics_relation_get_length(meta) : 0;
}

static GstAnalyticsRelationMeta *ensure_meta(GstBuffer *buffer, gsize room) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
  if (meta)
    return meta;

  GstAnalyticsRelationMetaInitParams params = {room, room * BYTES_PER_ENTRY};
  meta = gst_buffer_add_analytics_relation_meta_full(buffer, &params);
  /* Left on a pool's buffer, it would make a later frame look clean before it was inspected. */
  GST_META_FLAG_UNSET(meta, GST_META_FLAG_POOLED);
  return meta;
}

/* The meta numbers its entries itself, so an id that another element's ROI has is used up by an
 * entry that holds nothing. */
static void skip_ids(GstAnalyticsRelationMeta *meta, gint first_id) {
  static const GstAnalyticsMtdImpl unused = {.name = "unused-id"};
  GstAnalyticsMtd entry;
  for (gint id = (gint)gst_analytics_relation_get_length(meta); id < first_id; id++)
    gst_analytics_relation_meta_add_mtd(meta, &unused, 0, &entry);
}

static void add_detection(GstAnalyticsRelationMeta *meta, const GstStructure *result,
                          const GstStructure *detection) {
  gint x = 0;
  gint y = 0;
  gint width = 0;
  gint height = 0;
  gdouble confidence = 0;
  GstAnalyticsODMtd entry;
  gst_structure_get(detection, "x", G_TYPE_INT, &x, "y", G_TYPE_INT, &y, "width", G_TYPE_INT,
                    &width, "height", G_TYPE_INT, &height, "confidence", G_TYPE_DOUBLE, &confidence,
                    NULL);
  const GQuark label = g_quark_from_string(gst_structure_get_string(detection, "label"));
#if GST_CHECK_VERSION(1, 26, 0)
  /* The meta turns a box about its centre too, but clockwise and in radians from 0. */
  GstClOutline outline;
  if (gst_cl_detection_get_outline(result, detection, &outline)) {
    gst_analytics_relation_meta_add_oriented_od_mtd(
        meta, label, (gint)lround(outline.cx + 0.5 - outline.width / 2),
        (gint)lround(outline.cy + 0.5 - outline.height / 2), (gint)lround(outline.width),
        (gint)lround(outline.height), (gfloat)(fmod(360 - outline.angle, 360) * G_PI / 180),
        (gfloat)confidence, &entry);
    return;
  }
#endif
  gst_analytics_relation_meta_add_od_mtd(meta, label, x, y, width, height, (gfloat)confidence,
                                         &entry);
}

void gst_cl_analytics_add(GstBuffer *buffer, const GstStructure *result, gint first_id) {
  const guint listed = gst_cl_result_get_n_detections(result);
  /* An empty meta says that the frame is clean. */
  if (listed == 0 && !gst_cl_result_is_ok(result))
    return;

  const guint fitting = MIN(listed, (guint)MAX(ID_LIMIT - first_id, 0));
  GstAnalyticsRelationMeta *meta =
      ensure_meta(buffer, CLAMP(first_id + fitting, LEAST_ROOM, ID_LIMIT));
  if (fitting > 0)
    skip_ids(meta, first_id);
  for (guint i = 0; i < fitting; i++)
    add_detection(meta, result, gst_cl_result_get_detection(result, i));
}

/* When a track began is not known here. */
void gst_cl_analytics_add_tracks(GstBuffer *buffer, const GstStructure *result) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
  const GstStructure *detection;
  for (guint i = 0; meta && (detection = gst_cl_result_get_detection(result, i)); i++) {
    gint id = 0;
    gint track = 0;
    GstAnalyticsTrackingMtd entry;
    if (!gst_structure_get(detection, "id", G_TYPE_INT, &id, "track", G_TYPE_INT, &track, NULL) ||
        gst_cl_analytics_next_id(buffer) >= ID_LIMIT || id >= gst_cl_analytics_next_id(buffer) ||
        !gst_analytics_relation_meta_add_tracking_mtd(meta, track, GST_CLOCK_TIME_NONE, &entry))
      continue;
    gst_analytics_tracking_mtd_update_last_seen(&entry, GST_BUFFER_PTS(buffer));
    gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, id, entry.id);
  }
}

/* Other plugins' detections */

/* Ids from before a clfixture are those of another frame. */
static gboolean is_known(GstBuffer *buffer, guint id) {
  for (guint i = gst_cl_buffer_get_n_results(buffer); i-- > 0;) {
    const GstStructure *result = gst_cl_buffer_get_result(buffer, i), *detection;
    if (gst_cl_result_is_kind(result, "fixture"))
      break;
    for (guint j = 0; (detection = gst_cl_result_get_detection(result, j)); j++)
      if (GST_CL_NUMBER_OF(detection, "id") == id)
        return TRUE;
  }
  return FALSE;
}

static void read_object(GstAnalyticsODMtd *object, GstVideoRectangle frame, GstClResult *result) {
  gint x = 0, y = 0, w = 0, h = 0;
  gfloat confidence = 0;
  if (!gst_analytics_od_mtd_get_location(object, &x, &y, &w, &h, &confidence))
    return;
  GstVideoRectangle box = {CLAMP(x, 0, frame.w - 1), CLAMP(y, 0, frame.h - 1)};
  box.w = (gint)CLAMP((gint64)x + w, box.x + 1, frame.w) - box.x;
  box.h = (gint)CLAMP((gint64)y + h, box.y + 1, frame.h) - box.y;
  /* Some decoders give -1 where they do not know. */
  const gdouble certainty = confidence >= 0 ? fmin(confidence, 1) : 1;
  const gchar *label = g_quark_to_string(gst_analytics_od_mtd_get_obj_type(object));
  GstStructure *detection = gst_cl_result_add_detection(result, label, box, certainty, certainty);
  gst_structure_set(detection, "id", G_TYPE_INT, (gint)object->id, NULL);
#if GST_CHECK_VERSION(1, 26, 0)
  gfloat turn = 0;
  if (gst_analytics_od_mtd_get_oriented_location(object, &x, &y, &w, &h, &turn, &confidence) &&
      turn != 0 && isfinite(turn)) {
    const gdouble angle = remainder(-turn * 180 / G_PI, 360);
    gst_structure_set(detection, "cx", G_TYPE_DOUBLE, x + (w - 1) / 2.0, "cy", G_TYPE_DOUBLE,
                      y + (h - 1) / 2.0, "angle", G_TYPE_DOUBLE, angle <= -180 ? 180 : angle,
                      "length", G_TYPE_DOUBLE, (gdouble)w, "breadth", G_TYPE_DOUBLE, (gdouble)h,
                      NULL);
  }
#endif
}

GstClResult *gst_cl_analytics_read(GstBuffer *buffer, GstPad *sink) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
  g_autoptr(GstCaps) caps = meta ? gst_pad_get_current_caps(sink) : NULL;
  GstVideoRectangle frame = {0};
  if (!caps || !gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &frame.w,
                                  "height", G_TYPE_INT, &frame.h, NULL))
    return NULL;

  g_autofree gchar *name = gst_object_get_name(GST_OBJECT_PARENT(sink));
  g_autoptr(GstClResult) result = gst_cl_result_new(name, "external", frame.w, frame.h);
  GstAnalyticsODMtd object;
  for (gpointer state = NULL; gst_analytics_relation_meta_iterate(
           meta, &state, gst_analytics_od_mtd_get_mtd_type(), &object);)
    if (!is_known(buffer, object.id))
      read_object(&object, frame, result);
  return result->detections->len > 0 || gst_cl_buffer_get_n_results(buffer) == 0
             ? g_steal_pointer(&result)
             : NULL;
}
