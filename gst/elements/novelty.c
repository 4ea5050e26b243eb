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
#include <glib/gstdio.h>

#include "base/detector.h"
#include "files/wholefile.h"
#include "results/verdict.h"
#include "vision/novelty/learner.h"
#include "vision/novelty/scorer.h"
#include "vision/novelty/sight.h"

#define NETWORK_VARIABLE "GST_CL_NETWORK"
#define MOST_NAMED 20

G_DECLARE_FINAL_TYPE(GstClNovelty, gst_cl_novelty, GST, CL_NOVELTY, GstClDetector)

struct _GstClNovelty {
  GstClDetector parent;
  gchar *model_path, *network_path, *save_path;
  gint learn_frames, size, bit_depth;
  gboolean half_precision;

  gint learn_requested; /* atomic */
  GstStructure *report; /* of the last learning; under the object lock */

  /* From the start. It learns if `learning`, and else judges by `file`. */
  gboolean learning, remarked;
  GBytes *network; /* until the learner has it */
  GstClLearner *learner;
  GBytes *file;
  GstClTaught taught;

  /* With the queue. */
  GstClNoveltyModel *model;
  GstClScorer scorer;
  gboolean fitted; /* `sight` is up to date */
  GstClSight sight;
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

static GstClMath math_of(GstClNovelty *self) {
  const GstClFilter *filter = FILTER(self);
  return (GstClMath){filter->queue,
                     self->half_precision && gst_cl_math_can_halve(&filter->context->device)};
}

static GstClSight own_sight(GstClNovelty *self) {
  return gst_cl_sight_of(&FILTER(self)->format, FILTER(self)->selection, &self->parent.regions.area,
                         self->size);
}

static GstClShot shot_of(GstClNovelty *self, const GstClJob *job, GstClSight sight) {
  const gint bits = MIN(job->in->format.bits, self->bit_depth);
  return (GstClShot){job->queue, job->in,
                     self->parent.settings.mask ? &self->parent.regions.area.plane : NULL, sight,
                     (1 << bits) - 1};
}

static gboolean fit(GstClNovelty *self, const GstClTaught *taught, GError **error) {
  if (self->fitted)
    return TRUE;
  g_autofree gchar *remark = NULL;
  self->sight = own_sight(self);
  self->fitted = gst_cl_sight_fit(&self->sight, &self->parent.regions.area, taught, &remark, error);
  if (remark && !self->remarked)
    GST_ELEMENT_WARNING(self, STREAM, FORMAT, ("%s", remark), (NULL));
  self->remarked |= remark != NULL;
  return self->fitted;
}

/* The model */

static void forget(GstClNovelty *self) {
  g_clear_pointer(&self->model, gst_cl_novelty_model_close);
  g_clear_pointer(&self->learner, gst_cl_learner_free);
  g_clear_pointer(&self->network, g_bytes_unref);
  g_clear_pointer(&self->file, g_bytes_unref);
  self->learning = self->fitted = self->remarked = FALSE;
}

static void warn_if_still(GstClNovelty *self) {
  if (self->taught.header.still)
    GST_ELEMENT_WARNING(
        self, STREAM, FAILED,
        ("The model was taught on nearly identical frames, so it does not know how "
         "good parts vary, and will reject most. Show it a different part in each."),
        (NULL));
}

static gboolean load_model(GstClNovelty *self, GError **error) {
  if (!self->model_path)
    return gst_cl_bad_setting(error, "There is no model. Set \"model\", or emit \"learn\".");
  if ((self->file = gst_cl_taught_load(self->model_path, &self->taught, error)))
    warn_if_still(self);
  return self->file != NULL;
}

static gboolean open_model(GstClNovelty *self, GError **error) {
  if (!self->file && !load_model(self, error))
    return FALSE;
  const GstClMath math = math_of(self);
  if (!self->model &&
      !(self->model = gst_cl_novelty_model_open(&math, self->file, &self->taught, error)))
    return FALSE;
  /* Streams with one model keep one copy of its file. */
  g_bytes_unref(self->file);
  self->file = g_bytes_ref(self->model->file);
  self->taught = self->model->taught;
  return TRUE;
}

/* Learning */

static const gchar *network_path(const GstClNovelty *self) {
  return self->network_path ? self->network_path : g_getenv(NETWORK_VARIABLE);
}

static GBytes *load_network(const GstClNovelty *self, GError **error) {
  if (!self->network_path && self->file)
    return gst_cl_taught_network(&self->taught, self->file);
  const gchar *path = network_path(self);
  if (path && *path)
    return gst_cl_resnet_load(path, error);
  gst_cl_bad_setting(
      error, "Set \"model\" to a taught file or, to learn, set \"network\" or " NETWORK_VARIABLE
             " to an ImageNet ResNet-18, such as model.safetensors of microsoft/resnet-18.");
  return NULL;
}

static gboolean begin_learning(GstClNovelty *self, GError **error) {
  g_autoptr(GBytes) network =
      self->network ? g_steal_pointer(&self->network) : load_network(self, error);
  const GstClMath math = math_of(self);
  const GstClSight sight = own_sight(self);
  g_autofree gfloat *coverage = gst_cl_sight_coverage(&sight, &self->parent.regions.area);
  self->fitted = self->remarked = FALSE;
  return network && (self->learner = gst_cl_learner_new(&math, network, &sight, coverage, error));
}

static void announce(GstClNovelty *self, GstStructure *report) {
  const GValue *outliers = gst_structure_get_value(report, "outliers");
  const guint count = gst_value_array_get_size(outliers);
  g_autoptr(GString) list = g_string_new(NULL);
  for (guint i = 0; i < MIN(count, MOST_NAMED); i++)
    g_string_append_printf(list, "%s%d", i ? ", " : "",
                           g_value_get_int(gst_value_array_get_value(outliers, i)));

  GST_OBJECT_LOCK(self);
  gst_clear_structure(&self->report);
  self->report = gst_structure_copy(report);
  GST_OBJECT_UNLOCK(self);
  gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), report));
  if (count)
    GST_ELEMENT_WARNING(self, STREAM, FAILED,
                        ("Of the %d frames to learn from, counted from 0, these stand out and were "
                         "left out: %s%s. If they show good parts, teach more that are like them.",
                         self->taught.header.frames, list->str,
                         count > MOST_NAMED ? " and more" : ""),
                        (NULL));
  warn_if_still(self);
}

/* No frame in flight uses the old model by now, since each lesson has waited. */
static gboolean end_learning(GstClNovelty *self, GError **error) {
  g_autoptr(GstClLearner) learner = g_steal_pointer(&self->learner);
  g_autoptr(GstStructure) report = gst_structure_new_empty("clnovelty-learned");
  g_autoptr(GBytes) file = gst_cl_learner_finish(learner, report, error);
  GstClTaught taught;
  if (!file || !gst_cl_taught_parse(file, "just taught", &taught, error))
    return FALSE;

  const gboolean remarked = self->remarked;
  forget(self);
  self->remarked = remarked;
  self->file = g_steal_pointer(&file);
  self->taught = taught;
  const gboolean saved = !self->save_path || gst_cl_taught_save(self->file, self->save_path, error);
  announce(self, g_steal_pointer(&report));
  return saved;
}

static gboolean take_lesson(GstClNovelty *self, const GstClJob *job, GError **error) {
  if ((!self->learner && !begin_learning(self, error)) ||
      !fit(self, gst_cl_learner_get_taught(self->learner), error))
    return FALSE;
  const GstClShot shot = shot_of(self, job, self->sight);
  if (!gst_cl_learner_add(self->learner, &shot, error)) {
    g_clear_pointer(&self->learner, gst_cl_learner_free);
    return FALSE;
  }
  return gst_cl_learner_get_frames(self->learner) < self->learn_frames || end_learning(self, error);
}

/* A folder of pictures need not be counted first. */
static gboolean learn_from_what_came(GstClNovelty *self, GError **error) {
  const gint frames = self->learner ? gst_cl_learner_get_frames(self->learner) : 0;
  if (frames >= GST_CL_LEAST_LESSONS)
    return end_learning(self, error);
  return !self->save_path ||
         gst_cl_bad_setting(
             error,
             "Model \"%s\" was not written: the stream ended after %d frames to learn "
             "from. It takes at least %d, and 32 are better.",
             self->save_path, frames, GST_CL_LEAST_LESSONS);
}

static void heed_signal(GstClNovelty *self) {
  if (g_atomic_int_compare_and_exchange(&self->learn_requested, TRUE, FALSE)) {
    g_clear_pointer(&self->learner, gst_cl_learner_free);
    self->learning = TRUE;
  }
}

/* Frames */

/* Found out after the teaching, this would waste it. */
static gboolean check_save_path(const GstClNovelty *self, GError **error) {
  if (!self->save_path)
    return TRUE;
  if (!gst_cl_check_writable("Model", self->save_path, error))
    return FALSE;
  const gchar *network = network_path(self);
  GStatBuf read, written;
  return !network || g_stat(network, &read) != 0 || g_stat(self->save_path, &written) != 0 ||
         read.st_dev != written.st_dev || read.st_ino != written.st_ino ||
         gst_cl_bad_setting(error, "Model \"%s\" would overwrite the network.", self->save_path);
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClNovelty *self = GST_CL_NOVELTY(filter);
  self->fitted = FALSE;
  if (!check_save_path(self, error) || !PARENT(GstClFilterClass)->configure(filter, error))
    return FALSE;
  /* A model's own network is the one to learn anew with, so it is read even then. */
  g_autoptr(GError) failure = NULL;
  if ((self->model_path || !self->learning) && !open_model(self, &failure))
    heed_signal(self);
  if (failure && !self->learning) {
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
  }
  if (self->learning || g_atomic_int_get(&self->learn_requested))
    return TRUE;
  /* One odd picture must not end a run. map() tries again, and makes its frames blind. */
  const gboolean running = gst_cl_analyser_has_judged(self);
  return fit(self, &self->taught, running ? NULL : error) || running;
}

static gboolean warm_up_map(GstClDetector *detector, GstClJob *job, const GstClStage *stage,
                            GError **error) {
  GstClNovelty *self = GST_CL_NOVELTY(detector);
  const gboolean judging = self->fitted && !self->learning;
  const GstClShot shot = shot_of(self, job, judging ? self->sight : own_sight(self));
  if (judging)
    gst_cl_scorer_run(&self->scorer, self->model, &shot, stage);
  else
    gst_cl_scorer_skip(&self->scorer, &shot, stage);
  return TRUE;
}

static gboolean map(GstClDetector *detector, GstClJob *job, const GstClStage *stage,
                    GError **error) {
  GstClNovelty *self = GST_CL_NOVELTY(detector);
  heed_signal(self);
  if (self->learning) {
    const GstClShot shot = shot_of(self, job, own_sight(self));
    gst_cl_scorer_skip(&self->scorer, &shot, stage);
    return gst_cl_buffer_is_doubted(job->buffer) || take_lesson(self, job, error);
  }

  if ((!self->model && !open_model(self, error)) || !fit(self, &self->taught, error))
    return FALSE;
  const GstClShot shot = shot_of(self, job, self->sight);
  *(Notes *)job->notes =
      (Notes){gst_cl_scorer_run(&self->scorer, self->model, &shot, stage), self->sight};
  return TRUE;
}

static gboolean collect(GstClFilter *filter, GstClJob *job, GError **error) {
  const Notes *notes = job->notes;
  const gint threshold = GST_CL_NOVELTY(filter)->parent.settings.threshold;
  if (job->result && notes->head) {
    gst_structure_set(job->result->fields, "score", G_TYPE_DOUBLE, (gdouble)notes->head->score,
                      NULL);
    gst_cl_heat_attach(gst_cl_scorer_heat(notes->head, &notes->sight, threshold),
                       job->result->fields, job->output);
  }
  gst_cl_job_status(job)->learning = !notes->head;
  return PARENT(GstClFilterClass)->collect(filter, job, error);
}

static gint highest(GstClDetector *detector) {
  return detector->settings.polarity == GST_CL_POLARITY_DARK ? 0 : G_MAXUINT16;
}

static void release(GstClFilter *filter) {
  GstClNovelty *self = GST_CL_NOVELTY(filter);
  g_clear_pointer(&self->model, gst_cl_novelty_model_close);
  gst_cl_scorer_release(&self->scorer);
  PARENT(GstClFilterClass)->release(filter);
}

/* The element */

/* What it reads is kept for the stream. */
static gboolean check(GstClTransform *base, GError **error) {
  GstClNovelty *self = GST_CL_NOVELTY(base);
  forget(self);
  self->learning = !self->model_path;
  return PARENT(GstClTransformClass)->check(base, error) && check_save_path(self, error) &&
         (self->learning ? (self->network = load_network(self, error)) != NULL
                         : load_model(self, error));
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GstClNovelty *self = GST_CL_NOVELTY(base);
  if (field == &self->model_path)
    forget(self);
  else if (field == &self->network_path)
    g_clear_pointer(&self->network, g_bytes_unref);
  PARENT(GstClTransformClass)->setting_applied(base, field, pspec);
}

static gboolean stop(GstBaseTransform *base) {
  const gboolean stopped = PARENT(GstBaseTransformClass)->stop(base);
  forget(GST_CL_NOVELTY(base));
  return stopped;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  GstClNovelty *self = GST_CL_NOVELTY(base);
  GError *error = NULL;
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && self->learning) {
    gst_cl_filter_drain(FILTER(self));
    if (!learn_from_what_came(self, &error))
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
  forget(GST_CL_NOVELTY(object));
  gst_clear_structure(&GST_CL_NOVELTY(object)->report);
  PARENT(GObjectClass)->finalize(object);
}

static void gst_cl_novelty_init(GstClNovelty *self) {
}

static void install_properties(GstClNoveltyClass *klass) {
  gst_cl_install(klass, GstClNovelty, model_path,
                 g_param_spec_string("model", "Model",
                                     "A file that save-model wrote. With none, it learns first",
                                     NULL, GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClNovelty, network_path,
      g_param_spec_string("network", "Network",
                          "For learning: an ImageNet ResNet-18 as safetensors. If unset, "
                          "the model's own, or else " NETWORK_VARIABLE,
                          NULL, GST_CL_CONFIGURED));
  gst_cl_install(
      klass, GstClNovelty, learn_frames,
      g_param_spec_int("learn-frames", "Frames to learn",
                       "Learn from this many frames, or until the stream ends: the first "
                       "ones, unless there is a model, and those after each \"learn\" signal",
                       GST_CL_LEAST_LESSONS, G_MAXINT, 32, GST_CL_LIVE));
  gst_cl_install(klass, GstClNovelty, save_path,
                 g_param_spec_string("save-model", "Save model",
                                     "When learning ends, write this file for \"model\" to read",
                                     NULL, GST_CL_CONFIGURED));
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
