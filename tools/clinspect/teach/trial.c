/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/trial.h"

#include "chain.h"
#include "cli.h"
#include "clinspect/clinspect.h"

#define THUMBNAIL_SIDE 420

gchar *trial_make_thumbnail(GstSample *frame) {
  g_autoptr(GstSample) jpeg = chain_fit(frame, THUMBNAIL_SIDE, THUMBNAIL_SIDE,
                                        "cloverlay letterbox=false show-labels=false ! jpegenc");
  if (!jpeg)
    return NULL;
  g_autofree gpointer bytes = NULL;
  gsize size = 0;
  gst_buffer_extract_dup(gst_sample_get_buffer(jpeg), 0, G_MAXSSIZE, &bytes, &size);
  g_autofree gchar *text = g_base64_encode(bytes, size);
  return g_strconcat("data:image/jpeg;base64,", text, NULL);
}

/* clnovelty scores every frame. Other detectors score only what they find. */
static gboolean read_score(const Trial *self, GstBuffer *buffer, gdouble *score) {
  const GstStructure *result;
  for (guint i = 0; self->scorer && (result = gst_cl_buffer_get_result(buffer, i)); i++) {
    if (!g_str_equal(gst_structure_get_string(result, "element"), GST_OBJECT_NAME(self->scorer)) ||
        !g_str_equal(gst_structure_get_string(result, "status"), "ok"))
      continue;
    if (gst_structure_get_double(result, "score", score))
      return TRUE;
    for (guint k = 0; k < gst_cl_result_get_n_detections(result); k++) {
      gdouble found = 0;
      gst_structure_get_double(gst_cl_result_get_detection(result, k), "score", &found);
      *score = MAX(*score, found);
    }
    return TRUE;
  }
  return FALSE;
}

static gchar *join_reasons(const GstStructure *line) {
  const GValue *reasons = gst_structure_get_value(line, "reasons");
  GString *text = g_string_new(NULL);
  for (guint i = 0; reasons && i < gst_value_array_get_size(reasons); i++)
    g_string_append_printf(text, "%s%s", i > 0 ? "; " : "",
                           g_value_get_string(gst_value_array_get_value(reasons, i)));
  return g_string_free(text, text->len == 0);
}

/* A picture with several parts fares as its worst does. */
static void take(GstSample *frame, const GstStructure *line, gpointer data) {
  Trial *self = data;
  if (!line)
    return;
  Outcome *outcome = &g_array_index(self->outcomes, Outcome, self->outcomes->len - 1);
  const gchar *verdict = gst_structure_get_string(line, "verdict");
  const gboolean passed = g_str_equal(verdict, "pass");
  gdouble score = 0;
  const gboolean has_score = read_score(self, gst_sample_get_buffer(frame), &score);
  if (self->parts++ > 0 && (passed == outcome->passed ? score <= outcome->score : passed))
    return;

  g_free(outcome->reasons);
  g_free(outcome->thumbnail);
  outcome->passed = passed;
  outcome->is_unknown = g_str_equal(verdict, "unknown");
  outcome->has_score = has_score;
  outcome->score = score;
  outcome->part = self->parts - 1;
  outcome->reasons = join_reasons(line);
  outcome->thumbnail = self->with_thumbnails ? trial_make_thumbnail(frame) : NULL;
}

static void clear_outcome(gpointer data) {
  Outcome *outcome = data;
  g_free(outcome->file);
  g_free(outcome->reasons);
  g_free(outcome->thumbnail);
}

Trial *trial_new(Job *job, gboolean with_thumbnails, GError **error) {
  g_autoptr(Trial) self = g_new0(Trial, 1);
  self->with_thumbnails = with_thumbnails;
  self->outcomes = g_array_new(FALSE, FALSE, sizeof(Outcome));
  g_array_set_clear_func(self->outcomes, clear_outcome);
  if (!(self->station = station_new(job, take, self, error)))
    return NULL;
  for (guint i = 0; i < job->steps->len; i++) {
    g_autoptr(GstElement) element = gst_bin_get_by_name(station_get_elements(self->station),
                                                        g_array_index(job->steps, JobStep, i).name);
    if (g_type_is_a(G_OBJECT_TYPE(element), g_type_from_name("GstClDetector")))
      self->scorer = element;
  }
  gint min_score = 0;
  if (self->scorer)
    g_object_get(self->scorer, "threshold", &self->limit, "min-score", &min_score, NULL);
  self->limit = MAX(self->limit, min_score);
  return g_steal_pointer(&self);
}

void trial_free(Trial *self) {
  g_clear_pointer(&self->station, station_free);
  g_array_unref(self->outcomes);
  g_free(self);
}

gboolean trial_add(Trial *self, Input *pictures, gboolean are_bad, GError **error) {
  g_autoptr(GError) cause = NULL;
  pictures->wanted = station_get_native_caps(self->station);
  for (GstSample *next; (next = input_wait(pictures, &cause));) {
    g_autoptr(GstSample) frame = next;
    Outcome outcome = {.is_bad = are_bad, .is_unknown = TRUE};
    gst_structure_get(gst_sample_get_info(frame), "file", G_TYPE_STRING, &outcome.file, NULL);
    gst_structure_get_uint(gst_sample_get_info(frame), "page", &outcome.page);
    g_array_append_val(self->outcomes, outcome);
    self->parts = 0;
    if (!station_push(self->station, frame, error) || !station_drain(self->station, error)) {
      g_prefix_error(error, "%s: ", outcome.file);
      return FALSE;
    }
    cli_progress(are_bad ? "Bad parts" : "Good parts", pictures->done, pictures->total);
  }
  self->unreadable += pictures->unreadable;
  return !cause || cli_fail(error, "%s", cause->message);
}

guint trial_count(const Trial *self, gboolean bad, guint *wrong) {
  guint count = *wrong = 0;
  for (guint i = 0; i < self->outcomes->len; i++) {
    const Outcome *outcome = &g_array_index(self->outcomes, Outcome, i);
    count += outcome->is_bad == bad;
    *wrong += outcome->is_bad == bad && outcome_is_wrong(outcome);
  }
  return count;
}
