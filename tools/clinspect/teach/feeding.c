/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/feeding.h"

#include "cli.h"

#define CAMERA_INTERVAL 0.5
#define BELT_SURVEY_FRAMES 384

void feed_say_warning(const gchar *text, gpointer unused) {
  static gint latest;
  const gint quark = (gint)g_quark_from_string(text);
  if (g_atomic_int_exchange(&latest, quark) != quark)
    cli_say("Warning: %s", text);
}

static gchar *name_of(GstSample *frame, guint index) {
  const GstStructure *info = gst_sample_get_info(frame);
  const gchar *file = info ? gst_structure_get_string(info, "file") : NULL;
  guint page = 0;
  if (!file)
    return g_strdup_printf("Frame %u", index);
  return gst_structure_get_uint(info, "page", &page) ? g_strdup_printf("%s, page %u", file, page)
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

static gboolean has_good_subfolder(const gchar *folder) {
  static const gchar *const names[] = {"good", "Good", "GOOD", "ok", "Ok", "OK"};
  gboolean has = FALSE;
  for (guint i = 0; !has && i < G_N_ELEMENTS(names); i++) {
    g_autofree gchar *path = g_build_filename(folder, names[i], NULL);
    has = g_file_test(path, G_FILE_TEST_IS_DIR);
  }
  return has;
}

gboolean feed_check_good(GstSample *frame, GError **error) {
  const GstStructure *info = gst_sample_get_info(frame);
  const gchar *file = info ? gst_structure_get_string(info, "file") : NULL;
  const gchar *source = file ? gst_structure_get_string(info, "source") : NULL;
  if (!source || !g_str_has_suffix(file, source))
    return TRUE;
  for (const gchar *start = file + strlen(file) - strlen(source), *end; (end = strchr(start, '/'));
       start = end + 1) {
    g_autofree gchar *parent = g_strndup(file, start - file);
    g_autofree gchar *name = g_strndup(start, end - start);
    if (has_good_subfolder(parent) &&
        !g_regex_match_simple("^(good|ok)", name, G_REGEX_CASELESS, 0))
      return cli_fail(error,
                      "\"%s%s\" lies beside a folder of good parts, so it may hold bad ones, and "
                      "they would be learned as good. Name a folder that has only good parts.",
                      parent, name);
  }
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
    if (!feed_check_good(frame, error))
      return FALSE;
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
  GstClockTime last = GST_CLOCK_TIME_NONE;
  gst_clear_caps(&input->wanted);
  input->wanted = gst_cl_teaching_query_native_caps(teaching);
  for (guint seen = 0, due = 0; gst_cl_teaching_count(teaching) < choice->most; seen++) {
    g_autoptr(GstSample) frame = input_wait(input, &cause);
    if (!frame)
      break;
    if (!is_due(choice, input, frame, &last) ||
        (choice->survey && !gst_cl_survey_is_chosen(choice->survey, due++)))
      continue;
    g_autofree gchar *name = name_of(frame, seen);
    if (!gst_cl_teaching_add(teaching, frame, name, FALSE, error))
      return FALSE;
    cli_progress("Taking pictures", gst_cl_teaching_count(teaching), choice->most);
  }
  return has_ended_well(cause, error);
}

gboolean feed_belt_survey(GstClBeltSurvey *survey, Input *input, GError **error) {
  g_autoptr(GError) cause = NULL;
  if (input->is_pictures)
    return cli_fail(error, "--belt takes a video or a camera. For pictures, use --locate.");
  for (guint seen = 0; input->is_file || seen < BELT_SURVEY_FRAMES; seen++) {
    g_autoptr(GstSample) frame = input_wait(input, &cause);
    if (!frame)
      break;
    gst_cl_belt_survey_add(survey, frame);
    cli_progress("Looking at the belt", seen, input->is_file ? 0 : BELT_SURVEY_FRAMES);
  }
  return has_ended_well(cause, error);
}

Input *feed_open_files(const gchar *path, GError **error) {
  g_autoptr(Input) input = input_open(path, error);
  return !input || input->is_pictures || input->is_file ||
                 cli_fail(error, "\"%s\" is neither pictures nor a video.", path)
             ? g_steal_pointer(&input)
             : NULL;
}

gboolean feed_all(Input *input, gboolean (*take)(GstSample *, const gchar *, gpointer, GError **),
                  gpointer data, GError **error) {
  g_autoptr(GError) cause = NULL;
  if (input->is_pictures && !input->wanted)
    input->wanted = gst_caps_from_string("video/x-raw,format=RGB");
  for (guint seen = 0;; seen++) {
    g_autoptr(GstSample) frame = input_wait(input, &cause);
    if (!frame)
      return has_ended_well(cause, error);
    g_autofree gchar *name = name_of(frame, seen);
    if (!take(frame, name, data, error))
      return FALSE;
    cli_progress("Reading", input->done, input->total);
  }
}

GPtrArray *feed_list_classes(const gchar *folder, GError **error) {
  g_autoptr(GDir) dir = g_dir_open(folder, 0, error);
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  for (const gchar *name; dir && (name = g_dir_read_name(dir));) {
    g_autofree gchar *path = g_build_filename(folder, name, NULL);
    /* Hidden folders, and those of a Synology server and of a Mac's zip file, are no classes. */
    if (!strchr(".@", *name) && !g_str_equal(name, "__MACOSX") &&
        g_file_test(path, G_FILE_TEST_IS_DIR))
      g_ptr_array_add(names, g_strdup(name));
  }
  g_ptr_array_sort(names, cli_compare_names);
  return dir && (names->len > 1 ||
                 cli_fail(error,
                          "\"%s\" needs a subfolder for each of two or more classes, but has %u.",
                          folder, names->len))
             ? g_steal_pointer(&names)
             : NULL;
}

typedef struct {
  GstClEvaluation *evaluation;
  GstClTruth truth;
} Judging;

static gboolean judge_picture(GstSample *frame, const gchar *name, gpointer data, GError **error) {
  const Judging *judging = data;
  return gst_cl_evaluation_add(judging->evaluation, frame, judging->truth, error);
}

static gboolean push_frame(GstSample *frame, const gchar *name, gpointer job, GError **error) {
  return gst_cl_job_push(job, frame, error);
}

gboolean feed_evaluation(GstClEvaluation *evaluation, const gchar *path, GstClTruth truth,
                         guint *unreadable, GError **error) {
  g_autoptr(Input) input = feed_open_files(path, error);
  if (!input)
    return FALSE;
  input->wanted = gst_cl_job_query_native_caps(evaluation->job);
  if (!input->is_pictures) {
    GstClJob *job = gst_cl_evaluation_begin_video(evaluation, path, truth, error);
    return job && feed_all(input, push_frame, job, error) &&
           gst_cl_evaluation_end_video(evaluation, error);
  }
  const gboolean is_fed = feed_all(input, judge_picture, &(Judging){evaluation, truth}, error);
  *unreadable += input->unreadable;
  return is_fed;
}
