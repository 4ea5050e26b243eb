/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/plainmeta.h"

static gpointer register_meta(gpointer name) {
  return (gpointer)gst_meta_register_custom(name, (const gchar *[]){NULL}, NULL, NULL, NULL);
}

const GstMetaInfo *gst_cl_plain_meta_get_info(GstClPlainMeta *self) {
  return g_once(&self->registered, register_meta, (gpointer)self->name);
}

GstStructure *gst_cl_plain_meta_find(GstClPlainMeta *self, GstBuffer *buffer) {
  GstMeta *meta = gst_buffer_get_meta(buffer, gst_cl_plain_meta_get_info(self)->api);
  return meta ? gst_custom_meta_get_structure((GstCustomMeta *)meta) : NULL;
}

GstStructure *gst_cl_plain_meta_ensure(GstClPlainMeta *self, GstBuffer *writable) {
  if (!gst_cl_plain_meta_find(self, writable))
    gst_buffer_add_meta(writable, gst_cl_plain_meta_get_info(self), NULL);
  return gst_cl_plain_meta_find(self, writable);
}
