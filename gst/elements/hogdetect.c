/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clhogdetect
 *
 * Finds objects of any size with a HOG descriptor and a linear model in one of OpenCV's formats.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clhogdetect model=people.yml label=person ! cloverlay ! videoconvert !
 * autovideosink
 * ]|
 */
#include <math.h>

#include "base/depth.h"
#include "base/filter.h"
#include "vision/hog/hoggroup.h"
#include "vision/regions/area.h"

enum { GROUPING_NMS, GROUPING_NONE };

G_DECLARE_FINAL_TYPE(GstClHogDetect, gst_cl_hog_detect, GST, CL_HOG_DETECT, GstClFilter)

struct _GstClHogDetect {
  GstClFilter parent;
  gchar *model_path, *window, *stride, *min_size, *max_size, *roi, *label;
  gboolean gamma;
  gdouble threshold, scale_step, overlap;
  gint max_levels, grouping, min_hits, class_id, max_detections, bit_depth;

  GstClHogModel *model;     /* NULL until it is needed */
  GstClHogScanner *scanner; /* likewise */
};

G_DEFINE_TYPE(GstClHogDetect, gst_cl_hog_detect, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE(clhogdetect, "clhogdetect", GST_RANK_NONE, gst_cl_hog_detect_get_type())

G_DEFINE_ENUM_TYPE(GstClHogGrouping, gst_cl_hog_grouping,
                   {GROUPING_NMS, "One detection for the hits on one object", "nms"},
                   {GROUPING_NONE, "Every hit is a detection", "none"})

static GstClHogModel *load_model(const GstClHogDetect *self, GError **error) {
  if (!self->model_path) {
    gst_cl_bad_setting(error, "There is no model. Set model to a file from clinspect-train, "
                              "clinspect-export-people or OpenCV.");
    return NULL;
  }
  GstClHogGeometry assumed = gst_cl_hog_geometry_default();
  assumed.gamma = self->gamma;
  if (self->window && !gst_cl_pair_parse(&assumed.window, "window", self->window, error))
    return NULL;
  return gst_cl_hog_model_load(self->model_path, &assumed, error);
}

static gboolean parse_if_set(GstClPair *pair, const gchar *name, const gchar *text,
                             GError **error) {
  return !text || gst_cl_pair_parse(pair, name, text, error);
}

static gboolean parse_stride(const GstClHogDetect *self, GstClPair *stride, GError **error) {
  const GstClPair unit = self->model->geometry.block_stride;
  if (!parse_if_set(stride, "stride", self->stride, error))
    return FALSE;
  *stride = (GstClPair){stride->x ? stride->x : unit.x, stride->y ? stride->y : unit.y};
  return (stride->x % unit.x == 0 && stride->y % unit.y == 0) ||
         gst_cl_bad_setting(
             error, "The stride is %dx%d. Use a multiple of the model's block stride, %dx%d.",
             stride->x, stride->y, unit.x, unit.y);
}

static gboolean make_scanner(GstClHogDetect *self, GstClQueue *queue, GError **error) {
  const GstClHogGeometry *geometry = &self->model->geometry;
  const GstClPair frame = {self->parent.format.width, self->parent.format.height};
  GstClHogSearch search = {.scale_step = self->scale_step, .max_levels = self->max_levels};
  if (!parse_stride(self, &search.stride, error) ||
      !gst_cl_parse_roi(self->roi, &self->parent.format, &search.area, error) ||
      !parse_if_set(&search.min_size, "min-size", self->min_size, error) ||
      !parse_if_set(&search.max_size, "max-size", self->max_size, error))
    return FALSE;

  g_autoptr(GArray) levels = gst_cl_hog_levels_new(geometry, frame, &search);
  if (levels->len == 0 && frame.x >= geometry->window.x && frame.y >= geometry->window.y)
    return gst_cl_bad_setting(
        error,
        "roi, min-size and max-size leave no window to scan in a %dx%d frame. The "
        "model finds objects from %dx%d up.",
        frame.x, frame.y, geometry->window.x, geometry->window.y);
  self->scanner = gst_cl_hog_scanner_new(queue, self->model, frame, levels, search.stride, error);
  return self->scanner != NULL;
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClHogDetect *self = GST_CL_HOG_DETECT(filter);
  if (!self->model)
    self->model = load_model(self, error);
  return self->model && (self->scanner || make_scanner(self, filter->queue, error));
}

static void add_detection(const GstClHogDetect *self, GstClResult *result, GstClHogGroup found) {
  GstStructure *detection = gst_cl_result_add_detection(result, self->label, found.box, found.score,
                                                        1 / (1 + exp(-2.0 * found.score)));
  gst_structure_set(detection, "class-id", G_TYPE_INT, self->class_id, "hits", G_TYPE_INT,
                    (gint)found.hits, NULL);
}

static gboolean check(GstClTransform *base, GError **error) {
  const GstClHogDetect *self = GST_CL_HOG_DETECT(base);
  GstClPair unused;
  if (!GST_CL_TRANSFORM_CLASS(gst_cl_hog_detect_parent_class)->check(base, error) ||
      !gst_cl_area_check(self->roi, NULL, error) ||
      !parse_if_set(&unused, "stride", self->stride, error) ||
      !parse_if_set(&unused, "min-size", self->min_size, error) ||
      !parse_if_set(&unused, "max-size", self->max_size, error))
    return FALSE;
  /* An application may name the model once the element has started. */
  g_autoptr(GstClHogModel) model = self->model_path ? load_model(self, error) : NULL;
  return model || !self->model_path;
}

static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClHogDetect *self = GST_CL_HOG_DETECT(filter);
  if (!self->scanner && !configure(filter, error))
    return FALSE;
  const gint bits =
      self->bit_depth ? MAX(self->bit_depth, 8) : gst_cl_depth_of_frame(filter, task->buffer);
  const GstClHogScan scan = {task->in, bits, self->threshold,
                             self->grouping == GROUPING_NMS ? GST_CL_HOG_MAX_GROUPED
                                                            : (guint)self->max_detections};
  gst_cl_hog_scanner_enqueue(self->scanner, &scan);
  return TRUE;
}

static void check_sight(const GstClHogDetect *self, GstClResult *result) {
  const GstClHogPyramid *pyramid = self->scanner->pyramid;
  const GstClPair window = self->model->geometry.window;
  if (pyramid->windows == 0)
    gst_cl_result_blind(result, "The frame is %dx%d, smaller than the model's %dx%d window.",
                        pyramid->frame.x, pyramid->frame.y, window.x, window.y);
  else if (self->threshold >= self->scanner->highest_score)
    gst_cl_result_blind(result, "threshold is %g, but this model cannot score above %g.",
                        self->threshold, self->scanner->highest_score);
  else if (self->grouping == GROUPING_NMS && (gsize)self->min_hits > pyramid->windows)
    gst_cl_result_blind(result, "min-hits is %d, but only %zu windows are scanned.", self->min_hits,
                        pyramid->windows);
}

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClHogDetect *self = GST_CL_HOG_DETECT(filter);
  const gboolean grouped = self->grouping == GROUPING_NMS;
  const guint limit = self->max_detections;
  guint total = 0;
  check_sight(self, task->result);
  g_autoptr(GArray) hits = gst_cl_hog_scanner_collect(self->scanner, task->slot, &total, error);
  if (!hits)
    return FALSE;
  gst_structure_set(task->result->fields, "hits", G_TYPE_INT, (gint)total, NULL);

  if (!grouped) {
    for (guint i = 0; i < hits->len; i++) {
      const GstClHogHit *hit = &g_array_index(hits, GstClHogHit, i);
      add_detection(self, task->result, (GstClHogGroup){hit->box, hit->score, 1});
    }
    task->result->count = total;
    return TRUE;
  }

  g_autoptr(GArray) groups =
      gst_cl_hog_group(hits, (gfloat)self->threshold, self->overlap, self->min_hits);
  for (guint i = 0; i < MIN(groups->len, limit); i++)
    add_detection(self, task->result, g_array_index(groups, GstClHogGroup, i));
  /* Hits that were too many to group count one each. */
  task->result->count = groups->len + (total - hits->len);
  return TRUE;
}

static void release(GstClFilter *filter) {
  GstClHogDetect *self = GST_CL_HOG_DETECT(filter);
  g_clear_pointer(&self->scanner, gst_cl_hog_scanner_free);
  g_clear_pointer(&self->model, gst_cl_hog_model_free);
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GstClHogDetect *self = GST_CL_HOG_DETECT(base);
  if (field == &self->model_path || field == &self->window || field == &self->gamma)
    release(&self->parent);
  if (field == &self->stride || field == &self->scale_step || field == &self->max_levels ||
      field == &self->min_size || field == &self->max_size || field == &self->roi)
    g_clear_pointer(&self->scanner, gst_cl_hog_scanner_free);
  ((GstClTransformClass *)gst_cl_hog_detect_parent_class)->setting_applied(base, field, pspec);
}

static void gst_cl_hog_detect_init(GstClHogDetect *self) {
}

static void install_model_properties(GstClHogDetectClass *klass) {
  gst_cl_install(
      klass, GstClHogDetect, model_path,
      gst_cl_param_spec(
          GST_CL_HOLDS_FILE, "model", "Model",
          "A file from HOGDescriptor.save, a linear two-class cv::ml::SVM, or a list of weights",
          GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClHogDetect, window,
                 g_param_spec_string("window", "Window",
                                     "The model's window, WxH, if its file does not say", "64x128",
                                     GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClHogDetect, gamma,
      g_param_spec_boolean("gamma", "Gamma",
                           "Whether the model has gamma correction, if its file does not say", TRUE,
                           GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClHogDetect, bit_depth,
                 g_param_spec_int("bit-depth", "Bit depth",
                                  "How many bits of a GRAY16 frame are used: 12 if white is 4095; "
                                  "0 takes it from each frame's levels",
                                  0, 16, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClHogDetect, threshold,
                 g_param_spec_double("threshold", "Threshold",
                                     "A window with a higher score is a hit", -G_MAXFLOAT,
                                     G_MAXFLOAT, 0, GST_CL_LIVE));
}

static void install_search_properties(GstClHogDetectClass *klass) {
  gst_cl_install(klass, GstClHogDetect, stride,
                 g_param_spec_string("stride", "Stride",
                                     "Pixels between windows, N or NxM: a multiple of the model's "
                                     "block stride, which 0 stands for",
                                     "0", GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClHogDetect, scale_step,
                 g_param_spec_double(
                     "scale-step", "Scale step",
                     "How much larger the objects of each pyramid level are than those of the last",
                     1, 16, GST_CL_HOG_SCALE_STEP, GST_CL_LIVE));
  gst_cl_install(klass, GstClHogDetect, max_levels,
                 g_param_spec_int("max-levels", "Maximum levels",
                                  "Levels of the pyramid; 1 scans only the frame as it is", 1, 1024,
                                  GST_CL_HOG_LEVELS, GST_CL_LIVE));
  gst_cl_install(
      klass, GstClHogDetect, min_size,
      g_param_spec_string("min-size", "Minimum size",
                          "The smallest box, N or WxH. No box is smaller than the model's window",
                          NULL, GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClHogDetect, max_size,
                 g_param_spec_string("max-size", "Maximum size", "The largest box, N or WxH", NULL,
                                     GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClHogDetect, roi,
                 gst_cl_param_spec(GST_CL_HOLDS_RECTANGLE, "roi", "Region of interest",
                                   "Boxes lie inside \"x,y,width,height\"", GST_CL_CONFIGURED));
}

static void install_result_properties(GstClHogDetectClass *klass) {
  gst_cl_install(klass, GstClHogDetect, grouping,
                 g_param_spec_enum("grouping", "Grouping", "How hits become detections",
                                   gst_cl_hog_grouping_get_type(), GROUPING_NMS, GST_CL_LIVE));
  gst_cl_install(
      klass, GstClHogDetect, overlap,
      g_param_spec_double(
          "overlap", "Overlap",
          "For grouping=nms: boxes whose intersection over union is larger are one object", 0, 1,
          GST_CL_HOG_OVERLAP, GST_CL_LIVE));
  gst_cl_install(klass, GstClHogDetect, min_hits,
                 g_param_spec_int("min-hits", "Minimum hits",
                                  "For grouping=nms: an object with fewer hits is dropped", 1,
                                  GST_CL_HOG_MAX_GROUPED, 1, GST_CL_LIVE));
  gst_cl_install(klass, GstClHogDetect, max_detections,
                 g_param_spec_int("max-detections", "Maximum detections",
                                  "How many detections a result lists; the best are kept", 1,
                                  1 << 20, 256, GST_CL_LIVE));
  gst_cl_install(klass, GstClHogDetect, class_id,
                 g_param_spec_int("class-id", "Class id", "The number that each detection carries",
                                  0, G_MAXINT, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClHogDetect, label,
                 g_param_spec_string("label", "Label", "The label that each detection carries",
                                     "object", GST_CL_CONFIGURED));
}

static void gst_cl_hog_detect_class_init(GstClHogDetectClass *klass) {
  GstClFilterClass *filter_class = &klass->parent_class;
  filter_class->configure = configure;
  filter_class->enqueue = enqueue;
  filter_class->collect = collect;
  filter_class->release = release;
  GST_CL_TRANSFORM_CLASS(klass)->setting_applied = setting_applied;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  gst_cl_analyser_class_set_kind(klass, "hog");
  gst_cl_analyser_class_add_fields(klass, "hits", "class-id hits");
  gst_cl_filter_class_add_channel(klass, FALSE);
  gst_cl_class_set_role(klass, GST_CL_ROLE_DETECT);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL HOG detector", "Filter/Analyzer/Video",
      "Finds objects of any size with a HOG descriptor and a linear model", GST_CL_AUTHOR);
  install_model_properties(klass);
  install_search_properties(klass);
  install_result_properties(klass);
}
