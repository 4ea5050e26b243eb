/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames become examples in a draft first, and everything is learned from those files. */
#include "job/teaching.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <math.h>

#include "cl/error.h"
#include "job/history.h"
#include "job/intake.h"
#include "job/locating.h"
#include "job/taughtlimits.h"
#include "results/fields.h"
#include "results/verdict.h"

#define USUAL_THRESHOLD 100
/* The groups of a new job. */
#define LIGHT GST_CL_LIGHT_GROUP
#define NOVELTY "novelty"
#define CLASSES "classes"

struct GstClTeaching {
  GstClTeachingOptions options;
  GstClObserver observer;  /* for the elements */
  GstClDocument *base;     /* NULL for a new job */
  GstClDocument *document; /* that is to be saved */
  GstClDraft *draft;
  GstClIntake intake;
  GstClJob *gate, *learner, *classifier;
  GstCaps *native_caps;
  GPtrArray *good, *bad; /* of GstClCorrection */
  guint parts;           /* in the good pictures */
  GPtrArray *classes;    /* their names */
  gboolean made_folder;

  /* While it learns: for each of the report's frames, its light and its picture. */
  GArray *lights;
  GPtrArray *pictures;
  const GstClCorrection *current;
  GstClTeachingReport report;
};

/* The job */

static gboolean add_element(GstClDocument *job, const GstClTeachingOptions *options,
                            const gchar *group, const gchar *element, const gchar *comment,
                            GError **error) {
  return gst_cl_document_add(job, group, comment, NULL, error) &&
         gst_cl_document_set(job, group, "element", element, error) &&
         gst_cl_document_set(job, group, "roi", options->roi, error) &&
         gst_cl_document_set_number(job, group, "bit-depth", options->bit_depth, error);
}

/* It lacks what is learned. */
static gboolean outline_job(GstClTeaching *self, GError **error) {
  const GstClTeachingOptions *options = &self->options;
  GstClDocument *job = self->document =
      gst_cl_document_parse(options->folder,
                            "# Written by clinspect teach. \"man clinspect\" describes this file.\n"
                            "[job]\nversion=" G_STRINGIFY(GST_CL_JOB_VERSION) "\n",
                            error);
  g_autofree gchar *folder = g_strdelimit(gst_cl_document_dup_name(job), "\r\n", ' ');
  return gst_cl_document_set(job, "job", "name", options->name ? options->name : folder, error) &&
         (!options->belt ||
          gst_cl_add_belt(job, options->belt, options->line, self->draft, error)) &&
         (!options->has_good ||
          (add_element(job, options, LIGHT, "clminmax",
                       "Fails a frame that is too dark, too bright, washed out or out of focus.",
                       error) &&
           gst_cl_document_set(job, LIGHT, "channel", "luma", error) &&
           add_element(
               job, options, NOVELTY, "clnovelty",
               "Lower the threshold to miss fewer faults, or raise it to reject fewer good parts.",
               error)));
}

static const GstClGroup *find_group(const GstClDocument *job, const gchar *element) {
  for (guint i = 0; i < job->groups->len; i++)
    if (element ? gst_cl_group_is(job->groups->pdata[i], element)
                : gst_cl_group_learns(job->groups->pdata[i]))
      return job->groups->pdata[i];
  return NULL;
}

static gboolean add_classifier(GstClTeaching *self, GError **error) {
  const gboolean sorts = self->document->groups->len == 1;
  return find_group(self->document, "clclassify") ||
         (add_element(self->document, &self->options, CLASSES, "clclassify",
                      sorts ? "Fails a part whose class is not listed in accept."
                            : "Names the kind of each reject.",
                      error) &&
          gst_cl_document_set(self->document, CLASSES, "rejects-only", sorts ? NULL : "true",
                              error));
}

/* The report names the outliers, which clnovelty knows only by their numbers. */
static void hear_warning(const gchar *text, gpointer data) {
  const GstClObserver *observer = &((GstClTeaching *)data)->options.observer;
  if (observer->warning && !strstr(text, "counted from 0"))
    observer->warning(text, observer->data);
}

static GstClJob *start_learning(GstClTeaching *self, gboolean classes, GError **error) {
  g_autoptr(GstClDocument) job = gst_cl_document_copy(self->document);
  if (!self->base && !classes) /* so that it measures all that will get a limit */
    gst_cl_document_set(job, LIGHT, "health", "true", NULL);
  return gst_cl_learning_new(job, classes, MAX(self->parts, 1), &self->options.learning,
                             self->draft, &self->observer, error);
}

/* Starting the learners now finds wrong settings before any frame is taken. */
static gboolean prepare(GstClTeaching *self, GError **error) {
  const GstClTeachingOptions *options = &self->options;
  if (self->base)
    self->document = gst_cl_document_copy(self->base);
  else if (!outline_job(self, error))
    return FALSE;
  if (options->has_good && !gst_cl_learning_note_detail(self->document, &options->learning, error))
    return FALSE;
  g_autoptr(GstClDocument) judging = gst_cl_document_for_examples(self->document);
  if (options->has_good && !find_group(judging, NULL))
    return gst_cl_document_fail(self->document, 0, error,
                                "No element learns. Add a clnovelty, or a clabsdiff with "
                                "learn-frames.");
  g_autoptr(GstClJob) learner = !options->has_classes || add_classifier(self, error)
                                    ? start_learning(self, !options->has_good, error)
                                    : NULL;
  if (!learner)
    return FALSE;
  self->native_caps = gst_cl_job_query_native_caps(learner);
  /* It is started again only if it depends on the pictures, since networks are slow to read. */
  if (!self->base && !options->locate && options->has_good)
    self->learner = g_steal_pointer(&learner);
  self->intake.job = self->document;
  self->intake.draft = self->draft;
  self->intake.replaces_good = !gst_cl_document_is_belt(self->document);
  /* A roi is in the located part, which is not known yet. */
  g_autoptr(GstClDocument) before = gst_cl_document_copy(self->document);
  if (options->locate)
    gst_cl_document_remove(before, LIGHT);
  return (self->gate = gst_cl_learning_new_gate(before, self->draft, error)) != NULL;
}

static void clear_frame(gpointer frame) {
  g_free(((GstClTaughtFrame *)frame)->name);
}

gboolean gst_cl_teaching_check_folder(const gchar *folder, GError **error) {
  g_autofree gchar *job = g_build_filename(folder, GST_CL_JOB_FILE, NULL);
  g_autofree gchar *examples = g_build_filename(folder, GST_CL_EXAMPLES_FOLDER, NULL);
  if (g_file_test(job, G_FILE_TEST_EXISTS))
    return gst_cl_bad_setting(error, "\"%s\" holds a job already. Choose another folder.", folder);
  return !g_file_test(examples, G_FILE_TEST_EXISTS) ||
         gst_cl_bad_setting(error, "\"%s\" exists already. Choose another folder.", examples);
}

static GPtrArray *new_corrections(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)gst_cl_correction_free);
}

GstClTeaching *gst_cl_teaching_new(const GstClTeachingOptions *options, GError **error) {
  g_autoptr(GstClTeaching) self = g_new(GstClTeaching, 1);
  *self = (GstClTeaching){
      *options,
      {.warning = hear_warning, .data = self},
      .intake = {.corrections = new_corrections()},
      .good = new_corrections(),
      .bad = new_corrections(),
      .classes = g_ptr_array_new_with_free_func(g_free),
      .made_folder = !g_file_test(options->folder, G_FILE_TEST_EXISTS),
      .lights = g_array_new(FALSE, FALSE, sizeof(GstClLight)),
      .pictures = g_ptr_array_new(),
      .report = {g_array_new(FALSE, FALSE, sizeof(GstClTaughtFrame))},
  };
  self->options.locate |= options->belt != NULL;
  self->report.bad = self->bad;
  g_array_set_clear_func(self->report.frames, clear_frame);
  if (options->has_job ? !(self->base = gst_cl_history_load(options->folder, error))
                       : !gst_cl_teaching_check_folder(options->folder, error))
    return NULL;
  if (!self->base && g_mkdir_with_parents(options->folder, 0777) != 0) {
    gst_cl_bad_setting(error, "The folder \"%s\" cannot be made: %s.", options->folder,
                       g_strerror(errno));
    return NULL;
  }
  self->draft = gst_cl_draft_new(self->base ? self->base->folder : options->folder, error);
  return self->draft && prepare(self, error) ? g_steal_pointer(&self) : NULL;
}

void gst_cl_teaching_free(GstClTeaching *self) {
  g_clear_object(&self->gate);
  g_clear_object(&self->learner);
  g_clear_object(&self->classifier);
  gst_cl_intake_clear(&self->intake);
  g_clear_pointer(&self->draft, gst_cl_draft_free);
  if (self->made_folder)
    g_rmdir(self->options.folder);
  g_clear_pointer(&self->base, gst_cl_document_unref);
  g_clear_pointer(&self->document, gst_cl_document_unref);
  gst_clear_caps(&self->native_caps);
  g_ptr_array_unref(self->good);
  g_ptr_array_unref(self->bad);
  g_ptr_array_unref(self->classes);
  g_ptr_array_unref(self->pictures);
  g_array_unref(self->lights);
  g_array_unref(self->report.frames);
  g_free(self->report.networks);
  g_free(self);
}

GstCaps *gst_cl_teaching_query_native_caps(GstClTeaching *self) {
  return gst_caps_ref(self->native_caps);
}

/* Taking pictures */

static void refuse(const GstClTeaching *self, const gchar *name, const GPtrArray *parts) {
  g_auto(GStrv) reasons = parts->len ? gst_cl_part_get_reasons(parts->pdata[0]) : NULL;
  if (self->options.left_out)
    self->options.left_out(name,
                           !reasons   ? "it has no part"
                           : *reasons ? *reasons
                                      : "it is damaged",
                           self->options.observer.data);
}

static guint count_sound(const GPtrArray *parts) {
  guint count = 0;
  for (guint i = 0; i < parts->len; i++)
    count +=
        !gst_cl_buffer_is_doubted(gst_sample_get_buffer(gst_cl_part_get_frame(parts->pdata[i])));
  return count;
}

/* Without its time, since the frames in between were left out on purpose. */
static GPtrArray *inspect_alone(GstClJob *job, GstSample *frame, const gchar *name,
                                GError **error) {
  g_autoptr(GstBuffer) buffer = gst_buffer_copy(gst_sample_get_buffer(frame));
  buffer->pts = buffer->offset = GST_CLOCK_TIME_NONE;
  g_autoptr(GstSample) bare = gst_sample_new(buffer, gst_sample_get_caps(frame), NULL, NULL);
  GPtrArray *parts = gst_cl_job_inspect(job, bare, error);
  if (!parts)
    g_prefix_error(error, "%s: ", name);
  return parts;
}

gboolean gst_cl_teaching_add(GstClTeaching *self, GstSample *frame, const gchar *name,
                             gboolean is_bad, GError **error) {
  if (!is_bad && !gst_cl_document_is_belt(self->document)) {
    g_autoptr(GPtrArray) parts = inspect_alone(self->gate, frame, name, error);
    if (parts && count_sound(parts) == 0)
      refuse(self, name, parts);
    if (!parts || count_sound(parts) == 0)
      return parts != NULL;
    self->parts += count_sound(parts);
  }
  if (!gst_cl_intake_add(&self->intake, frame, name, is_bad, NULL, error))
    return FALSE;
  while (self->intake.corrections->len > 0) {
    GstClCorrection *taken = g_ptr_array_steal_index(self->intake.corrections, 0);
    if (taken->is_left_out && self->options.left_out)
      self->options.left_out(name, taken->why, self->options.observer.data);
    if (taken->is_left_out)
      gst_cl_correction_free(taken);
    else
      g_ptr_array_add(is_bad ? self->bad : self->good, taken);
  }
  return TRUE;
}

guint gst_cl_teaching_count(GstClTeaching *self) {
  return self->good->len;
}

static gboolean check_labels(const GstClTeaching *self, GError **error) {
  for (guint i = 0; i < self->good->len; i++)
    for (guint k = 0; k < self->bad->len; k++) {
      const GstClCorrection *good = self->good->pdata[i], *bad = self->bad->pdata[k];
      if (gst_cl_examples_are_copies(good->example, bad->example))
        return gst_cl_bad_setting(error, "%s is given as good, and the same picture, %s, as bad.",
                                  good->name, bad->name);
    }
  return TRUE;
}

/* Counts the parts anew, and drops the good pictures that no learner would take. */
static gboolean drop_unfit(GstClTeaching *self, GError **error) {
  g_autoptr(GstClJob) gate = gst_cl_learning_new_gate(self->document, self->draft, error);
  self->parts = 0;
  for (guint i = 0; gate && i < self->good->len; i++) {
    const GstClCorrection *good = self->good->pdata[i];
    g_autoptr(GPtrArray) parts = gst_cl_correction_inspect(good, gate, error);
    if (!parts)
      return FALSE;
    self->parts += count_sound(parts);
    if (count_sound(parts) > 0)
      continue;
    refuse(self, good->name, parts);
    g_unlink(good->path);
    g_ptr_array_remove_index(self->good, i--);
  }
  return gate != NULL;
}

/* Learning */

static gboolean check_count(guint parts, GError **error) {
  return parts >= GST_CL_TEACHING_LEAST_PARTS ||
         gst_cl_bad_setting(error,
                            "It takes at least %d good parts, and %d are better. There were %u.",
                            GST_CL_TEACHING_LEAST_PARTS, GST_CL_TEACHING_USUAL_PARTS, parts);
}

static gboolean hear_progress(GstElement *novelty, gdouble frames, GstClTeaching *self) {
  return !gst_cl_observer_tell(&self->options.observer, "Learning", (guint)(100 * frames),
                               100 * self->parts, NULL);
}

static GstPadProbeReturn note_frame(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  GstClTeaching *self = data;
  if (gst_cl_buffer_is_doubted(probe->data))
    return GST_PAD_PROBE_OK;
  g_array_append_vals(self->report.frames, &(GstClTaughtFrame){g_strdup(self->current->name)}, 1);
  g_ptr_array_add(self->pictures, (gpointer)self->current);
  const GstStructure *result, *light = NULL;
  for (guint i = 0; !self->base && (result = gst_cl_buffer_get_result(probe->data, i)); i++)
    light = result;
  if (light)
    g_array_append_vals(
        self->lights,
        &(GstClLight){GST_CL_NUMBER_OF(light, "mean"), GST_CL_NUMBER_OF(light, "stddev"),
                      GST_CL_NUMBER_OF(light, "sharpness"), GST_CL_NUMBER_OF(light, "clipped"),
                      GST_CL_NUMBER_OF(light, "max")},
        1);
  return GST_PAD_PROBE_OK;
}

static GstClTaughtFrame *frame_at(const GstClTeaching *self, guint index) {
  return &g_array_index(self->report.frames, GstClTaughtFrame, index);
}

static gboolean read_learning(GstClTeaching *self, GstElement *novelty, GError **error) {
  GstClTeachingReport *report = &self->report;
  g_autoptr(GstStructure) learned = NULL;
  g_object_get(novelty, "last-learning", &learned, "threshold", &report->threshold, NULL);
  const GValue *scores = learned ? gst_structure_get_value(learned, "scores") : NULL;
  if (!scores || gst_value_array_get_size(scores) != report->frames->len)
    return gst_cl_bad_setting(error, "Not all of the %u frames could be learned from.",
                              report->frames->len);
  for (guint i = 0; i < report->frames->len; i++) {
    frame_at(self, i)->score = g_value_get_double(gst_value_array_get_value(scores, i));
    report->rejected += frame_at(self, i)->score > report->threshold;
  }
  const GValue *outliers = gst_structure_get_value(learned, "outliers");
  for (guint i = 0; i < gst_value_array_get_size(outliers); i++) {
    const gint frame = g_value_get_int(gst_value_array_get_value(outliers, i));
    frame_at(self, frame)->is_left_out = TRUE;
    g_unlink(((GstClCorrection *)self->pictures->pdata[frame])->path);
  }
  gst_structure_get(learned, "parts", G_TYPE_INT, &report->parts, "mirrors", G_TYPE_INT,
                    &report->mirrors, "networks", G_TYPE_STRING, &report->networks, NULL);
  report->most_rejected = gst_cl_share_bound(
      (guint)ceil((gdouble)report->rejected * report->parts / report->frames->len), report->parts);
  return TRUE;
}

static gboolean learn_good(GstClTeaching *self, GError **error) {
  g_autoptr(GstClJob) learner =
      self->learner ? g_steal_pointer(&self->learner) : start_learning(self, FALSE, error);
  if (!learner)
    return FALSE;
  GstElement *novelty = gst_cl_job_find_element(learner, "clnovelty");
  if (novelty) {
    g_signal_connect(novelty, "learning-progress", G_CALLBACK(hear_progress), self);
    gst_pad_add_probe(novelty->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, note_frame, self, NULL);
  }
  return gst_cl_corrections_show(self->good, learner, &self->current, error) &&
         gst_cl_job_finish(learner, error) && (!novelty || read_learning(self, novelty, error)) &&
         gst_cl_learning_apply(self->document, FALSE, self->draft, error);
}

/* What was left out of the model loosens no other limit either. */
static gboolean set_limits(GstClTeaching *self, GError **error) {
  g_autoptr(GArray) lights = g_array_new(FALSE, FALSE, sizeof(GstClLight));
  for (guint i = 0; i < self->lights->len; i++) {
    const GstClLight *light = &g_array_index(self->lights, GstClLight, i);
    if (frame_at(self, i)->is_left_out)
      continue;
    g_array_append_vals(lights, light, 1);
    self->report.brightest = MAX(self->report.brightest, light->max);
  }
  g_autofree gchar *rules = gst_cl_light_rules(lights);
  if (!rules)
    return gst_cl_bad_setting(error, "The pictures show nothing. Check the lamp and the lens.");
  return gst_cl_document_set(self->document, LIGHT, "expect", rules, error) &&
         gst_cl_document_set_number(self->document, NOVELTY, "threshold", USUAL_THRESHOLD, error);
}

/* A job that is taught again gives up its good examples, and learns its bad ones anew. */
static void take_old_examples(GstClTeaching *self) {
  g_autofree gchar *folder = g_build_filename(self->document->folder, GST_CL_EXAMPLES_FOLDER, NULL);
  g_autoptr(GPtrArray) old = gst_cl_examples_list(folder);
  for (guint i = 0; i < old->len; i++) {
    g_autofree gchar *name = g_build_filename(GST_CL_EXAMPLES_FOLDER, old->pdata[i], NULL);
    if (gst_cl_example_is_bad(old->pdata[i]))
      g_ptr_array_add(self->bad, gst_cl_correction_new(name, folder, old->pdata[i]));
    else
      g_ptr_array_add(self->draft->retired, g_strdup(old->pdata[i]));
  }
}

static gboolean learn_bad(GstClTeaching *self, GError **error) {
  const GstClGroup *classes = find_group(self->document, "clclassify");
  const GstClObserver *observer = &self->options.observer;
  g_autoptr(GstClDocument) job = gst_cl_document_copy(self->document);
  if (classes)
    gst_cl_document_remove(job, classes->name);
  if (!gst_cl_corrections_learn(self->bad, job, self->draft, observer, error))
    return FALSE;
  for (guint i = 0; i < job->groups->len; i++) {
    const GstClGroup *group = job->groups->pdata[i];
    if (gst_cl_group_is(group, "clnovelty") &&
        !gst_cl_document_set(self->document, group->name, "model",
                             gst_cl_document_get(job, group->name, "model"), error))
      return FALSE;
  }
  g_autoptr(GstClDocument) judging = gst_cl_document_for_examples(job);
  g_autoptr(GstClJob) judge = gst_cl_draft_start_job(self->draft, judging, NULL, error);
  for (guint i = 0; judge && i < self->bad->len; i++) {
    GstClCorrection *bad = self->bad->pdata[i];
    g_autoptr(GPtrArray) parts = gst_cl_correction_inspect(bad, judge, error);
    if (!parts || !gst_cl_observer_tell(observer, "Checking", i + 1, self->bad->len, error))
      return FALSE;
    bad->after = gst_cl_verdict_of(gst_cl_parts_find_worst(parts));
  }
  return judge != NULL;
}

gboolean gst_cl_teaching_learn(GstClTeaching *self, GError **error) {
  g_clear_object(&self->gate);
  take_old_examples(self);
  const gboolean locate = self->options.locate;
  /* Other pictures have been through the same gate as they were added. */
  const gboolean needs_gate = locate || gst_cl_document_is_belt(self->document);
  return (self->base || check_count(self->good->len, error)) && check_labels(self, error) &&
         (!locate || gst_cl_add_locating(self->document, LIGHT, self->good, self->draft, error)) &&
         (!needs_gate || drop_unfit(self, error)) && check_count(self->parts, error) &&
         learn_good(self, error) && (self->base || set_limits(self, error)) &&
         (self->bad->len == 0 || learn_bad(self, error));
}

/* Classes */

gboolean gst_cl_teaching_add_class(GstClTeaching *self, GstSample *frame, const gchar *name,
                                   const gchar *class_name, GError **error) {
  if (!self->classifier && !(self->classifier = start_learning(self, TRUE, error)))
    return FALSE;
  if (!g_ptr_array_find_with_equal_func(self->classes, class_name, g_str_equal, NULL))
    g_ptr_array_add(self->classes, g_strdup(class_name));
  g_object_set(gst_cl_job_find_element(self->classifier, "clclassify"), "example", class_name,
               NULL);
  g_autoptr(GPtrArray) parts = inspect_alone(self->classifier, frame, name, error);
  if (parts && count_sound(parts) == 0)
    refuse(self, name, parts);
  self->report.classified += parts ? count_sound(parts) : 0;
  return parts != NULL;
}

static gboolean finish_classes(GstClTeaching *self, GError **error) {
  g_ptr_array_add(self->classes, NULL);
  g_autofree gchar *all = g_strjoinv(",", (GStrv)self->classes->pdata);
  return gst_cl_job_finish(self->classifier, error) &&
         gst_cl_learning_apply(self->document, TRUE, self->draft, error) &&
         (self->base || self->options.has_good ||
          gst_cl_document_set(self->document, CLASSES, "accept", all, error));
}

gboolean gst_cl_teaching_save(GstClTeaching *self, GError **error) {
  g_autofree gchar *note =
      self->options.has_good
          ? g_strdup_printf("Taught from %u good and %u bad parts", self->parts, self->bad->len)
          : g_strdup_printf("Taught %u classes", self->classes->len);
  self->report.good = self->parts;
  return (!self->classifier || finish_classes(self, error)) &&
         gst_cl_history_save(self->document, self->base, self->draft, note, error) > 0;
}

const GstClTeachingReport *gst_cl_teaching_get_report(GstClTeaching *self) {
  return &self->report;
}
