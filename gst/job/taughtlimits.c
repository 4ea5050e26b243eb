/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/taughtlimits.h"

#include <math.h>
#include <stdlib.h>

/* What a good frame keeps of the least light, contrast and sharpness that were taught. Video's
 * range of 16 to 235 alone takes them down to 0.86. */
#define KEPT 0.8
#define MORE_CLIPPED 0.15
/* Video's black, which pictures of the same scene do not have. */
#define BLACK_LEVEL 16
#define MIN_BANDWIDTH 0.02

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

/* Silverman's rule, for the logarithms of the scores. */
static gdouble find_bandwidth(const GArray *scores) {
  const guint count = scores->len;
  g_autofree gdouble *logs = g_new(gdouble, count);
  for (guint i = 0; i < count; i++)
    logs[i] = log(MAX(1, g_array_index(scores, gdouble, i)));
  qsort(logs, count, sizeof *logs, compare);
  const gdouble deviation = (logs[3 * count / 4] - logs[count / 4]) / 1.34;
  return MAX(MIN_BANDWIDTH, 0.9 * deviation * pow(count, -0.2));
}

/* The share of scores beyond `limit`, upwards if `side` is 1 and downwards if it is -1. Each is
 * blurred, since the next parts will be like these, but not the same. */
static gdouble share_beyond(const GArray *scores, gdouble bandwidth, gdouble limit, gint side) {
  gdouble sum = 0;
  for (guint i = 0; i < scores->len; i++)
    sum +=
        erfc(side * log(limit / MAX(1, g_array_index(scores, gdouble, i))) / bandwidth / G_SQRT2);
  return sum / 2 / scores->len;
}

gint gst_cl_threshold_between(const GArray *good_scores, const GArray *bad_scores, gint most) {
  const gdouble width = find_bandwidth(good_scores);
  gint best = most;
  gdouble fewest = INFINITY;
  for (gint limit = most; limit > 0; limit--) {
    const gdouble rejects = share_beyond(good_scores, width, limit, 1);
    const gdouble mistakes = rejects + share_beyond(bad_scores, width, limit, -1);
    /* Going lower for next to nothing would only reject good parts. */
    if ((limit == most || rejects < 0.25) && mistakes < fewest - 1e-3) {
      fewest = mistakes;
      best = limit;
    }
  }
  return best;
}

/* Wilson's score interval, one-sided, with a continuity correction. */
gdouble gst_cl_share_bound(guint rejected, guint count) {
  const gdouble z = 1.2816, n = MAX(count, 1), share = MIN(rejected + 0.5, n) / n;
  return (share + z * z / (2 * n) + z * sqrt(share * (1 - share) / n + z * z / (4 * n * n))) /
         (1 + z * z / n);
}
