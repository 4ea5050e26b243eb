/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the region detectors. It has the region stage and its properties, so that a detector
 * only launches the kernel that makes its map. */
#pragma once

#include "base/filter.h"
#include "vision/regions/regions.h"

typedef struct {
  GstClFilter parent;
  GstClRegionSettings settings;
  gboolean detect;
  gint crowded; /* for gst_cl_stage_finish() */
} GstClDetector;

typedef struct {
  GstClFilterClass parent;

  /* Launches a kernel with GST_CL_STAGE(stage) among its arguments. job->result may be NULL. */
  gboolean (*map)(GstClDetector *self, GstClJob *job, const GstClStage *stage, GError **error);
} GstClDetectorClass;

#define GST_TYPE_CL_DETECTOR (gst_cl_detector_get_type())
GType gst_cl_detector_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClDetector, gst_object_unref)

/* Sets the result's kind, and installs the two properties whose defaults differ by element. */
void gst_cl_detector_class_set_kind(GstClDetectorClass *klass, const gchar *kind, gint threshold,
                                    GstClPaint output);

/* "roi" and "mask", for any element that calls gst_cl_area_configure(). */
GParamSpec *gst_cl_roi_param(void);
GParamSpec *gst_cl_mask_param(void);

GParamSpec *gst_cl_label_param(void);
