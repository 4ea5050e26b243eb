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
                   {GST_CL_PAINT_MASK, "White at flagged pixels, else black", "mask"},
                   {GST_CL_PAINT_MARKED, "The input, with flagged pixels set to mark-value",
                    "marked"})

static GstClOutput classify_output(gint output) {
  return output == GST_CL_PAINT_NOTHING ? GST_CL_OUTPUT_INPUT : GST_CL_OUTPUT_GREY;
}

static const GstClDetectorClass *class_of(gconstpointer self) {
  return (const GstClDetectorClass *)G_OBJECT_GET_CLASS(self);
}

/* Settings */

static gboolean check_limits(const GstClDetector *self, GError **error) {
  const GstClRegionSizes *sizes = &self->settings.sizes;
  if (!self->detect)
    return !self->parent.parent.expect ||
           gst_cl_bad_setting(error, "With detect=false there is no result for expect to judge.");
  return !sizes->max_area || sizes->max_area >= sizes->min_area ||
         gst_cl_bad_setting(error, "max-area is %d, under min-area %d, so no frame could fail.",
                            sizes->max_area, sizes->min_area);
}

static gboolean check(GstClTransform *base, GError **error) {
  const GstClDetector *self = (GstClDetector *)base;
  return GST_CL_TRANSFORM_CLASS(gst_cl_detector_parent_class)->check(base, error) &&
         check_limits(self, error) &&
         gst_cl_area_check(self->settings.roi, self->settings.mask, error);
}

/* Setting "output" says that the paint is meant, even if the value is the default. The
 * notifications that end an element's creation include those of its defaults. */
static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **pspecs) {
  GstClTransform *base = (GstClTransform *)object;
  for (guint i = 0; i < count; i++)
    if (g_str_equal(pspecs[i]->name, "output") &&
        (!base->being_created || gst_cl_transform_was_created_with(base, pspecs[i])))
      g_atomic_int_set(&((GstClDetector *)object)->output_was_set, TRUE);
  G_OBJECT_CLASS(gst_cl_detector_parent_class)->dispatch_properties_changed(object, count, pspecs);
}

void gst_cl_warn_about_mask(gpointer element, const GstClArea *area) {
  if (area->warning)
    GST_ELEMENT_WARNING(element, RESOURCE, READ, ("%s", area->warning), (NULL));
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClDetector *self = (GstClDetector *)filter;
  const GstClFormat *in = &filter->format;
  const GstClFormat map = {in->width, in->height,
                           class_of(self)->map_bits ? class_of(self)->map_bits : in->bits,
                           in->storage};
  if (!gst_cl_regions_configure(&self->regions, filter->queue, &map, &self->settings, error))
    return FALSE;
  gst_cl_warn_about_mask(self, &self->regions.area);
  return TRUE;
}

static void release(GstClFilter *filter) {
  gst_cl_regions_clear(&((GstClDetector *)filter)->regions);
}

/* Frames */

static gboolean run_stage(GstClDetector *self, GstClTask *task, GstClMapFunc map, GError **error) {
  if (!check_limits(self, error))
    return FALSE;
  if (!self->detect)
    task->spare = g_steal_pointer(&task->result);
  if (task->result)
    gst_cl_regions_reserve(&self->regions);

  const GstClStage stage = gst_cl_regions_begin(&self->regions, &self->settings, task->in,
                                                task->out, task->result != NULL);
  if (!map(self, task, &stage, error))
    return FALSE;
  gst_cl_regions_end(&self->regions, &stage, task->in);
  return TRUE;
}

static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  return run_stage((GstClDetector *)filter, task, class_of(filter)->map, error);
}

static gboolean warm_up(GstClFilter *filter, GstClTask *task, GError **error) {
  const GstClDetectorClass *klass = class_of(filter);
  return run_stage((GstClDetector *)filter, task,
                   klass->warm_up_map ? klass->warm_up_map : klass->map, error);
}

/* With detect=false, the limits on regions do not affect output=map, so they cannot make it blind.
 * They do affect output=mask. */
static gchar *why_blind(GstClDetector *self) {
  GstClRegionSettings limits = self->settings;
  if (!self->detect && limits.output != GST_CL_PAINT_MASK)
    return g_strdup(self->regions.area.pixels || limits.output == GST_CL_PAINT_MAP
                        ? NULL
                        : "The mask leaves no pixel to inspect.");
  if (!self->detect || gst_cl_analyser_expects(self, "flagged-pixels"))
    limits.sizes.min_area = limits.sizes.max_area = 0;
  return gst_cl_regions_why_blind(&self->regions, &limits,
                                  class_of(self)->highest
                                      ? class_of(self)->highest(self)
                                      : gst_cl_format_white(&self->regions.format));
}

static void mark_as_painted(const GstClTask *task) {
  GstCustomMeta *meta = gst_buffer_add_custom_meta(task->output, GST_CL_PAINTED_META);
  gst_structure_set_value(gst_custom_meta_get_structure(meta), "element",
                          gst_structure_get_value(task->result->fields, "element"));
}

/* A huge defect must not pass for being too large to be a detection. So a region over max-area is
 * ignored only if a rule would notice: one that bounds what is flagged, or asks for some parts. */
static gboolean may_ignore_oversize(const GstClDetector *self) {
  return gst_cl_analyser_expects(self, "flagged-pixels") ||
         (gst_cl_analyser_expects(self, "count") &&
          !gst_cl_rules_hold_throughout(self->parent.parent.rules, "count", 0, 0));
}

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClDetector *self = (GstClDetector *)filter;
  g_autofree gchar *why = why_blind(self);
  if (why)
    gst_cl_result_blind(gst_cl_task_status(task), "%s", why);
  if (!task->result)
    return TRUE;
  if (task->output != task->buffer && !g_atomic_int_get(&self->output_was_set))
    mark_as_painted(task);
  if (!gst_cl_regions_collect(&self->regions, &self->settings, task->slot, task->result, error))
    return FALSE;
  if (self->regions.oversize && !may_ignore_oversize(self))
    gst_cl_result_break(task->result, "a region of %d pixels is over max-area",
                        self->regions.oversize);
  return TRUE;
}

/* The class */

GParamSpec *gst_cl_roi_param(void) {
  return gst_cl_param_spec(GST_CL_HOLDS_RECTANGLE, "roi", "Region of interest",
                           "\"x,y,w,h\": inspect only this rectangle, which must lie in the frame",
                           GST_CL_CONFIGURED);
}

GParamSpec *gst_cl_mask_param(void) {
  return gst_cl_param_spec(
      GST_CL_HOLDS_FILE, "mask", "Mask",
      "A picture file of the frame's size; where it is 0, nothing is inspected", GST_CL_CONFIGURED);
}

GParamSpec *gst_cl_label_param(void) {
  return g_param_spec_string("label", "Label", "The detections' label; if unset, the result's kind",
                             NULL, GST_CL_LIVE);
}

void gst_cl_detector_class_set_kind(GstClDetectorClass *klass, const gchar *kind, gint threshold,
                                    GstClPaint output) {
  gst_cl_analyser_class_set_kind(klass, kind);
  if (!g_object_class_find_property(G_OBJECT_CLASS(klass), "channel"))
    gst_cl_filter_class_add_channel(klass, FALSE);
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
  G_OBJECT_CLASS(klass)->dispatch_properties_changed = dispatch_properties_changed;
  klass->parent.classify_output = classify_output;
  klass->parent.configure = configure;
  klass->parent.enqueue = enqueue;
  klass->parent.warm_up = warm_up;
  klass->parent.collect = collect;
  klass->parent.release = release;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  gst_cl_analyser_class_add_fields(klass, "flagged-pixels", "area cx cy angle length breadth");

  gst_cl_install(klass, GstClDetector, settings.polarity,
                 g_param_spec_enum("polarity", "Polarity", "Which deviations count",
                                   gst_cl_polarity_get_type(), GST_CL_POLARITY_BOTH, GST_CL_LIVE));
  gst_cl_install(klass, GstClDetector, settings.roi, gst_cl_roi_param());
  gst_cl_install(klass, GstClDetector, settings.mask, gst_cl_mask_param());
  gst_cl_install(klass, GstClDetector, settings.sizes.min_width,
                 g_param_spec_int(
                     "min-width", "Minimum width",
                     "A pixel stays flagged only if it lies in a fully flagged square of this side",
                     1, GST_CL_MAX_SQUARE, 1, GST_CL_LIVE));
  gst_cl_install(klass, GstClDetector, settings.sizes.merge_distance,
                 g_param_spec_int("merge-distance", "Merge distance",
                                  "Flagged pixels with at most this many pixels between them, in x "
                                  "and in y, are one region",
                                  0, GST_CL_MAX_SQUARE, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClDetector, settings.min_score,
                 g_param_spec_int("min-score", "Minimum score",
                                  "Regions whose peak map value is under this are not flagged", 0,
                                  65535, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClDetector, settings.sizes.min_area,
                 g_param_spec_int("min-area", "Minimum area",
                                  "Regions of fewer flagged pixels are not detections", 0, G_MAXINT,
                                  1, GST_CL_LIVE));
  gst_cl_install(
      klass, GstClDetector, settings.sizes.max_area,
      g_param_spec_int("max-area", "Maximum area",
                       "Regions of more flagged pixels are not detections; 0 is no limit", 0,
                       G_MAXINT, 0, GST_CL_LIVE));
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
  gst_cl_install(klass, GstClDetector, settings.shape,
                 g_param_spec_boolean("shape", "Shape",
                                      "Give each detection an angle, a length and a breadth", FALSE,
                                      GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClDetector, settings.mark_value,
                 g_param_spec_int("mark-value", "Mark value",
                                  "The grey level of flagged pixels, for output=marked", 0, 65535,
                                  0, GST_CL_LIVE));
  gst_cl_install(klass, GstClDetector, settings.label, gst_cl_label_param());
}
