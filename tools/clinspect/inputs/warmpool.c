/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "inputs/warmpool.h"

typedef struct {
  GstBufferPool parent;
  GSList *spare; /* under the object lock */
  gsize size;
} WarmPool;
typedef GstBufferPoolClass WarmPoolClass;

G_DEFINE_TYPE(WarmPool, warm_pool, GST_TYPE_BUFFER_POOL)
#define PARENT GST_BUFFER_POOL_CLASS(warm_pool_parent_class)

static gint is_shared(gconstpointer buffer, gconstpointer unused) {
  return !gst_buffer_is_all_memory_writable((GstBuffer *)buffer);
}

/* The one that came back last, of those whose pixels nobody reads any more. */
static GstBuffer *take_spare(WarmPool *self) {
  GST_OBJECT_LOCK(self);
  GSList *link = g_slist_find_custom(self->spare, NULL, is_shared);
  GstBuffer *buffer = link ? link->data : NULL;
  if (link)
    self->spare = g_slist_delete_link(self->spare, link);
  GST_OBJECT_UNLOCK(self);
  return buffer;
}

static GstFlowReturn acquire_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                    GstBufferPoolAcquireParams *params) {
  *buffer = GST_BUFFER_POOL_IS_FLUSHING(pool) ? NULL : take_spare((WarmPool *)pool);
  return *buffer ? GST_FLOW_OK : PARENT->acquire_buffer(pool, buffer, params);
}

/* A frame with results shares its pixels with the camera's, and outlives it on the page or in an
 * encoder. The parent class would free such a buffer, and allocate another for the next frame. */
static void release_buffer(GstBufferPool *pool, GstBuffer *buffer) {
  WarmPool *self = (WarmPool *)pool;
  if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_TAG_MEMORY) ||
      gst_buffer_get_size(buffer) != self->size) {
    PARENT->release_buffer(pool, buffer);
    return;
  }
  GST_OBJECT_LOCK(self);
  self->spare = g_slist_prepend(self->spare, buffer);
  GST_OBJECT_UNLOCK(self);
}

static gboolean stop(GstBufferPool *pool) {
  g_autoptr(GSList) spare = g_steal_pointer(&((WarmPool *)pool)->spare);
  for (const GSList *link = spare; link; link = link->next)
    PARENT->release_buffer(pool, link->data);
  return PARENT->stop(pool);
}

static void warm_pool_init(WarmPool *self) {
}

static void warm_pool_class_init(WarmPoolClass *klass) {
  klass->acquire_buffer = acquire_buffer;
  klass->release_buffer = release_buffer;
  klass->stop = stop;
}

GstBufferPool *warm_pool_new(GstCaps *caps, gsize size, GstAllocator *allocator) {
  GstBufferPool *pool = gst_object_ref_sink(g_object_new(warm_pool_get_type(), NULL));
  GstStructure *config = gst_buffer_pool_get_config(pool);
  ((WarmPool *)pool)->size = size;
  gst_buffer_pool_config_set_params(config, caps, size, 0, 0);
  if (allocator)
    gst_buffer_pool_config_set_allocator(config, allocator, NULL);
  gst_buffer_pool_set_config(pool, config);
  return pool;
}
