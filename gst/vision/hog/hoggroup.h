/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the many windows that hit an object into one detection. */
#pragma once

#include "vision/hog/hogscan.h"

#define GST_CL_HOG_OVERLAP 0.4 /* by default */

/* No more hits than this are grouped, which bounds the time that it takes. */
#define GST_CL_HOG_MAX_GROUPED 16384

typedef struct {
  GstVideoRectangle box;
  gfloat score; /* of its best hit */
  guint hits;
} GstClHogGroup;

/* Returns GstClHogGroups in the order of `hits`, which is best first and above `threshold`. No two
 * of their boxes have an intersection over union above `overlap`, and none lies inside another. */
GArray *gst_cl_hog_group(const GArray *hits, gfloat threshold, gdouble overlap, guint min_hits);
