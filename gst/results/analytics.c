/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/analytics.h"

#include <gst/analytics/analytics.h>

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

static void add_detection(GstAnalyticsRelationMeta *meta, const GstStructure *detection) {
  gint x = 0;
  gint y = 0;
  gint width = 0;
  gint height = 0;
  gdouble confidence = 0;
  GstAnalyticsODMtd entry;
  gst_structure_get(detection, "x", G_TYPE_INT, &x, "y", G_TYPE_INT, &y, "width", G_TYPE_INT,
                    &width, "height", G_TYPE_INT, &height, "confidence", G_TYPE_DOUBLE, &confidence,
                    NULL);
  gst_analytics_relation_meta_add_od_mtd(
      meta, g_quark_from_string(gst_structure_get_string(detection, "label")), x, y, width, height,
      (gfloat)confidence, &entry);
}

void gst_cl_analytics_add(GstBuffer *buffer, GstStructure *const *detections, gsize count,
                          gint first_id) {
  const gsize fitting = MIN(count, (gsize)MAX(ID_LIMIT - first_id, 0));
  GstAnalyticsRelationMeta *meta =
      ensure_meta(buffer, CLAMP(first_id + fitting, LEAST_ROOM, ID_LIMIT));
  if (fitting > 0)
    skip_ids(meta, first_id);
  for (gsize i = 0; i < fitting; i++)
    add_detection(meta, detections[i]);
}
