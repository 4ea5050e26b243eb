/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A HOG model: a descriptor's geometry and a linear classifier over it. */
#pragma once

#include "files/hoggeometry.h"

#define GST_CL_HOG_MAX_FILE_BYTES (64 << 20)

typedef struct {
  GstClHogGeometry geometry;
  gfloat *weights; /* by block column, block row, cell column, cell row and bin */
  gfloat bias;
} GstClHogModel;

/* A model whose weights are all 0. */
GstClHogModel *gst_cl_hog_model_new(const GstClHogGeometry *geometry);
void gst_cl_hog_model_free(GstClHogModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClHogModel, gst_cl_hog_model_free)

/* Reads any of the formats. `assumed` supplies what a file does not say; `text[size]` is 0. */
GstClHogModel *gst_cl_hog_model_parse(const gchar *text, gsize size, const gchar *path,
                                      const GstClHogGeometry *assumed, GError **error);
GstClHogModel *gst_cl_hog_model_load(const gchar *path, const GstClHogGeometry *assumed,
                                     GError **error);

/* The YAML that OpenCV's HOGDescriptor.load reads. */
gchar *gst_cl_hog_model_to_yaml(const GstClHogModel *model);
