/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clinfer
 *
 * Runs your own classifier or YOLO detector, as Ultralytics exports it to ONNX.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clinfer model=detector.onnx ! clreport ! fakesink
 * ]|
 */
#include <math.h>

#include "base/depth.h"
#include "vision/infer/boxes.h"
#include "vision/regions/area.h"

#define MOST_ELONGATION 16 /* of the area that a classifier judges */

G_DECLARE_FINAL_TYPE(GstClInfer, gst_cl_infer, GST, CL_INFER, GstClFilter)

struct _GstClInfer {
  GstClFilter parent;
  gchar *model, *roi, *classes, *accept;
  gdouble threshold, overlap;
  gint max_detections, bit_depth;

  GstClUltralytics *network;
  gboolean *picked; /* the classes in `classes` or `accept` */
  GstClResize resize;
  GstClBuffer tensor;
  gfloat *window; /* the model's input, if `resize` makes a longer picture than that */
};

G_DEFINE_TYPE(GstClInfer, gst_cl_infer, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE(clinfer, "clinfer", GST_RANK_NONE, gst_cl_infer_get_type())

/* Settings */

static void unload(GstClInfer *self) {
  g_clear_pointer(&self->network, gst_cl_ultralytics_free);
  g_clear_pointer(&self->picked, g_free);
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GST_CL_TRANSFORM_CLASS(gst_cl_infer_parent_class)->setting_applied(base, field, pspec);
  if (field == &GST_CL_INFER(base)->model)
    unload(GST_CL_INFER(base));
}

static gboolean load(GstClInfer *self, GError **error) {
  if (!self->model)
    return gst_cl_bad_setting(error, "Set model to a file from \"yolo export format=onnx\".");
  if (!self->network && !(self->network = gst_cl_ultralytics_new(
                              self->model, g_strcmp0(self->parent.device, "cpu") != 0, error)))
    return FALSE;
  const gboolean classifies = self->network->type == GST_CL_CLASSIFIER;
  const gchar *property = classifies ? "accept" : "classes";
  if (classifies ? self->classes : self->accept)
    return gst_cl_bad_setting(error, "The model \"%s\" is a %s, so set %s instead of %s.",
                              self->model, classifies ? "classifier" : "detector", property,
                              classifies ? "classes" : "accept");
  g_free(self->picked);
  self->picked = gst_cl_ultralytics_pick(self->network, property,
                                         classifies ? self->accept : self->classes, error);
  return self->picked != NULL;
}

static gboolean check(GstClTransform *base, GError **error) {
  GstClInfer *self = GST_CL_INFER(base);
  unload(self);
  return GST_CL_TRANSFORM_CLASS(gst_cl_infer_parent_class)->check(base, error) &&
         gst_cl_area_check(self->roi, NULL, error) && load(self, error);
}

/* A classifier fails nothing without "accept". A model that is wrong gets its own error later. */
static gboolean can_detect(GstClAnalyser *base) {
  g_autofree gchar *model = NULL, *accept = NULL;
  g_object_get(base, "model", &model, "accept", &accept, NULL);
  if (!model || (accept && *accept))
    return TRUE;
  g_autoptr(GstClUltralytics) network = gst_cl_ultralytics_new(model, FALSE, NULL);
  return !network || network->type != GST_CL_CLASSIFIER;
}

/* A classifier's own tools cut the picture to its centre. One that passes parts must see it all. */
static void keep_ends(GstClInfer *self) {
  GstClResize *resize = &self->resize;
  g_clear_pointer(&self->window, g_free);
  if (!self->accept || (resize->to.w == resize->width && resize->to.h == resize->height) ||
      MAX(resize->to.w, resize->to.h) > MOST_ELONGATION * resize->width)
    return;
  self->window = g_new(gfloat, (gsize)3 * resize->width * resize->height);
  resize->to.x = resize->to.y = 0;
  resize->width = resize->to.w;
  resize->height = resize->to.h;
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClInfer *self = GST_CL_INFER(filter);
  GstVideoRectangle area;
  if (!load(self, error) || !gst_cl_parse_roi(self->roi, &filter->format, &area, error))
    return FALSE;
  self->resize = gst_cl_ultralytics_fit(self->network, area);
  keep_ends(self);
  return TRUE;
}

static void choose_channel(GstClFilter *filter, GstClSelection *selection) {
  const GstClUltralytics *network = GST_CL_INFER(filter)->network;
  if (selection->channel == GST_CL_CHANNEL_AUTO && network && network->session->input.sides[1] == 1)
    selection->channel = GST_CL_CHANNEL_LUMA;
}

static void release(GstClFilter *filter) {
  gst_cl_buffer_release(&GST_CL_INFER(filter)->tensor);
}

/* Frames */

static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClInfer *self = GST_CL_INFER(filter);
  *(gfloat **)task->notes = gst_cl_resize_to_tensor(
      task->queue, &self->resize, task->in,
      gst_cl_white_of_frame(filter, task->buffer, self->bit_depth),
      self->network->session->input.sides[1] == 1 ? "G" : "RGB", &self->tensor);
  return TRUE;
}

/* The likeliest of n classes has at least 1 / n. */
static gboolean accepts_anything(const GstClInfer *self) {
  for (guint i = 0; i < self->network->classes; i++)
    if (!self->picked[i])
      return FALSE;
  return self->accept && self->threshold * self->network->classes <= 1;
}

/* `where` ends a reason. Returns whether the class passes. */
static gboolean report_class(const GstClInfer *self, const gfloat *chances, const gchar *where,
                             GstClResult *result) {
  gchar **names = self->network->names;
  guint best = 0;
  gdouble sum = 0;
  for (guint i = 0; names[i]; i++) {
    best = chances[i] > chances[best] ? i : best;
    sum += fabsf(chances[i]);
  }
  if (fabs(sum - 1) > 0.02 || chances[best] <= 0) {
    gst_cl_result_blind(result, "The classifier \"%s\" does not give probabilities.", self->model);
    return FALSE;
  }
  const gboolean is_doubtful = self->accept && chances[best] <= self->threshold;
  if (!self->picked[best] || is_doubtful || !gst_structure_has_field(result->fields, "class"))
    gst_structure_set(result->fields, "class", G_TYPE_STRING, names[best], "class-id", G_TYPE_INT,
                      best, "confidence", G_TYPE_DOUBLE, fmin(chances[best], 1), NULL);
  if (accepts_anything(self))
    gst_cl_result_blind(result, "accept names every class, so no part could fail. Leave out the "
                                "bad ones, or raise threshold.");
  else if (!self->picked[best])
    gst_cl_result_break(result, "class is %s, expected %s%s", names[best], self->accept, where);
  else if (is_doubtful)
    gst_cl_result_break(result, "class is %s, but with a confidence of only %.0f%%%s", names[best],
                        100.0 * chances[best], where);
  else if (self->accept &&
           self->resize.to.w + self->resize.to.h > self->resize.width + self->resize.height)
    gst_cl_result_blind(result,
                        "A classifier judges an area at most %d times as long as wide. Give each "
                        "piece a clinfer with a roi.",
                        MOST_ELONGATION);
  else
    return TRUE;
  return FALSE;
}

static void add_box(const GstClInfer *self, const GstClYoloBox *box, GstClResult *result) {
  const GstVideoRectangle area = self->resize.from;
  const gint x = MIN((gint)lround(box->left), area.x + area.w - 1);
  const gint y = MIN((gint)lround(box->top), area.y + area.h - 1);
  const GstVideoRectangle whole = {x, y, MAX((gint)lround(box->right) - x, 1),
                                   MAX((gint)lround(box->bottom) - y, 1)};
  const gdouble confidence = fmin(box->confidence, 1);
  gst_structure_set(gst_cl_result_add_detection(result, self->network->names[box->class_id], whole,
                                                confidence, confidence),
                    "class-id", G_TYPE_INT, box->class_id, "cx", G_TYPE_DOUBLE,
                    (box->left + box->right - 1) / 2, "cy", G_TYPE_DOUBLE,
                    (box->top + box->bottom - 1) / 2, NULL);
}

static void report_boxes(const GstClInfer *self, const gfloat *output, gsize count,
                         GstClResult *result) {
  const GstClYoloWanted wanted = {self->threshold, self->overlap, self->picked};
  g_autoptr(GArray) boxes = gst_cl_yolo_boxes(self->network, output, count, &wanted, &self->resize);
  if (!boxes) {
    gst_cl_result_blind(result, "The detector \"%s\" gives classes or confidences out of range.",
                        self->model);
    return;
  }
  for (guint i = 0; i < MIN(boxes->len, (guint)self->max_detections); i++)
    add_box(self, &g_array_index(boxes, GstClYoloBox, i), result);
  result->count = boxes->len;
  const gdouble least =
      boxes->len ? g_array_index(boxes, GstClYoloBox, boxes->len - 1).confidence : 1;
  gst_structure_set(result->fields, "confidence", G_TYPE_DOUBLE, fmin(least, 1), NULL);
  if (self->threshold >= 1)
    gst_cl_result_blind(result, "No detection can exceed a threshold of 1. Lower it.");
  else if (self->threshold < self->network->least_threshold)
    gst_cl_result_blind(
        result,
        "\"%s\" drops weak detections itself, so a threshold under %.0f%% would miss "
        "them. Export it without nms=True.",
        self->model, 100 * self->network->least_threshold);
}

/* Returns whether a classifier has passed the input. */
static gboolean run(GstClInfer *self, gfloat *input, const gchar *where, GstClResult *result) {
  g_autoptr(GError) failure = NULL;
  gsize count;
  const gfloat *output = gst_cl_ultralytics_run(self->network, input, &count, &failure);
  if (!output)
    gst_cl_result_blind(result, "%s", failure->message);
  else if (self->network->type == GST_CL_CLASSIFIER)
    return report_class(self, output, where, result);
  else
    report_boxes(self, output, count, result);
  return FALSE;
}

/* `share` of the picture's excess length lies before the square window. */
static gboolean run_window(GstClInfer *self, const gfloat *picture, gdouble share,
                           GstClResult *result) {
  const GstClResize *resize = &self->resize;
  const gsize side = self->network->width;
  const gsize planes = self->network->session->input.sides[1] == 1 ? 1 : 3;
  const gint x = (gint)rint(share * (resize->width - self->network->width));
  const gint y = (gint)rint(share * (resize->height - self->network->height));
  for (gsize row = 0; row < planes * side; row++)
    memcpy(self->window + row * side,
           picture + (row / side * resize->height + y + row % side) * resize->width + x,
           sizeof(gfloat) * side);
  const gdouble half = (self->network->width - 1) / 2.0;
  const double complex centre = gst_cl_resize_to_frame(resize, x + half + I * (y + half));
  g_autofree gchar *where =
      g_strdup_printf(", at %ld,%ld", lround(creal(centre)), lround(cimag(centre)));
  return run(self, self->window, where, result);
}

/* From the centre outwards, each half over the last, until one does not pass. */
static void run_windows(GstClInfer *self, const gfloat *picture, GstClResult *result) {
  const gint steps = (MAX(self->resize.width, self->resize.height) - 1) / self->network->width;
  gboolean passes = run_window(self, picture, 0.5, result);
  for (gint step = 1; passes && step <= steps; step++)
    passes = run_window(self, picture, 0.5 - 0.5 * step / steps, result) &&
             run_window(self, picture, 0.5 + 0.5 * step / steps, result);
}

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClInfer *self = GST_CL_INFER(filter);
  gst_structure_set(task->result->fields, "provider", G_TYPE_STRING,
                    self->network->session->provider, NULL);
  if (self->window)
    run_windows(self, *(gfloat **)task->notes, task->result);
  else
    run(self, *(gfloat **)task->notes, "", task->result);
  return TRUE;
}

/* The class */

static void finalize(GObject *object) {
  unload(GST_CL_INFER(object));
  g_free(GST_CL_INFER(object)->window);
  G_OBJECT_CLASS(gst_cl_infer_parent_class)->finalize(object);
}

static void gst_cl_infer_init(GstClInfer *self) {
}

static void gst_cl_infer_class_init(GstClInferClass *klass) {
  GstClFilterClass *filter_class = &klass->parent_class;
  filter_class->colour_use = GST_CL_COLOUR_IF_ANY;
  filter_class->choose_channel = choose_channel;
  filter_class->configure = configure;
  filter_class->enqueue = enqueue;
  filter_class->collect = collect;
  filter_class->release = release;
  filter_class->notes_size = sizeof(gfloat *);
  filter_class->parent.can_detect = can_detect;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  GST_CL_TRANSFORM_CLASS(klass)->setting_applied = setting_applied;
  G_OBJECT_CLASS(klass)->finalize = finalize;
  gst_cl_filter_class_add_channel(klass, TRUE);
  gst_cl_analyser_class_set_kind(klass, "inference");
  gst_cl_analyser_class_add_fields(klass, "confidence", "class-id cx cy");
  gst_cl_class_set_role(klass, GST_CL_ROLE_DETECT);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "ONNX classifier and detector", "Filter/Analyzer/Video",
      "Runs your own classifier or YOLO detector with ONNX Runtime", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClInfer, model,
                 gst_cl_param_spec(GST_CL_HOLDS_FILE, "model", "Model",
                                   "An ONNX file that Ultralytics has exported",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClInfer, roi,
                 gst_cl_param_spec(GST_CL_HOLDS_RECTANGLE, "roi", "Region of interest",
                                   "x,y,w,h: the model sees only this rectangle",
                                   GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClInfer, classes,
      gst_cl_param_spec(GST_CL_HOLDS_TEXT, "classes", "Classes",
                        "The classes that a detector reports, with commas; by default all",
                        GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClInfer, accept,
                 gst_cl_param_spec(GST_CL_HOLDS_TEXT, "accept", "Accept",
                                   "The classes of a classifier that pass, with commas",
                                   GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClInfer, threshold,
      g_param_spec_double("threshold", "Threshold",
                          "A detection, or an accepted class, needs more confidence than "
                          "this",
                          0, 1, 0.25, GST_CL_LIVE));
  gst_cl_install(klass, GstClInfer, overlap,
                 g_param_spec_double("overlap", "Overlap",
                                     "Of two boxes of a class whose IoU is above this, the weaker "
                                     "is dropped",
                                     0, 1, 0.7, GST_CL_LIVE));
  gst_cl_install(klass, GstClInfer, max_detections,
                 g_param_spec_int("max-detections", "Maximum detections",
                                  "At most this many detections are listed", 1, 10000, 300,
                                  GST_CL_LIVE));
  gst_cl_install(klass, GstClInfer, bit_depth, gst_cl_white_param());
}
