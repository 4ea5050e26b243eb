/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The file in which clnovelty keeps what it was taught: a header, the arrays of each network, the
 * coverage, and a SHA-256 of all that. Numbers are little-endian, and the same on any device. */
#pragma once

#include "kernels/novelty/parameters.h"
#include "nn/network.h"

/* As it is taught, and with later examples. */
#define GST_CL_MAX_BANK 4096
#define GST_CL_MAX_DESCRIPTORS 128
#define GST_CL_MAX_UPDATED_BANK 16384
#define GST_CL_MAX_UPDATED_DESCRIPTORS 1024
#define GST_CL_MAX_DEFECTS 8192
#define GST_CL_MIN_TILE_SIDE 64
#define GST_CL_MAX_TILE_SIDE 1024

/* Which part of which frames is inspected. The anomaly map divides the roi into a grid of cells,
 * none larger than a network's patch. */
typedef struct {
  gint32 frame_width, frame_height;
  gint32 left, top, width, height; /* the roi */
  gint32 across, down;             /* the map's size */
  gint32 planes;                   /* 1 or 3 */
  gint32 channel, color;           /* the properties' values */
} GstClGeometry;

typedef struct {
  gchar architecture[32];
  gint32 across, down; /* patches of a tile */
  gint32 bank_rows, defect_rows;
} GstClTaughtShape;

/* Of format 2. That of format 1 is converted to it. */
typedef struct {
  gchar magic[8];
  guint32 version;
  GstClGeometry geometry;
  gint32 tile; /* its side in pixels, or 0 */
  gint32 networks, descriptors;
  gint32 frames;
  gint32 still;      /* the frames were nearly identical */
  gint32 colourless; /* they had three planes, which were equal */
  GstClTaughtShape shapes[GST_CL_MAX_NETWORKS];
  GstClLimits limits;
} GstClTaughtHeader;

/* Zeroed, it is empty. */
typedef struct {
  GstClTaughtHeader header;
  gfloat limit, global_limit; /* format 1 has these in place of the header's */
  GstClNetwork networks[GST_CL_MAX_NETWORKS];
  const gfloat *banks[GST_CL_MAX_NETWORKS];   /* GST_CL_FEATURES for each row */
  const gfloat *defects[GST_CL_MAX_NETWORKS]; /* likewise: patches of bad examples */
  const gfloat *descriptors[GST_CL_MAX_NETWORKS];
  const gfloat *coverage; /* for each cell, the share of it that the mask leaves */
  GBytes *file;           /* that all these point into, once there is one */
} GstClTaught;

static inline gint gst_cl_geometry_map_size(const GstClGeometry *geometry) {
  return geometry->across * geometry->down;
}

/* The floats in one of a network's descriptors. Format 1 has only the max-pooled half. */
static inline gint gst_cl_taught_descriptor_floats(const GstClTaught *taught, gint network) {
  return taught->networks[network].architecture->deep_features *
         (taught->header.version > 1 ? 2 : 1);
}

/* Makes `taught`, with its file, from `draft`, whose magic and version need not be set. */
gboolean gst_cl_taught_serialize(const GstClTaught *draft, GstClTaught *taught, GError **error);

/* These fill an empty `taught`, or leave it empty. */
gboolean gst_cl_taught_parse(GBytes *bytes, const gchar *path, GstClTaught *taught, GError **error);
gboolean gst_cl_taught_load(const gchar *path, GstClTaught *taught, GError **error);

GstClTaught gst_cl_taught_ref(const GstClTaught *taught);
void gst_cl_taught_clear(GstClTaught *taught);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstClTaught, gst_cl_taught_clear)
