/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/reader.h"

#include "files/wholefile.h"
#include "vision/regions/area.h"

#define MOST_QUOTED 60

G_DEFINE_ABSTRACT_TYPE(GstClReader, gst_cl_reader, GST_TYPE_CL_FILTER)

static void clear_regex(GstClReader *self) {
  g_clear_pointer(&self->regex, g_regex_unref);
  g_clear_error(&self->regex_error);
}

/* The lot may come later, so a missing one does not keep the element from starting. */
static gboolean check(GstClTransform *base, GError **error) {
  const GstClReader *self = (GstClReader *)base;
  g_autoptr(GRegex) regex = NULL;
  return GST_CL_TRANSFORM_CLASS(gst_cl_reader_parent_class)->check(base, error) &&
         gst_cl_area_check(self->roi, NULL, error) &&
         (!self->history_path || gst_cl_check_writable("History", self->history_path, error)) &&
         (!self->match || (regex = gst_cl_match_new(self->match, "1", error)));
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClReader *self = (GstClReader *)filter;
  clear_regex(self);
  const gboolean has_lot = self->lot && self->lot[strspn(self->lot, " \t\r\n")];
  if (self->match)
    self->regex = gst_cl_match_new(self->match, has_lot ? self->lot : NULL, &self->regex_error);
  return gst_cl_parse_roi(self->roi, &filter->format, &self->area, error);
}

/* The history is opened only here, after the element has had the chance to take one over. */
void gst_cl_reader_begin(GstClReader *self, GstClResult *result) {
  g_autoptr(GError) error = NULL;
  if (self->history && self->history_path &&
      g_strcmp0(gst_cl_history_get_path(self->history), self->history_path) != 0)
    g_clear_pointer(&self->history, gst_cl_history_free);
  if (self->unique && !self->history)
    self->history = gst_cl_history_new(self->history_path, &error);
  if (error || self->regex_error)
    gst_cl_result_blind(result, "%s", (error ? error : self->regex_error)->message);
}

static void break_both(GstClResult *result, GstStructure *detection, const gchar *rule) {
  gst_cl_result_break(result, "%s", rule);
  if (detection)
    gst_cl_mark_broken(detection, "%s", rule);
}

void gst_cl_reader_judge(GstClReader *self, GstClResult *result, GstStructure *detection,
                         const gchar *text, const gchar *serial) {
  g_autofree gchar *shown = gst_cl_text_for_display(text, MOST_QUOTED);
  if (self->regex && !g_regex_match(self->regex, text, 0, NULL)) {
    g_autoptr(GString) rule = g_string_new(self->match);
    g_string_replace(rule, "${lot}", self->lot ? self->lot : "", 0);
    g_autofree gchar *start = g_strdup_printf("read \"%s\", expected ", shown);
    break_both(result, detection, g_string_prepend(rule, start)->str);
  }
  if (self->unique && self->history && !self->regex_error && serial &&
      !gst_cl_history_add(self->history, serial)) {
    g_autofree gchar *rule = g_strdup_printf("\"%s\" has been read before", shown);
    break_both(result, detection, rule);
  }
}

static void finalize(GObject *object) {
  clear_regex((GstClReader *)object);
  g_clear_pointer(&((GstClReader *)object)->history, gst_cl_history_free);
  G_OBJECT_CLASS(gst_cl_reader_parent_class)->finalize(object);
}

/* The old element must not be judging a frame. */
static void take_over(GstClReader *self, GstClReader *old) {
  g_clear_pointer(&self->history, gst_cl_history_free);
  self->history = old ? g_steal_pointer(&old->history) : NULL;
}

static void gst_cl_reader_init(GstClReader *self) {
}

static void gst_cl_reader_class_init(GstClReaderClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  klass->parent.configure = configure;

  /* Goes on with the texts that another reader has seen, which this one replaces, or with
   * none if that is NULL. */
  g_signal_new_class_handler("take-over-texts", G_TYPE_FROM_CLASS(klass),
                             G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK(take_over), NULL, NULL,
                             NULL, G_TYPE_NONE, 1, G_TYPE_FROM_CLASS(klass));

  gst_cl_install(klass, GstClReader, roi,
                 gst_cl_param_spec(GST_CL_HOLDS_RECTANGLE, "roi", "Region of interest",
                                   "x,y,w,h: read only in this rectangle", GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClReader, match,
                 gst_cl_param_spec(GST_CL_HOLDS_TEXT, "match", "Match",
                                   "A regular expression that the whole text must match, in which "
                                   "${lot} is the lot",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClReader, lot,
                 gst_cl_param_spec(GST_CL_HOLDS_TEXT, "lot", "Lot",
                                   "What ${lot} stands for in match, taken literally",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClReader, unique,
                 g_param_spec_boolean("unique", "Unique", "Fail a text that has been read before",
                                      FALSE, GST_CL_LIVE));
  gst_cl_install(
      klass, GstClReader, history_path,
      gst_cl_param_spec(GST_CL_HOLDS_OUTPUT_FILE, "history", "History",
                        "A file in which \"unique\" keeps what it has read, across restarts",
                        GST_CL_CONFIGURED));
}
