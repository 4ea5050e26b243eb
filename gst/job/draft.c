/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/draft.h"

#include <errno.h>
#include <unistd.h>

#include "cl/error.h"

#define PREFIX ".draft-"

static void remove_abandoned(const gchar *job_folder) {
  g_autoptr(GDir) dir = g_dir_open(job_folder, 0, NULL);
  for (const gchar *name; dir && (name = g_dir_read_name(dir));) {
    g_autofree gchar *path = g_build_filename(job_folder, name, NULL);
    const gint lock = g_str_has_prefix(name, PREFIX) ? gst_cl_lock_folder(path, FALSE) : -1;
    if (lock >= 0) {
      gst_cl_remove_tree(path);
      close(lock);
    }
  }
}

GstClDraft *gst_cl_draft_new(const gchar *job_folder, GError **error) {
  g_autofree gchar *job = g_canonicalize_filename(job_folder, NULL);
  g_autofree gchar *folder = g_build_filename(job, PREFIX "XXXXXX", NULL);
  const gint job_lock = gst_cl_lock_folder(job, TRUE);
  remove_abandoned(job);
  const gint lock = g_mkdtemp_full(folder, 0777) ? gst_cl_lock_folder(folder, FALSE) : -1;
  if (lock < 0 && errno == EROFS && g_getenv("STATE_DIRECTORY")) /* as systemd sets it */
    gst_cl_bad_setting(error,
                       "This service may not change \"%s\". Keep the job under %s, or run "
                       "\"clinspect teach --update\" as root and reload the service.",
                       job_folder, g_getenv("STATE_DIRECTORY"));
  else if (lock < 0)
    gst_cl_bad_setting(error, "The job's folder \"%s\" cannot be written to: %s.", job_folder,
                       g_strerror(errno));
  if (job_lock >= 0)
    close(job_lock);
  if (lock < 0)
    return NULL;
  GstClDraft *self = g_new(GstClDraft, 1);
  *self = (GstClDraft){g_path_get_basename(folder), g_strdup(folder),
                       g_build_filename(folder, GST_CL_EXAMPLES_FOLDER, NULL),
                       g_ptr_array_new_with_free_func(g_free), lock};
  return self;
}

void gst_cl_draft_free(GstClDraft *self) {
  gst_cl_remove_tree(self->folder);
  close(self->lock);
  g_clear_pointer(&self->context, gst_context_unref);
  g_ptr_array_unref(self->retired);
  g_free(self->examples);
  g_free(self->folder);
  g_free(self->name);
  g_free(self);
}

gchar *gst_cl_draft_name(const GstClDraft *self, const gchar *file) {
  return g_build_filename(self->name, file, NULL);
}

gchar *gst_cl_draft_name_learned(const GstClDraft *self, const GstClGroup *group) {
  g_autofree gchar *file =
      g_strconcat(g_str_equal(group->name, "novelty") ? "good-parts" : group->name,
                  gst_cl_group_is(group, "clabsdiff") ? ".ref" : ".model", NULL);
  return gst_cl_draft_name(self, g_strdelimit(file, "/\\:", '-'));
}
