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

static GstBuffer *take_spare(WarmPool *self) {
  GST_OBJECT_LOCK(self);
  GstBuffer *buffer = self->spare ? self->spare->data : NULL;
  self->spare = g_slist_delete_link(self->spare, self->spare);
  GST_OBJECT_UNLOCK(self);
  return buffer;
}

static GstFlowReturn acquire_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                    GstBufferPoolAcquireParams *params) {
  *buffer = GST_BUFFER_POOL_IS_FLUSHING(pool) ? NULL : take_spare((WarmPool *)pool);
  return *buffer ? GST_FLOW_OK : PARENT->acquire_buffer(pool, buffer, params);
}

/* The parent class frees a buffer whose memory was replaced or is still shared. */
static void release_buffer(GstBufferPool *pool, GstBuffer *buffer) {
  WarmPool *self = (WarmPool *)pool;
  if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_TAG_MEMORY) ||
      gst_buffer_get_size(buffer) != self->size || !gst_buffer_is_all_memory_writable(buffer)) {
    PARENT->release_buffer(pool, buffer);
    return;
  }
  GST_OBJECT_LOCK(self);
  self->spare = g_slist_prepend(self->spare, buffer);
  GST_OBJECT_UNLOCK(self);
}

static gboolean stop(GstBufferPool *pool) {
  for (GstBuffer *buffer; (buffer = take_spare((WarmPool *)pool));)
    PARENT->release_buffer(pool, buffer);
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
