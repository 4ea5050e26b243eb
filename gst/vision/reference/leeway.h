/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a band leaves any frame the room to fail. The region stage knows that for a map that can
 * be white anywhere; here the map can only reach from the band to black or white. */
#pragma once

#include "vision/reference/reference.h"
#include "vision/regions/regions.h"

/* All that the answer depends on, but the area. */
typedef struct {
  guint64 version;
  GstClRule rule;
  GstClRegionSizes sizes;
  gint padding;
} GstClLeewayKey;

/* A zeroed one is ready. */
typedef struct {
  GstClBuffer planes;
  GstClLeewayKey known; /* zero it when the area changes */
  gboolean has_room;    /* for that key */
} GstClLeeway;

/* From a frame's enqueuing to its collection. Zeroed, it says that there is room. */
typedef struct {
  GstClLeewayKey key;
  const guint32 *planes; /* NULL if the answer was known */
  gboolean in_doubt;
} GstClLeewayQuery;

/* It costs nothing for a band that cannot matter, or one that it has the answer for. `version` is
 * the reference's. */
GstClLeewayQuery gst_cl_leeway_ask(GstClLeeway *self, const GstClRegions *regions,
                                   const GstClRegionSizes *sizes, const GstClBand *band,
                                   guint64 version, const GstClBuffer *lights, GstClRule rule);

gboolean gst_cl_leeway_has_room(GstClLeeway *self, const GstClRegions *regions,
                                const GstClLeewayQuery *query);

void gst_cl_leeway_clear(GstClLeeway *self);
