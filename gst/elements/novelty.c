/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clnovelty
 *
 * Learns what good parts look like from a few frames, with no labels and no thresholds, and then
 * finds the places that are unlike them. It compares the features of a pretrained ResNet-18.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clnovelty network=resnet18.safetensors save-model=part.model !
 * cloverlay show-heat=true ! videoconvert ! autovideosink
 * ]|
 */
#include "base/detector.h"
#include "results/verdict.h"
#include "vision/novelty/scorer.h"
#include "vision/novelty/sight.h"
#include "vision/novelty/source.h"

G_DECLARE_FINAL_TYPE(GstClNovelty, gst_cl_novelty, GST, CL_NOVELTY, GstClDetector)

struct _GstClNovelty {
  GstClDetector parent;
  GstClNoveltySource source;
  gint size, bit_depth;
  gboolean half_precision, can_halve;

  gint learn_requested; /* atomic */
  GstStructure *report; /* of the last learning; under the object lock */
  GstClScorer scorer;
};

/* From enqueuing a frame to collecting it. */
typedef struct {
  const GstClNoveltyHead *head; /* NULL while learning */
  GstClSight sight;
} Notes;

G_DEFINE_TYPE(GstClNovelty, gst_cl_novelty, GST_TYPE_CL_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE(clnovelty, "clnovelty", GST_RANK_NONE, gst_cl_novelty_get_type())

#define PARENT(type) ((type *)gst_cl_novelty_parent_class)
#define FILTER(self) (&(self)->parent.parent)

static GstClNoveltyStream stream_of(GstClNovelty *self) {
  const GstClFilter *filter = FILTER(self);
  const GstClArea *area = &self->parent.regions.area;
  return (GstClNoveltyStream){{filter->queue, self->can_halve},
                              gst_cl_sight_of(&filter->format, filter->selection, area, self->size),
                              area};
}

static GstClShot shot_of(GstClNovelty *self, const GstClTask *task, GstClSight sight) {
  const gint bits = MIN(task->in->format.bits, self->bit_depth);
  return (GstClShot){task->queue, task->in,
                     self->parent.settings.mask ? &self->parent.regions.area.plane : NULL, sight,
                     (1 << bits) - 1};
}

/* Posts what the source has to say, and returns `done`. */
static gboolean announce(GstClNovelty *self, gboolean done) {
  GstStructure *report = g_steal_pointer(&self->source.report);
  if (report) {
    GST_OBJECT_LOCK(self);
    gst_clear_structure(&self->report);
    self->report = gst_structure_copy(report);
    GST_OBJECT_UNLOCK(self);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), report));
  }
  for (gchar *warning; (warning = g_queue_pop_head(&self->source.warnings)); g_free(warning))
    GST_ELEMENT_WARNING(self, STREAM, FAILED, ("%s", warning), (NULL));
  return done;
}

static void heed_signal(GstClNovelty *self) {
  if (g_atomic_int_compare_and_exchange(&self->learn_requested, TRUE, FALSE))
    gst_cl_novelty_source_relearn(&self->source);
}

/* Frames */

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClNovelty *self = GST_CL_NOVELTY(filter);
  GstClNoveltySource *source = &self->source;
  source->fitted = FALSE;
  if (!gst_cl_novelty_source_can_save(source, error) ||
      !PARENT(GstClFilterClass)->configure(filter, error))
    return FALSE;
  self->can_halve = self->half_precision && gst_cl_math_can_halve(filter->context);
  const GstClNoveltyStream stream = stream_of(self);
  /* A model's own network is the one to learn anew with, so it is read even then. */
  g_autoptr(GError) failure = NULL;
  if ((source->model_path || !source->learning) &&
      !announce(self, gst_cl_novelty_source_open(source, &stream.math, &failure)))
    heed_signal(self);
  if (failure && !source->learning) {
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
  }
  if (source->learning || g_atomic_int_get(&self->learn_requested))
    return TRUE;
  /* One odd picture must not end a run. map() tries again, and makes its frames blind. */
  const gboolean running = gst_cl_analyser_has_judged(self);
  return announce(self, gst_cl_novelty_source_fit(source, &stream, running ? NULL : error)) ||
         running;
}

static gboolean warm_up_map(GstClDetector *detector, GstClTask *task, const GstClStage *stage,
                            GError **error) {
  GstClNovelty *self = GST_CL_NOVELTY(detector);
  const GstClNoveltySource *source = &self->source;
  const gboolean judging = source->fitted && !source->learning;
  const GstClShot shot = shot_of(self, task, judging ? source->sight : stream_of(self).sight);
  if (judging)
    gst_cl_scorer_run(&self->scorer, source->model, &shot, stage);
  else
    gst_cl_scorer_skip(&self->scorer, &shot, stage);
  return TRUE;
}

static gboolean map(GstClDetector *detector, GstClTask *task, const GstClStage *stage,
                    GError **error) {
  GstClNovelty *self = GST_CL_NOVELTY(detector);
  GstClNoveltySource *source = &self->source;
  const GstClNoveltyStream stream = stream_of(self);
  heed_signal(self);
  if (source->learning) {
    const GstClShot shot = shot_of(self, task, stream.sight);
    gst_cl_scorer_skip(&self->scorer, &shot, stage);
    return gst_cl_buffer_is_doubted(task->buffer) ||
           announce(self, gst_cl_novelty_source_learn(source, &stream, shot, error));
  }

  if (!announce(self, (source->model || gst_cl_novelty_source_open(source, &stream.math, error)) &&
                          gst_cl_novelty_source_fit(source, &stream, error)))
    return FALSE;
  const GstClShot shot = shot_of(self, task, source->sight);
  *(Notes *)task->notes =
      (Notes){gst_cl_scorer_run(&self->scorer, source->model, &shot, stage), source->sight};
  return TRUE;
}

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  const Notes *notes = task->notes;
  const gint threshold = GST_CL_NOVELTY(filter)->parent.settings.threshold;
  if (task->result && notes->head) {
    gst_structure_set(task->result->fields, "score", G_TYPE_DOUBLE, (gdouble)notes->head->score,
                      NULL);
    gst_cl_heat_attach(gst_cl_scorer_heat(notes->head, &notes->sight, threshold),
                       task->result->fields, task->output);
  }
  gst_cl_task_status(task)->learning = !notes->head;
  return PARENT(GstClFilterClass)->collect(filter, task, error);
}

static gint highest(GstClDetector *detector) {
  return detector->settings.polarity == GST_CL_POLARITY_DARK ? 0 : G_MAXUINT16;
}

static void release(GstClFilter *filter) {
  GstClNovelty *self = GST_CL_NOVELTY(filter);
  g_clear_pointer(&self->source.model, gst_cl_novelty_model_close);
  gst_cl_scorer_release(&self->scorer);
  PARENT(GstClFilterClass)->release(filter);
}

/* The element */

/* What it reads is kept for the stream. */
static gboolean check(GstClTransform *base, GError **error) {
  GstClNovelty *self = GST_CL_NOVELTY(base);
  return PARENT(GstClTransformClass)->check(base, error) &&
         announce(self, gst_cl_novelty_source_start(&self->source, error));
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GstClNovelty *self = GST_CL_NOVELTY(base);
  if (field == &self->source.model_path)
    gst_cl_novelty_source_forget(&self->source);
  else if (field == &self->source.network_path)
    gst_cl_network_clear(&self->source.network);
  PARENT(GstClTransformClass)->setting_applied(base, field, pspec);
}

static gboolean stop(GstBaseTransform *base) {
  const gboolean stopped = PARENT(GstBaseTransformClass)->stop(base);
  gst_cl_novelty_source_forget(&GST_CL_NOVELTY(base)->source);
  return stopped;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  GstClNovelty *self = GST_CL_NOVELTY(base);
  GError *error = NULL;
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && self->source.learning) {
    gst_cl_filter_drain(FILTER(self));
    if (!announce(self, gst_cl_novelty_source_finish(&self->source, &error)))
      gst_cl_transform_fail(self, error);
  }
  return PARENT(GstBaseTransformClass)->sink_event(base, event);
}

static void learn(GstClNovelty *self) {
  g_atomic_int_set(&self->learn_requested, TRUE);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *pspec) {
  GstClNovelty *self = GST_CL_NOVELTY(object);
  if (pspec->value_type != GST_TYPE_ARRAY) {
    gst_cl_transform_get_setting(object, id, value, pspec);
    return;
  }
  GST_OBJECT_LOCK(self);
  if (self->report)
    g_value_copy(gst_structure_get_value(self->report, "scores"), value);
  GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object) {
  gst_cl_novelty_source_forget(&GST_CL_NOVELTY(object)->source);
  gst_clear_structure(&GST_CL_NOVELTY(object)->report);
  PARENT(GObjectClass)->finalize(object);
}

static void gst_cl_novelty_init(GstClNovelty *self) {
}

static void install_properties(GstClNoveltyClass *klass) {
  gst_cl_install(klass, GstClNovelty, source.model_path,
                 gst_cl_param_spec(GST_CL_HOLDS_FILE, "model", "Model",
                                   "A file that save-model wrote. With none, it learns first",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClNovelty, source.network_path,
                 gst_cl_param_spec(GST_CL_HOLDS_FILES, "network", "Network",
                                   "For learning: an ImageNet ResNet-18 as safetensors. If unset, "
                                   "the model's own, or else " GST_CL_NETWORK_VARIABLE,
                                   GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClNovelty, source.learn_frames,
      g_param_spec_int("learn-frames", "Frames to learn",
                       "Learn from this many frames, or until the stream ends: the first "
                       "ones, unless there is a model, and those after each \"learn\" signal",
                       GST_CL_LEAST_LESSONS, G_MAXINT, 32, GST_CL_LIVE));
  gst_cl_install(klass, GstClNovelty, source.save_path,
                 gst_cl_param_spec(GST_CL_HOLDS_OUTPUT_FILE, "save-model", "Save model",
                                   "When learning ends, write this file for \"model\" to read",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClNovelty, size,
                 g_param_spec_int("size", "Size",
                                  "For learning: the frame or its roi is scaled to about this many "
                                  "pixels squared, keeping its shape",
                                  16, 1024, 256, GST_CL_LIVE));
  gst_cl_install(klass, GstClNovelty, bit_depth,
                 g_param_spec_int("bit-depth", "Bit depth",
                                  "Bits in use in 16-bit frames: with 12, white is 4095", 8, 16, 16,
                                  GST_CL_LIVE));
  gst_cl_install(klass, GstClNovelty, half_precision,
                 g_param_spec_boolean("half-precision", "Half precision",
                                      "Use the matrix units of NVIDIA GPUs from Ampere on", TRUE,
                                      GST_CL_AT_START));
  g_object_class_install_property(
      G_OBJECT_CLASS(klass), G_MAXUINT16,
      gst_param_spec_array("taught-scores", "Taught scores",
                           "After learning, what each frame scored against the others",
                           g_param_spec_double("score", "Score", "In per cent of the limit", 0,
                                               G_MAXDOUBLE, 0, G_PARAM_READABLE),
                           G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void gst_cl_novelty_class_init(GstClNoveltyClass *klass) {
  GstClDetectorClass *detector_class = &klass->parent_class;
  GstClFilterClass *filter_class = &detector_class->parent;
  GST_BASE_TRANSFORM_CLASS(klass)->stop = stop;
  GST_BASE_TRANSFORM_CLASS(klass)->sink_event = sink_event;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  GST_CL_TRANSFORM_CLASS(klass)->setting_applied = setting_applied;
  filter_class->colour_use = GST_CL_COLOUR_IF_ANY;
  filter_class->notes_size = sizeof(Notes);
  filter_class->configure = configure;
  filter_class->collect = collect;
  filter_class->release = release;
  detector_class->map_bits = GST_CL_NOVELTY_BITS;
  detector_class->map = map;
  detector_class->warm_up_map = warm_up_map;
  detector_class->highest = highest;

  gst_cl_filter_class_add_channel(klass, TRUE);
  gst_cl_detector_class_set_kind(detector_class, "novelty", 100, GST_CL_PAINT_NOTHING);
  gst_cl_analyser_class_add_fields(klass, "score", NULL);
  gst_cl_class_set_role(klass, GST_CL_ROLE_DETECT);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL novelty detector", "Filter/Analyzer/Video",
      "Learns good parts from a few frames, and finds regions that are unlike them", GST_CL_AUTHOR);
  install_properties(klass);
  G_OBJECT_CLASS(klass)->get_property = get_property;
  G_OBJECT_CLASS(klass)->finalize = finalize;

  /* Forgets the model, and learns the next "learn-frames" frames. */
  g_signal_new_class_handler("learn", G_TYPE_FROM_CLASS(klass), G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION,
                             G_CALLBACK(learn), NULL, NULL, NULL, G_TYPE_NONE, 0);
}
