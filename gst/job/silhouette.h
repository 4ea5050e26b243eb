/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the things that stand out from a background, in a picture that was shrunk for it. */
#pragma once

#include "job/grey.h"

typedef struct {
  gint factor; /* by which the picture was shrunk */
  gint width, height;
  guint16 *differences; /* from the background */
  gint threshold;       /* above which a difference is a thing */
  gint firm;            /* and above which it is no soft shadow */
  guint8 *pixels;       /* 1 in the largest thing that the picture's edge does not cut */
  gint area;            /* of that; 0 if there is none */
} GstClSilhouette;

/* Without a `background`, it is a slope through the picture's edges. With a `threshold` of 0, one
 * is chosen. */
GstClSilhouette *gst_cl_silhouette_new(const GstClGrey *picture, const GstClGrey *background,
                                       gint threshold);
void gst_cl_silhouette_free(GstClSilhouette *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClSilhouette, gst_cl_silhouette_free)

/* A rectangle in the picture's own pixels, turned by `angle` radians. */
typedef struct {
  gdouble x, y, width, height, angle;
} GstClTurnedBox;

/* The smallest one around the thing, or an upright one that is nearly as small. */
GstClTurnedBox gst_cl_silhouette_box(const GstClSilhouette *self);

/* Whether the firm part of the thing is within about `reach` of a point; all in the picture's own
 * pixels. */
gboolean gst_cl_silhouette_is_near(const GstClSilhouette *self, gdouble x, gdouble y, gint reach);
