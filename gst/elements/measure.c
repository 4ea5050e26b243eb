/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clmeasure
 *
 * Measures a width along a line, the diameter of a circle, or the position of a straight edge, to a
 * fraction of a pixel. A frame fails if the edge is not there.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clmeasure circle=320,240,50 expect=diameter=99..101 ! clreport \
 *     ! fakesink
 * ]|
 */
#include <math.h>

#include "base/filter.h"
#include "base/numbers.h"
#include "results/fields.h"
#include "vision/measure/gauge.h"
#include "vision/rectify/scale.h"

#define SHORTEST_EDGE 12
#define TOO_THIN "too thin to measure at this magnification and focus"

enum { POLARITY_BOTH, POLARITY_DARK, POLARITY_BRIGHT };

G_DECLARE_FINAL_TYPE(GstClMeasure, gst_cl_measure, GST, CL_MEASURE, GstClFilter)

struct _GstClMeasure {
  GstClFilter parent;
  gchar *line, *circle, *edge;
  gint band, polarity, chamfer;
  gdouble reach, contrast, mm_per_pixel;

  GstClGauge gauge;
};

G_DEFINE_TYPE(GstClMeasure, gst_cl_measure, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE(clmeasure, "clmeasure", GST_RANK_NONE, gst_cl_measure_get_type())

G_DEFINE_ENUM_TYPE(GstClMeasurePolarity, gst_cl_measure_polarity,
                   {POLARITY_BOTH, "Edges of either kind", "both"},
                   {POLARITY_DARK, "Where it gets darker, along the line or outwards", "dark"},
                   {POLARITY_BRIGHT, "Where it gets brighter, along the line or outwards",
                    "bright"})

G_DEFINE_ENUM_TYPE(GstClMeasureChamfer, gst_cl_measure_chamfer,
                   {GST_CL_CHAMFER_AUTO, "The outer; of a circle that is dark inside, the nearer",
                    "auto"},
                   {GST_CL_CHAMFER_OUTER, "The outer, as for a shaft or a plate", "outer"},
                   {GST_CL_CHAMFER_INNER, "The inner, as for a bore or a slot", "inner"})

static gboolean read_shape(const GstClMeasure *self, GstClShape *shape, GError **error) {
  *shape = (GstClShape){self->circle ? GST_CL_SHAPE_CIRCLE
                        : self->edge ? GST_CL_SHAPE_EDGE
                                     : GST_CL_SHAPE_LINE,
                        .band = self->band, .reach = self->reach};
  gdouble *n = shape->numbers;
  if (!self->line + !self->circle + !self->edge != 2)
    return gst_cl_bad_setting(
        error, "Set either line=x1,y1,x2,y2, circle=cx,cy,r or edge=x1,y1,x2,y2. For several "
               "measurements, use a clmeasure for each.");
  if (self->line &&
      (!gst_cl_parse_numbers(self->line, n, 4) || hypot(n[2] - n[0], n[3] - n[1]) < 1))
    return gst_cl_bad_setting(
        error, "The line is \"%s\". Use \"x1,y1,x2,y2\": two points, at least a pixel apart.",
        self->line);
  if (self->circle && (!gst_cl_parse_numbers(self->circle, n, 3) || n[2] < 2))
    return gst_cl_bad_setting(
        error, "The circle is \"%s\". Use \"cx,cy,r\": a centre, and a radius of at least 2.",
        self->circle);
  if (self->edge &&
      (!gst_cl_parse_numbers(self->edge, n, 4) || hypot(n[2] - n[0], n[3] - n[1]) < SHORTEST_EDGE))
    return gst_cl_bad_setting(
        error, "The edge is \"%s\". Use \"x1,y1,x2,y2\": two points, at least %d pixels apart.",
        self->edge, SHORTEST_EDGE);
  return TRUE;
}

static gboolean check(GstClTransform *base, GError **error) {
  return GST_CL_TRANSFORM_CLASS(gst_cl_measure_parent_class)->check(base, error) &&
         read_shape(GST_CL_MEASURE(base), &(GstClShape){0}, error);
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClMeasure *self = GST_CL_MEASURE(filter);
  GstClShape shape;
  return read_shape(self, &shape, error) &&
         gst_cl_gauge_configure(&self->gauge, filter->queue, &filter->format, &shape, error);
}

static void release(GstClFilter *filter) {
  gst_cl_gauge_clear(&GST_CL_MEASURE(filter)->gauge);
}

static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  *(const gfloat **)task->notes =
      gst_cl_gauge_enqueue(&GST_CL_MEASURE(filter)->gauge, task->queue, task->in);
  return TRUE;
}

static void report_line(const GstClMeasure *self, const gfloat *levels, GstClEdgeKind kind,
                        gdouble unit, GstClResult *result) {
  g_autoptr(GArray) edges = gst_cl_gauge_find_edges(&self->gauge, levels, kind);
  g_autofree gdouble *positions = g_new(gdouble, edges->len);
  for (guint i = 0; i < edges->len; i++)
    positions[i] = unit * g_array_index(edges, GstClEdge, i).position;
  gst_cl_fields_set_numbers(result->fields, "line", self->gauge.shape.numbers, 4);
  gst_cl_fields_set_numbers(result->fields, "edges", positions, edges->len);
  gst_structure_set(result->fields, "edge-count", G_TYPE_INT, edges->len, NULL);
  if (edges->len == 0)
    gst_cl_result_break(result, "no edge on the line");
  if (edges->len < 2)
    return;

  const gboolean counted = gst_cl_analyser_expects(self, "edge-count");
  const gboolean judged = gst_cl_analyser_expects(self, "distance");
  const GstClEdge *ends = &g_array_index(edges, GstClEdge, 0);
  if (edges->len > 2 && judged && !counted)
    gst_cl_result_break(result, "edge-count is %u, expected 2 for a distance", edges->len);
  if (edges->len > 2 || !ends[0].too_thin || !ends[1].too_thin ||
      ends[0].height * ends[1].height > 0)
    gst_structure_set(result->fields, "distance", G_TYPE_DOUBLE,
                      positions[edges->len - 1] - positions[0], NULL);
  else if (judged || !counted)
    gst_cl_result_break(result, "what crosses the line is " TOO_THIN);
}

static void report_circle(const GstClMeasure *self, const gfloat *levels, GstClEdgeKind kind,
                          gdouble unit, GstClResult *result) {
  GstClCircle circle;
  gst_cl_fields_set_numbers(result->fields, "circle", self->gauge.shape.numbers, 3);
  if (!gst_cl_gauge_find_circle(&self->gauge, levels, kind, &circle))
    gst_cl_result_break(result, "no round edge within reach of the circle");
  else if (circle.too_thin)
    gst_cl_result_break(result, "the ring is " TOO_THIN);
  else
    gst_structure_set(result->fields, "cx", G_TYPE_DOUBLE, circle.x, "cy", G_TYPE_DOUBLE, circle.y,
                      "diameter", G_TYPE_DOUBLE, unit * 2 * circle.radius, "roundness",
                      G_TYPE_DOUBLE, unit * circle.roundness, "coverage", G_TYPE_DOUBLE,
                      circle.coverage, NULL);
}

static void report_edge(const GstClMeasure *self, const gfloat *levels, GstClEdgeKind kind,
                        gdouble unit, GstClResult *result) {
  GstClStraightEdge edge;
  GstClPose pose;
  gst_cl_fields_set_numbers(result->fields, "edge", self->gauge.shape.numbers, 4);
  if (!gst_cl_gauge_find_straight_edge(&self->gauge, levels, kind, &edge, &pose))
    gst_cl_result_break(result, "no straight edge within reach of the line");
  else if (edge.too_thin)
    gst_cl_result_break(result, "what lies along the line is " TOO_THIN);
  else
    gst_structure_set(result->fields, "cx", G_TYPE_DOUBLE, creal(pose.centre), "cy", G_TYPE_DOUBLE,
                      cimag(pose.centre), "angle", G_TYPE_DOUBLE, gst_cl_turn_degrees(pose.turn),
                      "straightness", G_TYPE_DOUBLE, unit * edge.straightness, "coverage",
                      G_TYPE_DOUBLE, edge.coverage, NULL);
}

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  const GstClMeasure *self = GST_CL_MEASURE(filter);
  const GstClEdgeKind kind = {self->contrast, (gint[]){0, -1, 1}[self->polarity], self->chamfer};
  GstClResult *result = task->result;
  const gdouble unit =
      gst_cl_result_set_unit(result, gst_cl_scale_for(task->buffer, self->mm_per_pixel, result));
  gst_structure_set(result->fields, "band", G_TYPE_INT, self->band, NULL);
  const GstClShapeKind shape = self->gauge.shape.kind;
  (shape == GST_CL_SHAPE_LINE ? report_line
   : shape == GST_CL_SHAPE_CIRCLE
       ? report_circle
       : report_edge)(self, *(const gfloat **)task->notes, kind, unit, result);
  return TRUE;
}

static void gst_cl_measure_init(GstClMeasure *self) {
}

static void gst_cl_measure_class_init(GstClMeasureClass *klass) {
  klass->parent_class.configure = configure;
  klass->parent_class.enqueue = enqueue;
  klass->parent_class.collect = collect;
  klass->parent_class.release = release;
  klass->parent_class.notes_size = sizeof(gfloat *);
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  gst_cl_filter_class_add_channel(klass, FALSE);
  gst_cl_analyser_class_set_kind(klass, "measurement");
  gst_cl_analyser_class_add_fields(
      klass, "edge-count distance cx cy diameter roundness coverage angle straightness", NULL);
  gst_cl_class_set_role(klass, GST_CL_ROLE_MEASURE);
  gst_cl_class_set_usual(klass, "expect polarity contrast mm-per-pixel");
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL gauge", "Filter/Analyzer/Video",
      "Measures widths, diameters and edges to a fraction of a pixel", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClMeasure, line,
                 gst_cl_param_spec(GST_CL_HOLDS_LINE, "line", "Line",
                                   "x1,y1,x2,y2: find the edges along this line",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClMeasure, circle,
                 gst_cl_param_spec(GST_CL_HOLDS_CIRCLE, "circle", "Circle",
                                   "cx,cy,r: find a round edge near this circle",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClMeasure, edge,
                 gst_cl_param_spec(GST_CL_HOLDS_LINE, "edge", "Edge",
                                   "x1,y1,x2,y2: find a straight edge near this line",
                                   GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClMeasure, reach,
      g_param_spec_double("reach", "Reach",
                          "Search this many pixels to either side of the circle or the edge", 1,
                          1000, 10, GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClMeasure, band,
                 g_param_spec_int("band", "Band", "Average this many pixels along an edge", 1, 255,
                                  9, GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClMeasure, contrast,
                 g_param_spec_double("contrast", "Contrast",
                                     "An edge is a step of at least this many grey levels", 1,
                                     65535, 20, GST_CL_LIVE));
  gst_cl_install(klass, GstClMeasure, polarity,
                 g_param_spec_enum("polarity", "Polarity", "Which edges count",
                                   gst_cl_measure_polarity_get_type(), POLARITY_BOTH, GST_CL_LIVE));
  gst_cl_install(klass, GstClMeasure, chamfer,
                 g_param_spec_enum("chamfer", "Chamfer", "Which edge of a chamfer is measured",
                                   gst_cl_measure_chamfer_get_type(), GST_CL_CHAMFER_AUTO,
                                   GST_CL_LIVE));
  gst_cl_install(klass, GstClMeasure, mm_per_pixel,
                 g_param_spec_double(
                     "mm-per-pixel", "Millimetres a pixel",
                     "Give lengths in millimetres; with 0 they are clrectify's, or else pixels", 0,
                     1e6, 0, GST_CL_LIVE));
}
