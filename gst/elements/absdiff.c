/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clabsdiff
 *
 * Finds where a frame differs from a reference: the previous frame, a picture of a good part, what
 * it learned from several, or a second stream. It can undo a shift, a bend and a change of light
 * first, and let the reference follow the scene.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clabsdiff reference=good.png align=8 edge-tolerance=1 output=input !
 * cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "base/depth.h"
#include "base/detector.h"
#include "base/pairing.h"
#include "files/wholefile.h"
#include "results/verdict.h"
#include "vision/reference/comparison.h"
#include "vision/reference/provider.h"

G_DECLARE_FINAL_TYPE(GstClAbsDiff, gst_cl_abs_diff, GST, CL_ABS_DIFF, GstClDetector)

struct _GstClAbsDiff {
  GstClDetector parent;
  GstClTolerances tolerances;
  GstClProvider provider;
  GstClComparison comparison;
  GstClPairing *pairing;
  GstClDepth depth;
  gint learn_requested; /* atomic */
};

G_DEFINE_TYPE(GstClAbsDiff, gst_cl_abs_diff, GST_TYPE_CL_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE(clabsdiff, "clabsdiff", GST_RANK_NONE, gst_cl_abs_diff_get_type())

#define PARENT(type) ((type *)gst_cl_abs_diff_parent_class)

/* Settings */

/* With a reference file, nothing is saved unless there is a "learn" signal. */
static gboolean can_save(const GstClProvider *provider, GError **error) {
  return provider->path || !provider->save_path ||
         gst_cl_check_writable("Reference", provider->save_path, error);
}

/* It is asked before there is a stream, so that a source that has both gives colour and not grey.
 */
static gboolean will_compare_colour(GstClAbsDiff *self) {
  const GstClProvider *provider = &self->provider;
  g_autoptr(GstPad) second = gst_element_get_static_pad(GST_ELEMENT(self), "reference");
  if (!provider->path || self->parent.parent.channel != GST_CL_CHANNEL_AUTO)
    return provider->learn_frames || second;
  return gst_cl_reference_file_colour(provider->path, 0, 0).selection.channel !=
         GST_CL_CHANNEL_LUMA;
}

static gboolean check(GstClTransform *base, GError **error) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(base);
  const GstClProvider *provider = &self->provider;
  if (!PARENT(GstClTransformClass)->check(base, error) || !can_save(provider, error) ||
      (provider->path && !gst_cl_reference_check_file(provider->path, error)))
    return FALSE;
  g_atomic_int_set(&self->parent.parent.auto_wants_colour, will_compare_colour(self));
  return TRUE;
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  gst_cl_provider_setting_applied(&GST_CL_ABS_DIFF(base)->provider, field);
  PARENT(GstClTransformClass)->setting_applied(base, field, pspec);
}

static void post_warning(GstClAbsDiff *self) {
  g_autofree gchar *warning = g_steal_pointer(&self->provider.warning);
  if (warning)
    GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS, ("%s", warning), (NULL));
}

static gboolean is_paired_with_colour(GstClAbsDiff *self) {
  const GstClFilter *filter = &self->parent.parent;
  g_autoptr(GstSample) partner = NULL;
  GstVideoInfo info;
  GstClMosaic mosaic;
  if (gst_cl_pairing_get_partner(self->pairing, &partner) == GST_CL_PAIRING_UNUSED)
    return FALSE;
  return partner && gst_cl_parse_caps(gst_sample_get_caps(partner), &info, &mosaic)
             ? gst_cl_has_colour(&info, mosaic)
             : gst_cl_has_colour(&filter->info, filter->mosaic);
}

/* The "learn" signal is heeded here, since what is learned may have another channel. */
static void choose_channel(GstClFilter *filter, GstClSelection *selection) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(filter);
  if (g_atomic_int_compare_and_exchange(&self->learn_requested, TRUE, FALSE))
    gst_cl_provider_relearn(&self->provider);
  if (selection->channel != GST_CL_CHANNEL_AUTO)
    return;
  *selection = gst_cl_provider_choose_channel(&self->provider, &filter->info, filter->mosaic);
  if (selection->channel == GST_CL_CHANNEL_AUTO && is_paired_with_colour(self))
    selection->channel = GST_CL_CHANNEL_ALL;
  if (selection->channel > GST_CL_CHANNEL_LUMA)
    g_atomic_int_set(&filter->auto_wants_colour, TRUE);
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(filter);
  const GstClStream stream = {filter->queue, &filter->info, filter->mosaic, filter->selection,
                              filter->format};
  if (!can_save(&self->provider, error) ||
      !gst_cl_provider_configure(&self->provider, &stream, error))
    return FALSE;
  post_warning(self);
  return PARENT(GstClFilterClass)->configure(filter, error);
}

static void release(GstClFilter *filter) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(filter);
  gst_cl_provider_release(&self->provider, filter->queue);
  gst_cl_comparison_clear(&self->comparison, filter->queue);
  PARENT(GstClFilterClass)->release(filter);
}

/* Frames */

static GstClCompareInput input_of(GstClAbsDiff *self, const GstClTask *task,
                                  const GstClStage *stage) {
  const gboolean follows = self->tolerances.adapt > 0 || self->tolerances.settle > 0;
  return (GstClCompareInput){task->in, &self->parent.regions, stage,
                             follows && self->provider.kind != GST_CL_PROVIDER_FRAMES};
}

/* If there is no reference yet, the blank frame serves as one, and is forgotten afterwards. */
static gboolean warm_up_map(GstClDetector *detector, GstClTask *task, const GstClStage *stage,
                            GError **error) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(detector);
  GstClReference *reference = &self->provider.reference;
  const GstClCompareInput blank = input_of(self, task, stage);
  const gboolean empty = reference->state == GST_CL_REFERENCE_EMPTY;
  GstClTolerances still = self->tolerances;
  still.adapt = still.settle = 0;

  gst_cl_compare_with_itself(&blank);
  if (empty && self->provider.kind == GST_CL_PROVIDER_LEARNING) {
    for (gint i = 0; i < 2; i++)
      gst_cl_comparison_learn(&self->comparison, reference, &still, &blank);
    gst_cl_reference_finish(reference);
  } else if (empty) {
    gst_cl_reference_keep(reference, task->queue, task->in);
  }
  if (reference->state != GST_CL_REFERENCE_LEARNING)
    gst_cl_compare(&self->comparison, reference, &still, &blank);
  if (empty)
    gst_cl_reference_forget(reference);
  gst_cl_comparison_reset(&self->comparison);
  return TRUE;
}

static gboolean pair(GstClAbsDiff *self, GstClTask *task, gboolean *paired, GError **error) {
  g_autoptr(GstSample) partner = NULL;
  const GstClPairingState state = gst_cl_pairing_get_partner(self->pairing, &partner);
  const gboolean lost =
      state == GST_CL_PAIRING_RELEASED && self->provider.kind == GST_CL_PROVIDER_FRAMES;
  if (lost || state == GST_CL_PAIRING_STALE)
    gst_cl_result_blind(gst_cl_task_status(task), "The reference pad %s.",
                        lost ? "was released"
                             : "has fallen silent, and its last frame is out of date");
  *paired = lost || state >= GST_CL_PAIRING_PAIRED;
  return !*paired || gst_cl_provider_pair(&self->provider, partner, error);
}

static gboolean map(GstClDetector *detector, GstClTask *task, const GstClStage *stage,
                    GError **error) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(detector);
  GstClProvider *provider = &self->provider;
  gboolean paired = FALSE;
  if (!pair(self, task, &paired, error) || gst_cl_provider_is_set_aside(provider, error))
    return FALSE;

  if (provider->was_unset && provider->kind == GST_CL_PROVIDER_FRAMES && !paired)
    return gst_cl_bad_setting(error,
                              "The reference was unset. Set it again, or learn one. To compare "
                              "each frame with the one before, restart the element.");

  GstClCompareInput compare = input_of(self, task, stage);
  const gboolean learning = gst_cl_provider_is_learning(provider);
  compare.follow = compare.follow && !gst_cl_buffer_is_doubted(task->buffer);
  if (!learning && provider->reference.state != GST_CL_REFERENCE_EMPTY) {
    *(GstClFindings *)task->notes =
        gst_cl_compare(&self->comparison, &provider->reference, &self->tolerances, &compare);
  } else {
    gst_cl_compare_with_itself(&compare);
    gst_cl_comparison_reset(&self->comparison);
    gst_cl_task_status(task)->learning = TRUE;
  }

  if (provider->kind == GST_CL_PROVIDER_FRAMES && !paired)
    gst_cl_reference_keep(&provider->reference, task->queue, task->in);
  if (!learning || gst_cl_buffer_is_doubted(task->buffer))
    return TRUE;
  gst_cl_comparison_learn(&self->comparison, &provider->reference, &self->tolerances, &compare);
  const gboolean counted = gst_cl_provider_count_frame(provider, error);
  post_warning(self);
  return counted;
}

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClAbsDiff *self = GST_CL_ABS_DIFF(filter);
  if (!PARENT(GstClFilterClass)->collect(filter, task, error))
    return FALSE;
  gst_cl_comparison_collect(&self->comparison, task->notes, &self->parent.regions,
                            gst_cl_task_status(task));
  const GstClRegionSettings *settings = &self->parent.settings;
  if (task->result)
    gst_cl_depth_require(&self->depth, filter, task, "threshold and min-score",
                         MAX(settings->threshold + 1, settings->min_score));
  return TRUE;
}

/* The element */

/* After a seek, the previous frame shows another scene, so it is no reference. */
static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
    gst_cl_provider_forget_frame(&GST_CL_ABS_DIFF(base)->provider);
  return PARENT(GstBaseTransformClass)->sink_event(base, event);
}

static gboolean stop(GstBaseTransform *base) {
  const gboolean stopped = PARENT(GstBaseTransformClass)->stop(base);
  gst_cl_provider_stop(&GST_CL_ABS_DIFF(base)->provider);
  return stopped;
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
  gst_cl_provider_finalize(&GST_CL_ABS_DIFF(object)->provider);
  PARENT(GObjectClass)->finalize(object);
}

static void gst_cl_abs_diff_init(GstClAbsDiff *self) {
  self->pairing = gst_cl_pairing_new(GST_BASE_TRANSFORM(self));
}

static void install_references(GstClAbsDiffClass *klass) {
  gst_cl_install(klass, GstClAbsDiff, provider.path,
                 gst_cl_param_spec(GST_CL_HOLDS_FILE, "reference", "Reference",
                                   "A picture of a good part, or a saved reference. With none, "
                                   "and no learning or reference pad: the previous frame",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClAbsDiff, provider.learn_frames,
                 g_param_spec_int("learn-frames", "Frames to learn",
                                  "Learn the reference from this many frames: the first ones, "
                                  "unless there is a file, and those after each \"learn\" signal",
                                  0, GST_CL_MAX_LEARNED_FRAMES, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClAbsDiff, provider.save_path,
                 gst_cl_param_spec(GST_CL_HOLDS_OUTPUT_FILE, "save-reference", "Save reference",
                                   "When learning ends, write this file for \"reference\" to read",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClAbsDiff, tolerances.adapt,
                 g_param_spec_double("adapt", "Adapt",
                                     "A file's or a learned reference follows the scene at this "
                                     "rate a frame, where nothing is flagged",
                                     0, 1, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClAbsDiff, tolerances.settle,
                 g_param_spec_int("settle", "Settle",
                                  "What has been flagged for this many frames in a row becomes "
                                  "part of a file's or a learned reference; 0 is never",
                                  0, GST_CL_MAX_SETTLE, 0, GST_CL_LIVE));
}

static void install_tolerances(GstClAbsDiffClass *klass) {
  gst_cl_install(klass, GstClAbsDiff, tolerances.sigma,
                 g_param_spec_double("sigma", "Sigma",
                                     "A learned reference accepts each pixel within this many "
                                     "standard deviations of its mean (in steps of 0.01)",
                                     0, 100, 3, GST_CL_LIVE));
  gst_cl_install(klass, GstClAbsDiff, tolerances.edge_tolerance,
                 g_param_spec_int("edge-tolerance", "Edge tolerance",
                                  "Accept any grey level between the reference's darkest and "
                                  "brightest within this many pixels",
                                  0, GST_CL_MAX_EDGE_TOLERANCE, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClAbsDiff, tolerances.align,
                 g_param_spec_int("align", "Align",
                                  "Find and undo a shift of up to this many pixels", 0,
                                  GST_CL_MAX_ALIGN, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClAbsDiff, tolerances.align_tiles,
                 g_param_spec_int("align-tiles", "Align tiles",
                                  "With \"align\", refine the shift in this many tiles along each "
                                  "side, for stretch and slight rotation",
                                  1, GST_CL_MAX_TILES, 1, GST_CL_LIVE));
  gst_cl_install(
      klass, GstClAbsDiff, tolerances.flex,
      g_param_spec_int("flex", "Flex",
                       "After \"align\", bend the reference smoothly by up to this many pixels, to "
                       "a fraction of one. It takes the place of \"align-tiles\"",
                       0, GST_CL_MAX_FLEX, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClAbsDiff, tolerances.shadows,
                 g_param_spec_boolean("shadows", "Shadows",
                                      "Allow for light that varies softly from place to place. It "
                                      "takes the place of \"normalize\"",
                                      FALSE, GST_CL_LIVE));
  gst_cl_install(klass, GstClAbsDiff, tolerances.normalize,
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
  GST_BASE_TRANSFORM_CLASS(klass)->stop = stop;
  GST_BASE_TRANSFORM_CLASS(klass)->sink_event = sink_event;
  GST_BASE_TRANSFORM_CLASS(klass)->src_event = src_event;
  GST_CL_TRANSFORM_CLASS(klass)->setting_applied = setting_applied;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  filter_class->choose_channel = choose_channel;
  filter_class->configure = configure;
  filter_class->collect = collect;
  filter_class->notes_size = sizeof(GstClFindings);
  filter_class->release = release;
  klass->parent_class.map = map;
  klass->parent_class.warm_up_map = warm_up_map;

  gst_cl_filter_class_add_channel(klass, TRUE);
  gst_cl_detector_class_set_kind(&klass->parent_class, "difference", 20, GST_CL_PAINT_MAP);
  gst_cl_class_set_role(klass, GST_CL_ROLE_DETECT);
  gst_cl_class_set_usual(klass, "reference threshold min-area");
  gst_element_class_set_static_metadata(
      element_class, "OpenCL difference detector", "Filter/Analyzer/Video",
      "Finds regions that differ from a good part, the previous frame or a second stream",
      GST_CL_AUTHOR);
  g_autoptr(GstCaps) caps = gst_caps_from_string(GST_CL_COLOUR_CAPS);
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("reference", GST_PAD_SINK, GST_PAD_REQUEST, caps));
  install_references(klass);
  install_tolerances(klass);
  gst_cl_install(klass, GstClAbsDiff, depth.bits, gst_cl_depth_param());
  gst_cl_analyser_class_add_fields(klass, "shift-x shift-y gain offset", NULL);

  /* Forgets the reference, and learns the next "learn-frames" frames, or one. */
  g_signal_new_class_handler("learn", G_TYPE_FROM_CLASS(klass), G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION,
                             G_CALLBACK(learn), NULL, NULL, NULL, G_TYPE_NONE, 0);
}
