/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/classify/sharing.h"

#define META "GstClDescriptorsMeta"
/* So many weights tell two networks of one architecture apart. */
#define PROBES 16

static gpointer register_meta(gpointer unused) {
  static const gchar *no_tags[] = {NULL};
  return (gpointer)gst_meta_register_custom(META, no_tags, NULL, NULL, NULL);
}

static const GstMetaInfo *meta_info(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, register_meta, NULL);
}

gboolean gst_cl_descriptors_are_wanted(GstPad *src) {
  g_autoptr(GstQuery) query =
      gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(GST_CL_DESCRIPTORS_QUERY));
  return gst_pad_peer_query(src, query);
}

static guint64 mix(guint64 hash, const gint64 *values, gsize count) {
  for (gsize i = 0; i < count; i++)
    hash = (hash ^ hash >> 29 ^ (guint64)values[i]) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
  return hash;
}

guint64 gst_cl_descriptors_key(const GstClTaught *layout, const GstClCrop *roi, GstBuffer *input) {
  const GstClTaughtHeader *header = &layout->header;
  const GstClGeometry *taught = &header->geometry;
  const gint64 view[] = {(gint64)(guintptr)gst_buffer_peek_memory(input, 0),
                         roi->left,
                         roi->top,
                         roi->width,
                         roi->height,
                         roi->white,
                         roi->grey,
                         roi->mask != NULL,
                         taught->width,
                         taught->height,
                         taught->channel,
                         taught->color,
                         header->tile};
  guint64 key = mix(0, view, G_N_ELEMENTS(view));
  for (gint i = 0; i < header->networks; i++) {
    gsize size;
    const guint32 *weights = g_bytes_get_data(layout->networks[i].weights, &size);
    key = mix(key, (gint64[]){header->shapes[i].across, header->shapes[i].down}, 2);
    for (gsize k = 0; k < PROBES; k++)
      key = mix(key, &(gint64){weights[size / sizeof *weights * k / PROBES]}, 1);
  }
  return key;
}

void gst_cl_descriptors_attach(const gfloat *descriptors, guint64 key, GstBuffer *writable) {
  g_autoptr(GBytes) bytes = g_bytes_new(descriptors, sizeof(GstClDescriptors));
  GstCustomMeta *meta = (GstCustomMeta *)gst_buffer_add_meta(writable, meta_info(), NULL);
  gst_structure_set(gst_custom_meta_get_structure(meta), "key", G_TYPE_UINT64, key, "descriptors",
                    G_TYPE_BYTES, bytes, NULL);
}

const gfloat *gst_cl_descriptors_find(GstBuffer *buffer, guint64 key) {
  gpointer state = NULL;
  for (GstMeta *meta;
       (meta = gst_buffer_iterate_meta_filtered(buffer, &state, meta_info()->api));) {
    const GstStructure *fields = gst_custom_meta_get_structure((GstCustomMeta *)meta);
    guint64 own;
    if (gst_structure_get_uint64(fields, "key", &own) && own == key)
      return g_bytes_get_data(g_value_get_boxed(gst_structure_get_value(fields, "descriptors")),
                              NULL);
  }
  return NULL;
}
