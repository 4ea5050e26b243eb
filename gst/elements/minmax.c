/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clminmax
 *
 * Measures the darkest and the brightest pixels, where they are, the mean and the standard
 * deviation, and on request the camera's health. A frame fails if an extreme is out of bounds.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clminmax high=250 output=stretched ! clreport ! fakesink
 * ]|
 */
#include <string.h>

#include "base/depth.h"
#include "base/detector.h"
#include "results/fields.h"
#include "vision/measure/extremes.h"
#include "vision/regions/area.h"

#define MAX_LOCATIONS 65536
#define NO_HIGH 65535

enum { OUTPUT_INPUT, OUTPUT_STRETCHED };

G_DECLARE_FINAL_TYPE(GstClMinMax, gst_cl_min_max, GST, CL_MIN_MAX, GstClFilter)

struct _GstClMinMax {
  GstClFilter parent;
  gint low, high, location_limit, output;
  gboolean health;
  gchar *roi, *mask, *label;

  GstClDepth depth;
  GstClArea area;
  GstClExtremes extremes;
  Sums last; /* of the last frame whose health was measured */
  gint repeated;
};

G_DEFINE_TYPE(GstClMinMax, gst_cl_min_max, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE(clminmax, "clminmax", GST_RANK_NONE, gst_cl_min_max_get_type())

G_DEFINE_ENUM_TYPE(GstClMinMaxOutput, gst_cl_min_max_output,
                   {OUTPUT_INPUT, "The input, untouched", "input"},
                   {OUTPUT_STRETCHED, "GRAY8, with the minimum black and the maximum white",
                    "stretched"})

static GstClOutput classify_output(gint output) {
  return output == OUTPUT_INPUT ? GST_CL_OUTPUT_INPUT : GST_CL_OUTPUT_GREY8;
}

static gboolean check(GstClTransform *base, GError **error) {
  const GstClMinMax *self = GST_CL_MIN_MAX(base);
  return GST_CL_TRANSFORM_CLASS(gst_cl_min_max_parent_class)->check(base, error) &&
         gst_cl_area_check(self->roi, self->mask, error);
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClMinMax *self = GST_CL_MIN_MAX(filter);
  if (!gst_cl_area_load(&self->area, filter->queue, &filter->format, self->roi, self->mask, error))
    return FALSE;
  gst_cl_warn_about_mask(self, &self->area);
  self->extremes.health = self->health || gst_cl_analyser_expects(self, "sharpness") ||
                          gst_cl_analyser_expects(self, "clipped") ||
                          gst_cl_analyser_expects(self, "repeated");
  return TRUE;
}

static void release(GstClFilter *filter) {
  GstClMinMax *self = GST_CL_MIN_MAX(filter);
  gst_cl_area_clear(&self->area);
  gst_cl_extremes_clear(&self->extremes);
  self->last = (Sums){0};
}

static gboolean has_video_levels(const GstClFilter *filter) {
  return filter->selection.channel == GST_CL_CHANNEL_LUMA && GST_VIDEO_INFO_IS_YUV(&filter->info) &&
         filter->info.colorimetry.range != GST_VIDEO_COLOR_RANGE_0_255;
}

static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClMinMax *self = GST_CL_MIN_MAX(filter);
  SummaryParameters parameters = {.limit = MAX(self->location_limit, 1),
                                  .white = gst_cl_format_white(&filter->format)};
  if (has_video_levels(filter)) {
    parameters.black = 16;
    parameters.white = 235;
  }
  *(const Summary **)task->notes = gst_cl_extremes_enqueue(
      &self->extremes, task->queue, task->in, &self->area.plane, parameters, task->out);
  return TRUE;
}

static void set_locations(GstClResult *result, const gchar *field, const guint32 *locations,
                          guint count) {
  GValue list = G_VALUE_INIT;
  gst_value_array_init(&list, count);
  for (guint i = 0; i < count; i++) {
    GValue pair = G_VALUE_INIT;
    gst_value_array_init(&pair, 2);
    for (gint shift = 0; shift <= 16; shift += 16) {
      GValue coordinate = G_VALUE_INIT;
      g_value_set_int(g_value_init(&coordinate, G_TYPE_INT), (guint16)(locations[i] >> shift));
      gst_value_array_append_and_take_value(&pair, &coordinate);
    }
    gst_value_array_append_and_take_value(&list, &pair);
  }
  gst_structure_take_value(result->fields, field, &list);
}

static void report_end(const GstClMinMax *self, GstClResult *result, const Summary *summary,
                       gint end) {
  static const gchar *const fields[ENDS][3] = {{"min", "min-count", "min-locations"},
                                               {"max", "max-count", "max-locations"}};
  const guint32 *locations =
      (const guint32 *)(summary + 1) + (gsize)end * MAX(self->location_limit, 1);
  const guint count = summary->ends[end].count;
  const gint value = gst_cl_summary_value(summary, end, gst_cl_format_white(&self->parent.format));
  if (count)
    gst_structure_set(result->fields, fields[end][0], G_TYPE_INT, value, NULL);
  gst_structure_set(result->fields, fields[end][1], G_TYPE_INT, count, NULL);
  set_locations(result, fields[end][2], locations, MIN(count, (guint)self->location_limit));

  const gint excess = end == END_MAX ? value - self->high : self->low - value;
  if (!count || excess <= 0)
    return;
  GstStructure *detection = gst_cl_result_add_detection(
      result, self->label,
      (GstVideoRectangle){(guint16)locations[0], (guint16)(locations[0] >> 16), 1, 1}, excess, 1);
  gst_structure_set(detection, "level", G_TYPE_INT, value, "limit", G_TYPE_INT,
                    end == END_MAX ? self->high : self->low, NULL);
  gst_cl_result_mark_extensive(result);
}

static void report_health(GstClMinMax *self, GstClResult *result, const Summary *summary) {
  const Sums *sums = &summary->sums;
  const gboolean same = memcmp(sums, &self->last, sizeof *sums) == 0;
  self->repeated = same ? MIN(self->repeated, G_MAXINT - 1) + 1 : 0;
  gst_cl_fields_set(result->fields, GST_CL_FIELD("sharpness"), G_TYPE_DOUBLE,
                    (gdouble)sums->gradient / (gdouble)sums->count, GST_CL_FIELD("clipped"),
                    G_TYPE_DOUBLE, gst_cl_summary_clipped(summary), GST_CL_FIELD("repeated"),
                    G_TYPE_INT, self->repeated, NULL);
}

/* Whether there are rules, and each holds for every value that its field can have. */
static gboolean has_only_idle_rules(const GstClMinMax *self, gint white) {
  const gdouble pixels = (gdouble)self->area.pixels;
  const struct {
    const gchar *name;
    gdouble least, most;
  } fields[] = {{"min", 0, white},           {"max", 0, white},        {"mean", 0, white},
                {"stddev", 0, white / 2.0},  {"min-count", 1, pixels}, {"max-count", 1, pixels},
                {"sharpness", 0, 2 * white}, {"clipped", 0, 1},        {"repeated", 0, G_MAXINT}};
  gboolean idle = FALSE;
  for (gsize i = 0; self->parent.parent.expect && pixels && i < G_N_ELEMENTS(fields); i++) {
    if (!gst_cl_analyser_expects(self, fields[i].name))
      continue;
    idle = gst_cl_rules_hold_throughout(self->parent.parent.rules, fields[i].name, fields[i].least,
                                        fields[i].most);
    if (!idle)
      break;
  }
  return idle;
}

static void check_limits(const GstClMinMax *self, GstClResult *result) {
  const gint white = gst_cl_filter_highest_level(&self->parent);
  const gboolean breakable = self->low > 0 || self->high < white;
  if (!self->area.pixels && (self->low > 0 || self->high != NO_HIGH))
    gst_cl_result_blind(result, "The mask and the roi leave no pixel to hold to low and high.");
  else if (!breakable && self->high != NO_HIGH)
    gst_cl_result_blind(result, "No pixel can be over high=%d: the highest level is %d.",
                        self->high, white);
  else if (!breakable && has_only_idle_rules(self, white))
    gst_cl_result_blind(result, "No frame could break \"%s\": the highest level is %d%s.",
                        self->parent.parent.expect, white,
                        gst_cl_analyser_expects(self, "clipped") ? ", and clipped is a share of 1"
                                                                 : "");
}

/* One limit that can be broken does not make up for another that cannot. */
static void check_each_limit(GstClMinMax *self, GstClTask *task) {
  static const gchar *const levels[][2] = {
      {"min", "the rule on min"}, {"max", "the rule on max"}, {"mean", "the rule on mean"}};
  const GstClAnalyser *analyser = &self->parent.parent;
  if (self->high != NO_HIGH)
    gst_cl_depth_require(&self->depth, &self->parent, task, "high", self->high + !self->low);
  if (!analyser->expect || !analyser->rules)
    return;
  for (gsize i = 0; i < G_N_ELEMENTS(levels); i++) {
    const gdouble ceiling = gst_cl_rules_get_ceiling(analyser->rules, levels[i][0]);
    if (ceiling >= 0)
      gst_cl_depth_require(&self->depth, &self->parent, task, levels[i][1],
                           (gint)MIN(ceiling, NO_HIGH) + 1);
  }
  if (gst_cl_rules_get_ceiling(analyser->rules, "clipped") > 1)
    gst_cl_result_blind(task->result, "No frame could break the rule on clipped, a share of 1.");
}

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClMinMax *self = GST_CL_MIN_MAX(filter);
  const Summary *summary = *(const Summary **)task->notes;
  const Sums *sums = &summary->sums;
  report_end(self, task->result, summary, END_MIN);
  report_end(self, task->result, summary, END_MAX);
  check_limits(self, task->result);
  check_each_limit(self, task);
  if (sums->count)
    gst_cl_fields_set(task->result->fields, GST_CL_FIELD("mean"), G_TYPE_DOUBLE,
                      (gdouble)sums->sum / (gdouble)sums->count, GST_CL_FIELD("stddev"),
                      G_TYPE_DOUBLE, gst_cl_summary_deviation(summary), NULL);
  if (sums->count && self->extremes.health)
    report_health(self, task->result, summary);
  self->last = self->extremes.health ? *sums : (Sums){0};
  return TRUE;
}

static gboolean can_detect(GstClAnalyser *analyser) {
  gint low, high;
  g_object_get(analyser, "low", &low, "high", &high, NULL);
  return low > 0 || high < NO_HIGH;
}

static void gst_cl_min_max_init(GstClMinMax *self) {
}

static void gst_cl_min_max_class_init(GstClMinMaxClass *klass) {
  klass->parent_class.classify_output = classify_output;
  klass->parent_class.configure = configure;
  klass->parent_class.enqueue = enqueue;
  klass->parent_class.collect = collect;
  klass->parent_class.release = release;
  klass->parent_class.notes_size = sizeof(const Summary *);
  klass->parent_class.parent.can_detect = can_detect;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  gst_cl_filter_class_add_channel(klass, FALSE);
  gst_cl_analyser_class_set_kind(klass, "minmax");
  gst_cl_analyser_class_add_fields(
      klass, "min max mean stddev min-count max-count sharpness clipped repeated", NULL);
  gst_cl_class_set_role(klass, GST_CL_ROLE_MEASURE);
  gst_cl_class_set_usual(klass, "expect");
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL minimum and maximum", "Filter/Analyzer/Video",
      "Measures the darkest and brightest pixels, the mean and the deviation", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClMinMax, low,
                 g_param_spec_int("low", "Low", "A minimum under this is a detection", 0, 65535, 0,
                                  GST_CL_LIVE));
  gst_cl_install(klass, GstClMinMax, high,
                 g_param_spec_int("high", "High", "A maximum over this is a detection", 0, 65535,
                                  NO_HIGH, GST_CL_LIVE));
  gst_cl_install(klass, GstClMinMax, health,
                 g_param_spec_boolean("health", "Health",
                                      "Also measure sharpness, clipped and repeated, as a rule "
                                      "that names one of them does",
                                      FALSE, GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClMinMax, location_limit,
                 g_param_spec_int("location-limit", "Location limit",
                                  "List this many locations of each extreme, in raster order", 0,
                                  MAX_LOCATIONS, 16, GST_CL_LIVE));
  gst_cl_install(klass, GstClMinMax, output,
                 g_param_spec_enum("output", "Output", "The frame that goes out",
                                   gst_cl_min_max_output_get_type(), OUTPUT_INPUT, GST_CL_LIVE));
  gst_cl_install(klass, GstClMinMax, depth.bits, gst_cl_depth_param());
  gst_cl_install(klass, GstClMinMax, roi, gst_cl_roi_param());
  gst_cl_install(klass, GstClMinMax, mask, gst_cl_mask_param());
  gst_cl_install(klass, GstClMinMax, label, gst_cl_label_param());
}
