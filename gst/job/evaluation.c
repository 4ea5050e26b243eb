/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/evaluation.h"

#include "base/detector.h"
#include "cl/error.h"
#include "job/examples.h"
#include "results/fields.h"
#include "results/verdict.h"

const GstStructure *gst_cl_part_find_result(GstClPart *part, const gchar *element) {
  for (guint i = gst_cl_part_get_n_results(part); i > 0; i--) {
    const GstStructure *result = gst_cl_part_get_result(part, i - 1);
    if (g_strcmp0(gst_structure_get_string(result, "element"), element) == 0)
      return result;
  }
  return NULL;
}

/* clnovelty scores every frame. Other detectors score only what they find. */
static gboolean read_score(const GstClEvaluation *self, GstClPart *part, gdouble *score) {
  const GstStructure *result =
      self->scorer ? gst_cl_part_find_result(part, GST_OBJECT_NAME(self->scorer)) : NULL;
  if (!result || !g_str_equal(gst_structure_get_string(result, "status"), "ok"))
    return FALSE;
  if (gst_structure_get_double(result, "score", score))
    return TRUE;
  for (guint i = 0; i < gst_cl_result_get_n_detections(result); i++) {
    gdouble found = 0;
    gst_structure_get_double(gst_cl_result_get_detection(result, i), "score", &found);
    *score = MAX(*score, found);
  }
  return TRUE;
}

static const GstStructure *find_kind(GstClPart *part, const gchar *kind) {
  for (guint i = 0; i < gst_cl_part_get_n_results(part); i++)
    if (g_strcmp0(gst_structure_get_string(gst_cl_part_get_result(part, i), "kind"), kind) == 0)
      return gst_cl_part_get_result(part, i);
  return NULL;
}

gint gst_cl_parts_find_kept(const GPtrArray *parts, const GstClKeptPart *kept) {
  gint nearest = -1;
  gdouble least = INFINITY;
  for (guint i = 0; kept->was_cut_out && i < parts->len; i++) {
    const GstStructure *cut = find_kind(parts->pdata[i], "fixture");
    const gdouble distance =
        cut ? hypot(GST_CL_NUMBER_OF(cut, "cx") - kept->x, GST_CL_NUMBER_OF(cut, "cy") - kept->y)
            : NAN;
    if (distance < least && distance < GST_CL_NUMBER_OF(cut, "width") / 2) {
      nearest = (gint)i;
      least = distance;
    }
  }
  return nearest;
}

/* A clclassify that names rejects follows the scorer's lead. */
static gboolean fails_elsewhere(const GstClEvaluation *self, GstClPart *part) {
  for (guint i = 0; i < gst_cl_part_get_n_results(part); i++) {
    const GstStructure *result = gst_cl_part_get_result(part, i);
    if (self->scorer && result != gst_cl_part_find_result(part, GST_OBJECT_NAME(self->scorer)) &&
        result != find_kind(part, "class") &&
        (gst_cl_array_length(gst_structure_get_value(result, "broken")) > 0 ||
         (gst_cl_result_lists_faults(result) && gst_cl_result_get_n_detections(result) > 0)))
      return TRUE;
  }
  return FALSE;
}

static void describe(const GstClEvaluation *self, GstClPart *part, GstClOutcome *outcome) {
  g_auto(GStrv) reasons = gst_cl_part_get_reasons(part);
  const GstStructure *class = find_kind(part, "class");
  outcome->verdict = gst_cl_part_get_verdict(part);
  outcome->class_name = class ? g_intern_string(gst_structure_get_string(class, "class")) : NULL;
  outcome->has_score = read_score(self, part, &outcome->score);
  outcome->fails_elsewhere = fails_elsewhere(self, part);
  outcome->reasons = *reasons ? g_strjoinv("; ", reasons) : NULL;
  outcome->thumbnail =
      self->make_thumbnail ? self->make_thumbnail(gst_cl_part_get_frame(part)) : NULL;
}

static guint find_worst(const GstClEvaluation *self, const GPtrArray *parts) {
  static const gint ranks[] = {[GST_CL_VERDICT_UNKNOWN] = 1, [GST_CL_VERDICT_FAIL] = 2};
  guint worst = 0;
  gdouble most = -1;
  for (guint i = 0; i < parts->len; i++) {
    gdouble score = 0;
    read_score(self, parts->pdata[i], &score);
    score += (gdouble)G_MAXINT * ranks[gst_cl_part_get_verdict(parts->pdata[i])];
    worst = score > most ? i : worst;
    most = MAX(most, score);
  }
  return worst;
}

static void clear_outcome(gpointer data) {
  GstClOutcome *outcome = data;
  g_free(outcome->name);
  g_free(outcome->picture);
  g_free(outcome->reasons);
  g_free(outcome->thumbnail);
}

GstClEvaluation *gst_cl_evaluation_new(const GstClDocument *document,
                                       GstClThumbnailFunc make_thumbnail,
                                       void (*warning)(const gchar *, gpointer), GError **error) {
  g_autoptr(GstClDocument) copy = gst_cl_document_for_pictures(document);
  GstContext *context = NULL;
  GstClJob *job = gst_cl_job_new_temporary(&context, copy, &(GstClJobCallbacks){.warning = warning},
                                           NULL, error);
  if (!job)
    return NULL;
  GstClEvaluation *self = g_new(GstClEvaluation, 1);
  *self = (GstClEvaluation){job,
                            g_array_new(FALSE, FALSE, sizeof(GstClOutcome)),
                            .context = context,
                            .make_thumbnail = make_thumbnail,
                            .warning = warning,
                            .document = gst_cl_document_copy(document)};
  g_array_set_clear_func(self->outcomes, clear_outcome);
  for (guint i = 0; i < copy->groups->len; i++) {
    const GstClGroup *group = copy->groups->pdata[i];
    g_autoptr(GstElement) element = gst_bin_get_by_name(gst_cl_job_get_elements(job), group->name);
    if (G_TYPE_CHECK_INSTANCE_TYPE(element, GST_TYPE_CL_DETECTOR))
      g_set_object(&self->scorer, element);
  }
  gint min_score = 0;
  if (self->scorer)
    g_object_get(self->scorer, "threshold", &self->limit, "min-score", &min_score, NULL);
  self->limit = MAX(self->limit, min_score);
  return self;
}

void gst_cl_evaluation_free(GstClEvaluation *self) {
  g_clear_object(&self->scorer);
  g_object_unref(self->job);
  g_clear_object(&self->video_job);
  g_clear_pointer(&self->context, gst_context_unref);
  gst_cl_document_unref(self->document);
  g_free(self->video);
  g_array_unref(self->outcomes);
  g_free(self);
}

/* Pictures */

static gboolean add(GstClEvaluation *self, GstSample *picture, const GstClKeptPart *kept,
                    GstClTruth truth, GError **error) {
  const GstStructure *info = gst_sample_get_info(picture);
  const gchar *file = gst_structure_get_string(info, "file");
  g_autoptr(GPtrArray) parts = gst_cl_job_inspect(self->job, picture, error);
  if (!parts) {
    g_prefix_error(error, "%s: ", file);
    return FALSE;
  }
  GstClOutcome outcome = {.picture = g_strdup(file), .truth = truth};
  outcome.name = kept ? g_strdup(kept->name)
                 : gst_structure_get_uint(info, "page", &outcome.page)
                     ? g_strdup_printf("%s, page %u", file, outcome.page)
                     : g_strdup(file);
  const gint found = kept ? gst_cl_parts_find_kept(parts, kept) : -1;
  outcome.page = kept ? kept->page : outcome.page;
  outcome.part = found >= 0 ? (guint)found : find_worst(self, parts);
  if (parts->len > 0)
    describe(self, parts->pdata[outcome.part], &outcome);
  g_array_append_val(self->outcomes, outcome);
  return TRUE;
}

gboolean gst_cl_evaluation_add(GstClEvaluation *self, GstSample *picture, GstClTruth truth,
                               GError **error) {
  return add(self, picture, NULL, truth, error);
}

GstSample *gst_cl_kept_part_load(const GstClKeptPart *part, GError **error) {
  if (!part->original)
    gst_cl_bad_setting(error, "The run has kept no original.");
  else if (part->is_replaced)
    gst_cl_bad_setting(error, "\"%s\" has been replaced since it was inspected.", part->original);
  else
    return gst_cl_example_load(part->original, part->page, error);
  return NULL;
}

gboolean gst_cl_evaluation_add_part(GstClEvaluation *self, const GstClKeptPart *part,
                                    GstClTruth truth, GError **error) {
  g_autoptr(GstSample) picture = gst_cl_kept_part_load(part, error);
  return picture && add(self, picture, part, truth, error);
}

/* Videos */

static void take_part(GstClPart *part, gpointer data) {
  GstClEvaluation *self = data;
  const GstClockTime time = GST_BUFFER_PTS(gst_sample_get_buffer(gst_cl_part_get_original(part)));
  GstClOutcome outcome = {g_strdup_printf("%s, part %u, at %.2f s", self->video,
                                          ++self->video_parts,
                                          GST_CLOCK_TIME_IS_VALID(time) ? (gdouble)time / 1e9 : 0),
                          .truth = self->video_truth};
  describe(self, part, &outcome);
  g_array_append_val(self->outcomes, outcome);
}

GstClJob *gst_cl_evaluation_begin_video(GstClEvaluation *self, const gchar *name, GstClTruth truth,
                                        GError **error) {
  g_free(self->video);
  self->video = g_strdup(name);
  self->video_truth = truth;
  self->video_parts = 0;
  return self->video_job = gst_cl_job_new_temporary(
             &self->context, self->document,
             &(GstClJobCallbacks){.part = take_part, .warning = self->warning}, self, error);
}

gboolean gst_cl_evaluation_end_video(GstClEvaluation *self, GError **error) {
  g_autoptr(GstClJob) job = g_steal_pointer(&self->video_job);
  return gst_cl_job_finish(job, error) &&
         (self->video_parts > 0 ||
          gst_cl_bad_setting(error, "The job finds no part in \"%s\".", self->video));
}

guint gst_cl_evaluation_count(const GstClEvaluation *self, gboolean bad, GstClVerdict verdict) {
  guint count = 0;
  for (guint i = 0; i < self->outcomes->len; i++) {
    const GstClOutcome *outcome = &g_array_index(self->outcomes, GstClOutcome, i);
    count +=
        !outcome->truth.class_name && outcome->truth.is_bad == bad && outcome->verdict == verdict;
  }
  return count;
}
