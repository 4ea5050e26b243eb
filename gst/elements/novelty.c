/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clnovelty
 *
 * Learns what good parts look like from a few frames, with no labels and no thresholds, and then
 * finds the regions that are unlike them. It compares the features of a pretrained ResNet-18, of a
 * DINOv2, or of both.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clnovelty network=resnet18.safetensors save-model=part.model !
 * cloverlay show-heat=true ! videoconvert ! autovideosink
 * ]|
 */
#include "base/detector.h"
#include "elements/networkparams.h"
#include "results/verdict.h"
#include "vision/classify/sharing.h"
#include "vision/novelty/geometry.h"
#include "vision/novelty/scorer.h"
#include "vision/novelty/state.h"

G_DECLARE_FINAL_TYPE(GstClNovelty, gst_cl_novelty, GST, CL_NOVELTY, GstClDetector)

struct _GstClNovelty {
  GstClDetector parent;
  GstClNoveltyState state;
  gint bit_depth, example;
  gboolean half_precision, can_halve;

  gint learn_requested; /* atomic */
  GstStructure *report; /* of the last learning; under the object lock */
  GstClScorer scorer;
  gboolean shares_descriptors; /* with a clclassify behind it */
};

/* From enqueuing a frame to collecting it. */
typedef struct {
  const GstClNoveltyHead *head; /* NULL while learning */
  GstClGeometry geometry;
  const gfloat *descriptors; /* NULL unless they are shared */
  guint64 key;
} Notes;

G_DEFINE_ENUM_TYPE(GstClExampleKind, gst_cl_example_kind,
                   {GST_CL_EXAMPLE_NONE, "Frames are inspected", "none"},
                   {GST_CL_EXAMPLE_GOOD, "Frames show good parts", "good"},
                   {GST_CL_EXAMPLE_BAD, "Frames show bad parts", "bad"})

G_DEFINE_TYPE(GstClNovelty, gst_cl_novelty, GST_TYPE_CL_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE(clnovelty, "clnovelty", GST_RANK_NONE, gst_cl_novelty_get_type())

#define PARENT(type) ((type *)gst_cl_novelty_parent_class)
#define FILTER(self) (&(self)->parent.parent)

static GstClNoveltyStream stream_of(GstClNovelty *self) {
  const GstClFilter *filter = FILTER(self);
  const GstClArea *area = &self->parent.regions.area;
  return (GstClNoveltyStream){{filter->queue, self->can_halve},
                              gst_cl_geometry_of(&filter->format, filter->selection, area),
                              area};
}

static GstClCrop roi_of(GstClNovelty *self, const GstClTask *task, GstClGeometry geometry) {
  const gint bits = MIN(task->in->format.bits, self->bit_depth);
  return (GstClCrop){task->queue,
                     task->in,
                     self->parent.settings.mask ? &self->parent.regions.area.plane : NULL,
                     geometry.left,
                     geometry.top,
                     geometry.width,
                     geometry.height,
                     .white = (1 << bits) - 1,
                     .grey = geometry.planes == 1};
}

/* Learning can take minutes, so it ends when the element is to stop. */
static gboolean emit_progress(gdouble frames, gpointer self) {
  gboolean stop = FALSE;
  g_signal_emit_by_name(self, "learning-progress", frames, &stop);
  return !stop && GST_STATE_TARGET(self) >= GST_STATE_PAUSED;
}

/* Posts what the state has to say, and returns `done`. */
static gboolean announce(GstClNovelty *self, gboolean done) {
  GstStructure *report = g_steal_pointer(&self->state.report);
  if (report) {
    GST_OBJECT_LOCK(self);
    gst_clear_structure(&self->report);
    self->report = gst_structure_copy(report);
    GST_OBJECT_UNLOCK(self);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), report));
  }
  for (gchar *warning; (warning = g_queue_pop_head(&self->state.warnings)); g_free(warning))
    GST_ELEMENT_WARNING(self, STREAM, FAILED, ("%s", warning), (NULL));
  return done;
}

static void heed_signal(GstClNovelty *self) {
  if (g_atomic_int_compare_and_exchange(&self->learn_requested, TRUE, FALSE))
    gst_cl_novelty_state_relearn(&self->state);
}

/* Frames */

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClNovelty *self = GST_CL_NOVELTY(filter);
  GstClNoveltyState *state = &self->state;
  state->fitted = FALSE;
  if (!gst_cl_novelty_state_check(state, error) ||
      !PARENT(GstClFilterClass)->configure(filter, error))
    return FALSE;
  self->shares_descriptors = gst_cl_descriptors_are_wanted(GST_BASE_TRANSFORM_SRC_PAD(self));
  self->can_halve = self->half_precision && gst_cl_math_can_halve(filter->context);
  const GstClNoveltyStream stream = stream_of(self);
  /* A model's own network is the one to learn anew with, so it is read even then. */
  g_autoptr(GError) failure = NULL;
  if ((state->model_path || !state->learning) &&
      !announce(self, gst_cl_novelty_state_open(state, &stream.math, &failure)))
    heed_signal(self);
  if (failure && !state->learning) {
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
  }
  if (state->learning || g_atomic_int_get(&self->learn_requested))
    return TRUE;
  /* One odd picture must not end a run. map() tries again, and makes its frames blind. */
  const gboolean running = gst_cl_analyser_has_judged(self);
  return announce(self, gst_cl_novelty_state_fit(state, &stream, running ? NULL : error)) ||
         running;
}

static gboolean warm_up_map(GstClDetector *detector, GstClTask *task, const GstClStage *stage,
                            GError **error) {
  GstClNovelty *self = GST_CL_NOVELTY(detector);
  const GstClNoveltyState *state = &self->state;
  const gboolean judging = state->fitted && !state->learning;
  const GstClCrop roi = roi_of(self, task, judging ? state->geometry : stream_of(self).geometry);
  if (judging)
    gst_cl_scorer_run(&self->scorer, state->model, &roi, stage);
  else
    gst_cl_scorer_skip(&self->scorer, &roi, stage);
  return TRUE;
}

static gboolean map(GstClDetector *detector, GstClTask *task, const GstClStage *stage,
                    GError **error) {
  GstClNovelty *self = GST_CL_NOVELTY(detector);
  GstClNoveltyState *state = &self->state;
  const GstClNoveltyStream stream = stream_of(self);
  heed_signal(self);
  if (state->learning && self->example == GST_CL_EXAMPLE_BAD)
    return gst_cl_bad_setting(error, "A bad example needs a \"model\" to be added to.");
  if (state->learning) {
    const GstClCrop roi = roi_of(self, task, stream.geometry);
    gst_cl_scorer_skip(&self->scorer, &roi, stage);
    return gst_cl_buffer_is_doubted(task->buffer) ||
           announce(self, gst_cl_novelty_state_learn(state, &stream, roi, error));
  }

  if ((self->example == GST_CL_EXAMPLE_NONE && !gst_cl_novelty_state_apply(state, error)) ||
      !announce(self, (state->model || gst_cl_novelty_state_open(state, &stream.math, error)) &&
                          gst_cl_novelty_state_fit(state, &stream, error)))
    return FALSE;
  const GstClCrop roi = roi_of(self, task, state->geometry);
  if (self->example != GST_CL_EXAMPLE_NONE) {
    gst_cl_scorer_skip(&self->scorer, &roi, stage);
    return gst_cl_buffer_is_doubted(task->buffer) ||
           announce(self,
                    gst_cl_novelty_state_add(state, &stream, &self->scorer, &roi, self->example,
                                             detector->settings.threshold, error));
  }
  Notes *notes = task->notes;
  *notes = (Notes){gst_cl_scorer_run(&self->scorer, state->model, &roi, stage), state->geometry};
  if (self->shares_descriptors && state->model->taught.header.version > 1) {
    notes->descriptors =
        gst_cl_queue_read(task->queue, &self->scorer.descriptors, sizeof(GstClDescriptors));
    notes->key = gst_cl_descriptors_key(&state->model->taught, &roi, task->buffer);
  }
  return TRUE;
}

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  const Notes *notes = task->notes;
  const gint threshold = GST_CL_NOVELTY(filter)->parent.settings.threshold;
  if (task->result && notes->head) {
    gst_structure_set(task->result->fields, "score", G_TYPE_DOUBLE, (gdouble)notes->head->score,
                      NULL);
    gst_cl_heat_attach(gst_cl_scorer_heat(notes->head, &notes->geometry, threshold),
                       task->result->fields, task->output);
  }
  if (notes->descriptors)
    gst_cl_descriptors_attach(notes->descriptors, notes->key, task->output);
  gst_cl_task_status(task)->learning = !notes->head;
  return PARENT(GstClFilterClass)->collect(filter, task, error);
}

static gint highest(GstClDetector *detector) {
  return detector->settings.polarity == GST_CL_POLARITY_DARK ? 0 : G_MAXUINT16;
}

static void release(GstClFilter *filter) {
  GstClNovelty *self = GST_CL_NOVELTY(filter);
  g_clear_pointer(&self->state.model, gst_cl_novelty_model_close);
  gst_cl_scorer_release(&self->scorer);
  PARENT(GstClFilterClass)->release(filter);
}

/* The element */

/* What it reads is kept for the stream. */
static gboolean check(GstClTransform *base, GError **error) {
  GstClNovelty *self = GST_CL_NOVELTY(base);
  return PARENT(GstClTransformClass)->check(base, error) &&
         announce(self, gst_cl_novelty_state_start(&self->state, error));
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GstClNovelty *self = GST_CL_NOVELTY(base);
  if (field == &self->state.model_path)
    gst_cl_novelty_state_forget(&self->state);
  else if (field == &self->state.network_path)
    gst_cl_taught_clear(&self->state.plan);
  PARENT(GstClTransformClass)->setting_applied(base, field, pspec);
}

static gboolean stop(GstBaseTransform *base) {
  const gboolean stopped = PARENT(GstBaseTransformClass)->stop(base);
  gst_cl_novelty_state_forget(&GST_CL_NOVELTY(base)->state);
  return stopped;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  GstClNovelty *self = GST_CL_NOVELTY(base);
  GError *error = NULL;
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS &&
      (self->state.learning || self->state.update || self->example != GST_CL_EXAMPLE_NONE)) {
    gst_cl_filter_drain(FILTER(self));
    if (!announce(self, gst_cl_novelty_state_finish(&self->state, &error)))
      gst_cl_transform_fail(self, error);
  }
  return PARENT(GstBaseTransformClass)->sink_event(base, event);
}

static void learn(GstClNovelty *self) {
  g_atomic_int_set(&self->learn_requested, TRUE);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *pspec) {
  GstClNovelty *self = GST_CL_NOVELTY(object);
  if (pspec->flags & G_PARAM_WRITABLE) {
    gst_cl_transform_get_setting(object, id, value, pspec);
    return;
  }
  GST_OBJECT_LOCK(self);
  if (pspec->value_type == GST_TYPE_STRUCTURE)
    g_value_set_boxed(value, self->report);
  else if (self->report)
    g_value_copy(gst_structure_get_value(self->report, "scores"), value);
  GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object) {
  gst_cl_novelty_state_forget(&GST_CL_NOVELTY(object)->state);
  gst_clear_structure(&GST_CL_NOVELTY(object)->report);
  PARENT(GObjectClass)->finalize(object);
}

static void gst_cl_novelty_init(GstClNovelty *self) {
  self->state.progress = emit_progress;
  self->state.progress_data = self;
}

static void install_properties(GstClNoveltyClass *klass) {
  gst_cl_install(klass, GstClNovelty, example,
                 g_param_spec_enum("example", "Example",
                                   "Adds each frame to the model as such an example, in place of "
                                   "inspecting it",
                                   gst_cl_example_kind_get_type(), GST_CL_EXAMPLE_NONE,
                                   GST_CL_LIVE));
  gst_cl_install(klass, GstClNovelty, state.model_path,
                 gst_cl_param_spec(GST_CL_HOLDS_FILE, "model", "Model",
                                   "A file that save-model wrote. With none, it learns first",
                                   GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClNovelty, state.network_path,
      gst_cl_param_spec(
          GST_CL_HOLDS_FILES, "network", "Network",
          "For learning: a ResNet-18, a DINOv2-small, or both with \":\" between "
          "them, as safetensors. If unset, the model's own, or else " GST_CL_NETWORK_VARIABLE,
          GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClNovelty, state.learn_frames,
      g_param_spec_int("learn-frames", "Frames to learn",
                       "Learn from this many frames, or until the stream ends: the first "
                       "ones, unless there is a model, and those after each \"learn\" signal",
                       GST_CL_LEAST_PARTS, G_MAXINT, 32, GST_CL_LIVE));
  gst_cl_install(klass, GstClNovelty, state.save_path,
                 gst_cl_param_spec(
                     GST_CL_HOLDS_OUTPUT_FILE, "save-model", "Save model",
                     "When learning or adding examples ends, write this file for \"model\" to read",
                     GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClNovelty, state.size,
      g_param_spec_int("size", "Size",
                       "For learning: the frame or its roi is scaled to about this many "
                       "pixels squared for ResNet-18, and more for DINOv2, keeping its shape",
                       16, 1024, 256, GST_CL_LIVE));
  gst_cl_install(klass, GstClNovelty, state.tile,
                 g_param_spec_int("tile", "Tile",
                                  "For learning: inspect at full resolution, in overlapping tiles "
                                  "of this many pixels, from 64 on. 0 scales the frame to \"size\"",
                                  0, GST_CL_MAX_TILE_SIDE, 0, GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClNovelty, bit_depth, gst_cl_network_depth_param());
  gst_cl_install(klass, GstClNovelty, half_precision, gst_cl_network_halves_param());
  g_object_class_install_property(
      G_OBJECT_CLASS(klass), G_MAXUINT16,
      gst_param_spec_array("taught-scores", "Taught scores",
                           "After learning, what each frame scored against the others",
                           g_param_spec_double("score", "Score", "In per cent of the limit", 0,
                                               G_MAXDOUBLE, 0, G_PARAM_READABLE),
                           G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  g_object_class_install_property(
      G_OBJECT_CLASS(klass), G_MAXUINT16 - 1,
      g_param_spec_boxed("last-learning", "Last learning",
                         "After learning, the fields of the message \"clnovelty-learned\"",
                         GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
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
  gst_cl_class_set_usual(klass, "threshold");
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL novelty detector", "Filter/Analyzer/Video",
      "Learns good parts from a few frames, and finds regions that are unlike them", GST_CL_AUTHOR);
  install_properties(klass);
  G_OBJECT_CLASS(klass)->get_property = get_property;
  G_OBJECT_CLASS(klass)->finalize = finalize;

  /* Forgets the model, and learns the next "learn-frames" frames. */
  g_signal_new_class_handler("learn", G_TYPE_FROM_CLASS(klass), G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION,
                             G_CALLBACK(learn), NULL, NULL, NULL, G_TYPE_NONE, 0);
  /* On the streaming thread, with how many frames' worth of work is done. A handler that returns
   * TRUE ends the learning with an error. */
  g_signal_new("learning-progress", G_TYPE_FROM_CLASS(klass), G_SIGNAL_RUN_LAST, 0,
               g_signal_accumulator_true_handled, NULL, NULL, G_TYPE_BOOLEAN, 1, G_TYPE_DOUBLE);
}
