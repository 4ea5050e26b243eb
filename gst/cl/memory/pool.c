/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/memory/pool.h"

#include <gst/video/video.h>

/* A stock pool that fails to allocate its first buffers never frees those that it already has. */
static gboolean start(GstBufferPool *pool) {
  const GstBufferPoolClass *stock = g_type_class_peek_parent(G_OBJECT_GET_CLASS(pool));
  if (stock->start(pool))
    return TRUE;
  stock->stop(pool);
  return FALSE;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define DEFINE_POOL(Name, name, Stock, STOCK_TYPE)                                                 \
  typedef Stock Name;                                                                              \
  typedef Stock##Class Name##Class;                                                                \
  GType name##_get_type(void);                                                                     \
  G_DEFINE_TYPE(Name, name, STOCK_TYPE)                                                            \
  static void name##_init(Name *self) {                                                            \
  }                                                                                                \
  static void name##_class_init(Name##Class *klass) {                                              \
    GST_BUFFER_POOL_CLASS(klass)->start = start;                                                   \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_POOL(GstClPool, gst_cl_pool, GstBufferPool, GST_TYPE_BUFFER_POOL)
DEFINE_POOL(GstClVideoPool, gst_cl_video_pool, GstVideoBufferPool, GST_TYPE_VIDEO_BUFFER_POOL)

gboolean gst_cl_offer_pool(GstQuery *query, GstAllocator *allocator, gsize size, guint more) {
  GstCaps *caps = NULL;
  gst_query_parse_allocation(query, &caps, NULL);
  if (!caps)
    return FALSE;

  guint min_buffers = 0;
  if (gst_query_get_n_allocation_pools(query) > 0)
    gst_query_parse_nth_allocation_pool(query, 0, NULL, NULL, &min_buffers, NULL);
  while (gst_query_get_n_allocation_pools(query) > 0)
    gst_query_remove_nth_allocation_pool(query, 0);
  while (gst_query_get_n_allocation_params(query) > 0)
    gst_query_remove_nth_allocation_param(query, 0);

  const gboolean raw = gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw");
  g_autoptr(GstBufferPool) pool = gst_object_ref_sink(
      g_object_new(raw ? gst_cl_video_pool_get_type() : gst_cl_pool_get_type(), NULL));
  GstStructure *config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, caps, size, min_buffers + more, 0);
  gst_buffer_pool_config_set_allocator(config, allocator, NULL);
  if (!gst_buffer_pool_set_config(pool, config))
    return FALSE;
  gst_query_add_allocation_pool(query, pool, size, min_buffers + more, 0);
  gst_query_add_allocation_param(query, allocator, NULL);
  return TRUE;
}
