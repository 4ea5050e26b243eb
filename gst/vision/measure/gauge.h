/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures along a line or around a circle. The device reads profiles of grey levels, each the mean
 * of a band of strands a pixel apart. Only those come back, and the host finds their edges. */
#pragma once

#include "cl/launch.h"
#include "vision/measure/circle.h"

typedef struct {
  gboolean round;
  gdouble numbers[4]; /* x1, y1, x2, y2; or cx, cy, r */
  gint band;
  gdouble reach; /* to either side of a circle */
} GstClShape;

/* Which edges count. */
typedef struct {
  gdouble contrast;
  gint sign; /* of their height, or 0 for both */
} GstClEdgeKind;

typedef struct {
  GstClShape shape;

  /* private */
  guint profiles, strands; /* strands in each profile */
  gint length;
  gdouble start; /* of a profile, from the line's first point or the circle's centre */
  GstClBuffer table, levels;
} GstClGauge;

/* Checks that the shape lies in the frame. It waits for the device. */
gboolean gst_cl_gauge_configure(GstClGauge *self, GstClQueue *queue, const GstClFormat *format,
                                const GstClShape *shape, GError **error);
void gst_cl_gauge_clear(GstClGauge *self);

/* Returns where the profiles will be. One of the two calls below then uses them up. */
gfloat *gst_cl_gauge_enqueue(GstClGauge *self, GstClQueue *queue, const GstClFrame *in);

/* An array of GstClEdge, whose places are distances from the line's first point. */
GArray *gst_cl_gauge_find_edges(const GstClGauge *self, gfloat *profiles, GstClEdgeKind kind);

/* In the frame's coordinates. Of a ring's two sides, it is the one nearer to the shape. */
gboolean gst_cl_gauge_find_circle(const GstClGauge *self, gfloat *profiles, GstClEdgeKind kind,
                                  GstClCircle *circle);
