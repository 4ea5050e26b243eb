/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/classify/describer.h"

void gst_cl_describer_prepare(GstClDescriber *self, const GstClMath *math,
                              const GstClTaught *layout) {
  gst_cl_describer_release(self);
  for (gint i = 0; i < layout->header.networks; i++)
    gst_cl_network_upload(&layout->networks[i], math, &self->weights[i]);
}

void gst_cl_describer_release(GstClDescriber *self) {
  for (gint i = 0; i < GST_CL_MAX_NETWORKS; i++) {
    gst_cl_tiler_release(&self->tilers[i]);
    gst_cl_buffer_release(&self->weights[i]);
  }
  gst_cl_patches_release(&self->patches);
  gst_cl_buffer_release(&self->distances);
  gst_cl_buffer_release(&self->descriptors);
  gst_cl_buffer_release(&self->thumbnail);
}

const gfloat *gst_cl_describer_run(GstClDescriber *self, const GstClMath *math,
                                   const GstClTaught *layout, const GstClCrop *roi) {
  /* Gathering writes a map too, which nobody reads. */
  gst_cl_buffer_reserve(roi->queue, &self->distances,
                        sizeof(gfloat) * gst_cl_geometry_map_size(&layout->header.geometry));
  gst_cl_buffer_reserve(roi->queue, &self->descriptors, sizeof(GstClDescriptors));
  for (gint i = 0; i < layout->header.networks; i++) {
    const GstClFrameResults results = {&self->distances, &self->descriptors, 0,
                                       i * GST_CL_MAX_DESCRIPTOR};
    GstClTiler *tiler = &self->tilers[i];
    gst_cl_tiler_prepare(tiler, math, layout, i);
    gst_cl_patches_reserve(&self->patches, math, tiler->chunk * tiler->patches);
    for (gint tile = 0; tile < tiler->tiles; tile += tiler->chunk) {
      gst_cl_extractor_run(&tiler->extractor, &self->weights[i],
                           gst_cl_tiler_show(tiler, roi, tile), &self->patches, 0);
      gst_cl_tiler_gather(tiler, tile, &self->patches, 0, &results);
    }
  }
  return gst_cl_queue_read(roi->queue, &self->descriptors, sizeof(GstClDescriptors));
}

GstClThumbnails gst_cl_describer_thumbnail(GstClDescriber *self, const GstClCrop *roi) {
  const GstClTiler *tiler = &self->tilers[0];
  const gsize size = sizeof(cl_float4) * tiler->patches;
  gst_cl_extractor_set_picture(&tiler->extractor, 0, roi);
  gst_cl_extractor_thumbnail(&tiler->extractor, 0,
                             gst_cl_buffer_reserve(roi->queue, &self->thumbnail, size), 0);
  return (GstClThumbnails){gst_cl_queue_read(roi->queue, &self->thumbnail, size), 1,
                           tiler->patches};
}
