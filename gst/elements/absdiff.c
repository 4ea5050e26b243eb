/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clabsdiff
 *
 * Finds where a frame differs from a reference: the previous frame, a picture of a good part, what
 * it learned from several, or a second stream. It can undo a shift and a change of light first.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clabsdiff reference=good.png align=8 edge-tolerance=1 output=input !
 * cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include <math.h>

#include "base/detector.h"
#include "base/pairing.h"
#include "files/referencefile.h"
#include "vision/reference/lighting.h"
#include "vision/reference/reference.h"

/* Where the reference comes from, unless there is a second stream. */
typedef enum { SOURCE_UNDECIDED, SOURCE_PREVIOUS, SOURCE_FILE, SOURCE_LEARNING } Source;

G_DECLARE_FINAL_TYPE(GstClAbsDiff, gst_cl_abs_diff, GST, CL_ABS_DIFF, GstClDetector)

struct _GstClAbsDiff {
  GstClDetector parent;
  gchar *path, *save_path;
  gint learn_frames, edge_tolerance, align, align_tiles;
  gdouble sigma;
  gboolean normalize;

  gint learn_requested; /* atomic */
  Source source;
  GstClReference reference;
  GstClPairing *pairing;
  GstClUploader *partner_uploader;
  GstSample *partner;   /* the second stream's frame that the reference is a copy of */
  const cl_int2 *shift; /* where this frame's will be, after the wait */
};

G_DEFINE_TYPE(GstClAbsDiff, gst_cl_abs_diff, GST_TYPE_CL_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE(clabsdiff, "clabsdiff", GST_RANK_NONE, gst_cl_abs_diff_get_type())

#define PARENT(type) ((type *)gst_cl_abs_diff_parent_class)

/* Getting a reference */

static void switch_to(GstClAbsDiff *self, Source source) {
  self->source = source;
  self->reference = (GstClReference){0};
  g_clear_pointer(&self->partner, gst_sample_unref);
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(filter);
  if (self->source == SOURCE_UNDECIDED && !self->path)
    switch_to(self, self->learn_frames ? SOURCE_LEARNING : SOURCE_PREVIOUS);
  if (self->source == SOURCE_UNDECIDED) {
    if (!gst_cl_reference_load(&self->reference, filter->queue, self->path, &filter->info, error))
      return FALSE;
    self->source = SOURCE_FILE;
  }
  return PARENT(GstClFilterClass)->configure(filter, error);
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(base);
  if (field == &self->path)
    switch_to(self, SOURCE_UNDECIDED);
  else if (field == &self->learn_frames && self->learn_frames && self->source == SOURCE_PREVIOUS)
    switch_to(self, SOURCE_LEARNING);
  PARENT(GstClTransformClass)->setting_applied(base, field, pspec);
}

static void release(GstClFilter *filter) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(filter);
  g_clear_pointer(&self->partner_uploader, gst_cl_uploader_free);
  switch_to(self, SOURCE_UNDECIDED);
}

static gboolean keep_partner(GstClAbsDiff *self, GstClQueue *queue, GstSample *partner,
                             GError **error) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(partner)))
    return gst_cl_bad_setting(error, "The reference pad's caps describe no video frame.");
  if (!gst_cl_reference_check_format(
          &(GstClFormat){info.width, info.height, (gint)info.finfo->bits}, queue,
          "The stream on the reference pad", error) ||
      (!self->partner_uploader && !(self->partner_uploader = gst_cl_uploader_new(queue, error))))
    return FALSE;

  const GstClFrame *frame =
      gst_cl_uploader_begin(self->partner_uploader, gst_sample_get_buffer(partner), &info, error);
  if (frame)
    gst_cl_reference_keep(&self->reference, queue, frame);
  const gboolean kept = gst_cl_queue_wait(queue, frame ? error : NULL) && frame;
  gst_cl_uploader_end(self->partner_uploader, NULL);
  return kept;
}

static gboolean follow_second_stream(GstClAbsDiff *self, GstClQueue *queue, GstSample *partner,
                                     GError **error) {
  if (self->source != SOURCE_PREVIOUS)
    return gst_cl_bad_setting(error,
                              "There are two references: the reference pad, and %s. Use one.",
                              self->source == SOURCE_FILE ? "a reference file" : "learning");

  if (partner && partner == self->partner)
    return TRUE;
  switch_to(self, SOURCE_PREVIOUS);
  if (partner && !keep_partner(self, queue, partner, error))
    return FALSE;
  self->partner = partner ? gst_sample_ref(partner) : NULL;
  return TRUE;
}

/* Comparing */

static gboolean compare(GstClAbsDiff *self, GstClReference *reference, const GstClJob *job,
                        const GstClStage *stage, GError **error) {
  GstClQueue *queue = job->queue;
  GstClProgram *program = gst_cl_queue_program(queue, "reference/difference.cl", NULL);
  const GstClBand band = gst_cl_reference_band(reference, queue, (gint)lround(100 * self->sigma),
                                               self->edge_tolerance);
  if (band.low == band.high && !self->align && !self->normalize) {
    if (!job->result && stage->paint == GST_CL_PAINT_MAP &&
        stage->settings.polarity == GST_CL_POLARITY_BOTH)
      gst_cl_launch(program, "only_difference", gst_cl_patches(queue), GST_CL_FRAME(job->in),
                    GST_CL_FRAME(job->out), GST_CL_FRAME(band.centre));
    else
      gst_cl_launch(program, "difference", gst_cl_patches(queue), GST_CL_FRAME(job->in),
                    GST_CL_STAGE(stage), GST_CL_FRAME(band.centre));
    return TRUE;
  }

  const GstClShifts shifts = gst_cl_align(queue, job->in, band.centre, &reference->pyramid_levels,
                                          self->align, self->align_tiles);
  GstClLight light = GST_CL_SAME_LIGHT;
  if (self->normalize && !gst_cl_measure_light(queue, job->in, band.centre, &shifts, &light, error))
    return FALSE;
  gst_cl_launch(program, "distance_from_band", gst_cl_patches(queue), GST_CL_FRAME(job->in),
                GST_CL_STAGE(stage), GST_CL_FRAME(band.low), GST_CL_FRAME(band.high),
                GST_CL_INT(band.low != band.high), GST_CL_SHIFTS(&shifts),
                GST_CL_INT4(light.gain, light.offset, 0, 0));

  if (job->result && self->normalize)
    gst_structure_set(job->result->fields, "gain", G_TYPE_DOUBLE,
                      (gdouble)light.gain / GST_CL_UNIT_GAIN, "offset", G_TYPE_INT, light.offset,
                      NULL);
  if (job->result && self->align)
    self->shift = gst_cl_queue_read(queue, shifts.buffer, sizeof(cl_int2));
  return TRUE;
}

/* With nothing to compare it with, the map is 0. */
static void pass_uninspected(const GstClJob *job, const GstClStage *stage) {
  gst_cl_launch(gst_cl_queue_program(job->queue, "reference/difference.cl", NULL), "difference",
                gst_cl_patches(job->queue), GST_CL_FRAME(job->in), GST_CL_STAGE(stage),
                GST_CL_FRAME(job->in));
  if (job->result)
    job->result->learning = TRUE;
}

/* While there is no reference to spoil, the blank frame stands in for one. */
static gboolean rehearse(GstClAbsDiff *self, const GstClJob *job, const GstClStage *stage,
                         GError **error) {
  pass_uninspected(job, stage);
  if (self->reference.state == GST_CL_REFERENCE_LEARNING)
    return TRUE;
  if (self->reference.state != GST_CL_REFERENCE_EMPTY)
    return compare(self, &self->reference, job, stage, error);

  GstClReference blank = {0};
  if (self->source == SOURCE_LEARNING) {
    gst_cl_reference_learn(&blank, job->queue, job->in, 0, 0);
    gst_cl_reference_finish(&blank, job->queue, NULL, NULL);
  } else {
    gst_cl_reference_keep(&blank, job->queue, job->in);
  }
  return compare(self, &blank, job, stage, error);
}

static gboolean map(GstClDetector *detector, GstClJob *job, const GstClStage *stage,
                    GError **error) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(detector);
  GstClReference *reference = &self->reference;
  if (job->rehearsal)
    return rehearse(self, job, stage, error);

  if (g_atomic_int_compare_and_exchange(&self->learn_requested, TRUE, FALSE))
    switch_to(self, SOURCE_LEARNING);
  g_autoptr(GstSample) partner = NULL;
  const GstClPairingState pairing = gst_cl_pairing_get_partner(self->pairing, &partner);
  const gboolean paired = pairing >= GST_CL_PAIRING_PAIRED;
  if (job->result && pairing == GST_CL_PAIRING_STALE)
    gst_cl_result_blind(job->result,
                        "The reference pad has fallen silent, and its last frame is out of date.");
  if (job->result && pairing == GST_CL_PAIRING_RELEASED && self->source == SOURCE_PREVIOUS)
    gst_cl_result_blind(job->result, "The reference pad was released.");
  if (paired && !follow_second_stream(self, job->queue, partner, error))
    return FALSE;
  if (!paired && self->partner)
    switch_to(self, SOURCE_PREVIOUS);

  if (self->source == SOURCE_LEARNING && reference->state != GST_CL_REFERENCE_LEARNED) {
    pass_uninspected(job, stage);
    gst_cl_reference_learn(reference, job->queue, job->in, self->align, self->align_tiles);
    return reference->frames < self->learn_frames ||
           gst_cl_reference_finish(reference, job->queue, self->save_path, error);
  }

  if (reference->state == GST_CL_REFERENCE_EMPTY)
    pass_uninspected(job, stage);
  else if (!compare(self, reference, job, stage, error))
    return FALSE;
  if (self->source == SOURCE_PREVIOUS && pairing == GST_CL_PAIRING_UNUSED)
    gst_cl_reference_keep(reference, job->queue, job->in);
  return TRUE;
}

/* The shift comes back with the region stage's wait. */
static gboolean process(GstClFilter *filter, GstClJob *job, GError **error) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(filter);
  self->shift = NULL;
  if (!PARENT(GstClFilterClass)->process(filter, job, error))
    return FALSE;
  if (self->shift)
    gst_structure_set(job->result->fields, "shift-x", G_TYPE_INT, self->shift->s[0], "shift-y",
                      G_TYPE_INT, self->shift->s[1], NULL);
  return TRUE;
}

/* The element */

/* After a seek, the previous frame is another scene's. */
static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(base);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP && self->source == SOURCE_PREVIOUS)
    switch_to(self, SOURCE_PREVIOUS);
  return PARENT(GstBaseTransformClass)->sink_event(base, event);
}

static gboolean src_event(GstBaseTransform *base, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK)
    return gst_cl_pairing_seek(GST_CL_ABS_DIFF(base)->pairing, event);
  return PARENT(GstBaseTransformClass)->src_event(base, event);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED ||
      transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    gst_cl_pairing_set_running(GST_CL_ABS_DIFF(element)->pairing,
                               transition == GST_STATE_CHANGE_READY_TO_PAUSED);
  return PARENT(GstElementClass)->change_state(element, transition);
}

static GstPad *request_new_pad(GstElement *element, GstPadTemplate *pad_template, const gchar *name,
                               const GstCaps *caps) {
  return gst_cl_pairing_request_pad(GST_CL_ABS_DIFF(element)->pairing, pad_template);
}

static void release_pad(GstElement *element, GstPad *pad) {
  gst_cl_pairing_release_pad(GST_CL_ABS_DIFF(element)->pairing);
}

static void learn(GstClAbsDiff *self) {
  g_atomic_int_set(&self->learn_requested, TRUE);
}

static void finalize(GObject *object) {
  gst_cl_pairing_free(GST_CL_ABS_DIFF(object)->pairing);
  PARENT(GObjectClass)->finalize(object);
}

static void gst_cl_abs_diff_init(GstClAbsDiff *self) {
  self->pairing = gst_cl_pairing_new(GST_BASE_TRANSFORM(self));
}

static void install_properties(GstClAbsDiffClass *klass) {
  gst_cl_install(klass, GstClAbsDiff, path,
                 g_param_spec_string("reference", "Reference",
                                     "A picture of a good part, or a saved reference. With none, "
                                     "and no learning or reference pad: the previous frame",
                                     NULL, GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClAbsDiff, learn_frames,
                 g_param_spec_int("learn-frames", "Frames to learn",
                                  "Learn the reference from this many frames: the first ones, "
                                  "unless there is a file, and those after each \"learn\" signal",
                                  0, GST_CL_MAX_LEARNED_FRAMES, 0, GST_CL_LIVE));
  gst_cl_install(
      klass, GstClAbsDiff, save_path,
      g_param_spec_string("save-reference", "Save reference",
                          "When learning ends, write this file for \"reference\" to read", NULL,
                          GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClAbsDiff, sigma,
                 g_param_spec_double("sigma", "Sigma",
                                     "A learned reference accepts each pixel within this many "
                                     "standard deviations of its mean (in steps of 0.01)",
                                     0, 100, 3, GST_CL_LIVE));
  gst_cl_install(klass, GstClAbsDiff, edge_tolerance,
                 g_param_spec_int("edge-tolerance", "Edge tolerance",
                                  "Accept any grey level between the reference's darkest and "
                                  "brightest within this many pixels",
                                  0, GST_CL_MAX_EDGE_TOLERANCE, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClAbsDiff, align,
                 g_param_spec_int("align", "Align",
                                  "Find and undo a shift of up to this many pixels", 0,
                                  GST_CL_MAX_ALIGN, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClAbsDiff, align_tiles,
                 g_param_spec_int("align-tiles", "Align tiles",
                                  "With \"align\", refine the shift in this many tiles along each "
                                  "side, for stretch and slight rotation",
                                  1, GST_CL_MAX_TILES, 1, GST_CL_LIVE));
  gst_cl_install(klass, GstClAbsDiff, normalize,
                 g_param_spec_boolean("normalize", "Normalize",
                                      "Allow for a change of gain and offset, from half to twice "
                                      "the reference's brightness",
                                      FALSE, GST_CL_LIVE));
}

static void gst_cl_abs_diff_class_init(GstClAbsDiffClass *klass) {
  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  GstClFilterClass *filter_class = &klass->parent_class.parent;
  G_OBJECT_CLASS(klass)->finalize = finalize;
  element_class->change_state = change_state;
  element_class->request_new_pad = request_new_pad;
  element_class->release_pad = release_pad;
  GST_BASE_TRANSFORM_CLASS(klass)->sink_event = sink_event;
  GST_BASE_TRANSFORM_CLASS(klass)->src_event = src_event;
  filter_class->parent.setting_applied = setting_applied;
  filter_class->configure = configure;
  filter_class->process = process;
  filter_class->release = release;
  klass->parent_class.map = map;

  gst_cl_detector_class_set_kind(&klass->parent_class, "difference", 20, GST_CL_PAINT_MAP);
  gst_element_class_set_static_metadata(
      element_class, "OpenCL difference detector", "Filter/Analyzer/Video",
      "Finds regions that differ from a good part, the previous frame or a second stream",
      GST_CL_AUTHOR);
  g_autoptr(GstCaps) caps = gst_caps_from_string(GST_CL_VIDEO_CAPS(GST_CL_INPUT_FORMATS));
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("reference", GST_PAD_SINK, GST_PAD_REQUEST, caps));
  install_properties(klass);
  gst_cl_analyser_class_add_fields(klass, "shift-x shift-y gain offset", NULL);

  /* Forgets the reference, and learns the next "learn-frames" frames, or one. */
  g_signal_new_class_handler("learn", G_TYPE_FROM_CLASS(klass), G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION,
                             G_CALLBACK(learn), NULL, NULL, NULL, G_TYPE_NONE, 0);
}
