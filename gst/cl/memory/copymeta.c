/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/memory/copymeta.h"

typedef struct {
  GstMeta parent;
  GstMemory *host, *copy;
} CopyMeta;

static gboolean is_current(const CopyMeta *meta, GstBuffer *buffer) {
  return gst_buffer_n_memory(buffer) > 0 && gst_buffer_peek_memory(buffer, 0) == meta->host;
}

static gboolean init(GstMeta *meta, gpointer params, GstBuffer *buffer) {
  return TRUE;
}

static void clear(GstMeta *base, GstBuffer *buffer) {
  CopyMeta *meta = (CopyMeta *)base;
  gst_memory_unlock(meta->host, GST_LOCK_FLAG_EXCLUSIVE);
  gst_memory_unref(meta->host);
  gst_memory_unref(meta->copy);
}

/* A deep copy has other memory, and must not keep the camera's. */
static gboolean transform(GstBuffer *to, GstMeta *base, GstBuffer *from, GQuark type,
                          gpointer data) {
  CopyMeta *meta = (CopyMeta *)base;
  if (GST_META_TRANSFORM_IS_COPY(type) && is_current(meta, to))
    gst_cl_buffer_set_device_copy(to, meta->copy);
  return TRUE;
}

static gpointer register_meta(gpointer unused) {
  const gchar *tags[] = {GST_META_TAG_MEMORY_STR, NULL};
  return (gpointer)gst_meta_register(gst_meta_api_type_register("GstClCopyMetaAPI", tags),
                                     "GstClCopyMeta", sizeof(CopyMeta), init, clear, transform);
}

static const GstMetaInfo *meta_info(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, register_meta, NULL);
}

void gst_cl_buffer_set_device_copy(GstBuffer *buffer, GstMemory *copy) {
  gst_memory_ref(copy);
  gst_cl_buffer_drop_device_copy(buffer);

  /* The lock is refused while a decoder still has the memory mapped for writing. */
  GstMemory *host = gst_buffer_peek_memory(buffer, 0);
  if (!gst_memory_lock(host, GST_LOCK_FLAG_EXCLUSIVE)) {
    gst_memory_unref(copy);
    return;
  }
  CopyMeta *meta = (CopyMeta *)gst_buffer_add_meta(buffer, meta_info(), NULL);
  meta->host = gst_memory_ref(host);
  meta->copy = copy;
}

GstMemory *gst_cl_buffer_peek_device_memory(GstBuffer *buffer) {
  const CopyMeta *meta = (CopyMeta *)gst_buffer_get_meta(buffer, meta_info()->api);
  if (meta && is_current(meta, buffer))
    return meta->copy;
  return gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : NULL;
}

void gst_cl_buffer_drop_device_copy(GstBuffer *buffer) {
  GstMeta *meta = gst_buffer_get_meta(buffer, meta_info()->api);
  if (meta)
    gst_buffer_remove_meta(buffer, meta);
}
