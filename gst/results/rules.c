/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/rules.h"

#include <math.h>

#include "cl/error.h"
#include "results/fields.h"
#include "results/result.h"
#include "results/text.h"

/* Picks the detections' field where the result has one of the same name. */
#define DETECTION_PREFIX "detection."

typedef struct {
  GstClField key;
  const gchar *field; /* interned */
  gboolean of_detections;
  gdouble low, high;
  gchar *limits; /* as they were written */
} Rule;

struct GstClRules {
  GArray *list;
  gboolean wanted;
  gboolean counted; /* a rule says how many detections there must be */
};

/* The values that a field of this name can have in any element. Others can have any value. */
typedef struct {
  const gchar *names;
  gdouble least, most;
  gboolean whole;
} Range;

static const Range ranges[] = {
    {"count id flagged-pixels hits total lost part parts edge-count repeated x y", 0, INFINITY,
     TRUE},
    {"area width height track min-count max-count model-width model-height", 1, INFINITY, TRUE},
    {"min max", 0, G_MAXUINT16, TRUE},
    {"mean stddev", 0, G_MAXUINT16, FALSE},
    {"sharpness length breadth scale distance diameter roundness", 0, INFINITY, FALSE},
    {"confidence clipped coverage", 0, 1, FALSE},
    {"angle", -180, 180, FALSE},
};

/* Parsing */

static gboolean is_listed(const gchar *names, const gchar *name) {
  g_auto(GStrv) list = g_strsplit(names, " ", -1);
  return *name && g_strv_contains((const gchar *const *)list, name);
}

static Range range_of(const gchar *field) {
  for (gsize i = 0; i < G_N_ELEMENTS(ranges); i++)
    if (is_listed(ranges[i].names, field))
      return ranges[i];
  return (Range){field, -INFINITY, INFINITY, FALSE};
}

static gboolean parse_name(Rule *rule, const gchar *written, const GstClSubject *subject,
                           GError **error) {
  const gboolean prefixed = g_str_has_prefix(written, DETECTION_PREFIX);
  g_autofree gchar *name =
      g_strdelimit(g_strdup(written + (prefixed ? strlen(DETECTION_PREFIX) : 0)), "_", '-');
  rule->of_detections = prefixed || !is_listed(subject->fields, name);
  if (rule->of_detections && !is_listed(subject->detection_fields, name))
    return gst_cl_bad_setting(error,
                              "expect names \"%s\", which is not a number that this element gives. "
                              "Its result has: %s. Each detection has: %s.",
                              written, subject->fields, subject->detection_fields);
  rule->field = g_intern_string(name);
  rule->key = gst_cl_field_of_interned(rule->field);
  return TRUE;
}

/* Empty text leaves `limit` as it is. */
static gboolean parse_limit(const gchar *text, gdouble *limit) {
  return !*text || gst_cl_text_to_number(text, limit);
}

static gboolean parse_limits(Rule *rule, const gchar *text) {
  g_auto(GStrv) ends = g_strsplit(text, "..", 2);
  rule->low = -INFINITY;
  rule->high = INFINITY;
  return ends[0] && !strstr(text, "...") && parse_limit(ends[0], &rule->low) &&
         parse_limit(ends[1] ? ends[1] : ends[0], &rule->high) &&
         (isfinite(rule->low) || isfinite(rule->high));
}

static gboolean check_thousands(const Rule *rule, const gchar *limits, GError **error) {
  g_auto(GStrv) ends = g_strsplit(limits, "..", 2);
  for (gchar **end = ends; *end && range_of(rule->field).whole; end++)
    if (gst_cl_text_may_be_thousands(*end))
      return gst_cl_bad_setting(error,
                                "expect has %s for %s, which is a whole number. Write it without "
                                "a point, also between thousands.",
                                *end, rule->field);
  return TRUE;
}

static gboolean parse_rule(Rule *rule, const gchar *text, const GstClSubject *subject,
                           GError **error) {
  g_auto(GStrv) sides = g_strsplit(text, "=", 2);
  if (g_ascii_isdigit(*text))
    return gst_cl_bad_setting(error,
                              "expect has \"%s\" after a comma or a space, which end a rule. Write "
                              "numbers with a point for decimals and nothing between thousands, "
                              "and ranges as 60..200.",
                              text);
  if (!sides[1] || !parse_limits(rule, sides[1]))
    return gst_cl_bad_setting(error,
                              "expect has \"%s\", which is not a rule. Write count=4, "
                              "area=100..400, mean=60.5.. or shift-x=..3.",
                              text);
  if (!parse_name(rule, sides[0], subject, error) || !check_thousands(rule, sides[1], error))
    return FALSE;
  if (rule->low > rule->high)
    return gst_cl_bad_setting(error, "expect has \"%s\". Put the lower limit first.", text);
  rule->limits = g_strdup(sides[1]);
  return TRUE;
}

/* Spaces around "=" and inside a range do not end a rule. */
static GStrv split_rules(const gchar *text) {
  g_autofree gchar *tidy = gst_cl_text_tidy(text ? text : "");
  g_autoptr(GRegex) inner =
      g_regex_new(" +(?==|\\.\\.)|(?<==) +|(?<=\\.\\.) +(?=[-+.\\d])", 0, 0, NULL);
  g_autofree gchar *joined = g_regex_replace_literal(inner, tidy, -1, 0, "", 0, NULL);
  return g_strsplit_set(joined, ", ", -1);
}

GstClRules *gst_cl_rules_parse(const gchar *text, const GstClSubject *subject, GError **error) {
  g_auto(GStrv) words = split_rules(text);
  GstClRules *rules = g_new0(GstClRules, 1);
  rules->list = g_array_new(FALSE, FALSE, sizeof(Rule));
  for (gchar **word = words; *word; word++) {
    Rule rule = {0};
    if (!**word)
      continue;
    if (!parse_rule(&rule, *word, subject, error)) {
      gst_cl_rules_free(rules);
      return NULL;
    }
    g_array_append_val(rules->list, rule);
  }
  rules->counted = gst_cl_rules_name(rules, "count");
  rules->wanted = rules->counted || subject->wanted;
  return rules;
}

void gst_cl_rules_free(GstClRules *rules) {
  for (guint i = 0; i < rules->list->len; i++)
    g_free(g_array_index(rules->list, Rule, i).limits);
  g_array_unref(rules->list);
  g_free(rules);
}

gboolean gst_cl_rules_name(const GstClRules *rules, const gchar *field) {
  for (guint i = 0; i < rules->list->len; i++)
    if (g_str_equal(g_array_index(rules->list, Rule, i).field, field))
      return TRUE;
  return FALSE;
}

gboolean gst_cl_rules_get_limits(const GstClRules *rules, guint index, GstClRuleLimits *limits) {
  if (index >= rules->list->len)
    return FALSE;
  const Rule *rule = &g_array_index(rules->list, Rule, index);
  *limits = (GstClRuleLimits){rule->field, rule->of_detections, rule->low, rule->high};
  return TRUE;
}

/* Applying */

static gboolean holds(const Rule *rule, gdouble value) {
  return value >= rule->low && value <= rule->high;
}

gboolean gst_cl_rules_hold_throughout(const GstClRules *rules, const gchar *field, gdouble least,
                                      gdouble most) {
  for (guint i = 0; i < rules->list->len; i++) {
    const Rule *rule = &g_array_index(rules->list, Rule, i);
    if (g_str_equal(rule->field, field) && !(holds(rule, least) && holds(rule, most)))
      return FALSE;
  }
  return gst_cl_rules_name(rules, field);
}

gdouble gst_cl_rules_get_ceiling(const GstClRules *rules, const gchar *field) {
  gdouble ceiling = NAN;
  for (guint i = 0; i < rules->list->len; i++) {
    const Rule *rule = &g_array_index(rules->list, Rule, i);
    if (g_str_equal(rule->field, field) && rule->low <= 0 && isfinite(rule->high))
      ceiling = fmax(ceiling, rule->high);
  }
  return ceiling;
}

GstClRuleEffects gst_cl_rules_get_effects(const GstClRules *rules) {
  GstClRuleEffects effects = {.wanted = rules->wanted};
  for (guint i = 0; i < rules->list->len; i++) {
    const Rule *rule = &g_array_index(rules->list, Rule, i);
    const Range range = range_of(rule->field);
    effects.can_break |= !holds(rule, range.least) || !holds(rule, range.most) ||
                         (rule->of_detections && rules->wanted && !rules->counted);
  }
  return effects;
}

/* Six digits, unless they would round the value into its limits. */
static void break_rule(const Rule *rule, GstStructure *culprit, gdouble value) {
  gchar text[G_ASCII_DTOSTR_BUF_SIZE] = "missing";
  if (!isnan(value))
    g_ascii_formatd(text, sizeof text, fabs(value) < 1e6 ? "%.6g" : "%.0f", value);
  if (!isnan(value) && holds(rule, g_ascii_strtod(text, NULL)))
    g_ascii_dtostr(text, sizeof text, value);
  gst_cl_mark_broken(culprit, "%s is %s, expected %s", rule->field, text, rule->limits);
}

/* Each detection that breaks the rule says so, and the result repeats what the first one says. */
static void apply_to_detections(const GstClRules *rules, const Rule *rule, GstStructure *result) {
  const GValue *detections = GST_CL_VALUE_OF(result, "detections");
  const guint listed = gst_cl_array_length(detections);
  gboolean broken = FALSE;
  for (guint i = 0; i < listed; i++) {
    GstStructure *detection = g_value_peek_pointer(gst_value_array_get_value(detections, i));
    const gdouble value = gst_cl_number(gst_cl_fields_get(detection, rule->key));
    if (holds(rule, value))
      continue;
    break_rule(rule, detection, value);
    if (!broken)
      break_rule(rule, result, value);
    broken = TRUE;
  }

  /* A rule about a wanted part asks for that part, unless another allows there to be none. */
  if (listed == 0 && rules->wanted && !rules->counted)
    break_rule(rule, result, NAN);
  if (!broken && (g_value_get_boolean(GST_CL_VALUE_OF(result, "truncated")) ||
                  GST_CL_VALUE_OF(result, "unlisted")))
    gst_cl_mark_blind(result, "%s was not checked on all detections. Raise max-detections.",
                      rule->field);
}

void gst_cl_rules_apply(const GstClRules *rules, GstStructure *result) {
  if (rules->wanted)
    gst_cl_fields_set(result, GST_CL_FIELD("wanted"), G_TYPE_BOOLEAN, TRUE, NULL);
  if (rules->list->len == 0 || !gst_cl_result_is_ok(result))
    return;

  for (guint i = 0; i < rules->list->len; i++) {
    const Rule *rule = &g_array_index(rules->list, Rule, i);
    if (rule->of_detections) {
      apply_to_detections(rules, rule, result);
      continue;
    }
    const gdouble value = gst_cl_number(gst_cl_fields_get(result, rule->key));
    if (!holds(rule, value))
      break_rule(rule, result, value);
  }
}
