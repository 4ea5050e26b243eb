/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures along a line, around a circle or across a straight edge. The device reads strands of
 * grey levels, a pixel apart. Only those come back. The host averages a band of them into a
 * profile, and finds its edges. */
#pragma once

#include "cl/launch.h"
#include "vision/locate/pose.h"
#include "vision/measure/straight.h"

typedef enum { GST_CL_SHAPE_LINE, GST_CL_SHAPE_CIRCLE, GST_CL_SHAPE_EDGE } GstClShapeKind;

typedef struct {
  GstClShapeKind kind;
  gdouble numbers[4]; /* x1, y1, x2, y2; or cx, cy, r */
  gint band;
  gdouble reach; /* to either side of a circle or an edge */
} GstClShape;

/* Which of a double edge's two steps is measured. */
typedef enum { GST_CL_CHAMFER_AUTO, GST_CL_CHAMFER_OUTER, GST_CL_CHAMFER_INNER } GstClChamfer;

/* Which edges count. */
typedef struct {
  gdouble contrast;
  gint sign; /* of their height, or 0 for both */
  GstClChamfer chamfer;
} GstClEdgeKind;

typedef struct {
  GstClShape shape;

  /* private */
  guint profiles, strands; /* strands in each profile */
  gint length;
  gdouble start; /* of a profile, from the line's first point, the circle's centre or the edge */
  GstClBuffer table, levels;
} GstClGauge;

/* Checks that the shape lies in the frame. It waits for the device. */
gboolean gst_cl_gauge_configure(GstClGauge *self, GstClQueue *queue, const GstClFormat *format,
                                const GstClShape *shape, GError **error);
void gst_cl_gauge_clear(GstClGauge *self);

/* Returns where the strands' levels will be, for one of the calls below. */
const gfloat *gst_cl_gauge_enqueue(GstClGauge *self, GstClQueue *queue, const GstClFrame *in);

/* An array of GstClEdge, whose positions are distances from the line's first point. A double
 * edge is listed once. */
GArray *gst_cl_gauge_find_edges(const GstClGauge *self, const gfloat *levels, GstClEdgeKind kind);

/* In the frame's coordinates. Of a ring's two sides, it is the one nearer to the shape. */
gboolean gst_cl_gauge_find_circle(const GstClGauge *self, const gfloat *levels, GstClEdgeKind kind,
                                  GstClCircle *circle);

/* `pose` gets its middle and its direction, in the frame. Of a bar's two sides, it is the one
 * nearer to the shape. */
gboolean gst_cl_gauge_find_straight_edge(const GstClGauge *self, const gfloat *levels,
                                         GstClEdgeKind kind, GstClStraightEdge *edge,
                                         GstClPose *pose);
