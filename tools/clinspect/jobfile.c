/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads job.ini. GKeyFile would do, but that it names no lines, and silently merges groups and keys
 * that come twice: a copied zone would take the place of the first. */
#include <stdlib.h>

#include <gio/gio.h>

#include "cli.h"
#include "job.h"

#define MAX_FILE_BYTES (1 << 20)
#define MAX_ENTRIES 1000 /* groups in a job, and keys in a group */

static void clear_setting(gpointer data) {
  JobSetting *setting = data;
  g_free(setting->key);
  g_free(setting->value);
}

static void clear_step(gpointer data) {
  JobStep *step = data;
  g_free(step->name);
  g_array_unref(step->settings);
}

static void clear_job(gpointer data) {
  Job *job = data;
  g_free(job->name);
  g_free(job->detector);
  g_free(job->file);
  g_free(job->folder);
  g_free(job->source);
  g_array_unref(job->steps);
}

Job *job_from_detector(const gchar *name, const gchar *detector) {
  Job *job = g_atomic_rc_box_new0(Job);
  job->name = name ? g_utf8_make_valid(name, -1) : NULL;
  job->detector = g_strdup(detector);
  job->steps = g_array_new(FALSE, FALSE, sizeof(JobStep));
  g_array_set_clear_func(job->steps, clear_step);
  return job;
}

Job *job_ref(Job *job) {
  return g_atomic_rc_box_acquire(job);
}

void job_unref(Job *job) {
  g_atomic_rc_box_release_full(job, clear_job);
}

gboolean job_fail(const Job *job, guint line, GError **error, const gchar *format, ...) {
  va_list values;
  va_start(values, format);
  g_autofree gchar *text = g_strdup_vprintf(format, values);
  va_end(values);
  return cli_fail(error, "%s, line %u: %s", job->file, line, text);
}

static gint find_step(const Job *job, const gchar *name) {
  for (guint i = 0; name && i < job->steps->len; i++)
    if (g_ascii_strcasecmp(g_array_index(job->steps, JobStep, i).name, name) == 0)
      return (gint)i;
  return -1;
}

void job_blame(const Job *job, const gchar *element, GError **error) {
  const gint index = find_step(job, element);
  if (index >= 0)
    g_prefix_error(error, "%s, line %u: [%s]: ", job->file,
                   g_array_index(job->steps, JobStep, index).line, element);
}

const JobSetting *job_step_find(const JobStep *step, const gchar *key) {
  for (guint i = 0; i < step->settings->len; i++)
    if (g_str_equal(g_array_index(step->settings, JobSetting, i).key, key))
      return &g_array_index(step->settings, JobSetting, i);
  return NULL;
}

static gboolean add_step(Job *job, const gchar *name, guint line, GError **error) {
  if (!*name || g_str_has_prefix(name, "clinspect-"))
    return job_fail(job, line, error, "[%s] cannot be a group's name.", name);
  if (job->steps->len == MAX_ENTRIES)
    return job_fail(job, line, error, "A job has at most %d groups.", MAX_ENTRIES);
  if (find_step(job, name) >= 0)
    return job_fail(job, line, error, "There is a [%s] already. Give each group its own name.",
                    name);
  const JobStep step = {g_strdup(name), line, g_array_new(FALSE, FALSE, sizeof(JobSetting))};
  g_array_set_clear_func(step.settings, clear_setting);
  g_array_append_val(job->steps, step);
  return TRUE;
}

static gboolean add_setting(Job *job, const gchar *typed, const gchar *value, guint line,
                            GError **error) {
  if (job->steps->len == 0)
    return job_fail(job, line, error, "\"%s\" comes before the first [group].", typed);
  const JobStep *step = &g_array_index(job->steps, JobStep, job->steps->len - 1);
  if (step->settings->len == MAX_ENTRIES)
    return job_fail(job, line, error, "A group has at most %d keys.", MAX_ENTRIES);
  g_autofree gchar *key = g_strdelimit(g_ascii_strdown(typed + (*typed == '@'), -1), "_ ", '-');
  if (job_step_find(step, key))
    return job_fail(job, line, error, "[%s] has \"%s\" already, on line %u.", step->name, key,
                    job_step_find(step, key)->line);
  const gboolean quoted = g_regex_match_simple("^\"[^\"]*\"$", value, 0, 0);
  const JobSetting setting = {g_steal_pointer(&key),
                              g_strndup(value + quoted, strlen(value) - 2 * quoted), line};
  g_array_append_val(step->settings, setting);
  return TRUE;
}

static gboolean parse_line(Job *job, gchar *text, guint line, GError **error) {
  if (!*g_strstrip(text) || *text == '#' || *text == ';')
    return TRUE;
  if (!g_utf8_validate(text, -1, NULL))
    return job_fail(job, line, error, "This is not UTF-8 text. Save the file as UTF-8.");
  if (*text == '[' && g_str_has_suffix(text, "]")) {
    text[strlen(text) - 1] = '\0';
    return add_step(job, g_strstrip(text + 1), line, error);
  }
  gchar *equals = strchr(text, '=');
  if (!equals || equals == text)
    return job_fail(job, line, error, "\"%s\" is neither [group] nor key=value.", text);
  *equals = '\0';
  return add_setting(job, g_strstrip(text), g_strstrip(equals + 1), line, error);
}

/* Takes the group [job] out of the steps. */
static gboolean read_header(Job *job, GError **error) {
  const gint index = find_step(job, "job");
  if (index < 0)
    return job_fail(job, 1, error, "A job begins with [job] and version=%d.", JOB_VERSION);
  const GArray *settings = g_array_index(job->steps, JobStep, index).settings;
  for (guint i = 0; i < settings->len; i++) {
    const JobSetting *setting = &g_array_index(settings, JobSetting, i);
    gchar *value = *setting->value ? setting->value : NULL;
    if (g_str_equal(setting->key, "name"))
      job->name = g_strdup(value);
    else if (g_str_equal(setting->key, "source"))
      job->source = g_strdup(value);
    else if (!g_str_equal(setting->key, "version"))
      return job_fail(job, setting->line, error,
                      "[job] has version, name and source, but no \"%s\".", setting->key);
    else if (!g_ascii_string_to_signed(setting->value, 10, 1, JOB_VERSION, NULL, NULL))
      return job_fail(job, setting->line, error,
                      "The job has version \"%s\", and this clinspect reads version %d.",
                      setting->value, JOB_VERSION);
  }
  g_array_remove_index(job->steps, index);
  if (!job->name)
    job->name = g_filename_display_basename(job->folder);
  return TRUE;
}

static gchar *read_text(const Job *job, const gchar *path, GError **error) {
  g_autoptr(GFile) file = g_file_new_for_path(path);
  g_autoptr(GFileInfo) info =
      g_file_query_info(file, "standard::type,standard::size", 0, NULL, NULL);
  g_autofree gchar *text = NULL;
  gsize length = 0;
  if (!info || g_file_info_get_file_type(info) != G_FILE_TYPE_REGULAR)
    cli_fail(error, "There is no job \"%s\". A job is a folder with a " JOB_FILE ".", job->file);
  else if (g_file_info_get_size(info) > MAX_FILE_BYTES)
    cli_fail(error, "\"%s\" is larger than a job's file can be, 1 MiB.", job->file);
  else if (g_file_get_contents(path, &text, &length, error) && strlen(text) != length)
    job_fail(job, 1, error, "This is not UTF-8 text, but perhaps UTF-16. Save the file as UTF-8.");
  else
    return g_steal_pointer(&text);
  return NULL;
}

Job *job_load(const gchar *path, GError **error) {
  g_autoptr(Job) job = job_from_detector(NULL, NULL);
  job->file = g_file_test(path, G_FILE_TEST_IS_DIR) ? g_build_filename(path, JOB_FILE, NULL)
                                                    : g_strdup(path);
  g_autofree gchar *folder = g_path_get_dirname(job->file);
  g_autofree gchar *name = g_path_get_basename(job->file);
  job->folder = realpath(folder, NULL);
  g_autofree gchar *file = g_build_filename(job->folder ? job->folder : folder, name, NULL);
  g_autofree gchar *text = read_text(job, file, error);
  if (!text)
    return NULL;

  const gchar *start = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0);
  g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", start, G_REGEX_RAW, 0);
  for (guint i = 0; lines[i]; i++)
    if (!parse_line(job, lines[i], i + 1, error))
      return NULL;
  return read_header(job, error) ? g_steal_pointer(&job) : NULL;
}
