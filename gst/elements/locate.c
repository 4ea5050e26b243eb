/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cllocate
 *
 * Finds a pattern at any position and angle, under changed light and partly covered.
 *
 * |[
 * gst-launch-1.0 v4l2src ! cllocate model=part.png max-detections=4 ! cloverlay \
 *     ! videoconvert ! autovideosink
 * ]|
 */
#include "base/filter.h"
#include "vision/locate/modelfile.h"
#include "vision/locate/search.h"
#include "vision/regions/area.h"

G_DECLARE_FINAL_TYPE(GstClLocate, gst_cl_locate, GST, CL_LOCATE, GstClFilter)

struct _GstClLocate {
  GstClFilter parent;
  gchar *model, *model_mask, *roi, *label;
  GstClWanted wanted;

  GstClPattern *pattern;
  GstClSearch search;
  gint model_width, model_height; /* for queries; under the object lock */
};

typedef struct {
  const GstClLocateMatch *matches;
} Notes;

G_DEFINE_TYPE(GstClLocate, gst_cl_locate, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE(cllocate, "cllocate", GST_RANK_NONE, gst_cl_locate_get_type())

static GstClPattern *load(GstClLocate *self, const GstVideoInfo *stream, GstClSelection selection,
                          GError **error) {
  g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
  GstClPattern *pattern = gst_cl_pattern_load(
      &(GstClModelFile){self->model, self->model_mask, stream,
                        stream && !gst_cl_has_colour(stream, self->parent.mosaic), selection},
      warnings, error);
  if (!pattern)
    return NULL;
  for (guint i = 0; stream && i < warnings->len; i++)
    GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS, ("%s", (gchar *)warnings->pdata[i]), (NULL));
  GST_OBJECT_LOCK(self);
  self->model_width = pattern->width;
  self->model_height = pattern->height;
  GST_OBJECT_UNLOCK(self);
  return pattern;
}

/* What is not searched is reported as the model has it, whatever the part is like. */
static gboolean check_rule(GstClLocate *self, const gchar *field, gdouble range, GError **error) {
  return range > 0 || !gst_cl_analyser_expects(self, field) ||
         gst_cl_bad_setting(error,
                            "expect has a rule on %s, which is not measured while %s is 0. Set %s "
                            "to a range that is wider than the rule's.",
                            field, field, field);
}

static gboolean check(GstClTransform *base, GError **error) {
  GstClLocate *self = GST_CL_LOCATE(base);
  GstClSelection selection = {self->parent.channel, 0};
  if (!GST_CL_TRANSFORM_CLASS(gst_cl_locate_parent_class)->check(base, error) ||
      !check_rule(self, "angle", self->wanted.angle, error) ||
      !check_rule(self, "scale", self->wanted.scale, error) ||
      !gst_cl_area_check(self->roi, NULL, error) ||
      (selection.channel == GST_CL_CHANNEL_DISTANCE &&
       !gst_cl_parse_color(self->parent.color, &selection.color, error)))
    return FALSE;
  g_autoptr(GstClPattern) pattern = load(self, NULL, selection, error);
  return pattern != NULL;
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClLocate *self = GST_CL_LOCATE(filter);
  g_clear_pointer(&self->pattern, gst_cl_pattern_free);
  return gst_cl_parse_roi(self->roi, &filter->format, &self->wanted.area, error) &&
         (self->pattern = load(self, &filter->info, filter->selection, error)) &&
         gst_cl_search_configure(&self->search, filter->queue, &filter->format, self->pattern,
                                 &self->wanted, error);
}

static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  Notes *notes = task->notes;
  notes->matches = gst_cl_search_enqueue(&GST_CL_LOCATE(filter)->search, task->queue, task->in);
  return TRUE;
}

static gboolean is_cut(const GstClLocate *self, const GstClPart *part) {
  const GstVideoRectangle box = gst_cl_part_box(self->pattern, part->pose);
  return box.x < 0 || box.y < 0 || box.x + box.w > self->parent.format.width ||
         box.y + box.h > self->parent.format.height;
}

static void add_part(const GstClLocate *self, GstClResult *result, const GstClPart *part) {
  const GstClFormat *frame = &self->parent.format;
  const GstVideoRectangle whole = gst_cl_part_box(self->pattern, part->pose);
  GstVideoRectangle box = {.x = CLAMP(whole.x, 0, frame->width - 1),
                           .y = CLAMP(whole.y, 0, frame->height - 1)};
  box.w = CLAMP(whole.x + whole.w, box.x + 1, frame->width) - box.x;
  box.h = CLAMP(whole.y + whole.h, box.y + 1, frame->height) - box.y;
  GstStructure *detection =
      gst_cl_result_add_detection(result, self->label, box, part->score, part->score);
  gst_structure_set(detection, "cx", G_TYPE_DOUBLE, creal(part->pose.centre), "cy", G_TYPE_DOUBLE,
                    cimag(part->pose.centre), "angle", G_TYPE_DOUBLE,
                    gst_cl_turn_degrees(part->pose.turn), "scale", G_TYPE_DOUBLE, part->scale,
                    "cut", G_TYPE_BOOLEAN, is_cut(self, part), NULL);
  if (part->match->unoriented)
    gst_structure_set(detection, "unoriented", G_TYPE_BOOLEAN, TRUE, NULL);
}

/* A rule must not hold only because of what is not listed, or not known. */
static void guard_rules(const GstClLocate *self, GstClResult *result, const GArray *parts,
                        gint unlisted) {
  const GstClRules *rules = ((const GstClAnalyser *)self)->rules;
  const gint listed = MIN((gint)parts->len, self->wanted.max_parts);
  if (rules && gst_cl_rules_hold_throughout(rules, "count", listed, listed) &&
      !gst_cl_rules_hold_throughout(rules, "count", listed, listed + unlisted))
    gst_cl_result_break(result, "count is at least %d, which is too many", listed + unlisted);
  for (gint i = 0; i < listed && gst_cl_analyser_expects(self, "angle"); i++)
    if (g_array_index(parts, GstClPart, i).match->unoriented)
      gst_cl_result_blind(result, GST_CL_UNORIENTED);
}

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  const GstClLocate *self = GST_CL_LOCATE(filter);
  const Notes *notes = task->notes;
  g_autoptr(GArray) parts = gst_cl_parts_choose(self->pattern, &self->wanted, notes->matches,
                                                gst_cl_search_count(&self->search));
  gst_structure_set(task->result->fields, "model-width", G_TYPE_INT, self->pattern->width,
                    "model-height", G_TYPE_INT, self->pattern->height, NULL);
  gint unlisted = 0;
  for (gint i = 0; i < (gint)parts->len; i++)
    if (i < self->wanted.max_parts)
      add_part(self, task->result, &g_array_index(parts, GstClPart, i));
    else
      unlisted += !is_cut(self, &g_array_index(parts, GstClPart, i));
  if (unlisted)
    gst_structure_set(task->result->fields, "unlisted", G_TYPE_INT, unlisted, NULL);
  guard_rules(self, task->result, parts, unlisted);
  return TRUE;
}

static void release(GstClFilter *filter) {
  GstClLocate *self = GST_CL_LOCATE(filter);
  gst_cl_search_clear(&self->search);
  g_clear_pointer(&self->pattern, gst_cl_pattern_free);
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *query) {
  GstClLocate *self = GST_CL_LOCATE(base);
  if (direction != GST_PAD_SRC || GST_QUERY_TYPE(query) != GST_QUERY_CUSTOM ||
      !gst_structure_has_name(gst_query_get_structure(query), GST_CL_MODEL_SIZE_QUERY))
    return GST_BASE_TRANSFORM_CLASS(gst_cl_locate_parent_class)->query(base, direction, query);

  GST_OBJECT_LOCK(self);
  gst_structure_set(gst_query_writable_structure(query), "width", G_TYPE_INT, self->model_width,
                    "height", G_TYPE_INT, self->model_height, NULL);
  GST_OBJECT_UNLOCK(self);
  return TRUE;
}

static void gst_cl_locate_init(GstClLocate *self) {
}

static void install_properties(GstClLocateClass *klass) {
  gst_cl_install(
      klass, GstClLocate, model,
      gst_cl_param_spec(GST_CL_HOLDS_FILE, "model", "Model",
                        "A picture of the part, upright. Its transparent pixels are no part of it",
                        GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClLocate, model_mask,
      gst_cl_param_spec(GST_CL_HOLDS_FILE, "model-mask", "Model mask",
                        "A picture of the model's size. Where it is black, the model is ignored",
                        GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClLocate, wanted.angle,
      g_param_spec_double("angle", "Angle",
                          "Search this many degrees either way. With 0, parts are taken as upright",
                          0, 180, 180, GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClLocate, wanted.scale,
      g_param_spec_double("scale", "Scale",
                          "Search this share of the size either way: 0.1 is from 90% to 110%", 0,
                          0.5, 0, GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClLocate, wanted.min_score,
                 g_param_spec_double("min-score", "Minimum score",
                                     "How like the model a part must be, where 1 is exactly", 0, 1,
                                     0.7, GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClLocate, wanted.max_parts,
                 g_param_spec_int("max-detections", "Maximum detections",
                                  "How many parts are looked for; the best are kept", 1, 4096, 1,
                                  GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClLocate, wanted.overlap,
                 g_param_spec_double(
                     "overlap", "Overlap",
                     "Parts whose turned rectangles have a larger intersection over union are one",
                     0, 1, 0.6, GST_CL_LIVE));
  gst_cl_install(klass, GstClLocate, roi,
                 gst_cl_param_spec(GST_CL_HOLDS_RECTANGLE, "roi", "Region of interest",
                                   "Only \"x,y,width,height\" is searched", GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClLocate, label,
                 g_param_spec_string("label", "Label", "The label that each detection carries",
                                     "part", GST_CL_CONFIGURED));
}

static void gst_cl_locate_class_init(GstClLocateClass *klass) {
  GstClFilterClass *filter_class = &klass->parent_class;
  filter_class->notes_size = sizeof(Notes);
  filter_class->configure = configure;
  filter_class->enqueue = enqueue;
  filter_class->collect = collect;
  filter_class->release = release;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  GST_BASE_TRANSFORM_CLASS(klass)->query = query;
  gst_cl_analyser_class_set_kind(klass, "location");
  gst_cl_analyser_class_add_fields(klass, "model-width model-height", "cx cy angle scale");
  gst_cl_analyser_class_want_detections(klass, "count=1..");
  gst_cl_filter_class_add_channel(klass, FALSE);
  gst_cl_class_set_role(klass, GST_CL_ROLE_DETECT);
  gst_cl_class_set_usual(klass, "min-score max-detections");
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL pattern locator", "Filter/Analyzer/Video",
      "Finds a pattern at any position and angle, to a fraction of a pixel", GST_CL_AUTHOR);
  install_properties(klass);
}
