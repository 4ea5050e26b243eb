/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clanomaly
 *
 * Finds pixels that differ from the mean of their neighbours, with no reference: dead pixels and
 * dust at the defaults, cracks and pits in a surface at a greater radius.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clanomaly radius=15 smooth=1 output=input ! cloverlay ! videoconvert !
 * autovideosink
 * ]|
 */
#include <math.h>

#include "base/detector.h"

#define MAX_RADIUS 63
#define ROW_GROUP 128

G_DECLARE_FINAL_TYPE(GstClAnomaly, gst_cl_anomaly, GST, CL_ANOMALY, GstClDetector)

struct _GstClAnomaly {
  GstClDetector parent;
  gint radius, smooth;
  gdouble sigma;
  gboolean relative;
};

G_DEFINE_TYPE(GstClAnomaly, gst_cl_anomaly, GST_TYPE_CL_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE(clanomaly, "clanomaly", GST_RANK_NONE, gst_cl_anomaly_get_type())

static gint hundredths_of(const GstClAnomaly *self) {
  return (gint)lround(100 * self->sigma);
}

static void compare_with_window(const GstClAnomaly *self, GstClProgram *program,
                                const GstClTask *task, const GstClStage *stage) {
  const GstClTiling *tiling = &task->queue->tiling;
  const GstClFormat *format = &task->in->format;
  const gint reach = MAX(self->radius, self->smooth);
  const gint margin = GST_ROUND_UP_16(reach + 1);
  const GstClWindow window = {.radius = self->radius,
                              .smooth = self->smooth,
                              .relative = self->relative,
                              .hundredths = hundredths_of(self),
                              .pitch = GST_ROUND_UP_32(format->width) + 2 * margin,
                              .margin = margin,
                              .strip =
                                  MAX(tiling->serial ? 2 * reach : reach / 2, 2 * tiling->rows)};
  const gsize bytes = sizeof(cl_uint) + (window.hundredths ? format->bits / 2 : 0);
  const GstClBuffer *totals =
      gst_cl_queue_scratch(task->queue, bytes * window.pitch * format->height);

  gst_cl_launch(program, "row_totals", gst_cl_groups(1, format->height, ROW_GROUP),
                GST_CL_FRAME(task->in), GST_CL_BUFFER(totals), GST_CL_STRUCT(&window),
                GST_CL_LOCAL(ROW_GROUP * sizeof(cl_ulong2)));
  gst_cl_launch(program, window.hundredths ? "any_neighbours_with_sigma" : "any_neighbours",
                gst_cl_items(gst_cl_patches_of(task->queue, format).x,
                             gst_cl_div_up(format->height, window.strip)),
                GST_CL_FRAME(task->in), GST_CL_STAGE(stage), GST_CL_BUFFER(totals),
                GST_CL_STRUCT(&window));
}

static gboolean map(GstClDetector *detector, GstClTask *task, const GstClStage *stage,
                    GError **error) {
  const GstClAnomaly *self = GST_CL_ANOMALY(detector);
  const GstClFormat *format = &task->in->format;
  GstClProgram *program = gst_cl_program(task->queue, "regions/anomaly.cl", format, NULL);
  if (self->radius == 1 && !self->smooth && !hundredths_of(self) && !self->relative)
    gst_cl_launch(program, "nearest_neighbours", gst_cl_patches_of(task->queue, format),
                  GST_CL_FRAME(task->in), GST_CL_STAGE(stage));
  else
    compare_with_window(self, program, task, stage);
  return TRUE;
}

static gint64 square(gint64 side) {
  return side * side;
}

/* The best case is a white or a black patch on the other. But the smoothed box is part of the
 * neighbours, or they of it. And with one polarity, the least extreme pixel of a flagged square has
 * others of that square among its neighbours. */
static gint highest(GstClDetector *detector) {
  const GstClAnomaly *self = GST_CL_ANOMALY(detector);
  const GstClRegionSettings *settings = &detector->settings;
  const GstClFormat *format = &detector->parent.format;
  if (format->width == 1 && format->height == 1)
    return 0;
  if (self->relative && settings->polarity != GST_CL_POLARITY_DARK)
    return 255;

  const gint64 neighbours = square(2 * self->radius + 1) - 1;
  const gint64 box = square(2 * self->smooth + 1);
  const gint64 white = gst_cl_filter_highest_level(&detector->parent);
  gint64 alike = MIN(box - 1, neighbours);
  if (!self->smooth && settings->polarity != GST_CL_POLARITY_BOTH)
    alike = square(MIN(settings->sizes.min_width, self->radius + 1)) - 1;
  const gint64 whole = box > neighbours ? box : neighbours;
  return self->relative
             ? 100
             : (gint)MIN((gint64)gst_cl_div_up(white * (whole - alike), whole) + (box > 1), white);
}

static void gst_cl_anomaly_init(GstClAnomaly *self) {
}

static void gst_cl_anomaly_class_init(GstClAnomalyClass *klass) {
  klass->parent_class.map = map;
  klass->parent_class.highest = highest;
  gst_cl_detector_class_set_kind(&klass->parent_class, "anomaly", 20, GST_CL_PAINT_MARKED);
  gst_cl_class_set_role(klass, GST_CL_ROLE_DETECT);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL anomaly detector", "Filter/Analyzer/Video",
      "Finds regions that differ from the mean of their neighbours", GST_CL_AUTHOR);

  gst_cl_install(
      klass, GstClAnomaly, radius,
      g_param_spec_int(
          "radius", "Radius",
          "A pixel's neighbours are this far away or nearer; choose more than a defect's width", 1,
          MAX_RADIUS, 1, GST_CL_LIVE));
  gst_cl_install(
      klass, GstClAnomaly, smooth,
      g_param_spec_int("smooth", "Smooth",
                       "Compare the rounded mean of a box of this radius, in place of the pixel", 0,
                       MAX_RADIUS, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClAnomaly, sigma,
                 g_param_spec_double("sigma", "Sigma",
                                     "Subtract this many standard deviations of the neighbours "
                                     "from the map (in steps of 0.01)",
                                     0, 100, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClAnomaly, relative,
                 g_param_spec_boolean("relative", "Relative",
                                      "Give the map, and so threshold and score, in per cent of "
                                      "the neighbours' mean, for uneven light",
                                      FALSE, GST_CL_LIVE));
}
