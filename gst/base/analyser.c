/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/analyser.h"

#include "results/fields.h"

G_DEFINE_ABSTRACT_TYPE(GstClAnalyser, gst_cl_analyser, GST_TYPE_CL_TRANSFORM)

static const GstClAnalyserClass *class_of(gconstpointer self) {
  return (const GstClAnalyserClass *)G_OBJECT_GET_CLASS(self);
}

/* Rules */

static void clear_rules(GstClAnalyser *self) {
  g_clear_pointer(&self->rules, gst_cl_rules_free);
  g_clear_error(&self->rules_error);
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GstClAnalyser *self = (GstClAnalyser *)base;
  if (field != &self->expect)
    return;
  clear_rules(self);
  self->rules = gst_cl_rules_parse(self->expect, &class_of(self)->subject, &self->rules_error);
}

static gboolean check(GstClTransform *base, GError **error) {
  const GError *wrong = ((GstClAnalyser *)base)->rules_error;
  return !wrong || gst_cl_bad_setting(error, "%s", wrong->message);
}

gboolean gst_cl_analyser_expects(gconstpointer self, const gchar *field) {
  const GstClRules *rules = ((const GstClAnalyser *)self)->rules;
  return rules && gst_cl_rules_name(rules, field);
}

/* Whether a part could fail */

/* Returns what an element's present rules say. Wrong ones get their own error at the start. */
static GstClRuleEffects effects_of(GstElement *element) {
  g_autofree gchar *expect = NULL;
  if (!G_TYPE_CHECK_INSTANCE_TYPE(element, GST_TYPE_CL_ANALYSER) ||
      !g_object_class_find_property(G_OBJECT_GET_CLASS(element), "expect"))
    return (GstClRuleEffects){0};
  g_object_get(element, "expect", &expect, NULL);
  GstClRules *rules = gst_cl_rules_parse(expect, &class_of(element)->subject, NULL);
  if (!rules)
    return (GstClRuleEffects){.can_break = TRUE};
  const GstClRuleEffects effects = gst_cl_rules_get_effects(rules);
  gst_cl_rules_free(rules);
  return effects;
}

static gboolean can_detect(GstElement *element) {
  gboolean detect = TRUE;
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "detect"))
    g_object_get(element, "detect", &detect, NULL);
  if (G_TYPE_CHECK_INSTANCE_TYPE(element, GST_TYPE_CL_ANALYSER) && class_of(element)->can_detect)
    return detect && class_of(element)->can_detect((GstClAnalyser *)element);
  return detect && gst_cl_element_get_role(element) == GST_CL_ROLE_DETECT;
}

gboolean gst_cl_elements_can_fail(GstElement *const *chain, guint count) {
  gboolean last_has_faults = FALSE;
  for (guint i = 0; i < count; i++) {
    const GstClRole role = gst_cl_element_get_role(chain[i]);
    const GstClRuleEffects effects = effects_of(chain[i]);
    const gboolean adds_result = role == GST_CL_ROLE_DETECT || role == GST_CL_ROLE_MEASURE;
    if (effects.can_break || (adds_result && last_has_faults))
      return TRUE;
    if (adds_result)
      last_has_faults = can_detect(chain[i]);
    /* Detections that are counted or cut out are parts. */
    if (effects.wanted || role == GST_CL_ROLE_CUT_OUT)
      last_has_faults = FALSE;
  }
  return last_has_faults;
}

/* Results */

gboolean gst_cl_analyser_has_judged(gconstpointer self) {
  return g_atomic_int_get(&((const GstClAnalyser *)self)->has_judged);
}

GstClResult *gst_cl_analyser_new_result(gpointer self, gint width, gint height) {
  if (!class_of(self)->kind)
    return NULL;
  GST_OBJECT_LOCK(self);
  GstClResult *result =
      gst_cl_result_new(GST_OBJECT_NAME(self), class_of(self)->kind, width, height);
  GST_OBJECT_UNLOCK(self);
  return result;
}

static void post_result(GstClAnalyser *self, const GstStructure *result, GstBuffer *buffer) {
  const GstSegment *segment = &GST_BASE_TRANSFORM(self)->segment;
  const GstClockTime time = GST_BUFFER_PTS(buffer);
  const gboolean timed = segment->format == GST_FORMAT_TIME;
  GstStructure *fields = gst_structure_copy(result);
  gst_structure_set(
      fields, "timestamp", G_TYPE_UINT64, time, "stream-time", G_TYPE_UINT64,
      timed ? gst_segment_to_stream_time(segment, GST_FORMAT_TIME, time) : GST_CLOCK_TIME_NONE,
      "running-time", G_TYPE_UINT64,
      timed ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, time) : GST_CLOCK_TIME_NONE,
      "duration", G_TYPE_UINT64, GST_BUFFER_DURATION(buffer), NULL);
  gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), fields));
}

static void conclude(GstClAnalyser *self, GstStructure *result, GstBuffer *buffer,
                     gboolean amended) {
  const gboolean warned = amended && GST_CL_VALUE_OF(result, "why");
  g_autoptr(GError) refusal = NULL;
  if (!gst_cl_transform_check_ranges(&self->parent, &refusal))
    gst_cl_mark_blind(result, "%s", refusal->message);
  if (self->rules)
    gst_cl_rules_apply(self->rules, result);
  else if (self->rules_error)
    gst_cl_mark_unjudged(result, self->rules_error->message);

  if (amended || (GST_CL_VALUE_OF(result, "broken") && gst_cl_result_get_n_detections(result) > 0))
    gst_cl_buffer_refresh_carriers(buffer, result);

  const GValue *why = warned ? NULL : GST_CL_VALUE_OF(result, "why");
  if (why && !self->blind)
    GST_ELEMENT_WARNING(
        self, STREAM, FAILED,
        ("Frames cannot be judged, and none will pass: %s", g_value_get_string(why)), (NULL));
  self->blind = why != NULL;
  g_atomic_int_set(&self->has_judged, TRUE);
  if (self->post_messages)
    post_result(self, result, buffer);
}

void gst_cl_analyser_deliver(gpointer element, GstClResult *result, GstBuffer *buffer) {
  GstClAnalyser *self = element;
  result->number = ++self->delivered;
  if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED))
    gst_cl_result_blind(result, "The camera or the decoder has marked the frame as corrupt.");
  gst_cl_seams_sort_out(&self->seams, result, buffer);
  conclude(self, gst_cl_result_attach(result, buffer), buffer, FALSE);
}

void gst_cl_analyser_deliver_amended(gpointer self, GstBuffer *buffer) {
  GstStructure *result = gst_cl_buffer_edit_last_result(buffer);
  if (result)
    conclude(self, result, buffer, TRUE);
}

/* The class */

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *query) {
  return gst_cl_seams_answer(&((GstClAnalyser *)base)->seams, query) ||
         GST_BASE_TRANSFORM_CLASS(gst_cl_analyser_parent_class)->query(base, direction, query);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  GstClAnalyser *self = (GstClAnalyser *)element;
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
    self->delivered = 0;
    gst_cl_seams_clear(&self->seams);
    self->blind = FALSE;
    g_atomic_int_set(&self->has_judged, FALSE);
  }
  return GST_ELEMENT_CLASS(gst_cl_analyser_parent_class)->change_state(element, transition);
}

static void finalize(GObject *object) {
  clear_rules((GstClAnalyser *)object);
  gst_cl_seams_clear(&((GstClAnalyser *)object)->seams);
  G_OBJECT_CLASS(gst_cl_analyser_parent_class)->finalize(object);
}

void gst_cl_analyser_class_set_kind_without_rules(gpointer klass, const gchar *kind) {
  ((GstClAnalyserClass *)klass)->kind = kind;
  gst_cl_install(klass, GstClAnalyser, post_messages,
                 g_param_spec_boolean("post-messages", "Post messages",
                                      "Post each result as a \"clinspect-result\" element message",
                                      FALSE, GST_CL_LIVE));
}

void gst_cl_analyser_class_set_kind(gpointer klass, const gchar *kind) {
  gst_cl_install(klass, GstClAnalyser, expect,
                 gst_cl_param_spec(GST_CL_HOLDS_RULES, "expect", "Expect",
                                   "Rules that the result must keep, or the frame fails, such as "
                                   "\"count=4,area=100..400\"",
                                   GST_CL_CONFIGURED));
  gst_cl_analyser_class_set_kind_without_rules(klass, kind);
}

static const gchar *join(const gchar *names, const gchar *more) {
  g_autofree gchar *all = g_strjoin(" ", names, more, NULL);
  return g_intern_string(all);
}

void gst_cl_analyser_class_add_fields(gpointer klass, const gchar *fields,
                                      const gchar *detection_fields) {
  GstClSubject *subject = &((GstClAnalyserClass *)klass)->subject;
  subject->fields = join(subject->fields, fields);
  subject->detection_fields = join(subject->detection_fields, detection_fields);
}

void gst_cl_analyser_class_want_detections(gpointer klass, const gchar *expect) {
  ((GstClAnalyserClass *)klass)->subject.wanted = TRUE;
  G_PARAM_SPEC_STRING(g_object_class_find_property(klass, "expect"))->default_value =
      g_strdup(expect);
}

static void gst_cl_analyser_init(GstClAnalyser *self) {
}

static void gst_cl_analyser_class_init(GstClAnalyserClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  GST_BASE_TRANSFORM_CLASS(klass)->query = query;
  klass->parent.setting_applied = setting_applied;
  klass->parent.check = check;
  klass->subject = (GstClSubject){"count width height", "x y width height score confidence id"};
}
