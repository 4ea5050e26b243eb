/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/feeding.h"

#include "cli.h"

#define CAMERA_INTERVAL 0.5

void feed_say_warning(const gchar *text, gpointer unused) {
  cli_say("Warning: %s", text);
}

static gchar *name_of(GstSample *frame, guint index) {
  const GstStructure *info = gst_sample_get_info(frame);
  const gchar *file = info ? gst_structure_get_string(info, "file") : NULL;
  guint page = 0;
  if (!file)
    return g_strdup_printf("Frame %u", index);
  return gst_structure_get_uint(info, "page", &page) ? g_strdup_printf("%s, page %u,", file, page)
                                                     : g_strdup(file);
}

/* `last` is the time of the last frame that was due. Parts that one frame was cut into share it. */
static gboolean is_due(const Choice *choice, const Input *input, GstSample *frame,
                       GstClockTime *last) {
  const GstClockTime time = GST_BUFFER_PTS(gst_sample_get_buffer(frame));
  const gdouble every = choice->every >= 0 ? choice->every : input->is_camera ? CAMERA_INTERVAL : 0;
  if (!input->is_pictures && GST_CLOCK_TIME_IS_VALID(time) && time > *last &&
      time - *last < every * GST_SECOND)
    return FALSE;
  *last = time;
  return TRUE;
}

static gboolean has_ended_well(const GError *cause, GError **error) {
  return !cause || cli_fail(error, "%s", cause->message);
}

gboolean feed_survey(Choice *choice, Input *input, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  GstClockTime last = GST_CLOCK_TIME_NONE;
  if (input->is_pictures)
    input->wanted = gst_caps_from_string("video/x-raw,format=RGB");
  for (GstSample *next; (next = input_wait(input, &cause));) {
    g_autoptr(GstSample) frame = next;
    if (is_due(choice, input, frame, &last))
      gst_cl_survey_add(choice->survey, frame);
    if (input->is_pictures)
      g_ptr_array_add(names, name_of(frame, 0));
    cli_progress("Reading", input->done, input->total);
  }
  if (!has_ended_well(cause, error))
    return FALSE;
  if (input->is_pictures)
    gst_cl_survey_find_odd(choice->survey);
  for (guint i = 0; i < names->len; i++)
    if (gst_cl_survey_get_oddity(choice->survey, i))
      cli_say("%s is left out: %s.", (gchar *)names->pdata[i],
              gst_cl_survey_get_oddity(choice->survey, i));
  choice->most = gst_cl_survey_choose(choice->survey, choice->most);
  return TRUE;
}

gboolean feed_teaching(GstClTeaching *teaching, const Choice *choice, Input *input,
                       GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autofree gchar *last_refusal = NULL;
  GstClockTime last = GST_CLOCK_TIME_NONE;
  input->wanted = gst_cl_teaching_query_native_caps(teaching);
  for (guint seen = 0, due = 0, taken = 0; taken < choice->most; seen++) {
    g_autoptr(GstSample) frame = input_wait(input, &cause);
    if (!frame)
      break;
    if (!is_due(choice, input, frame, &last) ||
        (choice->survey && !gst_cl_survey_is_chosen(choice->survey, due++)))
      continue;
    g_autofree gchar *name = name_of(frame, seen);
    gchar *refusal = NULL;
    if (!gst_cl_teaching_add(teaching, frame, name, &refusal, error))
      return FALSE;
    /* A camera may wait long for its next part. */
    if (refusal && (choice->survey || !last_refusal))
      cli_say("%s is left out: %s.", name, refusal);
    g_free(last_refusal);
    last_refusal = refusal;
    taken += choice->survey || !refusal;
    if (!choice->survey)
      cli_progress("Taking frames", taken, choice->most);
  }
  return has_ended_well(cause, error);
}

gboolean feed_evaluation(GstClEvaluation *evaluation, Input *pictures, gboolean are_bad,
                         GError **error) {
  g_autoptr(GError) cause = NULL;
  pictures->wanted = gst_cl_job_query_native_caps(evaluation->job);
  for (GstSample *next; (next = input_wait(pictures, &cause));) {
    g_autoptr(GstSample) picture = next;
    if (!gst_cl_evaluation_add(evaluation, picture, are_bad, error))
      return FALSE;
    cli_progress(are_bad ? "Bad parts" : "Good parts", pictures->done, pictures->total);
  }
  return has_ended_well(cause, error);
}
