/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/evaluation.h"

#include "base/detector.h"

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

static void judge_by_worst(const GstClEvaluation *self, const GPtrArray *parts,
                           GstClOutcome *outcome) {
  for (guint i = 0; i < parts->len; i++) {
    const gboolean passed = gst_cl_part_get_verdict(parts->pdata[i]) == GST_CL_VERDICT_PASS;
    gdouble score = 0;
    const gboolean has_score = read_score(self, parts->pdata[i], &score);
    if (i > 0 && (passed == outcome->passed ? score <= outcome->score : passed))
      continue;
    outcome->passed = passed;
    outcome->has_score = has_score;
    outcome->score = score;
    outcome->part = i;
  }
  GstClPart *worst = parts->pdata[outcome->part];
  g_auto(GStrv) reasons = gst_cl_part_get_reasons(worst);
  outcome->is_unknown = gst_cl_part_get_verdict(worst) == GST_CL_VERDICT_UNKNOWN;
  outcome->reasons = *reasons ? g_strjoinv("; ", reasons) : NULL;
  outcome->thumbnail =
      self->make_thumbnail ? self->make_thumbnail(gst_cl_part_get_frame(worst)) : NULL;
}

static void clear_outcome(gpointer data) {
  GstClOutcome *outcome = data;
  g_free(outcome->file);
  g_free(outcome->reasons);
  g_free(outcome->thumbnail);
}

GstClEvaluation *gst_cl_evaluation_new(const GstClDocument *document,
                                       GstClThumbnailFunc make_thumbnail,
                                       void (*warning)(const gchar *, gpointer), GError **error) {
  g_autoptr(GstClDocument) copy = gst_cl_document_copy(document);
  GstClJob *job = gst_cl_job_new(copy, &(GstClJobCallbacks){.warning = warning}, NULL, error);
  if (!job)
    return NULL;
  GstClEvaluation *self = g_new(GstClEvaluation, 1);
  *self = (GstClEvaluation){job, g_array_new(FALSE, FALSE, sizeof(GstClOutcome)),
                            .make_thumbnail = make_thumbnail};
  g_array_set_clear_func(self->outcomes, clear_outcome);
  for (guint i = 0; i < copy->groups->len; i++) {
    const GstClGroup *group = copy->groups->pdata[i];
    g_autoptr(GstElement) element = gst_bin_get_by_name(gst_cl_job_get_elements(job), group->name);
    if (G_TYPE_CHECK_INSTANCE_TYPE(element, GST_TYPE_CL_DETECTOR))
      self->scorer = element;
  }
  gint min_score = 0;
  if (self->scorer)
    g_object_get(self->scorer, "threshold", &self->limit, "min-score", &min_score, NULL);
  self->limit = MAX(self->limit, min_score);
  return self;
}

void gst_cl_evaluation_free(GstClEvaluation *self) {
  g_object_unref(self->job);
  g_array_unref(self->outcomes);
  g_free(self);
}

gboolean gst_cl_evaluation_add(GstClEvaluation *self, GstSample *picture, gboolean is_bad,
                               GError **error) {
  const GstStructure *info = gst_sample_get_info(picture);
  const gchar *file = gst_structure_get_string(info, "file");
  g_autoptr(GPtrArray) parts = gst_cl_job_inspect(self->job, picture, error);
  if (!parts) {
    g_prefix_error(error, "%s: ", file);
    return FALSE;
  }
  GstClOutcome outcome = {g_strdup(file), .is_bad = is_bad, .is_unknown = TRUE};
  gst_structure_get_uint(info, "page", &outcome.page);
  if (parts->len > 0)
    judge_by_worst(self, parts, &outcome);
  g_array_append_val(self->outcomes, outcome);
  return TRUE;
}

guint gst_cl_evaluation_count(const GstClEvaluation *self, gboolean bad, guint *wrong) {
  guint count = *wrong = 0;
  for (guint i = 0; i < self->outcomes->len; i++) {
    const GstClOutcome *outcome = &g_array_index(self->outcomes, GstClOutcome, i);
    count += outcome->is_bad == bad;
    *wrong += outcome->is_bad == bad && gst_cl_outcome_is_wrong(outcome);
  }
  return count;
}
