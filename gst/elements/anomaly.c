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

#include "base/depth.h"
#include "base/detector.h"
#include "results/fields.h"
#include "results/verdict.h"

#define MAX_RADIUS 63
#define ROW_GROUP 128

G_DECLARE_FINAL_TYPE(GstClAnomaly, gst_cl_anomaly, GST, CL_ANOMALY, GstClDetector)

struct _GstClAnomaly {
  GstClDetector parent;
  gint radius, smooth;
  gdouble sigma, texture;
  gboolean relative, skip_known;
  GstClDepth depth;
  GstClBuffer forgiven; /* for the frame's texture */
};

G_DEFINE_TYPE(GstClAnomaly, gst_cl_anomaly, GST_TYPE_CL_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE(clanomaly, "clanomaly", GST_RANK_NONE, gst_cl_anomaly_get_type())

static gint hundredths_of(const GstClAnomaly *self) {
  return (gint)lround(100 * self->sigma);
}

static void compare_with_window(GstClAnomaly *self, const GstClTask *task,
                                const GstClStage *stage) {
  const GstClTiling *tiling = &task->queue->tiling;
  const GstClFormat *format = &task->in->format;
  GstClProgram *program = gst_cl_program(task->queue, "regions/anomaly.cl", format, NULL);
  const gint reach = MAX(self->radius, self->smooth);
  const gint margin = GST_ROUND_UP_16(reach + 1);
  const GstClWindow window = {.radius = self->radius,
                              .smooth = self->smooth,
                              .grain = MIN(2 * self->smooth + 1, self->radius / 2),
                              .relative = self->relative,
                              .hundredths = hundredths_of(self),
                              .texture = (cl_int)lround(100 * self->texture),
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
  const GstVideoRectangle roi = self->parent.regions.area.roi;
  gst_cl_buffer_reserve(task->queue, &self->forgiven, sizeof(cl_int));
  if (window.texture)
    gst_cl_launch(program, "measure_texture", gst_cl_groups(1, 1, ROW_GROUP), GST_CL_BUFFER(totals),
                  GST_CL_STRUCT(&window), GST_CL_INT(format->width), GST_CL_INT(format->height),
                  GST_CL_INT4(roi.x, roi.y, roi.w, roi.h), GST_CL_BUFFER(stage->area),
                  GST_CL_BUFFER(&self->forgiven));
  gst_cl_launch(program, window.hundredths ? "any_neighbours_with_sigma" : "any_neighbours",
                gst_cl_items(gst_cl_patches_of(task->queue, format).x,
                             gst_cl_div_up(format->height, window.strip)),
                GST_CL_FRAME(task->in), GST_CL_STAGE(stage), GST_CL_BUFFER(totals),
                GST_CL_STRUCT(&window), GST_CL_BUFFER(&self->forgiven));
}

static gboolean map(GstClDetector *detector, GstClTask *task, const GstClStage *stage,
                    GError **error) {
  GstClAnomaly *self = GST_CL_ANOMALY(detector);
  if (self->radius == 1 && !self->smooth && !hundredths_of(self) && !self->relative &&
      self->texture == 0)
    gst_cl_regions_launch(&detector->regions, stage, task->in, "regions/nearest.cl",
                          "nearest_neighbours");
  else
    compare_with_window(self, task, stage);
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

/* Whether a detection lies in the box of `other`, grown by `margin`. */
static gboolean lies_in(const GstStructure *detection, const GstStructure *other, gint margin) {
  const gdouble x = GST_CL_NUMBER_OF(detection, "x") - GST_CL_NUMBER_OF(other, "x");
  const gdouble y = GST_CL_NUMBER_OF(detection, "y") - GST_CL_NUMBER_OF(other, "y");
  return x >= -margin && y >= -margin &&
         x + GST_CL_NUMBER_OF(detection, "width") <= GST_CL_NUMBER_OF(other, "width") + margin &&
         y + GST_CL_NUMBER_OF(detection, "height") <= GST_CL_NUMBER_OF(other, "height") + margin;
}

static gboolean is_known(const GstStructure *detection, const GstClTask *task, gint margin) {
  const GstStructure *result, *fault;
  for (guint i = 0; (result = gst_cl_buffer_get_result(task->buffer, i)); i++) {
    if (!gst_cl_result_lists_faults(result) ||
        GST_CL_NUMBER_OF(result, "width") != GST_CL_NUMBER_OF(task->result->fields, "width"))
      continue;
    const GValue *lists[] = {GST_CL_VALUE_OF(result, "detections"),
                             gst_cl_seams_get_shared(task->buffer, i)};
    for (gsize list = 0; list < G_N_ELEMENTS(lists); list++)
      for (guint j = 0; (fault = gst_cl_array_item(lists[list], j)); j++)
        if (lies_in(detection, fault, margin))
          return TRUE;
  }
  return FALSE;
}

#define PARENT ((GstClFilterClass *)gst_cl_anomaly_parent_class)

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClAnomaly *self = GST_CL_ANOMALY(filter);
  const GstClRegionSettings *settings = &self->parent.settings;
  GstClResult *result = task->result;
  if (!PARENT->collect(filter, task, error))
    return FALSE;
  if (result && !self->relative)
    gst_cl_depth_require(&self->depth, filter, task, "threshold and min-score",
                         MAX(settings->threshold + 1, settings->min_score));
  for (guint i = result && self->skip_known ? result->detections->len : 0; i-- > 0;)
    if (is_known(result->detections->pdata[i], task, self->smooth + 1)) {
      g_ptr_array_remove_index(result->detections, i);
      result->count--;
    }
  return TRUE;
}

static void release(GstClFilter *filter) {
  gst_cl_buffer_release(&GST_CL_ANOMALY(filter)->forgiven);
  PARENT->release(filter);
}

static void gst_cl_anomaly_init(GstClAnomaly *self) {
}

static void gst_cl_anomaly_class_init(GstClAnomalyClass *klass) {
  klass->parent_class.parent.collect = collect;
  klass->parent_class.parent.release = release;
  klass->parent_class.map = map;
  klass->parent_class.highest = highest;
  gst_cl_detector_class_set_kind(&klass->parent_class, "anomaly", 20, GST_CL_PAINT_MARKED);
  gst_cl_class_set_role(klass, GST_CL_ROLE_DETECT);
  gst_cl_class_set_usual(klass, "threshold polarity radius min-area");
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
  gst_cl_install(klass, GstClAnomaly, texture,
                 g_param_spec_double("texture", "Texture",
                                     "Subtract this many times the frame's median deviation from "
                                     "the map, so that one threshold suits smooth and rough parts",
                                     0, 100, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClAnomaly, skip_known,
                 g_param_spec_boolean("skip-known", "Skip known",
                                      "Leave out the faults that an earlier element has found",
                                      FALSE, GST_CL_LIVE));
  gst_cl_install(klass, GstClAnomaly, depth.bits, gst_cl_depth_param());
}
