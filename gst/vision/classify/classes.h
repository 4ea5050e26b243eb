/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clclassify knows, and its file: a header, the classes' names, the floats of ridge.h, each
 * network's weights, and a SHA-256 of all that. Numbers are little-endian. */
#pragma once

#include "files/noveltyfile.h"
#include "vision/classify/ridge.h"

#define GST_CL_UNKNOWN_CLASS "unknown"

/* Zeroed, it is empty. */
typedef struct {
  GstClTaught layout; /* the networks and their grids; it has no banks, and no file */
  gint size;
  GPtrArray *names;
  gfloat *ridge; /* NULL while it learns */

  /* While it learns. */
  GArray *examples, *labels;
} GstClClasses;

/* `network` is the property. */
gboolean gst_cl_classes_begin(GstClClasses *self, const gchar *network, GError **error);

/* For the first frame that it learns. `geometry` has no cells. */
void gst_cl_classes_lay_out(GstClClasses *self, const GstClGeometry *geometry, gint size,
                            gint tile);

/* `descriptors` are as sharing.h has them, here and below. */
gboolean gst_cl_classes_add(GstClClasses *self, const gchar *name, const gfloat *descriptors,
                            GError **error);
gboolean gst_cl_classes_fit_and_save(GstClClasses *self, const gchar *path, GError **error);

gboolean gst_cl_classes_load(GstClClasses *self, const gchar *path, GError **error);
void gst_cl_classes_clear(GstClClasses *self);

/* As gst_cl_ridge_classify(). */
gint gst_cl_classes_judge(const GstClClasses *self, const gfloat *descriptors, gdouble *scores,
                          gdouble *distance);
