/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Teaching saves a job. So it is given a copy, in a folder within the draft, and what it saves
 * there is read back as the next step. */
#include "setup/learner.h"

#include "cli.h"
#include "job/excerpt.h"
#include "setup/catalogue.h"
#include "teach/download.h"

#define NOVELTY "novelty"

/* Moving a job between the folders */

/* The copy's folder lies this far within the job's. */
#define TO_JOB "../../"

static gboolean point_out(GstClDocument *copy, const gchar *group, const GstClSetting *setting,
                          gconstpointer is_list, GError **error) {
  g_auto(GStrv) paths = g_strsplit(setting->value, ":", is_list ? -1 : 1);
  for (gchar **path = paths; *path; path++) {
    g_autofree gchar *old = *path;
    *path = g_strconcat(g_path_is_absolute(old) ? "" : TO_JOB, old, NULL);
  }
  g_autofree gchar *value = g_strjoinv(":", paths);
  return gst_cl_document_set(copy, group, setting->key, value, error);
}

/* What does not point out of the copy's folder has been written there. */
static gboolean point_back(GstClDocument *job, const gchar *group, const GstClSetting *setting,
                           gconstpointer to_copy, GError **error) {
  g_autofree gchar *value = g_str_has_prefix(setting->value, TO_JOB)
                                ? g_strdup(setting->value + strlen(TO_JOB))
                                : g_strconcat(to_copy, setting->value, NULL);
  return g_path_is_absolute(setting->value) ||
         gst_cl_document_set(job, group, setting->key, value, error);
}

static GstClDocument *move_job(const GstClDocument *job, const gchar *folder, GError **error) {
  g_autofree gchar *text = gst_cl_document_to_text(job);
  return gst_cl_document_parse(folder, text, error);
}

/* Teaching gets only the groups that judge examples, because a belt's are cut out already. This
 * puts the others back, and [job] as it was. */
static void complete(GstClDocument *taught, const GstClDocument *job) {
  g_autoptr(GstClDocument) whole = gst_cl_document_copy(job);
  g_ptr_array_remove(taught->groups, gst_cl_document_find(taught, "job"));
  for (guint i = 0; whole->groups->len > 0; i++) {
    const GstClGroup *group = whole->groups->pdata[0];
    if (gst_cl_document_find(taught, group->name))
      g_ptr_array_remove_index(whole->groups, 0);
    else
      g_ptr_array_insert(taught->groups, (gint)i, g_ptr_array_steal_index(whole->groups, 0));
  }
}

static gboolean ensure_learner(GstClDocument *job, GError **error) {
  const gchar *report = NULL;
  for (guint i = 0; i < job->groups->len; i++) {
    const GstClGroup *group = job->groups->pdata[i];
    if (gst_cl_group_learns(group))
      return TRUE;
    report = gst_cl_group_is(group, "clreport") ? group->name : report;
  }
  return gst_cl_document_add(job, NOVELTY, "Fails a part that is unlike the good ones.", report,
                             error) &&
         gst_cl_document_set(job, NOVELTY, "element", "clnovelty", error);
}

/* Teaching */

typedef struct {
  GstClObserver observer;
  JsonObject *notes; /* for each example, perhaps "score", "is_outlier" and a "doubt" */
  gchar first_refusal[256];
  JsonArray *warnings;
} Feedback;

static JsonObject *note_of(const Feedback *self, const gchar *example) {
  if (!json_object_has_member(self->notes, example))
    json_object_set_object_member(self->notes, example, json_object_new());
  return json_object_get_object_member(self->notes, example);
}

static void on_left_out(const gchar *name, const gchar *why, gpointer data) {
  g_autofree gchar *doubt = g_strdup_printf("It was not learned from: %s.", why);
  Feedback *self = data;
  json_object_set_string_member(note_of(self, name), "doubt", doubt);
  if (!*self->first_refusal)
    g_strlcpy(self->first_refusal, why, sizeof self->first_refusal);
}

static void on_warning(const gchar *text, gpointer data) {
  static GMutex lock;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  json_array_add_string_element(((Feedback *)data)->warnings, text);
}

static gboolean on_progress(const gchar *doing, guint done, guint total, gpointer data) {
  const GstClObserver *observer = &((Feedback *)data)->observer;
  return observer->progress(doing, done, total, observer->data);
}

static void read_report(const GstClTeachingReport *report, Feedback *feedback) {
  for (guint i = 0; i < report->frames->len; i++) {
    const GstClTaughtFrame *frame = &g_array_index(report->frames, GstClTaughtFrame, i);
    JsonObject *note = note_of(feedback, frame->name);
    json_object_set_double_member(note, "score", frame->score);
    json_object_set_boolean_member(note, "is_outlier", frame->is_left_out);
    if (frame->is_left_out)
      on_left_out(frame->name, "it is unlike the other good parts", feedback);
    else if (frame->score > report->threshold)
      json_object_set_string_member(note, "doubt", "The other good parts would reject it.");
  }
}

static gboolean teach(const Workspace *workspace, const GstClTeachingOptions *options,
                      Feedback *feedback, GError **error) {
  const GPtrArray *examples = workspace_step(workspace)->examples;
  g_autoptr(GstClTeaching) teaching = gst_cl_teaching_new(options, error);
  if (!teaching)
    return FALSE;
  for (gint bad = 0, done = 0; bad < 2; bad++)
    for (guint i = 0; i < examples->len; i++) {
      const gchar *example = examples->pdata[i];
      if (gst_cl_example_is_bad(example) != bad)
        continue;
      note_of(feedback, example);
      g_autoptr(GstSample) picture = workspace_load_example(workspace, example, error);
      if (!picture || !gst_cl_teaching_add(teaching, picture, example, bad, error) ||
          !gst_cl_observer_tell(&options->observer, "Reading", ++done, examples->len, error))
        return FALSE;
    }
  if (!gst_cl_teaching_learn(teaching, error) || !gst_cl_teaching_save(teaching, error)) {
    if (*feedback->first_refusal)
      g_prefix_error(error, "Good parts were left out (%s). ", feedback->first_refusal);
    return FALSE;
  }
  read_report(gst_cl_teaching_get_report(teaching), feedback);
  return TRUE;
}

gboolean learner_teach(Workspace *workspace, const LearnerOptions *options, JsonArray *warnings,
                       GError **error) {
  g_autoptr(Step) step = workspace_begin(workspace);
  g_autofree gchar *name = workspace_new_path(workspace, "");
  g_autofree gchar *folder = g_canonicalize_filename(name, workspace->folder);
  const gboolean has_job = workspace->base || step->document->groups->len > 1;
  g_autoptr(GstClDocument) judging = gst_cl_document_for_examples(step->document);
  g_autoptr(GstClDocument) copy = move_job(judging, folder, error);
  if (!copy || !catalogue_visit(copy, GST_CL_HOLDS_FILE, point_out, NULL, error) ||
      !catalogue_visit(copy, GST_CL_HOLDS_FILES, point_out, GINT_TO_POINTER(TRUE), error) ||
      !ensure_learner(copy, error) || (has_job && !gst_cl_document_save(copy, error)))
    return FALSE;

  g_autofree gchar *networks = NULL;
  if (gst_cl_learning_needs_networks(copy) &&
      (!gst_cl_observer_tell(&options->observer, "Getting the networks", 0, 0, error) ||
       !(networks = download_find_networks(NULL, options->fast, NULL, error))))
    return FALSE;
  g_clear_pointer(&step->taught, json_object_unref);
  Feedback feedback = {options->observer, step->taught = json_object_new(), .warnings = warnings};
  const GstClTeachingOptions teaching = {
      .folder = folder,
      .learning = {networks},
      .has_good = TRUE,
      .has_job = has_job,
      .locate = options->locate && !has_job,
      .observer = {on_progress, on_warning, &feedback},
      .left_out = on_left_out,
  };
  g_autoptr(GstClDocument) taught =
      teach(workspace, &teaching, &feedback, error) ? gst_cl_document_load(folder, error) : NULL;
  g_autofree gchar *copies = g_build_filename(folder, GST_CL_EXAMPLES_FOLDER, NULL);
  gst_cl_remove_tree(copies);
  g_autoptr(GstClDocument) job = taught ? move_job(taught, workspace->folder, error) : NULL;
  if (!job || !catalogue_visit(job, GST_CL_HOLDS_FILE, point_back, name, error))
    return FALSE;
  complete(job, step->document);
  gst_cl_document_unref(step->document);
  step->document = g_steal_pointer(&job);
  workspace_commit(workspace, g_steal_pointer(&step), FALSE);
  return TRUE;
}
