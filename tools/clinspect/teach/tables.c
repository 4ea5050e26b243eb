/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/tables.h"

#include <math.h>

void tables_add(GString *page, const gchar *format, ...) {
  va_list values;
  va_start(values, format);
  g_autofree gchar *text = g_markup_vprintf_escaped(format, values);
  va_end(values);
  g_string_append(page, text);
}

static const GstClOutcome *outcome_at(const GstClEvaluation *evaluation, guint index) {
  return &g_array_index(evaluation->outcomes, GstClOutcome, index);
}

static guint count_judged(const GstClEvaluation *evaluation, gboolean bad) {
  return gst_cl_evaluation_count(evaluation, bad, GST_CL_VERDICT_PASS) +
         gst_cl_evaluation_count(evaluation, bad, GST_CL_VERDICT_FAIL);
}

gchar *tables_summarise(const GstClEvaluation *evaluation) {
  GString *text = g_string_new(NULL);
  guint classified = 0, right = 0;
  for (guint i = 0; i < evaluation->outcomes->len; i++) {
    const GstClOutcome *outcome = outcome_at(evaluation, i);
    classified += outcome->truth.class_name != NULL;
    right += outcome->truth.class_name && outcome->class_name == outcome->truth.class_name;
  }
  for (gint bad = 0; bad < 2 && classified < MAX(evaluation->outcomes->len, 1); bad++) {
    const guint count = count_judged(evaluation, bad);
    const guint wrong =
        gst_cl_evaluation_count(evaluation, bad, bad ? GST_CL_VERDICT_PASS : GST_CL_VERDICT_FAIL);
    const gchar *mistake = bad ? "Misses" : "False rejects", *kind = bad ? "bad" : "good";
    if (count == 0)
      g_string_append_printf(text, "%s: not measured, without %s parts\n", mistake, kind);
    else
      g_string_append_printf(text, "%s: %u of %u %s parts (%.1f%%)\n", mistake, wrong, count, kind,
                             100.0 * wrong / count);
  }
  const guint good = gst_cl_evaluation_count(evaluation, FALSE, GST_CL_VERDICT_UNKNOWN);
  const guint bad = gst_cl_evaluation_count(evaluation, TRUE, GST_CL_VERDICT_UNKNOWN);
  if (good + bad > 0)
    g_string_append_printf(text, "Without a verdict: %u good and %u bad parts\n", good, bad);
  if (classified > 0)
    g_string_append_printf(text, "Right class: %u of %u parts (%.1f%%)\n", right, classified,
                           100.0 * right / classified);
  return g_strchomp(g_string_free(text, FALSE));
}

/* Confusions. Names are interned. */

static const gchar *row_of(const GstClOutcome *outcome) {
  return outcome->truth.class_name ? outcome->truth.class_name
                                   : g_intern_string(outcome->truth.is_bad ? "bad" : "good");
}

static const gchar *column_of(const GstClOutcome *outcome) {
  return outcome->truth.class_name && outcome->class_name
             ? outcome->class_name
             : g_intern_string(gst_cl_verdict_get_name(outcome->verdict));
}

static void add_once(GPtrArray *names, const gchar *name) {
  if (!g_ptr_array_find(names, name, NULL))
    g_ptr_array_add(names, (gpointer)name);
}

static void add_matrix(GString *page, const GstClEvaluation *evaluation, gboolean of_classes) {
  g_autoptr(GPtrArray) chosen = g_ptr_array_new(), rows = g_ptr_array_new();
  for (guint i = 0; i < evaluation->outcomes->len; i++)
    if ((outcome_at(evaluation, i)->truth.class_name != NULL) == of_classes) {
      g_ptr_array_add(chosen, (gpointer)outcome_at(evaluation, i));
      add_once(rows, row_of(outcome_at(evaluation, i)));
    }
  if (chosen->len == 0)
    return;
  g_autoptr(GPtrArray) columns =
      of_classes ? g_ptr_array_copy(rows, NULL, NULL) : g_ptr_array_new();
  for (guint i = 0; i < chosen->len; i++)
    add_once(columns, column_of(chosen->pdata[i]));

  tables_add(page, "<h2>%s</h2><table><tr><th>is &#8595; / got &#8594;",
             of_classes ? "Classes" : "Verdicts");
  for (guint x = 0; x < columns->len; x++)
    tables_add(page, "<th>%s", (gchar *)columns->pdata[x]);
  for (guint y = 0; y < rows->len; y++) {
    tables_add(page, "\n<tr><th>%s", (gchar *)rows->pdata[y]);
    for (guint x = 0; x < columns->len; x++) {
      guint count = 0, wrong = 0;
      for (guint i = 0; i < chosen->len; i++)
        if (row_of(chosen->pdata[i]) == rows->pdata[y] &&
            column_of(chosen->pdata[i]) == columns->pdata[x]) {
          count++;
          wrong += gst_cl_outcome_is_wrong(chosen->pdata[i]);
        }
      tables_add(page, "<td class='%s'>%u", wrong ? "wrong" : "", count);
    }
  }
  tables_add(page, "</table>\n");
}

void tables_add_confusions(GString *page, const GstClEvaluation *evaluation) {
  add_matrix(page, evaluation, FALSE);
  add_matrix(page, evaluation, TRUE);
}

/* The trade */

static guint count_mistakes(const GstClEvaluation *evaluation, gboolean bad, gint limit) {
  guint count = 0;
  for (guint i = 0; i < evaluation->outcomes->len; i++) {
    const GstClOutcome *part = outcome_at(evaluation, i);
    const gboolean failed = part->verdict == GST_CL_VERDICT_FAIL;
    const gboolean above = part->has_score && part->score > limit;
    /* A lower limit passes nothing more, and a higher one fails nothing more. */
    const gboolean fails = limit < evaluation->limit   ? failed || above
                           : limit > evaluation->limit ? failed && (above || part->fails_elsewhere)
                                                       : failed;
    count += !part->truth.class_name && part->verdict != GST_CL_VERDICT_UNKNOWN &&
             part->truth.is_bad == bad && fails != bad;
  }
  return count;
}

void tables_add_trade(GString *page, const GstClEvaluation *evaluation) {
  static const gdouble shares[] = {0.5, 0.7, 0.8, 0.9, 0.95, 1, 1.05, 1.1, 1.25, 1.5, 2};
  /* Other detectors score only what is above their limit. */
  const gboolean scores_all =
      g_str_equal(GST_OBJECT_NAME(gst_element_get_factory(evaluation->scorer)), "clnovelty");
  if (count_judged(evaluation, FALSE) + count_judged(evaluation, TRUE) == 0)
    return;
  tables_add(page, "<h2>False rejects against misses</h2><table><tr><th>Limit<th>False rejects"
                   "<th>Misses");
  gint last = -1;
  for (guint i = 0; i < G_N_ELEMENTS(shares); i++) {
    const gint limit = (gint)lround(shares[i] * evaluation->limit);
    if (limit == last || (!scores_all && limit < evaluation->limit))
      continue;
    tables_add(page, "\n<tr class='%s'><th>%d%s", limit == evaluation->limit ? "now" : "",
               last = limit, limit == evaluation->limit ? " (now)" : "");
    for (gint bad = 0; bad < 2; bad++)
      tables_add(page, "<td>%u of %u", count_mistakes(evaluation, bad, limit),
                 count_judged(evaluation, bad));
  }
  tables_add(page, "</table>\n");
}
