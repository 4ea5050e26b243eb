/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a job's elements. */
#include <math.h>

#include "chain.h"
#include "cli.h"
#include "job.h"

#define REPORT "clreport name=clinspect-report"

/* The elements of --detector */

static gboolean descends_from(GType type, const gchar *ancestor) {
  return g_type_from_name(ancestor) && g_type_is_a(type, g_type_from_name(ancestor));
}

/* A region detector's own default is a painted frame, which the next one would inspect, and which
 * is no ground for boxes. */
static gboolean keep_picture(const GMatchInfo *match, GString *result, gpointer data) {
  g_autofree gchar *element = g_match_info_fetch(match, 0);
  g_autofree gchar *type = g_match_info_fetch_named(match, "type");
  g_autoptr(GstElementFactory) factory = gst_element_factory_find(type);
  g_string_append(result, element);
  if (factory && descends_from(gst_element_factory_get_element_type(factory), "GstClDetector") &&
      !g_regex_match_simple("^(?:\"(?:\\\\.|[^\"])*\"|[^\"])*\\soutput\\s*=", element, G_REGEX_RAW,
                            0))
    g_string_append(result, " output=input ");
  return FALSE;
}

static GstElement *build_detector(const gchar *detector, GError **error) {
  /* A word, and the properties that follow it. */
  g_autoptr(GRegex) element = g_regex_new(
      "(?<type>[^\\s!]+)(?:\\s+[@\\w:-]+\\s*=\\s*(?:\"(?:\\\\.|[^\"])*\"|'[^']*'|\\\\.|[^\\s!])*)*",
      G_REGEX_RAW, 0, NULL);
  g_autofree gchar *elements =
      g_regex_replace_eval(element, detector, -1, 0, 0, keep_picture, NULL, error);
  if (!elements)
    return NULL;
  g_autofree gchar *description =
      g_strconcat(CHAIN_ENTRANCE " ! ", elements, " ! " REPORT " ! " CHAIN_EXIT, NULL);
  return chain_parse(description, error);
}

/* The groups of a job's file */

static gboolean is_one_of(const gchar *word, const gchar *words) {
  g_auto(GStrv) list = g_strsplit(words, " ", -1);
  return g_strv_contains((const gchar *const *)list, word);
}

static gboolean is_report(GstElement *element) {
  return descends_from(G_OBJECT_TYPE(element), "GstClReport");
}

/* Numbers are decimal, where GStreamer would take 025 for 21. */
static gboolean parse_value(const GParamSpec *spec, const gchar *text, GValue *value) {
  g_autofree gchar *lower = g_ascii_strdown(text, -1);
  const GType type = G_TYPE_FUNDAMENTAL(spec->value_type);
  if (type == G_TYPE_STRING) {
    g_value_set_string(value, text);
    return TRUE;
  }
  if (type == G_TYPE_ENUM || type == G_TYPE_BOOLEAN)
    return gst_value_deserialize(value, lower);
  if (type < G_TYPE_INT || type > G_TYPE_DOUBLE || type == G_TYPE_FLAGS)
    return gst_value_deserialize(value, text);

  gchar *end;
  g_auto(GValue) typed = G_VALUE_INIT;
  g_auto(GValue) kept = G_VALUE_INIT;
  const gdouble number = g_ascii_strtod(text, &end);
  if (end == text || *end || !isfinite(number))
    return FALSE;
  g_value_set_double(g_value_init(&typed, G_TYPE_DOUBLE), number);
  g_value_transform(&typed, value);
  g_value_transform(value, g_value_init(&kept, G_TYPE_DOUBLE));
  return type == G_TYPE_FLOAT || g_value_get_double(&kept) == number;
}

static gchar *describe_values(GParamSpec *spec) {
  if (G_IS_PARAM_SPEC_INT(spec))
    return g_strdup_printf("a whole number from %d to %d", G_PARAM_SPEC_INT(spec)->minimum,
                           G_PARAM_SPEC_INT(spec)->maximum);
  if (G_IS_PARAM_SPEC_DOUBLE(spec))
    return g_strdup_printf("a number, with a point for decimals, from %g to %g",
                           G_PARAM_SPEC_DOUBLE(spec)->minimum, G_PARAM_SPEC_DOUBLE(spec)->maximum);
  if (!G_IS_PARAM_SPEC_ENUM(spec))
    return g_strdup(G_IS_PARAM_SPEC_BOOLEAN(spec) ? "true or false"
                                                  : g_type_name(spec->value_type));
  GString *text = g_string_new("one of:");
  for (const GEnumValue *v = G_PARAM_SPEC_ENUM(spec)->enum_class->values; v->value_nick; v++)
    g_string_append_printf(text, " %s", v->value_nick);
  return g_string_free(text, FALSE);
}

static gboolean set_property(const Job *job, GstElement *element, const JobSetting *setting,
                             GError **error) {
  const gchar *key = setting->key;
  GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), key);
  if (!spec || !(spec->flags & G_PARAM_WRITABLE) || spec->owner_type == GST_TYPE_OBJECT)
    return job_fail(
        job, setting->line, error,
        "There is no setting \"%s\". \"gst-inspect-1.0 %s\" lists those that there are.", key,
        GST_OBJECT_NAME(gst_element_get_factory(element)));
  if (is_report(element) && is_one_of(key, "location append forward"))
    return job_fail(job, setting->line, error,
                    "clinspect writes the report itself, so \"%s\" cannot be set.", key);

  g_autofree gchar *path = NULL;
  const gboolean is_read = is_one_of(key, "reference mask model model-mask network source");
  if (G_IS_PARAM_SPEC_STRING(spec) && !is_report(element) &&
      (is_read || g_str_has_prefix(key, "save-"))) {
    if (!*setting->value)
      return job_fail(job, setting->line, error, "\"%s\" names no file.", key);
    path = g_canonicalize_filename(setting->value, job->folder);
    if (is_read && !g_file_test(path, G_FILE_TEST_EXISTS))
      return job_fail(job, setting->line, error, "The file \"%s\" does not exist.", path);
  }

  g_auto(GValue) value = G_VALUE_INIT;
  g_value_init(&value, spec->value_type);
  if (!parse_value(spec, path ? path : setting->value, &value) ||
      g_param_value_validate(spec, &value)) {
    g_autofree gchar *values = describe_values(spec);
    return job_fail(job, setting->line, error, "\"%s\" is \"%s\", but must be %s.", key,
                    setting->value, values);
  }
  g_object_set_property(G_OBJECT(element), key, &value);
  return TRUE;
}

static gboolean load_preset(const Job *job, GstElement *element, const JobSetting *setting,
                            GError **error) {
  g_autofree gchar *lower = g_ascii_strdown(setting->value, -1);
  return (GST_IS_PRESET(element) && (gst_preset_load_preset(GST_PRESET(element), setting->value) ||
                                     gst_preset_load_preset(GST_PRESET(element), lower))) ||
         job_fail(job, setting->line, error, "The preset \"%s\" is missing or cannot be used.",
                  setting->value);
}

static void prefer_input(GstElement *element) {
  GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), "output");
  if (G_IS_PARAM_SPEC_ENUM(spec) &&
      g_enum_get_value_by_nick(G_PARAM_SPEC_ENUM(spec)->enum_class, "input"))
    gst_util_set_object_arg(G_OBJECT(element), "output", "input");
}

static GstElement *make_element(const Job *job, const JobStep *step, GError **error) {
  const JobSetting *type = job_step_find(step, "element");
  const JobSetting *preset = job_step_find(step, "preset");
  if (!type) {
    job_fail(job, step->line, error, "[%s] needs a line such as element=clanomaly.", step->name);
    return NULL;
  }
  g_autofree gchar *factory = g_ascii_strdown(type->value, -1);
  g_autoptr(GstElement) element = gst_element_factory_make(factory, step->name);
  if (!element) {
    job_fail(job, type->line, error, "There is no element \"%s\".", type->value);
    return NULL;
  }
  gst_object_ref_sink(element);
  if (preset && !load_preset(job, element, preset, error))
    return NULL;
  prefer_input(element);
  for (guint i = 0; i < step->settings->len; i++) {
    const JobSetting *setting = &g_array_index(step->settings, JobSetting, i);
    if (setting != type && setting != preset && !set_property(job, element, setting, error))
      return NULL;
  }
  return g_steal_pointer(&element);
}

static gboolean is_set(GstElement *element, const gchar *name) {
  GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
  g_auto(GValue) value = G_VALUE_INIT;
  if (spec)
    g_object_get_property(G_OBJECT(element), name, &value);
  return spec && !g_param_value_defaults(spec, &value) &&
         (!G_VALUE_HOLDS_STRING(&value) ||
          (g_value_get_string(&value) && *g_value_get_string(&value)));
}

/* Filters cannot, nor can elements that only measure or count. */
static gboolean can_fail(GstElement *element) {
  const GType type = G_OBJECT_TYPE(element);
  if (!descends_from(type, "GstClAnalyser") || descends_from(type, "GstClSobel") ||
      is_set(element, "detect"))
    return FALSE;
  if (descends_from(type, "GstClMinMax") || descends_from(type, "GstClTrack"))
    return is_set(element, "expect") || is_set(element, "low") || is_set(element, "high");
  return TRUE;
}

static gint cannot_fail(gconstpointer item, gconstpointer unused) {
  return !can_fail(g_value_get_object(item));
}

static gboolean check_purpose(const Job *job, GstElement *pipeline, GError **error) {
  g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(GST_BIN(pipeline));
  g_auto(GValue) item = G_VALUE_INIT;
  return job->may_only_measure || gst_iterator_find_custom(elements, cannot_fail, &item, NULL) ||
         cli_fail(error,
                  "%s has no element that could fail a part. Add a detector, or an \"expect\".",
                  job->file ? job->file : "--detector");
}

/* Adds `element` to the pipeline, behind `*last`, and makes it the last. */
static gboolean append(GstElement *pipeline, GstElement **last, GstElement *element) {
  GstElement *before = *last;
  *last = element;
  return gst_bin_add(GST_BIN(pipeline), element) && (!before || gst_element_link(before, element));
}

static gboolean append_own(GstElement *pipeline, GstElement **last, const gchar *description,
                           GError **error) {
  g_autoptr(GstElement) element = chain_parse(description, error);
  return element && (append(pipeline, last, element) ||
                     cli_fail(error, "The job's last element gives no video."));
}

static GstElement *build_steps(const Job *job, GstElement **report, GError **error) {
  g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
  GstElement *last = NULL;
  if (!append_own(pipeline, &last, CHAIN_ENTRANCE, error))
    return NULL;
  for (guint i = 0; i < job->steps->len; i++) {
    const JobStep *step = &g_array_index(job->steps, JobStep, i);
    g_autoptr(GstElement) element = make_element(job, step, error);
    if (!element)
      return NULL;
    if (is_report(last) || !append(pipeline, &last, element)) {
      job_fail(job, step->line, error, "[%s] cannot follow the element before it.", step->name);
      return NULL;
    }
  }
  if (!is_report(last) && !append_own(pipeline, &last, REPORT, error))
    return NULL;
  *report = last;
  return append_own(pipeline, &last, CHAIN_EXIT, error) ? g_steal_pointer(&pipeline) : NULL;
}

GstElement *job_build(const Job *job, GstElement **report, GError **error) {
  g_autoptr(GstElement) pipeline =
      job->detector ? build_detector(job->detector, error) : build_steps(job, report, error);
  if (!pipeline || !check_purpose(job, pipeline, error))
    return NULL;
  if (job->detector) {
    *report = gst_bin_get_by_name(GST_BIN(pipeline), "clinspect-report");
    gst_object_unref(*report);
  }
  g_object_set(*report, "location", "", NULL);
  return g_steal_pointer(&pipeline);
}
