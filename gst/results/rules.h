/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rules of an "expect" property, such as "count=4 area=100..400 shift-x=..3". */
#pragma once

#include <gst/gst.h>

typedef struct GstClRules GstClRules;

/* What rules can be about, for one kind of result. */
typedef struct {
  const gchar *fields, *detection_fields; /* the numeric ones, separated by spaces */
  gboolean wanted;                        /* detections are never faults */
} GstClSubject;

/* NULL `text` gives no rules. */
GstClRules *gst_cl_rules_parse(const gchar *text, const GstClSubject *subject, GError **error);
void gst_cl_rules_free(GstClRules *rules);

/* Whether a rule is about `field`, which is spelled with "-". */
gboolean gst_cl_rules_name(const GstClRules *rules, const gchar *field);

/* Whether there are rules about `field`, and no value from `least` to `most` would break one. */
gboolean gst_cl_rules_hold_throughout(const GstClRules *rules, const gchar *field, gdouble least,
                                      gdouble most);

/* The highest finite upper limit of the rules about `field` that have no lower one above 0, or NaN.
 */
gdouble gst_cl_rules_get_ceiling(const GstClRules *rules, const gchar *field);

typedef struct {
  const gchar *field; /* spelled with "-" */
  gboolean of_detections;
  gdouble low, high; /* infinite where there is none */
} GstClRuleLimits;

/* The limits of rule number `index`, from 0. Returns FALSE if there is no such rule. */
gboolean gst_cl_rules_get_limits(const GstClRules *rules, guint index, GstClRuleLimits *limits);

typedef struct {
  gboolean can_break; /* some result could break a rule */
  gboolean wanted;    /* detections are no faults */
} GstClRuleEffects;

GstClRuleEffects gst_cl_rules_get_effects(const GstClRules *rules);

/* Adds "wanted" and "broken" to a finished result. One that is blind or learning has measured
 * nothing, and breaks no rule. */
void gst_cl_rules_apply(const GstClRules *rules, GstStructure *result);
