/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/heat.h"

#include "results/plainmeta.h"

static GstClPlainMeta heat_meta = {"GstClHeatMeta"};

static gsize size_of(gint across, gint down) {
  return sizeof(GstClHeat) + sizeof(gfloat) * across * down;
}

GstClHeat *gst_cl_heat_new(GstVideoRectangle area, gint across, gint down) {
  GstClHeat *heat = g_malloc0(size_of(across, down));
  *heat = (GstClHeat){area, across, down};
  return heat;
}

void gst_cl_heat_attach(GstClHeat *heat, const GstStructure *result, GstBuffer *buffer) {
  g_autoptr(GBytes) bytes = g_bytes_new_take(heat, size_of(heat->across, heat->down));
  GstCustomMeta *meta =
      (GstCustomMeta *)gst_buffer_add_meta(buffer, gst_cl_plain_meta_get_info(&heat_meta), NULL);
  gst_structure_set(gst_custom_meta_get_structure(meta), "element", G_TYPE_STRING,
                    gst_structure_get_string(result, "element"), "heat", G_TYPE_BYTES, bytes, NULL);
}

const GstClHeat *gst_cl_heat_find(const GstStructure *result, GstBuffer *buffer) {
  const gchar *element = gst_structure_get_string(result, "element");
  gpointer state = NULL;
  GstMeta *meta;
  while ((meta = gst_buffer_iterate_meta_filtered(buffer, &state,
                                                  gst_cl_plain_meta_get_info(&heat_meta)->api))) {
    const GstStructure *fields = gst_custom_meta_get_structure((GstCustomMeta *)meta);
    if (g_strcmp0(gst_structure_get_string(fields, "element"), element) == 0)
      return g_bytes_get_data(g_value_get_boxed(gst_structure_get_value(fields, "heat")), NULL);
  }
  return NULL;
}
