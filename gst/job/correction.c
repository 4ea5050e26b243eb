/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/correction.h"

#include "cl/error.h"

#define READ_AHEAD 6

GstClCorrection *gst_cl_correction_new(const gchar *name, const gchar *folder,
                                       const gchar *example) {
  const GstClCorrection self = {g_strdup(name), g_strdup(example),
                                g_build_filename(folder, example, NULL),
                                gst_cl_example_is_bad(example)};
  return g_memdup2(&self, sizeof self);
}

void gst_cl_correction_free(GstClCorrection *self) {
  g_free(self->name);
  g_free(self->example);
  g_free(self->path);
  g_free(self->why);
  g_free(self);
}

gboolean gst_cl_observer_tell(const GstClObserver *self, const gchar *doing, guint done,
                              guint total, GError **error) {
  return !self->progress || self->progress(doing, done, total, self->data) ||
         gst_cl_bad_setting(error, "It was interrupted, and nothing was changed.");
}

GstClJob *gst_cl_draft_start_job(GstClDraft *draft, GstClDocument *job,
                                 const GstClObserver *observer, GError **error) {
  const GstClJobCallbacks callbacks = {.warning = observer ? observer->warning : NULL};
  return gst_cl_job_new_temporary(&draft->context, job, &callbacks,
                                  observer ? observer->data : NULL, error);
}

/* `loaded` is its picture, or NULL. */
static GPtrArray *inspect(const GstClCorrection *self, GstSample *loaded, GstClJob *job,
                          GError **error) {
  g_autoptr(GstSample) picture =
      loaded ? gst_sample_ref(loaded) : gst_cl_example_load(self->path, 0, error);
  GPtrArray *parts = picture ? gst_cl_job_inspect(job, picture, error) : NULL;
  if (!parts)
    g_prefix_error(error, "%s: ", self->name);
  return parts;
}

GPtrArray *gst_cl_correction_inspect(const GstClCorrection *self, GstClJob *job, GError **error) {
  return inspect(self, NULL, job, error);
}

static gpointer load(gpointer correction) {
  return gst_cl_example_load(((GstClCorrection *)correction)->path, 0, NULL);
}

gboolean gst_cl_corrections_show(const GPtrArray *corrections, GstClJob *job,
                                 const GstClCorrection **current, GError **error) {
  GQueue readers = G_QUEUE_INIT;
  gboolean is_shown = TRUE;
  for (guint i = 0, next = 0; i < (is_shown ? corrections->len : next); i++) {
    while (is_shown && next < MIN(i + READ_AHEAD, corrections->len))
      g_queue_push_tail(&readers, g_thread_new("read-example", load, corrections->pdata[next++]));
    g_autoptr(GstSample) picture = g_thread_join(g_queue_pop_head(&readers));
    g_autoptr(GPtrArray) parts =
        is_shown ? inspect(*current = corrections->pdata[i], picture, job, error) : NULL;
    is_shown = parts != NULL;
  }
  return is_shown;
}

GstClPart *gst_cl_parts_find_worst(const GPtrArray *parts) {
  for (guint i = 0; i < parts->len; i++)
    if (gst_cl_part_get_verdict(parts->pdata[i]) != GST_CL_VERDICT_PASS || i == parts->len - 1)
      return parts->pdata[i];
  return NULL;
}

GstClVerdict gst_cl_verdict_of(GstClPart *part) {
  return part ? gst_cl_part_get_verdict(part) : GST_CL_VERDICT_UNKNOWN;
}

/* Learning */

static gboolean save_models(GstClDocument *job, const GstClDraft *draft, GError **error) {
  for (guint i = 0; i < job->groups->len; i++) {
    const GstClGroup *group = job->groups->pdata[i];
    g_autofree gchar *model = gst_cl_draft_name_learned(draft, group);
    if (gst_cl_group_is(group, "clnovelty") &&
        !gst_cl_document_set(job, group->name, "save-model", model, error))
      return FALSE;
  }
  return TRUE;
}

static void set_label(GstClJob *learner, const gchar *label) {
  const GPtrArray *groups = gst_cl_job_get_document(learner)->groups;
  for (guint i = 0; i < groups->len; i++) {
    const GstClGroup *group = groups->pdata[i];
    g_autoptr(GstElement) element =
        gst_bin_get_by_name(gst_cl_job_get_elements(learner), group->name);
    if (gst_cl_group_is(group, "clnovelty"))
      gst_util_set_object_arg(G_OBJECT(element), "example", label);
  }
}

gboolean gst_cl_corrections_learn(const GPtrArray *corrections, GstClDocument *job,
                                  GstClDraft *draft, const GstClObserver *observer,
                                  GError **error) {
  if (corrections->len == 0)
    return TRUE;
  g_autoptr(GstClDocument) learning = gst_cl_document_for_examples(job);
  g_autoptr(GstClJob) learner = save_models(learning, draft, error)
                                    ? gst_cl_draft_start_job(draft, learning, observer, error)
                                    : NULL;
  if (!learner)
    return FALSE;
  /* The bad ones first, so that the good ones are taught to stay clear of them. */
  guint done = 0;
  for (gint bad = 1; bad >= 0; bad--) {
    set_label(learner, bad ? "bad" : "good");
    for (guint i = 0; i < corrections->len; i++) {
      const GstClCorrection *correction = corrections->pdata[i];
      if (correction->is_bad != bad)
        continue;
      g_autoptr(GPtrArray) parts = gst_cl_correction_inspect(correction, learner, error);
      if (!parts || !gst_cl_observer_tell(observer, "Learning", ++done, corrections->len, error))
        return FALSE;
    }
  }
  if (!gst_cl_job_finish(learner, error))
    return FALSE;

  /* A clnovelty that no picture has reached may have written nothing. */
  for (guint i = 0; i < job->groups->len; i++) {
    const GstClGroup *group = job->groups->pdata[i];
    g_autofree gchar *model = gst_cl_draft_name_learned(draft, group);
    g_autofree gchar *path = g_build_filename(job->folder, model, NULL);
    if (gst_cl_group_is(group, "clnovelty") && g_file_test(path, G_FILE_TEST_EXISTS) &&
        !gst_cl_document_set(job, group->name, "model", model, error))
      return FALSE;
  }
  return TRUE;
}
