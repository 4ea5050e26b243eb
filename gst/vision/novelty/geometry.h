/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a stream's frames are shown to the networks, and whether a model was taught that way. */
#pragma once

#include "files/noveltyfile.h"
#include "kernels/colour/params.h"
#include "vision/regions/area.h"

/* The area's roi. It has no cells yet. */
GstClGeometry gst_cl_geometry_of(const GstClFormat *format, GstClSelection selection,
                                 const GstClArea *area);

/* Chooses the shapes of the networks' tiles and the map's cells, given the header's roi and `tile`.
 * Without tiles, the roi is scaled as the property "size" says. */
void gst_cl_taught_lay_out(GstClTaught *taught, gint size);

/* Fills in how a network's tiles lie in the taught roi. */
void gst_cl_taught_get_tiles(const GstClTaught *taught, gint network, GstClTileAxis *x,
                             GstClTileAxis *y);

/* For each cell, the share of its pixels that are in the area. Free with g_free(). */
gfloat *gst_cl_geometry_coverage(const GstClGeometry *geometry, const GstClArea *area);

/* Gives a stream's geometry the taught cells and colours. Fails with a bad setting if the model
 * cannot judge that stream. If it can, but the user should know of a difference, `remark` is set.
 */
gboolean gst_cl_geometry_fit(GstClGeometry *geometry, const GstClArea *area,
                             const GstClTaught *taught, gchar **remark, GError **error);
