/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/learning.h"

#include <math.h>

#include "cl/error.h"
#include "files/noveltyfile.h"

#define FAST_FAMILY "ResNet-18"
#define MAX_SIZE 1024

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

GstElement *gst_cl_job_find_element(GstClJob *job, const gchar *type) {
  const GPtrArray *groups = gst_cl_job_get_document(job)->groups;
  for (guint i = 0; i < groups->len; i++) {
    const GstClGroup *group = groups->pdata[i];
    g_autoptr(GstElement) element = gst_bin_get_by_name(gst_cl_job_get_elements(job), group->name);
    if (gst_cl_group_is(group, type))
      return element;
  }
  return NULL;
}

gboolean gst_cl_group_learns(const GstClGroup *group) {
  const GstClSetting *reference = gst_cl_group_find(group, "reference");
  return gst_cl_group_is(group, "clnovelty") ||
         (gst_cl_group_is(group, "clabsdiff") &&
          (gst_cl_group_find(group, "learn-frames") ||
           (reference && g_str_has_suffix(reference->value, ".ref"))));
}

static gboolean is_taught(const GstClGroup *group, gboolean classes) {
  return classes ? gst_cl_group_is(group, "clclassify") : gst_cl_group_learns(group);
}

gboolean gst_cl_learning_needs_networks(const GstClDocument *job) {
  for (guint i = 0; i < job->groups->len; i++)
    if (gst_cl_group_is(job->groups->pdata[i], "clnovelty") &&
        !gst_cl_group_find(job->groups->pdata[i], "network"))
      return TRUE;
  return FALSE;
}

/* The "size" that a model was taught with, as far as its grid tells, or 0 if that was no finer than
 * the usual one. */
static gint find_taught_size(const GstClTaught *taught) {
  gdouble size = MAX_SIZE;
  for (gint i = 0; i < taught->header.networks; i++) {
    const GstClArchitecture *network = taught->networks[i].architecture;
    const GstClTaughtShape *shape = &taught->header.shapes[i];
    const gdouble side = network->patch_side * sqrt(shape->across * shape->down);
    size = fmin(size, side > 1.1 * network->usual_size ? side : 0);
  }
  return (gint)lround(size);
}

gboolean gst_cl_learning_note_detail(GstClDocument *job, const GstClLearningOptions *options,
                                     GError **error) {
  for (guint i = 0; i < job->groups->len; i++) {
    const GstClGroup *group = job->groups->pdata[i];
    if (!gst_cl_group_is(group, "clnovelty"))
      continue;
    gint size = options->size, tile = options->tile;
    const gchar *model = gst_cl_document_get(job, group->name, "model");
    g_autofree gchar *path = model ? gst_cl_document_resolve_path(job, model) : NULL;
    g_auto(GstClTaught) taught = {0};
    if (size || tile) {
      gst_cl_document_set(job, group->name, size ? "tile" : "size", NULL, NULL);
    } else if (path && !gst_cl_group_find(group, "size") && !gst_cl_group_find(group, "tile") &&
               gst_cl_taught_load(path, &taught, NULL)) {
      tile = taught.header.tile;
      size = tile ? 0 : find_taught_size(&taught);
    }
    if (!gst_cl_document_set_number(job, group->name, "size", size, error) ||
        !gst_cl_document_set_number(job, group->name, "tile", tile, error))
      return FALSE;
  }
  return TRUE;
}

static GstClJob *start(GstClDocument *job, GstClDraft *draft, const GstClObserver *observer,
                       GError **error) {
  job->may_only_measure = TRUE;
  /* A job that is being drafted has no lines for errors to name. */
  if (!g_file_test(job->file, G_FILE_TEST_EXISTS))
    g_clear_pointer(&job->file, g_free);
  return gst_cl_draft_start_job(draft, job, observer, error);
}

GstClJob *gst_cl_learning_new_gate(const GstClDocument *job, GstClDraft *draft, GError **error) {
  g_autoptr(GstClDocument) gate = gst_cl_document_for_examples(job);
  gboolean is_behind = FALSE;
  for (guint i = 0; i < gate->groups->len; i++) {
    const GstClGroup *group = gate->groups->pdata[i];
    is_behind |= is_taught(group, FALSE) || is_taught(group, TRUE);
    if (is_behind && group != gst_cl_document_find(gate, "job"))
      g_ptr_array_remove_index(gate->groups, i--);
  }
  return start(gate, draft, NULL, error);
}

static const gchar *key_of(const GstClGroup *group) {
  return gst_cl_group_is(group, "clabsdiff") ? "reference" : "model";
}

static gboolean make_learn(GstClDocument *job, const GstClGroup *group, guint parts,
                           const GstClLearningOptions *options, const GstClDraft *draft,
                           GError **error) {
  const gchar *name = group->name;
  g_autofree gchar *file = gst_cl_draft_name_learned(draft, group);
  g_autofree gchar *save = g_strconcat("save-", key_of(group), NULL);
  if (!gst_cl_document_set(job, name, key_of(group), NULL, error) ||
      !gst_cl_document_set(job, name, save, file, error))
    return FALSE;
  if (gst_cl_group_is(group, "clabsdiff"))
    return gst_cl_document_set_number(job, name, "learn-frames", (gint)parts, error);
  return (gst_cl_group_is(group, "clclassify")
              ? gst_cl_document_set(job, name, "accept", NULL, error)
              : gst_cl_document_set_number(job, name, "learn-frames", G_MAXINT, error)) &&
         (gst_cl_group_find(group, "network") ||
          gst_cl_document_set(job, name, "network", options->networks, error)) &&
         (!options->grey || gst_cl_group_find(group, "channel") ||
          gst_cl_document_set(job, name, "channel", "luma", error)) &&
         gst_cl_document_set_number(job, name, "size", options->size, error) &&
         gst_cl_document_set_number(job, name, "tile", options->tile, error);
}

GstClJob *gst_cl_learning_new(const GstClDocument *job, gboolean classes, guint parts,
                              const GstClLearningOptions *options, GstClDraft *draft,
                              const GstClObserver *observer, GError **error) {
  g_autoptr(GstClDocument) learning = gst_cl_document_for_examples(job);
  for (guint i = learning->groups->len; i-- > 0;) {
    const GstClGroup *group = learning->groups->pdata[i];
    /* Rejects often break the limits on the light, and must be named all the same. */
    if (is_taught(group, !classes) || (classes && gst_cl_group_is(group, "clminmax")))
      g_ptr_array_remove_index(learning->groups, i);
    else if (is_taught(group, classes) &&
             !make_learn(learning, group, parts, options, draft, error))
      return NULL;
  }
  return start(learning, draft, observer, error);
}

gboolean gst_cl_learning_apply(GstClDocument *job, gboolean classes, const GstClDraft *draft,
                               GError **error) {
  static const gchar *const spent[] = {"network", "learn-frames", "save-model", "save-reference"};
  for (guint i = 0; i < job->groups->len; i++) {
    const GstClGroup *group = job->groups->pdata[i];
    g_autofree gchar *file = gst_cl_draft_name_learned(draft, group);
    g_autofree gchar *path = g_build_filename(job->folder, file, NULL);
    if (!is_taught(group, classes))
      continue;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
      return gst_cl_bad_setting(
          error,
          "[%s] could not be taught: not all of the good parts reach it. Look "
          "at the elements before it.",
          group->name);
    for (guint k = 0; k < G_N_ELEMENTS(spent); k++)
      gst_cl_document_set(job, group->name, spent[k], NULL, NULL);
    if (!gst_cl_document_set(job, group->name, key_of(group), file, error))
      return FALSE;
  }
  return TRUE;
}
