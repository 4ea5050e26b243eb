/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The file that a learned reference is saved in. docs/clabsdiff.md describes the format. */
#pragma once

#include <gst/gst.h>

#define GST_CL_MAX_LEARNED_FRAMES 65535

typedef struct {
  gint width, height, bits, frames;
  gconstpointer sums; /* a guint64 sum of squares for each pixel, then a guint32 sum for each */
} GstClLearned;

static inline gsize gst_cl_learned_bytes(gint width, gint height) {
  return (sizeof(guint64) + sizeof(guint32)) * width * height;
}

/* Whether the file begins as ours do. */
gboolean gst_cl_learned_is_file(GBytes *bytes);

/* Checks all of the file. `learned` then points into `bytes`. `path` is for messages. */
gboolean gst_cl_learned_parse(GBytes *bytes, const gchar *path, GstClLearned *learned,
                              GError **error);

/* If this fails, or the power does, an older file at `path` stays whole. */
gboolean gst_cl_learned_save(const GstClLearned *learned, const gchar *path, GError **error);
