/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clfixture
 *
 * Sends one frame for each detection of the last result: that part, centred, upright and at the
 * model's scale.
 *
 * |[
 * gst-launch-1.0 v4l2src ! cllocate model=part.png ! clfixture ! clabsdiff reference=part.png
 * threshold=30 min-area=12 ! clreport location=parts.jsonl ! fakesink
 * ]|
 */
#include "base/filter.h"
#include "files/pair.h"
#include "results/fields.h"
#include "vision/locate/cut.h"

G_DECLARE_FINAL_TYPE(GstClFixture, gst_cl_fixture, GST, CL_FIXTURE, GstClFilter)

struct _GstClFixture {
  GstClFilter parent;
  gchar *size;

  /* Under the object lock; 0 while unknown. */
  GstClPair given;    /* by `size` */
  GstClPair modelled; /* by the latest result that had a model */
};

G_DEFINE_TYPE(GstClFixture, gst_cl_fixture, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE(clfixture, "clfixture", GST_RANK_NONE, gst_cl_fixture_get_type())

/* The result that supplies the parts, or NULL. */
static const GstStructure *supplier_of(GstBuffer *buffer) {
  const guint count = gst_cl_buffer_get_n_results(buffer);
  return count ? gst_cl_buffer_get_result(buffer, count - 1) : NULL;
}

static gdouble number_or(const GstStructure *fields, const gchar *name, gdouble otherwise) {
  const gdouble value = gst_cl_number(gst_structure_get_value(fields, name));
  return isfinite(value) ? value : otherwise;
}

/* The size of the frames that go out */

static gboolean check(GstClTransform *base, GError **error) {
  GstClFixture *self = GST_CL_FIXTURE(base);
  GstClPair size = {0, 0};
  if (!GST_CL_TRANSFORM_CLASS(gst_cl_fixture_parent_class)->check(base, error) ||
      (self->size && !gst_cl_pair_parse(&size, "size", self->size, error)))
    return FALSE;
  if (self->size && (MIN(size.x, size.y) < 1 || MAX(size.x, size.y) > GST_CL_MAX_SIDE))
    return gst_cl_bad_setting(error, "The size is %dx%d. Use sides from 1 to %d.", size.x, size.y,
                              GST_CL_MAX_SIDE);
  GST_OBJECT_LOCK(self);
  self->given = size;
  self->modelled = (GstClPair){0, 0};
  GST_OBJECT_UNLOCK(self);
  return TRUE;
}

static gboolean output_size(GstClFilter *filter, gint *width, gint *height) {
  GstClFixture *self = GST_CL_FIXTURE(filter);
  GST_OBJECT_LOCK(self);
  GstClPair size = self->given.x ? self->given : self->modelled;
  GST_OBJECT_UNLOCK(self);
  if (!size.x) {
    g_autoptr(GstQuery) query =
        gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(GST_CL_MODEL_SIZE_QUERY));
    if (gst_pad_peer_query(GST_BASE_TRANSFORM_SINK_PAD(self), query))
      gst_structure_get(gst_query_get_structure(query), "width", G_TYPE_INT, &size.x, "height",
                        G_TYPE_INT, &size.y, NULL);
  }
  *width = size.x;
  *height = size.y;
  return size.x > 0;
}

/* Another model changes the size with the first frame that it was looked for in. */
static GstFlowReturn submit_input_buffer(GstBaseTransform *base, gboolean discont,
                                         GstBuffer *buffer) {
  GstClFixture *self = GST_CL_FIXTURE(base);
  const GstStructure *supplier = supplier_of(buffer);
  GstClPair size;
  if (!self->size && supplier && gst_structure_get_int(supplier, "model-width", &size.x) &&
      gst_structure_get_int(supplier, "model-height", &size.y)) {
    GST_OBJECT_LOCK(self);
    self->modelled = size;
    GST_OBJECT_UNLOCK(self);
    if (size.x != self->parent.out_info.width || size.y != self->parent.out_info.height)
      gst_base_transform_reconfigure_src(base);
  }
  return GST_BASE_TRANSFORM_CLASS(gst_cl_fixture_parent_class)
      ->submit_input_buffer(base, discont, buffer);
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClPair size;
  return output_size(filter, &size.x, &size.y) ||
         gst_cl_bad_setting(error, "There is no cllocate upstream whose model gives the size of a "
                                   "part. Set size, such as size=200x120.");
}

/* The parts */

static gboolean has_line(const GstStructure *supplier) {
  return gst_structure_has_field(supplier, "line-x") || gst_structure_has_field(supplier, "line-y");
}

/* Counts the parts that go on, and finds the one at `index` among them. */
static guint find_part(const GstStructure *supplier, guint index, const GstStructure **part) {
  guint count = 0;
  *part = NULL;
  for (guint i = 0; supplier && i < gst_cl_result_get_n_detections(supplier); i++) {
    const GstStructure *detection = gst_cl_result_get_detection(supplier, i);
    gboolean crossed = FALSE;
    gst_structure_get_boolean(detection, "crossed", &crossed);
    if ((crossed || !has_line(supplier)) && count++ == index)
      *part = detection;
  }
  return count;
}

static guint count_outputs(GstClFilter *filter, GstBuffer *buffer) {
  const GstStructure *supplier = supplier_of(buffer), *part;
  const gboolean may_be_silent = supplier && has_line(supplier) && gst_cl_result_is_ok(supplier);
  const guint count = find_part(supplier, 0, &part);
  return may_be_silent ? count : MAX(count, 1);
}

static GstVideoRectangle box_of(const GstStructure *part) {
  return (GstVideoRectangle){number_or(part, "x", 0), number_or(part, "y", 0),
                             number_or(part, "width", 1), number_or(part, "height", 1)};
}

/* Puts the part's pose in the result, and returns it. */
static GstClPose describe(const GstStructure *part, GstStructure *fields) {
  const GstVideoRectangle box = box_of(part);
  const gdouble cx = number_or(part, "cx", box.x + (box.w - 1) / 2.0);
  const gdouble cy = number_or(part, "cy", box.y + (box.h - 1) / 2.0);
  const gdouble angle = number_or(part, "angle", 0), scale = number_or(part, "scale", 1);
  gst_structure_set(fields, "cx", G_TYPE_DOUBLE, cx, "cy", G_TYPE_DOUBLE, cy, "angle",
                    G_TYPE_DOUBLE, angle, "scale", G_TYPE_DOUBLE, scale, NULL);
  return (GstClPose){cx + I * cy, gst_cl_turn(angle * G_PI / 180, scale)};
}

/* A detector that cannot say has seen no more of a part than its box. */
static gboolean is_cut(const GstStructure *part, const GstVideoInfo *frame) {
  const GstVideoRectangle box = box_of(part);
  gboolean cut =
      box.x <= 0 || box.y <= 0 || box.x + box.w >= frame->width || box.y + box.h >= frame->height;
  gst_structure_get_boolean(part, "cut", &cut);
  return cut;
}

static void copy_field(GstStructure *to, const GstStructure *from, const gchar *name) {
  if (from && gst_structure_has_field(from, name))
    gst_structure_set_value(to, name, gst_structure_get_value(from, name));
}

/* The supplier's result goes, so all that it holds against the part must be in this one. */
static void judge(GstClResult *result, const GstStructure *supplier, const GstStructure *part,
                  const GstVideoInfo *frame) {
  const gchar *name = gst_structure_get_string(supplier, "element");
  const gchar *why = gst_structure_get_string(supplier, "why");
  const gint width = number_or(supplier, "width", 0), height = number_or(supplier, "height", 0);
  const gint count = number_or(supplier, "count", 0) + number_or(supplier, "unlisted", 0);
  const gint listed = gst_cl_result_get_n_detections(supplier);
  gst_cl_result_inherit_broken(result, supplier, part);
  if (!gst_cl_result_is_ok(supplier))
    gst_cl_result_blind(result, "%s could not look for parts. %s", name,
                        why ? why : "It is learning.");
  else if (!part)
    gst_cl_result_break(result, "no part");
  else if (width != frame->width || height != frame->height)
    gst_cl_result_blind(
        result,
        "%s found the part in a frame of %dx%d, but this one is %dx%d. Scale or crop before it.",
        name, width, height, frame->width, frame->height);
  else if (count > listed)
    gst_cl_result_blind(result, "%s found %d parts but listed %d. Raise its max-detections.", name,
                        count, listed);
  else if (is_cut(part, frame))
    gst_cl_result_blind(result, "The frame's edge cuts the part.");
}

static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  const GstStructure *supplier = supplier_of(task->buffer), *part;
  GstStructure *fields = task->result->fields;
  const guint parts = find_part(supplier, task->part, &part);
  gst_structure_set(fields, "width", G_TYPE_INT, filter->out_info.width, "height", G_TYPE_INT,
                    filter->out_info.height, "part", G_TYPE_INT, task->part, "parts", G_TYPE_INT,
                    parts, NULL);
  if (part)
    gst_cl_cut_out(task->queue, task->in, describe(part, fields), task->out);
  else
    gst_cl_cut_nothing(task->queue, GST_VIDEO_INFO_IS_YUV(&filter->out_info), task->out);

  if (!supplier) {
    gst_cl_result_break(task->result, "no part, because no detector is upstream");
    return TRUE;
  }
  copy_field(fields, part, "track");
  copy_field(fields, supplier, "total");
  copy_field(fields, supplier, "lost");
  judge(task->result, supplier, part, &filter->info);
  gst_cl_buffer_inherit_results(task->output, task->buffer,
                                gst_cl_buffer_get_n_results(task->buffer) - 1);
  return TRUE;
}

static gboolean warm_up(GstClFilter *filter, GstClTask *task, GError **error) {
  gst_cl_cut_out(task->queue, task->in, (GstClPose){0, 1}, task->out);
  gst_cl_cut_nothing(task->queue, FALSE, task->out);
  return TRUE;
}

static GstClOutput classify_output(gint value) {
  return GST_CL_OUTPUT_COLOUR;
}

static void gst_cl_fixture_init(GstClFixture *self) {
}

static void gst_cl_fixture_class_init(GstClFixtureClass *klass) {
  GstClFilterClass *filter_class = &klass->parent_class;
  filter_class->colour_use = GST_CL_COLOUR_AS_LUMA;
  filter_class->classify_output = classify_output;
  filter_class->output_size = output_size;
  filter_class->count_outputs = count_outputs;
  filter_class->configure = configure;
  filter_class->enqueue = enqueue;
  filter_class->warm_up = warm_up;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  GST_BASE_TRANSFORM_CLASS(klass)->submit_input_buffer = submit_input_buffer;
  gst_cl_analyser_class_set_kind(klass, "fixture");
  gst_cl_analyser_class_add_fields(klass, "cx cy angle scale track total lost part parts", NULL);
  gst_cl_class_set_role(klass, GST_CL_ROLE_CUT_OUT);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL fixture", "Filter/Analyzer/Converter/Video",
      "Sends each part that was found as a frame of its own, centred and upright", GST_CL_AUTHOR);
  gst_cl_install(
      klass, GstClFixture, size,
      g_param_spec_string("size", "Size",
                          "Of the frames that go out, WxH. By default, that of the model upstream",
                          NULL, GST_CL_AT_START));
}
