/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/page.h"

#include <math.h>
#include <stdio.h>

#include "cli.h"
#include "teach/maps.h"
#include "teach/tables.h"

#define BINS 48
#define MAX_WRONG 24
#define MAX_CLOSEST 6
#define HEAD                                                                                       \
  "<!DOCTYPE html>\n<html lang='en'><meta charset='utf-8'><meta name='viewport' "                  \
  "content='width=device-width'>"

/* The histogram's plot, in SVG units. Good parts stand on its axis, and bad ones hang from it. */
enum { LEFT = 90, WIDTH = 768, AXIS = 130, TALLEST = 100, SCALE_Y = 255 };

static const gchar style[] =
    "body{font:16px/1.4 system-ui,sans-serif;margin:2em auto;padding:0 1em;max-width:1200px;"
    "color:#1c2430}h2{margin-top:1.6em}svg{width:100%;max-width:900px;font-size:14px}"
    ".figure{font-size:1.3em;margin:.2em 0}.good{fill:#2a78b8}.bad{fill:#d9541e}"
    ".cards{display:grid;gap:1em;grid-template-columns:repeat(auto-fill,minmax(min(360px,100%),1fr)"
    ")}"
    "figure{margin:0;padding:.6em;background:#f1f3f6;overflow-wrap:anywhere}"
    "table{border-collapse:collapse}td,th{border:1px solid #ccd;padding:.25em "
    ".7em;text-align:right}"
    ".wrong{background:#fbe0d5;font-weight:bold}.now{background:#e3eefa;font-weight:bold}"
    "img{max-width:49%;margin-right:1%}small{display:block;color:#555}";

/* The limit falls between two bars, and a few wild scores do not squeeze the rest. */
static void choose_bins(const GstClEvaluation *evaluation, gdouble *start, gdouble *step) {
  gdouble least = evaluation->limit;
  gdouble most = evaluation->limit;
  for (guint i = 0; i < evaluation->outcomes->len; i++) {
    const GstClOutcome *outcome = &g_array_index(evaluation->outcomes, GstClOutcome, i);
    least = outcome->has_score ? MIN(least, outcome->score) : least;
    most = outcome->has_score ? MAX(most, outcome->score) : most;
  }
  most = evaluation->limit > 0 ? MIN(most, 4.0 * evaluation->limit) : most;
  *step = MAX(1, ceil((most - least) / (BINS - 2)));
  *start = evaluation->limit - *step * (floor((evaluation->limit - least) / *step) + 1);
}

static void add_histogram(GString *page, const GstClEvaluation *evaluation) {
  gdouble start;
  gdouble step;
  choose_bins(evaluation, &start, &step);
  guint counts[2][BINS] = {{0}};
  guint fullest = 1;
  for (guint i = 0; i < evaluation->outcomes->len; i++) {
    const GstClOutcome *outcome = &g_array_index(evaluation->outcomes, GstClOutcome, i);
    const gint bin = (gint)CLAMP(ceil((outcome->score - start) / step) - 1, 0, BINS - 1);
    counts[outcome->truth.is_bad][bin] += outcome->has_score && !outcome->truth.class_name;
    fullest = MAX(fullest, counts[outcome->truth.is_bad][bin]);
  }

  tables_add(page,
             "<h2>Scores of [%s]</h2><svg viewBox='0 0 900 265' role='img' "
             "aria-label='Histogram of scores'><text class='good' y='%d'>Good parts</text>"
             "<text class='bad' y='%d'>Bad parts</text>",
             GST_OBJECT_NAME(evaluation->scorer), AXIS - 10, AXIS + 20);
  const gint bar = WIDTH / BINS;
  for (gint bin = 0; bin < BINS; bin++) {
    for (gint bad = 0; bad < 2; bad++) {
      const gdouble height = (gdouble)TALLEST * counts[bad][bin] / fullest;
      if (height > 0)
        tables_add(
            page,
            "<rect class='%s' x='%d' y='%.1f' width='%d' height='%.1f'><title>%u</title></rect>",
            bad ? "bad" : "good", LEFT + bin * bar + 1, bad ? AXIS : AXIS - height, bar - 2, height,
            counts[bad][bin]);
    }
    if (bin % 6 == 0 && start + bin * step >= 0)
      tables_add(page, "<text x='%d' y='%d' text-anchor='middle'>%g</text>", LEFT + bin * bar,
                 SCALE_Y, start + bin * step);
  }
  const gdouble x = LEFT + (evaluation->limit - start) / step * bar;
  tables_add(
      page,
      "<path d='M%d %dh%d' stroke='#888'/><path d='M%.1f 20V238' stroke='#000' "
      "stroke-dasharray='5 3'/><text x='%.1f' y='14' text-anchor='middle'>limit %d</text></svg>"
      "<small>The tallest bar is %u parts, and the last has all scores beyond it. A part can also "
      "fail in another element.</small>",
      LEFT, AXIS, WIDTH, x, x, evaluation->limit, fullest);
}

static void add_card(GString *page, const GstClOutcome *outcome, Maps *maps) {
  g_autofree gchar *map = maps && outcome->has_score ? maps_draw(maps, outcome) : NULL;
  tables_add(page, "<figure>");
  if (outcome->thumbnail)
    tables_add(page, "<img src='%s' alt='The part'>", outcome->thumbnail);
  if (map)
    tables_add(page, "<img src='%s' alt='Its map'>", map);
  tables_add(page, "<figcaption><b>%s</b>", gst_cl_verdict_get_name(outcome->verdict));
  if (outcome->has_score)
    tables_add(page, ", score %.1f", outcome->score);
  tables_add(page, ": %s", outcome->name);
  if (outcome->truth.class_name)
    tables_add(page, ", taken for %s", outcome->class_name ? outcome->class_name : "a good part");
  tables_add(page, "<small>%s</small></figcaption></figure>\n",
             outcome->reasons ? outcome->reasons : "");
}

/* The good parts with the highest scores, and the bad ones with the lowest. */
static gint most_doubtful_first(gconstpointer first, gconstpointer second) {
  const GstClOutcome *a = *(GstClOutcome *const *)first;
  const GstClOutcome *b = *(GstClOutcome *const *)second;
  const gint order = (a->score > b->score) - (a->score < b->score);
  return a->truth.is_bad ? order : -order;
}

typedef enum { MISSED, REJECTED, UNJUDGED, MISTAKEN, CAUGHT, PASSED, N_SECTIONS } Section;

static Section section_of(const GstClOutcome *outcome) {
  const gboolean is_wrong = gst_cl_outcome_is_wrong(outcome);
  if (outcome->verdict == GST_CL_VERDICT_UNKNOWN)
    return UNJUDGED;
  if (outcome->truth.class_name)
    return is_wrong ? MISTAKEN : N_SECTIONS;
  if (is_wrong)
    return outcome->truth.is_bad ? MISSED : REJECTED;
  return !outcome->has_score ? N_SECTIONS : outcome->truth.is_bad ? CAUGHT : PASSED;
}

static void add_section(GString *page, const GstClEvaluation *evaluation, Maps *maps,
                        Section section) {
  static const gchar *const titles[] = {
      "Bad parts that passed",        "Good parts that were rejected",
      "Parts without a verdict",      "Parts that got the wrong class",
      "Bad parts closest to passing", "Good parts closest to failing"};
  const gchar *title = titles[section];
  const gboolean wrong = section < CAUGHT;
  g_autoptr(GPtrArray) chosen = g_ptr_array_new();
  for (guint i = 0; i < evaluation->outcomes->len; i++) {
    GstClOutcome *outcome = &g_array_index(evaluation->outcomes, GstClOutcome, i);
    if (section_of(outcome) == section)
      g_ptr_array_add(chosen, outcome);
  }
  if (chosen->len == 0)
    return;
  if (section != UNJUDGED)
    g_ptr_array_sort(chosen, most_doubtful_first);
  const guint shown = MIN(chosen->len, wrong ? MAX_WRONG : MAX_CLOSEST);
  tables_add(page, "<h2>%s</h2><div class='cards'>", title);
  for (guint i = 0; i < shown; i++) {
    add_card(page, chosen->pdata[i], maps);
    cli_progress(title, i + 1, shown);
  }
  tables_add(page, "</div>");
  for (guint i = shown; wrong && i < chosen->len; i++)
    tables_add(page, "<small>Also %s</small>", ((GstClOutcome *)chosen->pdata[i])->name);
}

GString *page_compose(const GstClEvaluation *evaluation, guint unreadable) {
  const gchar *name = gst_cl_job_get_name(evaluation->job);
  GString *page = g_string_new(HEAD);
  g_string_append_printf(page, "<style>%s</style>", style);
  tables_add(page, "<title>Check of %s</title><h1>Check of %s</h1>\n", name, name);
  g_autofree gchar *summary = tables_summarise(evaluation);
  g_auto(GStrv) lines = g_strsplit(summary, "\n", -1);
  for (gchar **line = lines; *line; line++)
    tables_add(page, "<p class='figure'>%s</p>\n", *line);
  if (unreadable > 0)
    tables_add(page, "<p class='figure'>Pictures that could not be read: %u</p>", unreadable);

  tables_add_confusions(page, evaluation);
  g_autoptr(Maps) maps = maps_new(evaluation);
  if (evaluation->scorer) {
    add_histogram(page, evaluation);
    tables_add_trade(page, evaluation);
    tables_add(
        page,
        "<p>Beside each part is its map: black through blue to white up to the threshold, and "
        "yellow to red above it.</p>");
  }
  for (Section section = 0; section < N_SECTIONS; section++)
    add_section(page, evaluation, maps, section);
  return g_string_append(page, "</html>\n");
}

gboolean page_may_replace(const gchar *path) {
  if (!g_file_test(path, G_FILE_TEST_EXISTS))
    return TRUE;
  FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rb") : NULL;
  if (!file)
    return FALSE;
  gchar start[4096] = "";
  const gboolean is_empty = fread(start, 1, sizeof start - 1, file) == 0 && feof(file);
  fclose(file);
  return is_empty || (g_str_has_prefix(start, HEAD "<style>") && strstr(start, "<title>Check of "));
}
