/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/hoggeometry.h"

#include "files/hogfile.h"

#include "files/wholefile.h"

GstClHogGeometry gst_cl_hog_geometry_default(void) {
  return (GstClHogGeometry){.window = {64, 128},
                            .block = {16, 16},
                            .block_stride = {8, 8},
                            .cell = {8, 8},
                            .bins = 9,
                            .clip = 0.2,
                            .gamma = TRUE};
}

static gboolean check_sides(const gchar *name, GstClPair size, GError **error) {
  return (MIN(size.x, size.y) >= 1 && MAX(size.x, size.y) <= GST_CL_HOG_MAX_SIDE) ||
         gst_cl_refuse_file(error, "has a %s of %dx%d, but sides must be from 1 to %d.", name,
                            size.x, size.y, GST_CL_HOG_MAX_SIDE);
}

static gboolean check_limit(gsize count, const gchar *what, gsize limit, GError **error) {
  return count <= limit ||
         gst_cl_refuse_file(error, "has %zu %s, but the limit is %zu.", count, what, limit);
}

gboolean gst_cl_hog_geometry_check(const GstClHogGeometry *g, GError **error) {
  if (!check_sides("window", g->window, error) || !check_sides("block", g->block, error) ||
      !check_sides("block stride", g->block_stride, error) || !check_sides("cell", g->cell, error))
    return FALSE;
  if (g->bins < 1 || g->bins > GST_CL_HOG_MAX_BINS)
    return gst_cl_refuse_file(error, "has %d bins, but must have from 1 to %d.", g->bins,
                              GST_CL_HOG_MAX_BINS);
  if (g->clip <= 0)
    return gst_cl_refuse_file(error, "has an L2HysThreshold that is not above 0.");
  if (g->block.x % g->cell.x || g->block.y % g->cell.y)
    return gst_cl_refuse_file(error, "has %dx%d blocks, which %dx%d cells do not fill.", g->block.x,
                              g->block.y, g->cell.x, g->cell.y);

  const GstClPair rest = {g->window.x - g->block.x, g->window.y - g->block.y};
  if (rest.x < 0 || rest.y < 0 || rest.x % g->block_stride.x || rest.y % g->block_stride.y)
    return gst_cl_refuse_file(
        error, "has a %dx%d window, which %dx%d blocks at a stride of %dx%d do not fill.",
        g->window.x, g->window.y, g->block.x, g->block.y, g->block_stride.x, g->block_stride.y);

  return check_limit(gst_cl_hog_block_length(g), "values in a block", GST_CL_HOG_MAX_BLOCK_LENGTH,
                     error) &&
         check_limit(gst_cl_hog_length(g), "values in a window", GST_CL_HOG_MAX_LENGTH, error) &&
         check_limit(g->block.x * g->block.y / (g->block_stride.x * g->block_stride.y),
                     "blocks over each pixel", GST_CL_HOG_MAX_BLOCKS_A_PIXEL, error);
}
