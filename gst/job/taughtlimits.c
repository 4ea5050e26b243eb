/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/taughtlimits.h"

#include <math.h>
#include <stdlib.h>

#include "results/fields.h"

/* What a good frame keeps of the least light, contrast and sharpness that were taught. Video's
 * range of 16 to 235 alone takes them down to 0.86. */
#define KEPT 0.8
#define MORE_CLIPPED 0.15
/* Video's black, which pictures of the same scene do not have. */
#define BLACK_LEVEL 16
/* Beyond a picture that a limit is widened for. */
#define ROOM 0.05
/* A picture that is this many times beyond a limit shows a fault of the lamp or the lens, or is a
 * mask. */
#define MOST_WIDENING 3

typedef struct {
  gdouble least, median, most;
} Range;

static gint compare(gconstpointer a, gconstpointer b) {
  return (*(const gdouble *)a > *(const gdouble *)b) - (*(const gdouble *)a < *(const gdouble *)b);
}

/* One picture alone widens it by no more than the margin that all get. */
static Range range_of(const GArray *lights, gsize offset) {
  const guint count = lights->len, second = MIN(1, count - 1);
  g_autofree gdouble *values = g_new(gdouble, count);
  for (guint i = 0; i < count; i++)
    values[i] = G_STRUCT_MEMBER(gdouble, &g_array_index(lights, GstClLight, i), offset);
  qsort(values, count, sizeof *values, compare);
  return (Range){MAX(values[0], KEPT * values[second]), values[count / 2],
                 MIN(values[count - 1], values[count - 1 - second] / KEPT)};
}

/* Above 0 even where the pictures vary so much that a blank one does not stand out. */
static gdouble lower_limit(Range range) {
  return KEPT * MAX(range.least, range.median / 4);
}

static void add_rule(GString *rules, const gchar *field, const gchar *format, gdouble low,
                     gdouble high) {
  gchar lowest[G_ASCII_DTOSTR_BUF_SIZE] = "", highest[G_ASCII_DTOSTR_BUF_SIZE] = "";
  if (isfinite(low))
    g_ascii_formatd(lowest, sizeof lowest, format, low);
  if (isfinite(high))
    g_ascii_formatd(highest, sizeof highest, format, high);
  g_string_append_printf(rules, "%s%s=%s..%s", rules->len ? " " : "", field, lowest, highest);
}

gchar *gst_cl_light_rules(const GArray *lights) {
  const Range mean = range_of(lights, offsetof(GstClLight, mean));
  const Range contrast = range_of(lights, offsetof(GstClLight, stddev));
  const Range sharpness = range_of(lights, offsetof(GstClLight, sharpness));
  const Range clipped = range_of(lights, offsetof(GstClLight, clipped));
  if (!(sharpness.median >= 0.01))
    return NULL;
  GString *rules = g_string_new(NULL);
  add_rule(rules, "mean", "%.1f", lower_limit(mean),
           MAX(mean.most / KEPT, mean.most + BLACK_LEVEL));
  add_rule(rules, "stddev", "%.3f", lower_limit(contrast), INFINITY);
  add_rule(rules, "sharpness", "%.3f", lower_limit(sharpness), INFINITY);
  add_rule(rules, "clipped", "%.2f", -INFINITY, MIN(1, clipped.most + MORE_CLIPPED));
  return g_string_free(rules, FALSE);
}

#define NUMBER "(-?\\d+(?:\\.\\d+)?)?"

typedef struct {
  const GstStructure *result;
  gchar **too_far;
} Widening;

static gboolean widen_rule(const GMatchInfo *match, GString *rules, gpointer data) {
  const Widening *widening = data;
  g_auto(GStrv) parts = g_match_info_fetch_all(match);
  const gdouble value = gst_cl_number(gst_structure_get_value(widening->result, parts[1]));
  const gchar *low = parts[2] ? parts[2] : "", *high = parts[2] && parts[3] ? parts[3] : "";
  const gboolean is_too_far = (*low && value * MOST_WIDENING < g_ascii_strtod(low, NULL)) ||
                              (*high && value > g_ascii_strtod(high, NULL) * MOST_WIDENING);
  if (is_too_far && !*widening->too_far)
    *widening->too_far = g_strdup(parts[0]);
  gchar wider[G_ASCII_DTOSTR_BUF_SIZE];
  if (*low && value < g_ascii_strtod(low, NULL))
    low = g_ascii_formatd(wider, sizeof wider, "%.3f", floor(1e3 * value * (1 - ROOM)) / 1e3);
  else if (*high && value > g_ascii_strtod(high, NULL))
    high = g_ascii_formatd(wider, sizeof wider, "%.3f", ceil(1e3 * value * (1 + ROOM)) / 1e3);
  if (low == wider || high == wider)
    g_string_append_printf(rules, "%s=%s..%s", parts[1], low, high);
  else
    g_string_append(rules, parts[0]);
  return FALSE;
}

gchar *gst_cl_light_rules_widen(const gchar *rules, const GstStructure *result, gchar **too_far) {
  g_autoptr(GRegex) rule = g_regex_new(
      "(mean|stddev|sharpness|clipped) *= *" NUMBER " *\\.\\.(?: *(?=[-\\d]))?" NUMBER, 0, 0, NULL);
  return g_regex_replace_eval(rule, rules, -1, 0, 0, widen_rule, &(Widening){result, too_far},
                              NULL);
}

/* Wilson's score interval, one-sided, with a continuity correction. */
gdouble gst_cl_share_bound(guint rejected, guint count) {
  const gdouble z = 1.2816, n = MAX(count, 1), share = MIN(rejected + 0.5, n) / n;
  return (share + z * z / (2 * n) + z * sqrt(share * (1 - share) / n + z * z / (4 * n * n))) /
         (1 + z * z / n);
}
