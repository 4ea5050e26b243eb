/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/teaching.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <math.h>

#include "cl/error.h"
#include "job/taughtlimits.h"
#include "nn/network.h"
#include "results/fields.h"
#include "results/verdict.h"

#define MODEL_FILE "good-parts.model"
#define FAST_FAMILY "ResNet-18"
#define USUAL_THRESHOLD 100
/* The groups of the job. */
#define LIGHT "light"
#define NOVELTY "novelty"

struct GstClTeaching {
  GstClTeachingOptions options; /* without its texts */
  GstClDocument *document;      /* that is to be saved */
  GstClJob *learner;
  gchar *model_path;
  gboolean made_folder, is_saved;
  GArray *lights; /* of GstClLight, for each frame */
  GstClTeachingReport report;
};

static gboolean set_number(GstClDocument *document, const gchar *group, const gchar *key,
                           gint value, GError **error) {
  g_autofree gchar *text = value ? g_strdup_printf("%d", value) : NULL;
  return gst_cl_document_set(document, group, key, text, error);
}

static gboolean add_element(GstClDocument *document, const GstClTeachingOptions *options,
                            const gchar *group, const gchar *element, const gchar *comment,
                            GError **error) {
  return gst_cl_document_add(document, group, comment, NULL, error) &&
         gst_cl_document_set(document, group, "element", element, error) &&
         gst_cl_document_set(document, group, "roi", options->roi, error) &&
         set_number(document, group, "bit-depth", options->bit_depth, error);
}

/* It lacks what is learned. */
static GstClDocument *draft_job(const GstClTeachingOptions *options, const gchar *path,
                                GError **error) {
  g_autoptr(GstClDocument) job =
      gst_cl_document_parse(path,
                            "# Taught from good parts. \"man clinspect\" describes this file.\n"
                            "[job]\nversion=" G_STRINGIFY(GST_CL_JOB_VERSION) "\n",
                            error);
  g_autofree gchar *folder = job ? g_strdelimit(gst_cl_document_dup_name(job), "\r\n", ' ') : NULL;
  const gboolean drafted =
      job &&
      gst_cl_document_set(job, "job", "name", options->name ? options->name : folder, error) &&
      add_element(job, options, LIGHT, "clminmax",
                  "Fails a frame that is too dark, too bright, washed out or out of focus.",
                  error) &&
      gst_cl_document_set(job, LIGHT, "channel", "luma", error) &&
      add_element(
          job, options, NOVELTY, "clnovelty",
          "Lower the threshold to miss fewer faults, or raise it to reject fewer good parts.",
          error);
  return drafted ? g_steal_pointer(&job) : NULL;
}

static gboolean hear_progress(GstElement *novelty, gdouble frames, GstClTeaching *self) {
  return self->options.progress && !self->options.progress(frames, self->options.data);
}

/* The report names the outliers, which clnovelty knows only by their numbers. */
static void hear_warning(const gchar *text, gpointer data) {
  const GstClTeaching *self = data;
  if (self->options.warning && !strstr(text, "counted from 0"))
    self->options.warning(text, self->options.data);
}

static GstElement *get_novelty(const GstClTeaching *self) {
  return gst_bin_get_by_name(gst_cl_job_get_elements(self->learner), NOVELTY);
}

static gboolean start_learner(GstClTeaching *self, const GstClTeachingOptions *options,
                              GError **error) {
  g_autoptr(GstClDocument) job = gst_cl_document_copy(self->document);
  g_clear_pointer(&job->file, g_free); /* so that errors name no line of it */
  job->may_only_measure = TRUE;
  if (!gst_cl_document_set(job, LIGHT, "health", "true", error) ||
      !gst_cl_document_set(job, NOVELTY, "network", options->networks, error) ||
      !gst_cl_document_set(job, NOVELTY, "save-model", self->model_path, error) ||
      !gst_cl_document_set(job, NOVELTY, "channel", options->grey ? "luma" : NULL, error) ||
      !set_number(job, NOVELTY, "learn-frames", G_MAXINT, error) ||
      !set_number(job, NOVELTY, "size", options->size, error) ||
      !set_number(job, NOVELTY, "tile", options->tile, error) ||
      !(self->learner =
            gst_cl_job_new(job, &(GstClJobCallbacks){.warning = hear_warning}, self, error)))
    return FALSE;
  g_autoptr(GstElement) novelty = get_novelty(self);
  g_signal_connect(novelty, "learning-progress", G_CALLBACK(hear_progress), self);
  return TRUE;
}

static void clear_frame(gpointer frame) {
  g_free(((GstClTaughtFrame *)frame)->name);
}

gchar *gst_cl_teaching_find_fast_network(gchar **paths, GError **error) {
  for (gchar **path = paths; *path; path++) {
    g_auto(GstClNetwork) network = {0};
    if (!gst_cl_network_load(&network, *path, error))
      return NULL;
    if (g_str_equal(network.architecture->family, FAST_FAMILY))
      return g_canonicalize_filename(*path, NULL);
  }
  gst_cl_bad_setting(error, "A fast job needs a " FAST_FAMILY ", but \"%s\" is none.", *paths);
  return NULL;
}

gboolean gst_cl_teaching_check_folder(const gchar *folder, GError **error) {
  g_autofree gchar *job = g_build_filename(folder, GST_CL_JOB_FILE, NULL);
  g_autofree gchar *model = g_build_filename(folder, MODEL_FILE, NULL);
  return (!g_file_test(job, G_FILE_TEST_EXISTS) && !g_file_test(model, G_FILE_TEST_EXISTS)) ||
         gst_cl_bad_setting(error, "\"%s\" holds a job already. Choose another folder.", folder);
}

GstClTeaching *gst_cl_teaching_new(const GstClTeachingOptions *options, GError **error) {
  g_autofree gchar *path = g_build_filename(options->folder, GST_CL_JOB_FILE, NULL);
  g_autofree gchar *folder = g_canonicalize_filename(options->folder, NULL);
  g_autofree gchar *model = g_build_filename(folder, MODEL_FILE, NULL);
  const gboolean is_new = !g_file_test(folder, G_FILE_TEST_EXISTS);
  if (!gst_cl_teaching_check_folder(options->folder, error))
    return NULL;
  if (g_mkdir_with_parents(folder, 0777) != 0) {
    gst_cl_bad_setting(error, "The folder \"%s\" cannot be made: %s.", options->folder,
                       g_strerror(errno));
    return NULL;
  }
  g_autoptr(GstClTeaching) self = g_new(GstClTeaching, 1);
  *self = (GstClTeaching){
      {.progress = options->progress, .warning = options->warning, .data = options->data},
      draft_job(options, path, error),
      .model_path = g_steal_pointer(&model),
      .made_folder = is_new,
      .lights = g_array_new(FALSE, FALSE, sizeof(GstClLight)),
      .report = {g_array_new(FALSE, FALSE, sizeof(GstClTaughtFrame)), .threshold = USUAL_THRESHOLD},
  };
  g_array_set_clear_func(self->report.frames, clear_frame);
  return self->document && start_learner(self, options, error) ? g_steal_pointer(&self) : NULL;
}

void gst_cl_teaching_free(GstClTeaching *self) {
  g_clear_object(&self->learner);
  g_autofree gchar *folder = g_path_get_dirname(self->model_path);
  if (!self->is_saved)
    g_unlink(self->model_path);
  if (!self->is_saved && self->made_folder)
    g_rmdir(folder);
  g_clear_pointer(&self->document, gst_cl_document_unref);
  g_array_unref(self->lights);
  g_array_unref(self->report.frames);
  g_free(self->report.networks);
  g_free(self->model_path);
  g_free(self);
}

GstCaps *gst_cl_teaching_query_native_caps(GstClTeaching *self) {
  return gst_cl_job_query_native_caps(self->learner);
}

/* Learning */

static gchar *describe_refusal(GstClPart *part) {
  g_auto(GStrv) reasons = gst_cl_part_get_reasons(part);
  return g_strdup(*reasons ? *reasons : "it is damaged");
}

gboolean gst_cl_teaching_add(GstClTeaching *self, GstSample *frame, const gchar *name,
                             gchar **refusal, GError **error) {
  /* Without its time, since the frames in between were left out on purpose. */
  g_autoptr(GstBuffer) buffer = gst_buffer_copy(gst_sample_get_buffer(frame));
  buffer->pts = buffer->offset = GST_CLOCK_TIME_NONE;
  g_autoptr(GstSample) bare = gst_sample_new(buffer, gst_sample_get_caps(frame), NULL, NULL);
  g_autoptr(GPtrArray) parts = gst_cl_job_inspect(self->learner, bare, error);
  *refusal = NULL;
  if (!parts) {
    g_prefix_error(error, "%s: ", name);
    return FALSE;
  }
  GstClPart *part = parts->len > 0 ? parts->pdata[0] : NULL;
  const GstStructure *result = part ? gst_cl_part_find_result(part, LIGHT) : NULL;
  if (!result || gst_cl_buffer_is_doubted(gst_sample_get_buffer(gst_cl_part_get_frame(part)))) {
    *refusal = part ? describe_refusal(part) : g_strdup("it has no part");
    return TRUE;
  }
  const GstClLight light = {GST_CL_NUMBER_OF(result, "mean"), GST_CL_NUMBER_OF(result, "stddev"),
                            GST_CL_NUMBER_OF(result, "sharpness"),
                            GST_CL_NUMBER_OF(result, "clipped"), GST_CL_NUMBER_OF(result, "max")};
  g_array_append_val(self->lights, light);
  g_array_append_vals(self->report.frames, &(GstClTaughtFrame){g_strdup(name)}, 1);
  return TRUE;
}

static GstClTaughtFrame *frame_at(const GstClTeaching *self, guint index) {
  return &g_array_index(self->report.frames, GstClTaughtFrame, index);
}

static gboolean read_learning(GstClTeaching *self, GError **error) {
  GstClTeachingReport *report = &self->report;
  g_autoptr(GstElement) novelty = get_novelty(self);
  g_autoptr(GstStructure) learned = NULL;
  g_object_get(novelty, "last-learning", &learned, NULL);
  const GValue *scores = learned ? gst_structure_get_value(learned, "scores") : NULL;
  if (!scores || gst_value_array_get_size(scores) != report->frames->len)
    return gst_cl_bad_setting(error, "Not all of the %u frames could be learned from.",
                              report->frames->len);
  for (guint i = 0; i < report->frames->len; i++)
    frame_at(self, i)->score = g_value_get_double(gst_value_array_get_value(scores, i));
  const GValue *outliers = gst_structure_get_value(learned, "outliers");
  for (guint i = 0; i < gst_value_array_get_size(outliers); i++)
    frame_at(self, g_value_get_int(gst_value_array_get_value(outliers, i)))->is_left_out = TRUE;
  return gst_structure_get(learned, "parts", G_TYPE_INT, &report->parts, "mirrors", G_TYPE_INT,
                           &report->mirrors, "networks", G_TYPE_STRING, &report->networks, NULL);
}

/* What was left out of the model loosens no other limit either. */
static gboolean limit_light(GstClTeaching *self, GError **error) {
  g_autoptr(GArray) lights = g_array_new(FALSE, FALSE, sizeof(GstClLight));
  for (guint i = 0; i < self->lights->len; i++) {
    const GstClLight *light = &g_array_index(self->lights, GstClLight, i);
    if (frame_at(self, i)->is_left_out)
      continue;
    g_array_append_vals(lights, light, 1);
    self->report.brightest = MAX(self->report.brightest, light->max);
  }
  g_autofree gchar *rules = gst_cl_light_rules(lights);
  return rules
             ? gst_cl_document_set(self->document, LIGHT, "expect", rules, error)
             : gst_cl_bad_setting(error, "The pictures show nothing. Check the lamp and the lens.");
}

static gboolean set_threshold(GstClTeaching *self, gint threshold, GError **error) {
  GstClTeachingReport *report = &self->report;
  report->threshold = threshold;
  report->rejected = 0;
  for (guint i = 0; i < report->frames->len; i++)
    report->rejected += frame_at(self, i)->score > threshold;
  report->most_rejected = gst_cl_share_bound(
      (guint)ceil((gdouble)report->rejected * report->parts / report->frames->len), report->parts);
  return set_number(self->document, NOVELTY, "threshold", threshold, error);
}

gboolean gst_cl_teaching_learn(GstClTeaching *self, GError **error) {
  if (self->report.frames->len < GST_CL_TEACHING_LEAST_PARTS)
    return gst_cl_bad_setting(
        error, "It takes at least %d good parts, and %d are better. There were %u.",
        GST_CL_TEACHING_LEAST_PARTS, GST_CL_TEACHING_USUAL_PARTS, self->report.frames->len);
  const gboolean learned = gst_cl_job_finish(self->learner, error) && read_learning(self, error);
  g_clear_object(&self->learner);
  return learned && limit_light(self, error) &&
         gst_cl_document_set(self->document, NOVELTY, "model", MODEL_FILE, error) &&
         set_threshold(self, USUAL_THRESHOLD, error);
}

/* The job */

GstClDocument *gst_cl_teaching_get_document(GstClTeaching *self) {
  return self->document;
}

gboolean gst_cl_teaching_tighten(GstClTeaching *self, const GstClEvaluation *evaluation,
                                 GError **error) {
  GstClTeachingReport *report = &self->report;
  g_autoptr(GArray) good = g_array_new(FALSE, FALSE, sizeof(gdouble));
  g_autoptr(GArray) bad = g_array_new(FALSE, FALSE, sizeof(gdouble));
  for (guint i = 0; i < report->frames->len; i++)
    g_array_append_val(good, frame_at(self, i)->score);
  for (guint i = 0; i < evaluation->outcomes->len; i++) {
    const GstClOutcome *outcome = &g_array_index(evaluation->outcomes, GstClOutcome, i);
    /* One that fails by its light needs no lower threshold. */
    const gdouble score =
        outcome->passed || outcome->score > report->threshold ? outcome->score : G_MAXUINT16;
    if (outcome->is_bad && outcome->has_score)
      g_array_append_val(bad, score);
  }
  if (bad->len == 0)
    return gst_cl_bad_setting(error, "None of the bad parts could be scored.");

  const gint threshold = gst_cl_threshold_between(good, bad, report->threshold);
  report->bad = bad->len;
  report->bad_passing = 0;
  for (guint i = 0; i < bad->len; i++)
    report->bad_passing += g_array_index(bad, gdouble, i) <= threshold;
  return set_threshold(self, threshold, error);
}

gboolean gst_cl_teaching_save(GstClTeaching *self, GError **error) {
  return self->is_saved = gst_cl_document_save(self->document, error);
}

const GstClTeachingReport *gst_cl_teaching_get_report(GstClTeaching *self) {
  return &self->report;
}
