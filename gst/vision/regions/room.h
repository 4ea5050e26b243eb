/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether the inspected area has room for a region that the settings would call a detection. If
 * not, no frame can fail. */
#pragma once

#include "vision/regions/area.h"

/* The properties of the same names. */
typedef struct {
  gint min_width, merge_distance, min_area, max_area;
} GstClRegionSizes;

typedef struct {
  const guint32 *bits;
  gint width, height;
  gsize pixels;
  gint across, down; /* of a rectangle that is set throughout */

  /* The largest region, for the sizes that it was last needed for. */
  GstClRegionSizes measured;
  gsize largest;
} GstClRoom;

/* The room borrows `bits`, a bit plane of `format`'s size. */
void gst_cl_room_init(GstClRoom *self, const guint32 *bits, const GstClFormat *format);

/* Returns NULL if there is room, and else a sentence for the user, to be freed. */
gchar *gst_cl_room_lacks(GstClRoom *self, const GstClRegionSizes *sizes);
