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
  gint output_was_set; /* atomic */
  GstClRegions regions;
} GstClDetector;

typedef gboolean (*GstClMapFunc)(GstClDetector *self, GstClTask *task, const GstClStage *stage,
                                 GError **error);

/* A subclass that has its own configure(), collect(), release() or check() chains up. */
typedef struct {
  GstClFilterClass parent;

  /* The depth of the map, if it is not the frame's. Its kernel is then built with -DMAP_BITS. */
  gint map_bits;

  /* Launches a kernel with GST_CL_STAGE(stage) among its arguments. task->result may be NULL. */
  GstClMapFunc map;

  /* Optional. Takes its place for the blank frames: see the filter's warm_up(). */
  GstClMapFunc warm_up_map;

  /* Optional. No frame can give a higher map value with the present settings; the default is white.
   * If that is too low for a detection, results are blind. */
  gint (*highest)(GstClDetector *self);
} GstClDetectorClass;

#define GST_TYPE_CL_DETECTOR (gst_cl_detector_get_type())
GType gst_cl_detector_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClDetector, gst_object_unref)

/* Sets the result's kind, and installs the two properties whose defaults differ by element, and
 * "channel" unless the class has added that already. */
void gst_cl_detector_class_set_kind(GstClDetectorClass *klass, const gchar *kind, gint threshold,
                                    GstClPaint output);

/* "roi" and "mask", for any element that calls gst_cl_area_load(). */
GParamSpec *gst_cl_roi_param(void);
GParamSpec *gst_cl_mask_param(void);

/* Posts what gst_cl_area_load() had to say about the mask file, if anything. */
void gst_cl_warn_about_mask(gpointer element, const GstClArea *area);

GParamSpec *gst_cl_label_param(void);
