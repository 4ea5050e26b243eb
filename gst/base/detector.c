/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/detector.h"

G_DEFINE_ABSTRACT_TYPE(GstClDetector, gst_cl_detector, GST_TYPE_CL_FILTER)

G_DEFINE_ENUM_TYPE(GstClPolarity, gst_cl_polarity,
                   {GST_CL_POLARITY_BOTH, "Too dark or too bright", "both"},
                   {GST_CL_POLARITY_DARK, "Only too dark", "dark"},
                   {GST_CL_POLARITY_BRIGHT, "Only too bright", "bright"})
G_DEFINE_ENUM_TYPE(GstClDetectorOutput, gst_cl_detector_output,
                   {GST_CL_PAINT_NOTHING, "The input, untouched", "input"},
                   {GST_CL_PAINT_MAP, "How far each pixel is from acceptable", "map"},
                   {GST_CL_PAINT_MASK, "White at mask pixels, else black", "mask"},
                   {GST_CL_PAINT_MARKED, "The input, with mask pixels set to mark-value", "marked"})

static GstClOutput classify_output(gint output) {
  return output == GST_CL_PAINT_NOTHING ? GST_CL_OUTPUT_INPUT : GST_CL_OUTPUT_GREY;
}

static gboolean configure(GstClFilter *filter, GError **error) {
  return gst_cl_stage_configure(filter->queue, &((GstClDetector *)filter)->settings, error);
}

static gboolean process(GstClFilter *filter, GstClJob *job, GError **error) {
  GstClDetector *self = (GstClDetector *)filter;
  const GstClDetectorClass *klass = (GstClDetectorClass *)G_OBJECT_GET_CLASS(self);
  if (!self->detect)
    gst_cl_job_drop_result(job);

  const GstClStage stage =
      gst_cl_stage_begin(job->queue, &self->settings, job->out, job->rehearsal);
  return klass->map(self, job, &stage, error) &&
         gst_cl_stage_finish(&stage, job->in, job->result, &self->crowded, error);
}

GParamSpec *gst_cl_roi_param(void) {
  return g_param_spec_string(
      "roi", "Region of interest",
      "\"x,y,w,h\": inspect only this rectangle, which must lie in the frame", NULL,
      GST_CL_CONFIGURED);
}

GParamSpec *gst_cl_mask_param(void) {
  return g_param_spec_string(
      "mask", "Mask", "A picture file of the frame's size; where it is 0, nothing is inspected",
      NULL, GST_CL_CONFIGURED);
}

GParamSpec *gst_cl_label_param(void) {
  return g_param_spec_string("label", "Label", "The detections' label; if unset, the result's kind",
                             NULL, GST_CL_LIVE);
}

void gst_cl_detector_class_set_kind(GstClDetectorClass *klass, const gchar *kind, gint threshold,
                                    GstClPaint output) {
  gst_cl_filter_class_set_kind(&klass->parent, kind);
  gst_cl_install(
      klass, GstClDetector, settings.threshold,
      g_param_spec_int("threshold", "Threshold",
                       "Flag pixels whose map value is above this, in the frame's grey levels", 0,
                       65535, threshold, GST_CL_LIVE));
  gst_cl_install(klass, GstClDetector, settings.output,
                 g_param_spec_enum("output", "Output", "The frame that goes out",
                                   gst_cl_detector_output_get_type(), output, GST_CL_LIVE));
}

static void gst_cl_detector_init(GstClDetector *self) {
}

static void gst_cl_detector_class_init(GstClDetectorClass *klass) {
  klass->parent.classify_output = classify_output;
  klass->parent.configure = configure;
  klass->parent.process = process;
  gst_cl_analyser_class_add_fields(klass, "flagged-pixels", "area cx cy");

  gst_cl_install(klass, GstClDetector, settings.polarity,
                 g_param_spec_enum("polarity", "Polarity", "Which deviations count",
                                   gst_cl_polarity_get_type(), GST_CL_POLARITY_BOTH, GST_CL_LIVE));
  gst_cl_install(klass, GstClDetector, settings.roi, gst_cl_roi_param());
  gst_cl_install(klass, GstClDetector, settings.mask, gst_cl_mask_param());
  gst_cl_install(
      klass, GstClDetector, settings.min_width,
      g_param_spec_int(
          "min-width", "Minimum width",
          "A flagged pixel is a mask pixel only if it lies in a fully flagged square of this side",
          1, GST_CL_MAX_SQUARE, 1, GST_CL_LIVE));
  gst_cl_install(
      klass, GstClDetector, settings.merge_distance,
      g_param_spec_int(
          "merge-distance", "Merge distance",
          "Mask pixels with at most this many pixels between them, in x and in y, are one region",
          0, GST_CL_MAX_SQUARE, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClDetector, settings.min_score,
                 g_param_spec_int("min-score", "Minimum score",
                                  "Take regions whose peak map value is under this out of the mask",
                                  0, 65535, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClDetector, settings.min_area,
                 g_param_spec_int("min-area", "Minimum area",
                                  "Regions of fewer mask pixels are not detections", 0, G_MAXINT, 1,
                                  GST_CL_LIVE));
  gst_cl_install(klass, GstClDetector, settings.max_area,
                 g_param_spec_int("max-area", "Maximum area",
                                  "Regions of more mask pixels are not detections; 0 is no limit",
                                  0, G_MAXINT, 0, GST_CL_LIVE));
  gst_cl_install(
      klass, GstClDetector, settings.max_detections,
      g_param_spec_int("max-detections", "Maximum detections",
                       "List only this many, largest first; the result's count is still the total",
                       0, G_MAXINT, 256, GST_CL_LIVE));
  gst_cl_install(
      klass, GstClDetector, detect,
      g_param_spec_boolean("detect", "Detect",
                           "Find regions and add a result; if false, only make the frame", TRUE,
                           GST_CL_LIVE));
  gst_cl_install(klass, GstClDetector, settings.mark_value,
                 g_param_spec_int("mark-value", "Mark value",
                                  "The grey level of mask pixels, for output=marked", 0, 65535, 0,
                                  GST_CL_LIVE));
  gst_cl_install(klass, GstClDetector, settings.label, gst_cl_label_param());
}
