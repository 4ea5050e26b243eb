/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clfixture
 *
 * Sends one frame for each detection of the last result: that part, centred, upright and at the
 * model's scale.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clhealth ! cllocate model=part.png ! clfixture \
 *     ! clabsdiff reference=part.png threshold=30 min-area=12 \
 *     ! clreport location=parts.jsonl ! fakesink
 * ]|
 */
#include "base/filter.h"
#include "files/pair.h"
#include "results/fields.h"
#include "results/outage.h"
#include "results/verdict.h"
#include "vision/locate/cut.h"
#include "vision/rectify/scale.h"
#include "vision/track/supply.h"

G_DECLARE_FINAL_TYPE(GstClFixture, gst_cl_fixture, GST, CL_FIXTURE, GstClFilter)

struct _GstClFixture {
  GstClFilter parent;
  gchar *size;
  gboolean whole;
  gchar *outage; /* of the frame that came last */

  /* Under the object lock; 0 while unknown. */
  GstClPair given;    /* by `size` */
  GstClPair modelled; /* by the latest result that had a model */
};

G_DEFINE_TYPE(GstClFixture, gst_cl_fixture, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE(clfixture, "clfixture", GST_RANK_NONE, gst_cl_fixture_get_type())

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
  buffer = gst_cl_buffer_adopt_detections(buffer, base->sinkpad);
  const GstStructure *supplier = gst_cl_supplier_of(buffer);
  GError *error = NULL;
  if (self->whole && gst_cl_supplier_tracks_matches(supplier) &&
      !gst_cl_analyser_has_judged(self)) {
    gst_buffer_unref(buffer);
    gst_cl_bad_setting(&error, GST_CL_TRACKS_MATCHES);
    return gst_cl_transform_fail(self, error);
  }
  g_free(self->outage);
  self->outage = g_strdup(supplier ? gst_structure_get_string(supplier, GST_CL_OUTAGE) : NULL);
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

static guint count_outputs(GstClFilter *filter, GstBuffer *buffer) {
  return gst_cl_supply_get(buffer, GST_CL_FIXTURE(filter)->whole, 0).frames;
}

/* A part that is larger than the model is shrunk to fit it, and so each pixel gets longer. */
static void pass_scale_on(const GstClFilter *filter, GstClTask *task, const GstClSupply *supply) {
  const GstClScale scale = gst_cl_scale_of(task->buffer);
  const gdouble size = supply->detection ? cabs(gst_cl_pose_of(supply->detection).turn) : 1;
  if (supply->supplier && gst_cl_buffer_get_n_results(task->buffer) == scale.first_result)
    gst_cl_mark_unusable(task->result->fields, "The parts were looked for before the picture was "
                                               "rectified. Put clrectify first.");
  if (scale.width || fabs(size - 1) > 1e-9)
    gst_cl_scale_attach(&(GstClScale){size * gst_cl_scale_for(task->buffer, 0, task->result),
                                      filter->out_info.width, filter->out_info.height, 0,
                                      size * scale.shrinking},
                        task->output);
}

/* A rule must not hold only because a part whose pose is unknown is taken as upright. */
static void guard_rules(const GstClFilter *filter, const GstStructure *part, GstClResult *result) {
  for (const gchar *const *field = (const gchar *[]){"angle", "scale", NULL}; *field; field++)
    if (gst_cl_analyser_expects(filter, *field) && !gst_structure_has_field(part, *field))
      gst_cl_result_blind(result, "expect has a rule on %s, which the detector does not measure.",
                          *field);
  if (gst_cl_analyser_expects(filter, "angle") && GST_CL_VALUE_OF(part, "unoriented"))
    gst_cl_result_blind(result, GST_CL_UNORIENTED);
}

static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  const GstClSupply supply =
      gst_cl_supply_get(task->buffer, GST_CL_FIXTURE(filter)->whole, task->part);
  pass_scale_on(filter, task, &supply);
  gst_structure_set(task->result->fields, "width", G_TYPE_INT, filter->out_info.width, "height",
                    G_TYPE_INT, filter->out_info.height, "part", G_TYPE_INT, task->part, "parts",
                    G_TYPE_INT, supply.parts, NULL);
  if (supply.detection)
    gst_cl_cut_out(task->queue, task->in, gst_cl_pose_of(supply.detection), task->out);
  else
    gst_cl_cut_nothing(task->queue, GST_VIDEO_INFO_IS_YUV(&filter->out_info), task->out);
  gst_cl_supply_describe(&supply, &filter->info, task->result);
  if (supply.detection)
    guard_rules(filter, supply.detection, task->result);

  /* What others found in the frame says nothing of a part that is not in it. */
  if (supply.supplier && (supply.detection || !supply.crossing))
    gst_cl_buffer_inherit_results(task->output, task->buffer,
                                  gst_cl_buffer_get_n_results(task->buffer) - 1);
  gst_cl_buffer_inherit_policy(task->output, task->buffer);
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

/* The stream */

/* No frame will come for these parts, so a blank one carries them. */
static void send_last_crossings(GstClFilter *filter, const GstStructure *last) {
  GstBuffer *blank = gst_buffer_new_wrapped(g_malloc0(filter->info.size), filter->info.size);
  GstClResult *result = gst_cl_result_new("", "", filter->info.width, filter->info.height);
  gst_structure_get(last, "pts", G_TYPE_UINT64, &blank->pts, "duration", G_TYPE_UINT64,
                    &blank->duration, NULL);
  gst_structure_set_value(result->fields, "crossings", gst_structure_get_value(last, "crossings"));
  gst_structure_set_value(result->fields, "lost", gst_structure_get_value(last, "lost"));
  gst_cl_result_attach(result, blank);
  gst_pad_chain(GST_BASE_TRANSFORM_SINK_PAD(filter), blank);
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  GstClFixture *self = GST_CL_FIXTURE(base);
  if (!gst_event_has_name(event, GST_CL_LAST_CROSSINGS))
    return GST_BASE_TRANSFORM_CLASS(gst_cl_fixture_parent_class)->sink_event(base, event);
  send_last_crossings(&self->parent, gst_event_get_structure(event));
  gst_event_unref(event);
  return TRUE;
}

static GstPadProbeReturn mark_gap(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  const GstClFixture *self = data;
  if (GST_EVENT_TYPE(info->data) == GST_EVENT_GAP && self->outage) {
    info->data = gst_event_make_writable(info->data);
    gst_structure_set(gst_event_writable_structure(info->data), GST_CL_OUTAGE, G_TYPE_STRING,
                      self->outage, NULL);
  }
  return GST_PAD_PROBE_OK;
}

static void finalize(GObject *object) {
  g_free(GST_CL_FIXTURE(object)->outage);
  G_OBJECT_CLASS(gst_cl_fixture_parent_class)->finalize(object);
}

static void gst_cl_fixture_init(GstClFixture *self) {
  gst_pad_add_probe(GST_BASE_TRANSFORM_SRC_PAD(self), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, mark_gap,
                    self, NULL);
}

static void gst_cl_fixture_class_init(GstClFixtureClass *klass) {
  GstClFilterClass *filter_class = &klass->parent_class;

  filter_class->classify_output = classify_output;
  filter_class->output_size = output_size;
  filter_class->count_outputs = count_outputs;
  filter_class->configure = configure;
  filter_class->enqueue = enqueue;
  filter_class->warm_up = warm_up;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  GST_BASE_TRANSFORM_CLASS(klass)->submit_input_buffer = submit_input_buffer;
  GST_BASE_TRANSFORM_CLASS(klass)->sink_event = sink_event;
  G_OBJECT_CLASS(klass)->finalize = finalize;
  gst_cl_analyser_class_set_kind(klass, "fixture");
  gst_cl_analyser_class_add_fields(klass, "cx cy angle scale track total lost part parts", NULL);
  gst_cl_class_set_role(klass, GST_CL_ROLE_CUT_OUT);
  gst_cl_class_set_usual(klass, "expect");
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL fixture", "Filter/Analyzer/Converter/Video",
      "Sends each part that was found as a frame of its own, centred and upright", GST_CL_AUTHOR);
  gst_cl_install(
      klass, GstClFixture, size,
      g_param_spec_string("size", "Size",
                          "Of the frames that go out, WxH. By default, that of the model upstream",
                          NULL, GST_CL_AT_START));
  gst_cl_install(klass, GstClFixture, whole,
                 g_param_spec_boolean(
                     "whole", "Whole",
                     "All that crosses a line must be judged whole, so that crushed parts and "
                     "parts which touch fail",
                     TRUE, GST_CL_LIVE));
}
