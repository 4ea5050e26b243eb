/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/tiler.h"

#include <math.h>

#include "vision/novelty/geometry.h"

#define GROUP 128
/* A GPU is faster with several tiles at once. */
#define GPU_CHUNK 4
/* Of a tile's patches. In a large picture, a small defect must still be enough. */
#define TOP_SHARE 0.003
#define MAX_TOP 4 /* that rating.cl keeps */

void gst_cl_tiler_prepare(GstClTiler *self, const GstClMath *math, const GstClTaught *taught,
                          gint network) {
  GstClTileAxis x, y;
  gst_cl_taught_get_tiles(taught, network, &x, &y);
  self->gathering =
      (GstClGathering){x, y, .deep = taught->networks[network].architecture->deep_features};
  self->tiles = x.count * y.count;
  self->patches = x.patches * y.patches;
  self->chunk = math->queue->tiling.serial ? 1 : MIN(self->tiles, GPU_CHUNK);
  self->top = (gint)CLAMP(lround(TOP_SHARE * self->patches), 1, MAX_TOP);
  gst_cl_extractor_prepare(&self->extractor, math, &taught->networks[network], x.patches, y.patches,
                           self->chunk);
}

void gst_cl_tiler_release(GstClTiler *self) {
  gst_cl_extractor_release(&self->extractor);
}

/* Narrows a side of the roi down to one tile. */
static void cut(GstClTileAxis axis, gint index, gint *start, gint *length) {
  const gint taught = GST_CL_TILE_START(axis, index);
  const gint first = taught * *length / axis.length;
  *start += first;
  *length = MAX((taught + axis.side) * *length / axis.length - first, 1);
}

gint gst_cl_tiler_show(const GstClTiler *self, const GstClCrop *roi, gint first) {
  const GstClGathering *g = &self->gathering;
  const gint count = gst_cl_tiler_count(self, first);
  for (gint i = 0; i < count; i++) {
    GstClCrop tile = *roi;
    cut(g->x, (first + i) % g->x.count, &tile.left, &tile.width);
    cut(g->y, (first + i) / g->x.count, &tile.top, &tile.height);
    gst_cl_extractor_set_picture(&self->extractor, i, &tile);
  }
  return count;
}

void gst_cl_tiler_gather(const GstClTiler *self, gint first, const GstClPatches *patches, gint row,
                         const GstClFrameResults *results) {
  const GstClMath *math = &self->extractor.graph.math;
  const gint span = math->queue->tiling.span;
  GstClGathering gathering = self->gathering;
  gathering.first_tile = first;
  gathering.tiles = gst_cl_tiler_count(self, first);
  gathering.first_row = row;
  gathering.descriptor = results->first_descriptor;
  gathering.distances = results->first_distance;
  gst_cl_launch(gst_cl_math_program(math, "novelty/rating.cl", NULL), "gather",
                gst_cl_groups(gathering.deep / span, 1, GROUP), GST_CL_BUFFER(&patches->features),
                GST_CL_BUFFER(&patches->nearest), GST_CL_STRUCT(&gathering),
                GST_CL_BUFFER(results->distances), GST_CL_BUFFER(results->descriptors),
                GST_CL_LOCAL(2 * sizeof(gfloat) * span * GROUP));
}
