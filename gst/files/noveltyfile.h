/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The file in which clnovelty keeps what it was taught: the header, the arrays of GstClTaught in
 * their order, and a SHA-256 of all that. Numbers are little-endian, and the same on any device. */
#pragma once

#include "kernels/novelty/parameters.h"
#include "nn/network.h"

#define GST_CL_MAX_BANK 4096
#define GST_CL_MAX_GISTS 128

/* How frames were shown to the network. */
typedef struct {
  gint32 frame_width, frame_height;
  gint32 left, top, width, height; /* the roi */
  gint32 across, down;             /* places: even numbers */
  gint32 planes;                   /* 1 or 3 */
  gint32 channel, color;           /* the properties' values */
} GstClSight;

typedef struct {
  gchar magic[8];
  guint32 version;
  GstClSight sight;
  gint32 bank_rows, gists;
  gint32 frames;
  gint32 still; /* the frames were nearly identical */
  gfloat limit, gist_limit;
} GstClTaughtHeader;

typedef struct {
  GstClTaughtHeader header;
  const gfloat *network;  /* its weights */
  const gfloat *bank;     /* GST_CL_FEATURES for each row */
  const gfloat *gists;    /* GST_CL_COARSE for each */
  const gfloat *coverage; /* for each place, the share of it that the mask leaves */
} GstClTaught;

static inline const GstClArchitecture *gst_cl_taught_architecture(void) {
  return gst_cl_architecture_find("resnet-18");
}

static inline gint gst_cl_sight_places(const GstClSight *sight) {
  return sight->across * sight->down;
}

/* The file's contents. The magic and the version need not be set. */
GBytes *gst_cl_taught_serialize(const GstClTaught *taught);

/* `taught` points into `bytes`. */
gboolean gst_cl_taught_parse(GBytes *bytes, const gchar *path, GstClTaught *taught, GError **error);

/* Reads and parses. Returns what `taught` points into. */
GBytes *gst_cl_taught_load(const gchar *path, GstClTaught *taught, GError **error);
