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
#include "base/depth.h"
#include "base/detector.h"

G_DECLARE_FINAL_TYPE(GstClThreshold, gst_cl_threshold, GST, CL_THRESHOLD, GstClDetector)

struct _GstClThreshold {
  GstClDetector parent;
  gint low, high;
  GstClDepth depth;
};

G_DEFINE_TYPE(GstClThreshold, gst_cl_threshold, GST_TYPE_CL_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE(clthreshold, "clthreshold", GST_RANK_NONE, gst_cl_threshold_get_type())

static gboolean check_range(const GstClThreshold *self, gint white, GError **error) {
  return self->low <= MIN(self->high, white) ||
         gst_cl_bad_setting(error,
                            "low is %d, but high is %d and white is %d: no grey level is in range. "
                            "Lower low or raise high.",
                            self->low, self->high, white);
}

static gboolean check(GstClTransform *base, GError **error) {
  return GST_CL_TRANSFORM_CLASS(gst_cl_threshold_parent_class)->check(base, error) &&
         check_range(GST_CL_THRESHOLD(base), G_MAXUINT16, error);
}

static gboolean map(GstClDetector *detector, GstClTask *task, const GstClStage *stage,
                    GError **error) {
  const GstClThreshold *self = GST_CL_THRESHOLD(detector);
  const GstClFormat *format = &task->in->format;
  if (!check_range(self, gst_cl_format_white(format), error))
    return FALSE;
  gst_cl_launch(gst_cl_program(task->queue, "regions/threshold.cl", format, NULL), "threshold",
                gst_cl_patches_of(task->queue, format), GST_CL_FRAME(task->in), GST_CL_STAGE(stage),
                GST_CL_INT(self->low), GST_CL_INT(self->high));
  return TRUE;
}

static gint highest(GstClDetector *detector) {
  const GstClThreshold *self = GST_CL_THRESHOLD(detector);
  const gint polarity = detector->settings.polarity;
  const gint above = gst_cl_filter_highest_level(&detector->parent) - self->high;
  return MAX(polarity == GST_CL_POLARITY_BRIGHT ? 0 : self->low,
             polarity == GST_CL_POLARITY_DARK ? 0 : above);
}

/* Beside a low limit, a high one that is exactly white only says that there is none. */
static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClThreshold *self = GST_CL_THRESHOLD(filter);
  const GstClRegionSettings *settings = &self->parent.settings;
  const gboolean has_low = self->low > 0 && settings->polarity != GST_CL_POLARITY_BRIGHT;
  if (!((GstClFilterClass *)gst_cl_threshold_parent_class)->collect(filter, task, error))
    return FALSE;
  if (self->high < G_MAXUINT16 && settings->polarity != GST_CL_POLARITY_DARK)
    gst_cl_depth_require(&self->depth, filter, task, "high",
                         self->high +
                             (has_low ? 0 : MAX(settings->threshold + 1, settings->min_score)));
  return TRUE;
}

static gboolean can_detect(GstClAnalyser *analyser) {
  gint low, high, polarity;
  g_object_get(analyser, "low", &low, "high", &high, "polarity", &polarity, NULL);
  return (low > 0 && polarity != GST_CL_POLARITY_BRIGHT) ||
         (high < G_MAXUINT16 && polarity != GST_CL_POLARITY_DARK);
}

static void gst_cl_threshold_init(GstClThreshold *self) {
}

static void gst_cl_threshold_class_init(GstClThresholdClass *klass) {
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  klass->parent_class.parent.parent.can_detect = can_detect;
  klass->parent_class.parent.collect = collect;
  klass->parent_class.map = map;
  klass->parent_class.highest = highest;
  gst_cl_detector_class_set_kind(&klass->parent_class, "threshold", 0, GST_CL_PAINT_MASK);
  gst_cl_class_set_role(klass, GST_CL_ROLE_DETECT);
  gst_cl_class_set_usual(klass, "expect high low min-area");
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL threshold detector", "Filter/Analyzer/Video",
      "Finds regions outside a range of grey levels", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClThreshold, low,
                 g_param_spec_int("low", "Low", "The darkest acceptable grey level", 0, 65535, 0,
                                  GST_CL_LIVE));
  gst_cl_install(klass, GstClThreshold, high,
                 g_param_spec_int("high", "High", "The brightest acceptable grey level", 0, 65535,
                                  65535, GST_CL_LIVE));
  gst_cl_install(klass, GstClThreshold, depth.bits, gst_cl_depth_param());
}
