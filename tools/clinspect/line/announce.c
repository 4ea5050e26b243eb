/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "line/announce.h"

#include <stdio.h>

#include "report/limits.h"

static gchar *dup_path(const GstClDocument *job) {
  return job->file ? g_canonicalize_filename(job->file, NULL) : NULL;
}

void announce_job(const InspectionOptions *options, const GstClDocument *job, GstBin *elements,
                  gboolean is_belt) {
  g_autofree gchar *name = gst_cl_document_dup_name(job);
  g_autofree gchar *path = dup_path(job);
  output_begin_job(options->output, job, is_belt);
  parts_set_state(output_get_parts(options->output), "job", path);
  /* A job has its number from the name that it was asked for by, or else from where that leads. */
  g_autofree gchar *given = job->file ? g_path_get_dirname(job->file) : NULL;
  g_autofree gchar *last = given ? g_path_get_basename(given) : NULL;
  plant_set_job(options->plant, name, !given || g_ascii_isdigit(*last) ? given : job->folder,
                elements);
}

JobSet *announce_resume(const InspectionOptions *options, GError **error) {
  Parts *parts = output_get_parts(options->output);
  g_autofree gchar *given = dup_path(options->job->document);
  g_autofree gchar *given_before = parts_get_state(parts, "given-job");
  g_autofree gchar *chosen = parts_get_state(parts, "job");
  if (!plant_has_jobs(options->plant) || !chosen || g_strcmp0(given, given_before) != 0 ||
      g_strcmp0(given, chosen) == 0) {
    parts_set_state(parts, "job", given);
    parts_set_state(parts, "given-job", given);
    return jobset_ref(options->job);
  }
  JobSet *job = jobset_load_next(options->job, chosen, error);
  if (job)
    cli_say("Going on with \"%s\", which was chosen last.", job->name);
  else
    g_prefix_error(error, "The job that was chosen last cannot be used. Mend it, or start once "
                          "without --jobs to return to the one that is given. ");
  return job;
}

void announce_revision(const InspectionOptions *options, const gchar *revision, GstBin *elements) {
  g_autofree gchar *limits = limits_describe(elements);
  parts_add_revision(output_get_parts(options->output), revision, limits);
}

void announce_history(const InspectionOptions *options, GstBin *elements, guint view) {
  g_autofree gchar *folder = g_path_get_dirname(output_get_report(options->output));
  g_autofree gchar *suffix = view ? g_strdup_printf(".%u", view + 1) : NULL;
  for (const GList *child = elements->children; child; child = child->next) {
    g_autofree gchar *own = NULL;
    if (!g_object_class_find_property(G_OBJECT_GET_CLASS(child->data), "history"))
      continue;
    g_object_get(child->data, "history", &own, NULL);
    g_autofree gchar *name = g_uri_escape_string(GST_OBJECT_NAME(child->data), NULL, TRUE);
    g_autofree gchar *path = g_strconcat(folder, "/", name, ".seen", suffix, NULL);
    if (!own || !*own)
      g_object_set(child->data, "history", path, NULL);
  }
}

void announce_refusal(const InspectionOptions *options, const gchar *why) {
  cli_say("The job was not changed: %s", why);
  plant_refuse_job(options->plant, why);
}

static void add_device(const GValue *item, gpointer names) {
  GObject *element = g_value_get_object(item);
  gchar *name = NULL;
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "active-storage"))
    g_object_get(element, "device-name", &name, NULL);
  if (name)
    g_hash_table_add(names, name);
}

void announce_start(const gchar *job, GstBin *bin) {
  g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(bin);
  gst_iterator_foreach(elements, add_device, names);
  g_autofree gpointer *list = g_hash_table_get_keys_as_array(names, NULL);
  g_autofree gchar *devices = *list ? g_strjoinv(" and ", (gchar **)list) : g_strdup("no device");
  printf("Running %s\non %s. Ctrl+C stops it.\n", job, devices);
}

void announce_gap(const InspectionOptions *options, gint64 since) {
  const gdouble seconds = (gdouble)(g_get_monotonic_time() - since) / G_USEC_PER_SEC;
  cli_say("Nothing was inspected for %.1f seconds, while the camera was away.", seconds);
  output_note_gap(options->output, seconds);
}

gboolean announce_hangup(const GstClDocument *job) {
  if (!cli_take_hangup())
    return FALSE;
  if (!job->file)
    cli_say("SIGHUP loads a job's folder again, but this run has none. It goes on.");
  return job->file != NULL;
}
