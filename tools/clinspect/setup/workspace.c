/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "setup/workspace.h"

#include <glib/gstdio.h>

#include "cli.h"
#include "job/history.h"

#define MAX_STEPS 200
/* In the draft: every example that was added, also if it was removed again. */
#define TAKEN "taken"

/* Steps */

void step_free(Step *step) {
  gst_cl_document_unref(step->document);
  g_ptr_array_unref(step->examples);
  g_clear_pointer(&step->taught, json_object_unref);
  g_free(step);
}

static gpointer copy_text(gconstpointer text, gpointer unused) {
  return g_strdup(text);
}

Step *workspace_begin(const Workspace *self) {
  const Step *from = workspace_step(self);
  const Step copy = {gst_cl_document_copy(from->document),
                     g_ptr_array_copy(from->examples, copy_text, NULL),
                     from->taught ? json_object_ref(from->taught) : NULL};
  return g_memdup2(&copy, sizeof copy);
}

void workspace_commit(Workspace *self, Step *step, gboolean amend) {
  g_ptr_array_set_size(self->steps, (gint)self->present + !(amend && self->present > 0));
  g_ptr_array_add(self->steps, step);
  if (self->steps->len > MAX_STEPS) {
    g_ptr_array_remove_index(self->steps, 0);
    self->is_first_step_kept = FALSE;
  }
  self->present = self->steps->len - 1;
  self->version++;
}

void workspace_move(Workspace *self, gint by) {
  self->present = CLAMP((gint)self->present + by, 0, (gint)self->steps->len - 1);
  self->version++;
}

gboolean workspace_has_changes(const Workspace *self) {
  return self->present > 0 || !self->is_first_step_kept;
}

static void start_from(Workspace *self, Step *step) {
  g_ptr_array_set_size(self->steps, 0);
  g_ptr_array_add(self->steps, step);
  self->present = 0;
  self->is_first_step_kept = TRUE;
  self->version++;
}

gchar *workspace_new_path(Workspace *self, const gchar *file) {
  g_autofree gchar *folder = g_strdup_printf("%s/%u", self->draft->folder, ++self->subfolders);
  g_mkdir(folder, 0777);
  return g_strdup_printf("%s/%u/%s", self->draft->name, self->subfolders, file);
}

/* Examples */

static gboolean has_name(GPtrArray *names, const gchar *name, guint *index) {
  return name && g_ptr_array_find_with_equal_func(names, name, g_str_equal, index);
}

static gboolean find_example(const Workspace *self, const gchar *example, guint *index,
                             GError **error) {
  return has_name(workspace_step(self)->examples, example, index) ||
         cli_fail(error, "There is no such example.");
}

gboolean workspace_add_example(Workspace *self, GstSample *picture, const gchar *name,
                               gboolean is_bad, GError **error) {
  g_autoptr(Step) step = workspace_begin(self);
  if (step->examples->len >= WORKSPACE_MAX_EXAMPLES)
    return cli_fail(error, "The page keeps at most %d examples.", WORKSPACE_MAX_EXAMPLES);
  g_autofree gchar *folder = g_build_filename(self->draft->folder, TAKEN, NULL);
  g_autofree gchar *example = gst_cl_example_save(folder, picture, name, is_bad, error);
  if (!example)
    return FALSE;
  for (guint i = 0; i < step->examples->len; i++)
    if (gst_cl_examples_are_copies(example, step->examples->pdata[i]))
      return cli_fail(error, "The same picture is among the %s parts already.",
                      gst_cl_example_is_bad(step->examples->pdata[i]) ? "bad" : "good");
  g_ptr_array_add(step->examples, g_steal_pointer(&example));
  workspace_commit(self, g_steal_pointer(&step), FALSE);
  return TRUE;
}

gboolean workspace_remove_example(Workspace *self, const gchar *example, GError **error) {
  guint index = 0;
  if (!find_example(self, example, &index, error))
    return FALSE;
  Step *step = workspace_begin(self);
  g_ptr_array_remove_index(step->examples, index);
  workspace_commit(self, step, FALSE);
  return TRUE;
}

GstSample *workspace_load_example(const Workspace *self, const gchar *example, GError **error) {
  if (!find_example(self, example, NULL, error))
    return NULL;
  g_autofree gchar *taken = g_build_filename(self->draft->folder, TAKEN, example, NULL);
  g_autofree gchar *kept = g_build_filename(self->folder, GST_CL_EXAMPLES_FOLDER, example, NULL);
  return gst_cl_example_load(g_file_test(taken, G_FILE_TEST_EXISTS) ? taken : kept, 0, error);
}

/* The job on disk */

static GPtrArray *list_kept_examples(const Workspace *self) {
  g_autofree gchar *folder = g_build_filename(self->folder, GST_CL_EXAMPLES_FOLDER, NULL);
  return gst_cl_examples_list(folder);
}

/* Tells the draft which examples the revision adds, and which it does without. */
static gboolean stage_examples(Workspace *self, const Step *step, GError **error) {
  g_autoptr(GPtrArray) kept = list_kept_examples(self);
  gst_cl_remove_tree(self->draft->examples);
  g_ptr_array_set_size(self->draft->retired, 0);
  for (guint i = 0; i < kept->len; i++)
    if (!has_name(step->examples, kept->pdata[i], NULL))
      g_ptr_array_add(self->draft->retired, g_strdup(kept->pdata[i]));
  for (guint i = 0; i < step->examples->len; i++) {
    const gchar *example = step->examples->pdata[i];
    if (has_name(kept, example, NULL))
      continue;
    g_autoptr(GFile) from = g_file_new_build_filename(self->draft->folder, TAKEN, example, NULL);
    g_autoptr(GFile) to = g_file_new_build_filename(self->draft->examples, example, NULL);
    g_autofree gchar *folder = g_path_get_dirname(g_file_peek_path(to));
    g_mkdir_with_parents(folder, 0777);
    if (!g_file_copy(from, to, G_FILE_COPY_NONE, NULL, NULL, NULL, error))
      return FALSE;
  }
  return TRUE;
}

gboolean workspace_save(Workspace *self, GError **error) {
  g_autoptr(Step) step = workspace_begin(self);
  if (self->source && !gst_cl_document_get(step->document, "job", "source") &&
      !gst_cl_document_set(step->document, "job", "source", self->source, error))
    return FALSE;
  const guint number = stage_examples(self, step, error)
                           ? gst_cl_history_save(step->document, self->base, self->draft,
                                                 "Set up in the browser", error)
                           : 0;
  if (!number)
    return FALSE;
  self->saved = number;
  g_clear_pointer(&self->base, gst_cl_document_unref);
  self->base = gst_cl_document_copy(step->document);
  /* The earlier steps name files that have left the draft. */
  start_from(self, g_steal_pointer(&step));
  return TRUE;
}

gboolean workspace_reload(Workspace *self, GError **error) {
  g_autofree gchar *file = g_build_filename(self->folder, GST_CL_JOB_FILE, NULL);
  const gboolean exists = g_file_test(file, G_FILE_TEST_EXISTS);
  GstClDocument *job = exists ? gst_cl_document_load(self->folder, error)
                              : gst_cl_document_parse(self->folder, NULL, error);
  if (!job)
    return FALSE;
  g_clear_pointer(&self->base, gst_cl_document_unref);
  self->base = exists ? gst_cl_document_copy(job) : NULL;
  self->saved = 0;
  start_from(self, g_memdup2(&(Step){job, list_kept_examples(self)}, sizeof(Step)));
  return TRUE;
}

Workspace *workspace_open(const gchar *job, const gchar *source, GError **error) {
  g_autofree gchar *name = g_path_get_basename(job);
  g_autofree gchar *folder =
      g_str_equal(name, GST_CL_JOB_FILE) ? g_path_get_dirname(job) : g_strdup(job);
  g_autoptr(Workspace) self = g_new(Workspace, 1);
  *self = (Workspace){.steps = g_ptr_array_new_with_free_func((GDestroyNotify)step_free),
                      .source = g_strdup(source),
                      .made_folder = !g_file_test(folder, G_FILE_TEST_EXISTS)};
  if (g_mkdir_with_parents(folder, 0777) != 0 || !(self->folder = realpath(folder, NULL))) {
    cli_fail(error, "\"%s\" cannot be a job's folder: %s.", folder, g_strerror(errno));
    return NULL;
  }
  return workspace_reload(self, error) && (self->draft = gst_cl_draft_new(self->folder, error))
             ? g_steal_pointer(&self)
             : NULL;
}

void workspace_free(Workspace *self) {
  g_clear_pointer(&self->draft, gst_cl_draft_free);
  if (self->made_folder && self->folder)
    g_rmdir(self->folder);
  g_clear_pointer(&self->base, gst_cl_document_unref);
  g_ptr_array_unref(self->steps);
  g_free(self->folder);
  g_free(self->source);
  g_free(self);
}
