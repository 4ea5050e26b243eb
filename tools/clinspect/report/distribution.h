/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The statistics of one measurement. Its values are given twice: first for the mean and the
 * spread, and then for the histogram, whose bins are chosen from those. */
#pragma once

#include <glib.h>

#define MAX_BINS 64

typedef struct {
  gdouble low, high; /* infinite where there is none */
  guint64 count, below, above;
  guint64 missing; /* results that lacked it */
  gdouble mean, squares, min, max;
  gboolean has_fractions;

  gdouble start, step; /* The first and the last bin also hold all values beyond them. */
  guint n_bins;
  guint64 bins[MAX_BINS], bins_outside[MAX_BINS]; /* all values, and those outside the limits */
} Distribution;

void distribution_add(Distribution *distribution, gdouble value);
void distribution_choose_bins(Distribution *distribution);
void distribution_add_to_bin(Distribution *distribution, gdouble value);

/* The sample's standard deviation. NaN for a single value. */
gdouble distribution_get_deviation(const Distribution *distribution);

/* NaN without a limit, a tolerance or a spread. */
gdouble distribution_get_cpk(const Distribution *distribution);

/* The least of 1, 2 or 5 times a power of ten that is at least `step`. */
gdouble round_step(gdouble step);
