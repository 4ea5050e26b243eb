/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/launch.h"

static gpointer find(GHashTable **table, const gchar *name, gsize size) {
  if (!*table)
    *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  if (!g_hash_table_contains(*table, name))
    g_hash_table_insert(*table, g_strdup(name), g_malloc0(size));
  return g_hash_table_lookup(*table, name);
}

GstClBuffer *gst_cl_queue_buffer(GstClQueue *self, const gchar *name, gsize size) {
  if (g_str_equal(name, GST_CL_SCRATCH))
    return gst_cl_queue_scratch(self, size);
  return gst_cl_buffer_reserve(self, find(&self->buffers, name, sizeof(GstClBuffer)), size);
}

const GstClFrame *gst_cl_queue_frame(GstClQueue *self, const gchar *name) {
  return gst_cl_frame_reserve(self, find(&self->frames, name, sizeof(GstClFrame)), &self->format);
}

void gst_cl_legacy_clear(GstClQueue *self) {
  g_autoptr(GList) buffers = self->buffers ? g_hash_table_get_values(self->buffers) : NULL;
  g_autoptr(GList) frames = self->frames ? g_hash_table_get_values(self->frames) : NULL;
  for (GList *item = buffers; item; item = item->next)
    gst_cl_buffer_release(item->data);
  for (GList *item = frames; item; item = item->next)
    gst_cl_frame_release(self, item->data);
  g_clear_pointer(&self->buffers, g_hash_table_unref);
  g_clear_pointer(&self->frames, g_hash_table_unref);
}
