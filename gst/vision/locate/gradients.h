/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model on each level of a pyramid, blurred as the kernels blur a frame, with its gradients and
 * how much each of them is worth. Grey levels are shares of white. */
#pragma once

#include <glib.h>

#include "kernels/locate/search.h"

typedef struct {
  const gchar *name; /* for messages */
  gint width, height;
  gint white;
  const gfloat *grey;   /* from 0 to `white` */
  const guint8 *inside; /* 0 where a pixel is no part of the model */
  gboolean check_only;  /* its pattern gets only its size, which spares most of the time */
} GstClModel;

typedef struct {
  gfloat value, gx, gy;
  gfloat worth; /* 0 to 1: it is an edge, whatever surrounds the part */
  gfloat cover; /* 0 to 1: the share of its blur that lies in the model */
} GstClGradientPixel;

typedef struct {
  gint width, height;
  gdouble steepness; /* of a typical edge */
  gdouble worth;     /* of all pixels */
  GstClGradientPixel *pixels;
} GstClGradientLevel;

typedef struct {
  gdouble mean, deviation;
  gint count;
  GstClGradientLevel levels[GST_CL_LOCATE_LEVELS];
} GstClGradients;

void gst_cl_gradients_init(GstClGradients *self, const GstClModel *model);
void gst_cl_gradients_clear(GstClGradients *self);

/* Interpolated, but for the worth; all 0 outside. */
GstClGradientPixel gst_cl_gradients_at(const GstClGradientLevel *level, gdouble x, gdouble y);
