/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a pattern from a picture file and its mask. */
#pragma once

#include "kernels/colour/params.h"
#include "vision/locate/pattern.h"

typedef struct {
  const gchar *path;
  const gchar *mask;          /* or NULL */
  const GstVideoInfo *stream; /* NULL while that is not known, to check the model only */
  gboolean grey_stream;
  GstClSelection selection; /* of one plane */
} GstClModelFile;

/* Adds to `warnings` what the user should know about the pictures. */
GstClPattern *gst_cl_pattern_load(const GstClModelFile *file, GPtrArray *warnings, GError **error);
