/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether any frame could fail against a band. A pixel's map value is at most the distance from its
 * band to black or to white, so a wide band can make every frame acceptable. */
#pragma once

#include "vision/reference/reference.h"
#include "vision/regions/regions.h"

/* All that the answer depends on, but the area. */
typedef struct {
  guint64 version;
  GstClRule rule;
  GstClRegionSizes sizes;
  gint padding;
} GstClHeadroomKey;

/* A zeroed one is ready. */
typedef struct {
  GstClBuffer planes;
  GstClHeadroomKey known; /* zero it when the area changes */
  gboolean has_room;      /* for that key */
} GstClHeadroom;

/* From a frame's enqueuing to its collection. Zeroed, it says that there is room. */
typedef struct {
  GstClHeadroomKey key;
  const guint32 *planes; /* NULL if the answer was known */
  gboolean in_doubt;
} GstClHeadroomQuery;

/* It costs nothing for a band that cannot matter, or one that it has the answer for. `version` is
 * the reference's. */
GstClHeadroomQuery gst_cl_headroom_ask(GstClHeadroom *self, const GstClRegions *regions,
                                       const GstClRegionSizes *sizes, const GstClBand *band,
                                       guint64 version, const GstClBuffer *lights, GstClRule rule);

gboolean gst_cl_headroom_suffices(GstClHeadroom *self, const GstClRegions *regions,
                                  const GstClHeadroomQuery *query);

void gst_cl_headroom_clear(GstClHeadroom *self);
