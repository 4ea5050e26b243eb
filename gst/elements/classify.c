/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clclassify
 *
 * Sorts parts into classes that it has learned from a few pictures each, or names the kind of a
 * reject. What is like none of them is "unknown".
 *
 * |[
 * gst-launch-1.0 v4l2src ! clclassify model=classes.model accept=nut ! clreport ! fakesink
 * ]|
 */
#include "base/filter.h"
#include "elements/networkparams.h"
#include "results/fields.h"
#include "results/verdict.h"
#include "vision/classify/classes.h"
#include "vision/classify/describer.h"
#include "vision/colour/colour.h"
#include "vision/novelty/geometry.h"
#include "vision/novelty/networks.h"

/* Pictures that were cropped by hand may differ this much in shape. */
#define MOST_STRETCH 1.5

G_DECLARE_FINAL_TYPE(GstClClassify, gst_cl_classify, GST, CL_CLASSIFY, GstClFilter)

struct _GstClClassify {
  GstClFilter parent;
  gchar *model, *roi, *accept, *network, *save_path, *example;
  gint size, tile, bit_depth;
  gdouble min_confidence;
  gboolean rejects_only, half_precision;

  GstClClasses classes;
  GStrv accepted;
  GstClGeometry geometry;
  GstClDescriber describer;
  gboolean is_uploaded, halves;
};

/* From enqueuing a frame to collecting it. */
typedef struct {
  const gfloat *descriptors; /* NULL if it needs no class */
  GstClThumbnails thumbnail; /* while learning */
} Notes;

G_DEFINE_TYPE(GstClClassify, gst_cl_classify, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE(clclassify, "clclassify", GST_RANK_NONE, gst_cl_classify_get_type())

#define PARENT(type) ((type *)gst_cl_classify_parent_class)

/* Settings */

static gboolean read_accept(GstClClassify *self, GError **error) {
  if (self->accept && self->rejects_only)
    return gst_cl_bad_setting(error, "With rejects-only, no class could fail a part that has "
                                     "passed so far. Leave out accept or rejects-only.");
  g_strfreev(self->accepted);
  self->accepted = self->accept ? g_strsplit(self->accept, ",", -1) : NULL;
  for (gchar **name = self->accepted; name && *name && self->classes.ridge; name++) {
    if (g_ptr_array_find_with_equal_func(self->classes.names, g_strstrip(*name), g_str_equal, NULL))
      continue;
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < self->classes.names->len; i++)
      g_string_append_printf(all, "%s%s", i ? ", " : "", (gchar *)self->classes.names->pdata[i]);
    return gst_cl_bad_setting(error, "accept names \"%s\", but the model's classes are: %s.", *name,
                              all->str);
  }
  return TRUE;
}

static gboolean load(GstClClassify *self, GError **error) {
  if (self->classes.names)
    return read_accept(self, error);
  gst_cl_classes_clear(&self->classes);
  self->is_uploaded = FALSE;
  if (self->model)
    return gst_cl_classes_load(&self->classes, self->model, error) && read_accept(self, error);
  if (!self->save_path)
    return gst_cl_bad_setting(error, "Set model to a file that \"clinspect teach --classes\" has "
                                     "made. Or set network and save-model, to learn.");
  return gst_cl_networks_check_learning(self->network, self->tile, self->save_path, error) &&
         gst_cl_classes_begin(&self->classes, self->network, error);
}

static gboolean check(GstClTransform *base, GError **error) {
  GstClClassify *self = GST_CL_CLASSIFY(base);
  gst_cl_classes_clear(&self->classes);
  return PARENT(GstClTransformClass)->check(base, error) &&
         gst_cl_area_check(self->roi, NULL, error) && load(self, error);
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GstClClassify *self = GST_CL_CLASSIFY(base);
  if (field == &self->model)
    gst_cl_classes_clear(&self->classes);
  PARENT(GstClTransformClass)->setting_applied(base, field, pspec);
}

static gboolean can_detect(GstClAnalyser *base) {
  g_autofree gchar *accept = NULL;
  g_object_get(base, "accept", &accept, NULL);
  return accept && *accept;
}

static gboolean check_fit(const GstClGeometry *now, const GstClClasses *classes, GError **error) {
  const GstClGeometry *taught = &classes->layout.header.geometry;
  const gdouble stretch = (gdouble)now->width * taught->height / now->height / taught->width;
  if (fmax(stretch, 1 / stretch) > MOST_STRETCH)
    return gst_cl_bad_setting(error,
                              "The model was taught on %dx%d pixels, but these are %dx%d, which is "
                              "another shape. Set the same roi, or teach it again.",
                              taught->width, taught->height, now->width, now->height);
  if (now->channel != taught->channel || now->color != taught->color)
    return gst_cl_bad_setting(error, "The model was taught with another \"channel\" or \"color\".");
  return now->planes >= taught->planes || classes->layout.header.colourless ||
         gst_cl_lacks_colour(error, "The model was taught in colour", "teach it again");
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClClassify *self = GST_CL_CLASSIFY(filter);
  GstClArea area = {0};
  if (!load(self, error) || !gst_cl_parse_roi(self->roi, &filter->format, &area.roi, error))
    return FALSE;
  self->geometry = gst_cl_geometry_of(&filter->format, filter->selection, &area);
  if (!self->classes.size)
    gst_cl_classes_lay_out(&self->classes, &self->geometry, self->size, self->tile);
  self->halves = self->half_precision && gst_cl_math_can_halve(filter->context);
  if (!self->is_uploaded)
    gst_cl_describer_prepare(&self->describer, &(GstClMath){filter->queue, self->halves},
                             &self->classes.layout);
  return self->is_uploaded = gst_cl_queue_wait(filter->queue, error);
}

static void release(GstClFilter *filter) {
  gst_cl_describer_release(&GST_CL_CLASSIFY(filter)->describer);
  GST_CL_CLASSIFY(filter)->is_uploaded = FALSE;
}

/* Frames */

static GstClCrop roi_of(const GstClClassify *self, const GstClTask *task) {
  const GstClGeometry *roi = &self->geometry;
  return (GstClCrop){task->queue,
                     task->in,
                     NULL,
                     roi->left,
                     roi->top,
                     roi->width,
                     roi->height,
                     .white = (1 << MIN(task->in->format.bits, self->bit_depth)) - 1,
                     .grey = MIN(roi->planes, self->classes.layout.header.geometry.planes) == 1};
}

static gboolean describe(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClClassify *self = GST_CL_CLASSIFY(filter);
  const GstClCrop roi = roi_of(self, task);
  Notes *notes = task->notes;
  notes->descriptors = gst_cl_describer_run(
      &self->describer, &(GstClMath){task->queue, self->halves}, &self->classes.layout, &roi);
  if (!self->classes.ridge)
    notes->thumbnail = gst_cl_describer_thumbnail(&self->describer, &roi);
  return TRUE;
}

static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  const GstClClassify *self = GST_CL_CLASSIFY(filter);
  const GstClCrop roi = roi_of(self, task);
  /* Here and not in configure(), so that one odd picture does not end a run. */
  if (!check_fit(&self->geometry, &self->classes, error))
    return FALSE;
  if (self->classes.ridge
          ? self->rejects_only && gst_cl_buffer_get_verdict(task->buffer) != GST_CL_VERDICT_FAIL
          : !self->example || gst_cl_buffer_is_doubted(task->buffer))
    return TRUE;
  const guint64 key = gst_cl_descriptors_key(&self->classes.layout, &roi, task->buffer);
  const gfloat *shared = self->classes.ridge ? gst_cl_descriptors_find(task->buffer, key) : NULL;
  ((Notes *)task->notes)->descriptors = shared;
  GST_CAT_LOG_OBJECT(gst_cl_debug, filter, "descriptors: %s", shared ? "shared" : "own");
  return shared || describe(filter, task, error);
}

static void add_scores(const GPtrArray *names, const gdouble *scores, GstClResult *result) {
  for (guint i = 0; i < names->len; i++) {
    GValue entry = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&entry, GST_TYPE_STRUCTURE),
                       gst_structure_new("score", "class", G_TYPE_STRING, names->pdata[i], "score",
                                         G_TYPE_DOUBLE, scores[i], NULL));
    gst_cl_fields_append(result->fields, GST_CL_FIELD("scores"), &entry);
  }
}

static void judge(const GstClClassify *self, const gfloat *descriptors, GstClResult *result) {
  gdouble scores[GST_CL_MAX_CLASSES], distance;
  const gint best = gst_cl_classes_judge(&self->classes, descriptors, scores, &distance);
  if (!isfinite(distance + scores[best])) {
    gst_cl_result_blind(result, "The networks gave no numbers. Try half-precision=false.");
    return;
  }
  const gboolean is_known = distance <= 1 && scores[best] >= self->min_confidence;
  const gchar *name = is_known ? self->classes.names->pdata[best] : GST_CL_UNKNOWN_CLASS;
  gst_structure_set(result->fields, "class", G_TYPE_STRING, name, "confidence", G_TYPE_DOUBLE,
                    is_known ? scores[best] : 0, "distance", G_TYPE_DOUBLE, distance, NULL);
  add_scores(self->classes.names, scores, result);
  if (!is_known && (self->rejects_only || self->accepted))
    gst_cl_result_break(result, distance > 1 ? "like none of the classes" : "its class is unclear");
  else if (self->rejects_only)
    gst_cl_result_break(result, "looks like %s", name);
  else if (self->accepted && !g_strv_contains((const gchar *const *)self->accepted, name))
    gst_cl_result_break(result, "class is %s, expected %s", name, self->accept);
}

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClClassify *self = GST_CL_CLASSIFY(filter);
  const Notes *notes = task->notes;
  task->result->learning = !self->classes.ridge;
  if (!notes->descriptors)
    return TRUE;
  if (self->classes.ridge) {
    judge(self, notes->descriptors, task->result);
    return TRUE;
  }
  self->classes.layout.header.colourless &= !gst_cl_thumbnails_have_colour(&notes->thumbnail);
  return gst_cl_classes_add(&self->classes, self->example, notes->descriptors, error);
}

/* The element */

static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  GstClClassify *self = GST_CL_CLASSIFY(base);
  GError *error = NULL;
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && self->classes.examples) {
    gst_cl_filter_drain(&self->parent);
    if (!gst_cl_classes_fit_and_save(&self->classes, self->save_path, &error))
      gst_cl_transform_fail(self, error);
  }
  return PARENT(GstBaseTransformClass)->sink_event(base, event);
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *query) {
  return (direction == GST_PAD_SINK && GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM &&
          gst_structure_has_name(gst_query_get_structure(query), GST_CL_DESCRIPTORS_QUERY)) ||
         PARENT(GstBaseTransformClass)->query(base, direction, query);
}

static void finalize(GObject *object) {
  gst_cl_classes_clear(&GST_CL_CLASSIFY(object)->classes);
  g_strfreev(GST_CL_CLASSIFY(object)->accepted);
  PARENT(GObjectClass)->finalize(object);
}

static void gst_cl_classify_init(GstClClassify *self) {
}

static void install_learning(GstClClassifyClass *klass) {
  gst_cl_install(klass, GstClClassify, network,
                 gst_cl_param_spec(GST_CL_HOLDS_FILES, "network", "Network",
                                   "For learning: as clnovelty's", GST_CL_AT_START));
  gst_cl_install(klass, GstClClassify, size,
                 g_param_spec_int("size", "Size", "For learning: as clnovelty's", 16, 1024, 256,
                                  GST_CL_AT_START));
  gst_cl_install(klass, GstClClassify, tile,
                 g_param_spec_int("tile", "Tile", "For learning: as clnovelty's", 0,
                                  GST_CL_MAX_TILE_SIDE, 0, GST_CL_AT_START));
  gst_cl_install(klass, GstClClassify, example,
                 gst_cl_param_spec(GST_CL_HOLDS_TEXT, "example", "Example",
                                   "For learning: the class of the frames from now on",
                                   GST_CL_LIVE));
  gst_cl_install(
      klass, GstClClassify, save_path,
      gst_cl_param_spec(GST_CL_HOLDS_OUTPUT_FILE, "save-model", "Save model",
                        "Without a model: learn, and write this file at the stream's end",
                        GST_CL_AT_START));
}

static void gst_cl_classify_class_init(GstClClassifyClass *klass) {
  GstClFilterClass *filter_class = &klass->parent_class;
  filter_class->colour_use = GST_CL_COLOUR_IF_ANY;
  filter_class->notes_size = sizeof(Notes);
  filter_class->configure = configure;
  filter_class->warm_up = describe;
  filter_class->enqueue = enqueue;
  filter_class->collect = collect;
  filter_class->release = release;
  filter_class->parent.can_detect = can_detect;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  GST_CL_TRANSFORM_CLASS(klass)->setting_applied = setting_applied;
  GST_BASE_TRANSFORM_CLASS(klass)->sink_event = sink_event;
  GST_BASE_TRANSFORM_CLASS(klass)->query = query;
  G_OBJECT_CLASS(klass)->finalize = finalize;
  gst_cl_filter_class_add_channel(klass, TRUE);
  gst_cl_analyser_class_set_kind(klass, "class");
  gst_cl_analyser_class_add_fields(klass, "confidence distance", NULL);
  gst_cl_class_set_role(klass, GST_CL_ROLE_DETECT);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL classifier", "Filter/Analyzer/Video",
      "Sorts parts into classes that it has learned from a few pictures each", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClClassify, model,
                 gst_cl_param_spec(GST_CL_HOLDS_FILE, "model", "Model",
                                   "A file that \"clinspect teach --classes\" or save-model wrote",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClClassify, roi,
                 gst_cl_param_spec(GST_CL_HOLDS_RECTANGLE, "roi", "Region of interest",
                                   "x,y,w,h: look only at this rectangle", GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClClassify, accept,
                 gst_cl_param_spec(GST_CL_HOLDS_TEXT, "accept", "Accept",
                                   "The classes that pass, with commas between them. If unset, "
                                   "nothing fails",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClClassify, rejects_only,
                 g_param_spec_boolean("rejects-only", "Rejects only",
                                      "Classify only what an earlier element has failed, and add "
                                      "the class to its reasons",
                                      FALSE, GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClClassify, min_confidence,
                 g_param_spec_double("min-confidence", "Minimum confidence",
                                     "If no class has this score, the class is unknown", 0, 1, 0.5,
                                     GST_CL_LIVE));
  gst_cl_install(klass, GstClClassify, bit_depth, gst_cl_network_depth_param());
  gst_cl_install(klass, GstClClassify, half_precision, gst_cl_network_halves_param());
  install_learning(klass);
}
