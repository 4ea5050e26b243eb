/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clclassify knows: how it is learned, in classes.c, and stored, in file.c. */
#pragma once

#include "files/noveltyfile.h"
#include "vision/classify/ridge.h"

#define GST_CL_UNKNOWN_CLASS "unknown"
#define GST_CL_CLASS_NAME_BYTES 64

gboolean gst_cl_is_class_name(const gchar *name);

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

/* Saves a classifier that has just been fitted, with the names and networks of `self`. */
gboolean gst_cl_classes_save(const GstClClasses *self, const gfloat *ridge, gsize floats,
                             const gchar *path, GError **error);

/* These fill an empty `self`, or leave it empty. */
gboolean gst_cl_classes_parse(GstClClasses *self, GBytes *file, const gchar *path, GError **error);
gboolean gst_cl_classes_load(GstClClasses *self, const gchar *path, GError **error);
void gst_cl_classes_clear(GstClClasses *self);

/* As gst_cl_ridge_classify(). */
gint gst_cl_classes_judge(const GstClClasses *self, const gfloat *descriptors, gdouble *scores,
                          gdouble *distance);
