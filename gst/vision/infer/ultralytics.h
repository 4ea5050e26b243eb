/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A classifier or a detector as Ultralytics exports it, with the preparation that it was trained
 * on. */
#pragma once

#include "vision/onnx/session.h"
#include "vision/resize/resize.h"

typedef enum {
  GST_CL_CLASSIFIER,       /* gives 1 x classes */
  GST_CL_DETECTOR,         /* 1 x (4 + classes) x candidates, with centres and sizes */
  GST_CL_FINISHED_DETECTOR /* 1 x detections x 6, with corners, confidence and class */
} GstClModelType;

typedef struct {
  GstClSession *session;
  GstClModelType type;
  gint width, height;
  GStrv names;
  guint classes;
  gdouble least_threshold; /* the model itself drops what is less confident */
} GstClUltralytics;

/* It runs the model once, and refuses one of any other kind. */
GstClUltralytics *gst_cl_ultralytics_new(const gchar *path, gboolean may_use_gpu, GError **error);
void gst_cl_ultralytics_free(GstClUltralytics *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClUltralytics, gst_cl_ultralytics_free)

/* Reads the names in the property called `property`, with commas between them. Returns a flag for
 * each class, all set if `text` is NULL. */
gboolean *gst_cl_ultralytics_pick(const GstClUltralytics *self, const gchar *property,
                                  const gchar *text, GError **error);

/* How `area` becomes the model's input. */
GstClResize gst_cl_ultralytics_fit(const GstClUltralytics *self, GstVideoRectangle area);

/* Returns the output, and the number of its classes, candidates or detections. */
const gfloat *gst_cl_ultralytics_run(GstClUltralytics *self, gfloat *input, gsize *count,
                                     GError **error);
