/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/rectify/scale.h"

#include "results/fields.h"
#include "results/plainmeta.h"

static GstClPlainMeta scale_meta = {"GstClScaleMeta"};

void gst_cl_scale_attach(const GstClScale *scale, GstBuffer *writable) {
  gst_structure_set(gst_cl_plain_meta_ensure(&scale_meta, writable), "mm-per-pixel", G_TYPE_DOUBLE,
                    scale->mm_per_pixel, "width", G_TYPE_INT, scale->width, "height", G_TYPE_INT,
                    scale->height, "first-result", G_TYPE_UINT, scale->first_result, "shrinking",
                    G_TYPE_DOUBLE, scale->shrinking, NULL);
}

GstClScale gst_cl_scale_of(GstBuffer *buffer) {
  const GstStructure *fields = gst_cl_plain_meta_find(&scale_meta, buffer);
  GstClScale scale = {.shrinking = 1};
  if (fields)
    gst_structure_get(fields, "mm-per-pixel", G_TYPE_DOUBLE, &scale.mm_per_pixel, "width",
                      G_TYPE_INT, &scale.width, "height", G_TYPE_INT, &scale.height, "first-result",
                      G_TYPE_UINT, &scale.first_result, "shrinking", G_TYPE_DOUBLE,
                      &scale.shrinking, NULL);
  return scale;
}

gdouble gst_cl_scale_for(GstBuffer *buffer, gdouble given, GstClResult *result) {
  const GstClScale scale = gst_cl_scale_of(buffer);
  if (given > 0)
    return given * scale.shrinking;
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
