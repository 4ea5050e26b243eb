/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An ONNX model that takes one picture as floats and gives one tensor of floats. */
#pragma once

#include "vision/onnx/runtime.h"

#define GST_CL_MAX_RANK 8

/* A side that the model leaves open is -1. */
typedef struct {
  gsize rank;
  gint64 sides[GST_CL_MAX_RANK];
} GstClTensorShape;

typedef struct {
  gchar *path;
  GstClTensorShape input;  /* 1 or -1, channels, height, width */
  GstClTensorShape output; /* of the first output */
  const gchar *provider;   /* "cuda" or "cpu" */

  /* private */
  const GstClOrt *ort;
  gpointer session, last_output;
  gchar *input_name, *output_name;
} GstClSession;

/* With `may_use_gpu` it runs on CUDA if ONNX Runtime has that provider and it works. */
GstClSession *gst_cl_session_new(const gchar *path, gboolean may_use_gpu, GError **error);
void gst_cl_session_free(GstClSession *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClSession, gst_cl_session_free)

/* NULL if the model has no such metadata. */
gchar *gst_cl_session_get_metadata(const GstClSession *self, const gchar *key);

/* Sets an error that names the file and its shapes, then gives the sentences. Returns FALSE. */
gboolean gst_cl_session_refuse(const GstClSession *self, GError **error, const gchar *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Returns the first output, which lasts until the next run. One that holds a NaN or an infinity is
 * an error. */
const gfloat *gst_cl_session_run(GstClSession *self, gfloat *picture, gint width, gint height,
                                 GstClTensorShape *shape, GError **error);
