/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a frame through one network, a few tiles at a time, and puts their results together. */
#pragma once

#include "files/noveltyfile.h"
#include "nn/extractor.h"

/* Zeroed, it is empty. */
typedef struct {
  GstClExtractor extractor;
  GstClGathering gathering;
  gint tiles;   /* of a frame */
  gint patches; /* of a tile */
  gint chunk;   /* the most tiles that go through the network at once */
  gint top;     /* how many of the largest distances make the frame's patch distance */
} GstClTiler;

/* Where a frame's results are put together. Offsets count floats. */
typedef struct {
  const GstClBuffer *distances, *descriptors;
  gint first_distance, first_descriptor;
} GstClFrameResults;

/* Costs nothing if it is prepared for the same already. */
void gst_cl_tiler_prepare(GstClTiler *self, const GstClMath *math, const GstClTaught *taught,
                          gint network);
void gst_cl_tiler_release(GstClTiler *self);

/* How many tiles the chunk that begins with tile `first` has. */
static inline gint gst_cl_tiler_count(const GstClTiler *self, gint first) {
  return MIN(self->chunk, self->tiles - first);
}

/* Gives the extractor that chunk's pictures, and returns how many. `roi` may have another size than
 * the taught one. */
gint gst_cl_tiler_show(const GstClTiler *self, const GstClCrop *roi, gint first);

/* Adds the chunk's distances to the frame's map, and its features to the frame's descriptor. */
void gst_cl_tiler_gather(const GstClTiler *self, gint first, const GstClPatches *patches, gint row,
                         const GstClFrameResults *results);
