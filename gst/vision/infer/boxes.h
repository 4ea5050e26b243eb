/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a YOLO detector's output into detections. */
#pragma once

#include "vision/infer/ultralytics.h"

typedef struct {
  gdouble left, top, right, bottom; /* pixel 0 reaches from 0 to 1 */
  gfloat confidence;
  guint class_id;
} GstClYoloBox;

typedef struct {
  gdouble threshold, overlap;
  const gboolean *classes;
} GstClYoloWanted;

/* The boxes, best first, in the frame that `resize` was applied to. NULL if the output makes no
 * sense. */
GArray *gst_cl_yolo_boxes(const GstClUltralytics *model, const gfloat *output, gsize count,
                          const GstClYoloWanted *wanted, const GstClResize *resize);
