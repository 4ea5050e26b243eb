/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/rectify/scale.h"

#include "results/fields.h"

#define META "GstClScaleMeta"

/* It has no tags, so that it survives a conversion. */
static gpointer register_meta(gpointer unused) {
  return (gpointer)gst_meta_register_custom(META, (const gchar *[]){NULL}, NULL, NULL, NULL);
}

static GstCustomMeta *find_meta(GstBuffer *buffer) {
  static GOnce once = G_ONCE_INIT;
  const GstMetaInfo *info = g_once(&once, register_meta, NULL);
  return (GstCustomMeta *)gst_buffer_get_meta(buffer, info->api);
}

void gst_cl_scale_attach(const GstClScale *scale, GstBuffer *writable) {
  GstCustomMeta *meta = find_meta(writable);
  gst_structure_set(
      gst_custom_meta_get_structure(meta ? meta : gst_buffer_add_custom_meta(writable, META)),
      "mm-per-pixel", G_TYPE_DOUBLE, scale->mm_per_pixel, "width", G_TYPE_INT, scale->width,
      "height", G_TYPE_INT, scale->height, "first-result", G_TYPE_UINT, scale->first_result, NULL);
}

GstClScale gst_cl_scale_of(GstBuffer *buffer) {
  GstCustomMeta *meta = find_meta(buffer);
  GstClScale scale = {0};
  if (meta)
    gst_structure_get(gst_custom_meta_get_structure(meta), "mm-per-pixel", G_TYPE_DOUBLE,
                      &scale.mm_per_pixel, "width", G_TYPE_INT, &scale.width, "height", G_TYPE_INT,
                      &scale.height, "first-result", G_TYPE_UINT, &scale.first_result, NULL);
  return scale;
}

gdouble gst_cl_scale_for(GstBuffer *buffer, GstClResult *result) {
  const GstClScale scale = gst_cl_scale_of(buffer);
  const gdouble width = GST_CL_NUMBER_OF(result->fields, "width");
  const gdouble height = GST_CL_NUMBER_OF(result->fields, "height");
  if (scale.mm_per_pixel > 0 && (width != scale.width || height != scale.height))
    gst_cl_result_blind(result,
                        "The frame was rectified at %dx%d and is now %.0fx%.0f, so the length of a "
                        "pixel is not known. Measure before scaling or cropping.",
                        scale.width, scale.height, width, height);
  return scale.mm_per_pixel;
}

gdouble gst_cl_result_set_unit(GstClResult *result, gdouble mm_per_pixel) {
  gst_structure_set(result->fields, "unit", G_TYPE_STRING, mm_per_pixel > 0 ? "mm" : "px", NULL);
  if (mm_per_pixel <= 0)
    return 1;
  gst_structure_set(result->fields, "mm-per-pixel", G_TYPE_DOUBLE, mm_per_pixel, NULL);
  return mm_per_pixel;
}

void gst_cl_result_set_numbers(GstClResult *result, const gchar *field, const gdouble *numbers,
                               guint count) {
  GValue list = G_VALUE_INIT;
  gst_value_array_init(&list, count);
  for (guint i = 0; i < count; i++) {
    GValue number = G_VALUE_INIT;
    g_value_set_double(g_value_init(&number, G_TYPE_DOUBLE), numbers[i]);
    gst_value_array_append_and_take_value(&list, &number);
  }
  gst_structure_take_value(result->fields, field, &list);
}
