/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the sums in a region's record say about its position and its shape. */
#pragma once

#include <glib.h>

#include "kernels/regions/params.h"

/* Of the rectangle that has the region's second moments. */
typedef struct {
  gdouble angle; /* of its length: degrees anticlockwise on screen, over -90 and up to 90 */
  gdouble length, breadth;
} GstClRegionAxes;

/* `sum` is REGION_SUM_X or REGION_SUM_Y. */
gdouble gst_cl_region_mean(const guint32 *record, gint sum);

/* For a record of REGION_SHAPE_WORDS. */
GstClRegionAxes gst_cl_region_axes(const guint32 *record);
