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

static void compare_with_window(const GstClAnomaly *self, GstClProgram *program,
                                const GstClJob *job, const GstClStage *stage, gint hundredths) {
  const GstClQueue *queue = job->queue;
  const GstClFormat *format = &queue->format;
  const gint reach = MAX(self->radius, self->smooth);
  const gint margin = GST_ROUND_UP_16(reach + 1);
  const gint pitch = GST_ROUND_UP_32(format->width) + 2 * margin;
  const gint strip = MAX(queue->serial ? 2 * reach : reach / 2, 2 * queue->rows);
  const gsize bytes = sizeof(cl_uint) + (hundredths ? format->bits / 2 : 0);
  const GstClBuffer *totals =
      gst_cl_queue_buffer(job->queue, GST_CL_SCRATCH, bytes * pitch * format->height);
  const GstClArg layout = GST_CL_INT4(pitch, margin, hundredths > 0, strip);

  gst_cl_launch(program, "row_totals", gst_cl_groups(1, format->height, ROW_GROUP),
                GST_CL_FRAME(job->in), GST_CL_BUFFER(totals), layout,
                GST_CL_LOCAL(ROW_GROUP * sizeof(cl_ulong2)));
  gst_cl_launch(program, "any_neighbours",
                gst_cl_items(gst_cl_patches(queue).x, gst_cl_div_up(format->height, strip)),
                GST_CL_FRAME(job->in), GST_CL_STAGE(stage), GST_CL_BUFFER(totals), layout,
                GST_CL_INT4(self->radius, self->smooth, hundredths, self->relative));
}

static gboolean map(GstClDetector *detector, GstClJob *job, const GstClStage *stage,
                    GError **error) {
  const GstClAnomaly *self = GST_CL_ANOMALY(detector);
  GstClProgram *program = gst_cl_queue_program(job->queue, "regions/anomaly.cl", NULL);
  const gint hundredths = (gint)lround(100 * self->sigma);
  const gboolean plain = self->radius == 1 && !self->smooth && !hundredths && !self->relative;
  if (plain || job->rehearsal)
    gst_cl_launch(program, "nearest_neighbours", gst_cl_patches(job->queue), GST_CL_FRAME(job->in),
                  GST_CL_STAGE(stage));
  if (!plain || job->rehearsal)
    compare_with_window(self, program, job, stage, hundredths);
  return TRUE;
}

static void gst_cl_anomaly_init(GstClAnomaly *self) {
}

static void gst_cl_anomaly_class_init(GstClAnomalyClass *klass) {
  klass->parent_class.map = map;
  gst_cl_detector_class_set_kind(&klass->parent_class, "anomaly", 20, GST_CL_PAINT_MARKED);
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
