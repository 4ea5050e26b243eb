/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "line/jobset.h"

#include "cli.h"

static void clear(gpointer data) {
  JobSet *self = data;
  for (guint i = 0; i < self->n_views; i++) {
    gst_cl_document_unref(self->views[i]);
    gst_clear_object(&self->elements[i]);
    g_free(self->revisions[i]);
  }
  gst_cl_document_unref(self->document);
  g_strfreev(self->view_names);
  g_free(self->name);
  g_free(self->failure);
}

JobSet *jobset_ref(JobSet *self) {
  return g_atomic_rc_box_acquire(self);
}

void jobset_unref(JobSet *self) {
  g_atomic_rc_box_release_full(self, clear);
}

static gboolean check_header(const JobSet *self, GError **error) {
  static const gchar *const keys[] = {"version", "name", "values", "views", NULL};
  const GstClDocument *document = self->document;
  const GPtrArray *settings = gst_cl_document_find(document, "job")->settings;
  if (document->groups->len > 1)
    return cli_fail(error, "%s: A job with views has only [job]. Put its elements into a view.",
                    document->file);
  for (guint i = 0; i < settings->len; i++) {
    const GstClSetting *setting = settings->pdata[i];
    if (!g_strv_contains(keys, setting->key))
      return cli_fail(error, "%s, line %u: A job with views has no \"%s\". Each view has its own.",
                      document->file, setting->line, setting->key);
  }
  return g_strv_length(self->view_names) <= MAX_VIEWS ||
         cli_fail(error, "%s: A job can have at most %d views.", document->file, MAX_VIEWS);
}

static gboolean is_in_view(const gchar *value, const gchar *view) {
  return g_ascii_strncasecmp(value, view, strlen(view)) == 0 && value[strlen(view)] == '.';
}

static gboolean load_views(JobSet *self, GError **error) {
  const GstClDocument *document = self->document;
  g_auto(GStrv) values = gst_cl_document_dup_list(document, "values");
  for (gchar **name = self->view_names; *name; name++) {
    if (strpbrk(*name, "./") || g_strv_contains((const gchar *const *)name + 1, *name))
      return cli_fail(error,
                      "%s: The view \"%s\" must be named once, and be a folder beside this file "
                      "whose name has no dot.",
                      document->file, *name);
    g_autofree gchar *path = g_build_filename(document->folder, *name, NULL);
    g_autofree gchar *prefix = g_strconcat(*name, ".", NULL);
    if (!(self->views[self->n_views] = gst_cl_document_load(path, error)) ||
        !gst_cl_document_check_values(self->views[self->n_views++], values, prefix, error))
      return FALSE;
  }
  for (gchar **value = values; *value; value++) {
    gchar **name = self->view_names;
    while (*name && !is_in_view(*value, *name))
      name++;
    if (!*name)
      return cli_fail(error,
                      "%s: \"values\" has \"%s\", which does not begin with a view, as "
                      "%s.bore.diameter does.",
                      document->file, *value, *self->view_names);
  }
  return TRUE;
}

JobSet *jobset_new(GstClDocument *document, GError **error) {
  g_autoptr(JobSet) self = g_atomic_rc_box_new0(JobSet);
  g_auto(GStrv) names = gst_cl_document_dup_list(document, "views");
  self->document = gst_cl_document_ref(document);
  self->name = gst_cl_document_dup_name(document);
  if (*names)
    self->view_names = g_steal_pointer(&names);
  else
    self->views[self->n_views++] = gst_cl_document_ref(document);
  if (self->view_names && !(check_header(self, error) && load_views(self, error)))
    return NULL;
  return g_steal_pointer(&self);
}

static gchar *list_views(const JobSet *self) {
  return self->view_names ? g_strjoinv(",", self->view_names) : g_strdup("none");
}

JobSet *jobset_load_next(const JobSet *running, const gchar *path, GError **error) {
  g_autoptr(GstClDocument) document = gst_cl_document_load(path, error);
  g_autoptr(JobSet) self = document ? jobset_new(document, error) : NULL;
  if (!self)
    return NULL;
  g_autofree gchar *own = list_views(self);
  g_autofree gchar *needed = list_views(running);
  if (g_str_equal(own, needed) && !self->view_names == !running->view_names)
    return g_steal_pointer(&self);
  cli_fail(error, "%s: Its views are %s, but those of the running cameras are %s.", document->file,
           own, needed);
  return NULL;
}

gchar *jobset_dup_revision(const JobSet *self) {
  if (!self->view_names)
    return g_strdup(self->revisions[0]);
  g_autoptr(GString) all = g_string_new(NULL);
  for (guint i = 0; i < self->n_views; i++)
    g_string_append_printf(all, "%s=%s\n", self->view_names[i], self->revisions[i]);
  g_autofree gchar *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all->str, -1);
  return g_strndup(digest, strlen(self->revisions[0]));
}
