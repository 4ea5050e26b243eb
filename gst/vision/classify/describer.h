/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a frame through the networks, for its global descriptors alone. */
#pragma once

#include "vision/classify/sharing.h"
#include "vision/novelty/duplicates.h"

/* Zeroed, it is empty. */
typedef struct {
  GstClTiler tilers[GST_CL_MAX_NETWORKS];
  GstClBuffer weights[GST_CL_MAX_NETWORKS];
  GstClPatches patches;
  GstClBuffer distances, descriptors, thumbnail;
} GstClDescriber;

/* `layout` has the networks and their grids. It may wait. */
void gst_cl_describer_prepare(GstClDescriber *self, const GstClMath *math,
                              const GstClTaught *layout);
void gst_cl_describer_release(GstClDescriber *self);

/* Returns where the GstClDescriptors will be. */
const gfloat *gst_cl_describer_run(GstClDescriber *self, const GstClMath *math,
                                   const GstClTaught *layout, const GstClCrop *roi);

/* After a run. Its colours are there once the queue has been waited for. */
GstClThumbnails gst_cl_describer_thumbnail(GstClDescriber *self, const GstClCrop *roi);
