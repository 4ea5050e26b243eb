/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/limits.h"

#include <math.h>
#include <stdlib.h>

/* What a good frame keeps of the least light, contrast and sharpness that were taught. Video's
 * range of 16 to 235 alone takes them down to 0.86. */
#define KEPT 0.8
#define MORE_CLIPPED 0.15
/* Video's black, which pictures of the same scene do not have. */
#define BLACK_LEVEL 16
#define MIN_BANDWIDTH 0.02
#define MAX_THRESHOLD 1000

typedef struct {
  gdouble least, median, most, deviation;
} Spread;

static gint compare(gconstpointer a, gconstpointer b) {
  return (*(const gdouble *)a > *(const gdouble *)b) - (*(const gdouble *)a < *(const gdouble *)b);
}

/* Sorts `values`. The least and the most leave out those that are far from the rest, or one black
 * frame among the good ones would let all black frames pass. */
static Spread find_spread(gdouble *values, guint count) {
  qsort(values, count, sizeof *values, compare);
  const gdouble median = values[count / 2];
  g_autofree gdouble *distances = g_new(gdouble, count);
  for (guint i = 0; i < count; i++)
    distances[i] = fabs(values[i] - median);
  qsort(distances, count, sizeof *distances, compare);

  Spread spread = {median, median, median, 1.48 * distances[count / 2]};
  for (guint i = 0; i < count; i++)
    if (fabs(values[i] - median) <= MAX(4 * spread.deviation, 0.1 * median)) {
      spread.least = MIN(spread.least, values[i]);
      spread.most = MAX(spread.most, values[i]);
    }
  return spread;
}

static Spread spread_of(const GArray *healths, gsize offset) {
  g_autofree gdouble *values = g_new(gdouble, healths->len);
  for (guint i = 0; i < healths->len; i++)
    values[i] = G_STRUCT_MEMBER(gdouble, &g_array_index(healths, Health, i), offset);
  return find_spread(values, healths->len);
}

/* Above 0 even where the pictures vary so much that a blank one does not stand out. */
static gdouble lower_limit(Spread spread) {
  return KEPT * MAX(spread.least, spread.median / 4);
}

gchar *limits_on_health(const GArray *healths) {
  const Spread mean = spread_of(healths, offsetof(Health, mean));
  const Spread contrast = spread_of(healths, offsetof(Health, stddev));
  const Spread sharpness = spread_of(healths, offsetof(Health, sharpness));
  const Spread clipped = spread_of(healths, offsetof(Health, clipped));
  if (sharpness.median < 0.01)
    return NULL;
  return g_strdup_printf("mean=%.1f..%.1f stddev=%.3f.. sharpness=%.3f.. clipped=..%.2f",
                         lower_limit(mean), MAX(mean.most / KEPT, mean.most + BLACK_LEVEL),
                         lower_limit(contrast), lower_limit(sharpness),
                         MIN(1, clipped.most + MORE_CLIPPED));
}

/* Silverman's rule, for the logarithms of the scores. */
static gdouble find_bandwidth(const GArray *scores) {
  g_autofree gdouble *logs = g_new(gdouble, scores->len);
  for (guint i = 0; i < scores->len; i++)
    logs[i] = log(MAX(1, g_array_index(scores, gdouble, i)));
  return MAX(MIN_BANDWIDTH,
             0.9 * find_spread(logs, scores->len).deviation * pow(scores->len, -0.2));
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

gint limit_between(const GArray *good_scores, const GArray *bad_scores) {
  const gdouble good_width = find_bandwidth(good_scores);
  const gdouble bad_width = MAX(good_width, find_bandwidth(bad_scores));
  gint best = 100;
  gdouble fewest = INFINITY;
  for (gint limit = 1; limit <= MAX_THRESHOLD; limit++) {
    const gdouble rejects = share_beyond(good_scores, good_width, limit, 1);
    const gdouble mistakes = rejects + share_beyond(bad_scores, bad_width, limit, -1);
    /* Going further for next to nothing would only hide faults that are fainter than these. */
    if (rejects < 0.25 && mistakes < fewest - 1e-4) {
      fewest = mistakes;
      best = limit;
    }
  }
  return best;
}
