/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The file that a learned reference is saved in. docs/clabsdiff.md describes the format. */
#pragma once

#include <gst/gst.h>

#define GST_CL_MAX_LEARNED_FRAMES 65535

/* What was learned of the frames. The values are in the file. */
typedef enum {
  GST_CL_LEARNED_LUMA,
  GST_CL_LEARNED_RED,
  GST_CL_LEARNED_GREEN,
  GST_CL_LEARNED_BLUE,
  GST_CL_LEARNED_DISTANCE,
  GST_CL_LEARNED_ALL,
} GstClLearnedChannel;

typedef struct {
  gint width, height, bits, frames;
  GstClLearnedChannel channel;
  guint color; /* 0xRRGGBB for the distance, else 0 */
  /* A guint64 sum of squares for each pixel of each plane, then a guint32 sum for each. */
  gconstpointer sums;
} GstClLearned;

static inline gint gst_cl_learned_planes(const GstClLearned *learned) {
  return learned->channel == GST_CL_LEARNED_ALL ? 3 : 1;
}

static inline gsize gst_cl_learned_bytes(gint width, gint height, gint planes) {
  return (sizeof(guint64) + sizeof(guint32)) * width * height * planes;
}

/* Whether the file begins as ours do. */
gboolean gst_cl_learned_is_file(GBytes *bytes);

/* Checks all of the file. `learned` then points into `bytes`. `path` is for messages. */
gboolean gst_cl_learned_parse(GBytes *bytes, const gchar *path, GstClLearned *learned,
                              GError **error);

/* If this fails, or the power does, an older file at `path` stays whole. */
gboolean gst_cl_learned_save(const GstClLearned *learned, const gchar *path, GError **error);
