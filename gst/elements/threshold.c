/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clthreshold
 *
 * Finds regions outside a range of grey levels: hot spots in a thermal frame, or strong responses
 * in another element's output.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clthreshold high=200 output=input ! cloverlay ! videoconvert !
 * autovideosink
 * ]|
 */
#include "base/detector.h"

G_DECLARE_FINAL_TYPE(GstClThreshold, gst_cl_threshold, GST, CL_THRESHOLD, GstClDetector)

struct _GstClThreshold {
  GstClDetector parent;
  gint low, high;
};

G_DEFINE_TYPE(GstClThreshold, gst_cl_threshold, GST_TYPE_CL_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE(clthreshold, "clthreshold", GST_RANK_NONE, gst_cl_threshold_get_type())

static gboolean map(GstClDetector *detector, GstClJob *job, const GstClStage *stage,
                    GError **error) {
  const GstClThreshold *self = GST_CL_THRESHOLD(detector);
  const gint white = gst_cl_format_white(&job->in->format);
  if (self->low > MIN(self->high, white))
    return gst_cl_bad_setting(
        error, "low is %d, but high is %d and white is %d: no grey level is in range.", self->low,
        self->high, white);

  gst_cl_launch(gst_cl_queue_program(job->queue, "regions/threshold.cl", NULL), "threshold",
                gst_cl_patches(job->queue), GST_CL_FRAME(job->in), GST_CL_STAGE(stage),
                GST_CL_INT(self->low), GST_CL_INT(self->high));
  return TRUE;
}

static void gst_cl_threshold_init(GstClThreshold *self) {
}

static void gst_cl_threshold_class_init(GstClThresholdClass *klass) {
  klass->parent_class.map = map;
  gst_cl_detector_class_set_kind(&klass->parent_class, "threshold", 0, GST_CL_PAINT_MASK);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL threshold detector", "Filter/Analyzer/Video",
      "Finds regions outside a range of grey levels", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClThreshold, low,
                 g_param_spec_int("low", "Low", "The darkest acceptable grey level", 0, 65535, 0,
                                  GST_CL_LIVE));
  gst_cl_install(klass, GstClThreshold, high,
                 g_param_spec_int("high", "High", "The brightest acceptable grey level", 0, 65535,
                                  65535, GST_CL_LIVE));
}
