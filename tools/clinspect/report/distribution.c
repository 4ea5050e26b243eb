/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/distribution.h"

#include <math.h>

#define SHOWN_DEVIATIONS 6 /* so that a wild value does not squeeze the rest into one bin */
#define FURTHEST_LIMIT 10  /* in widths of the values' range. One further off is not shown */

/* Welford's method, which keeps its digits when the spread is small beside the mean. */
void distribution_add(Distribution *self, gdouble value) {
  const gdouble change = value - self->mean;
  self->count++;
  self->mean += change / (gdouble)self->count;
  self->squares += change * (value - self->mean);
  self->min = self->count == 1 ? value : MIN(self->min, value);
  self->max = self->count == 1 ? value : MAX(self->max, value);
  self->below += value < self->low;
  self->above += value > self->high;
  self->has_fractions |= value != floor(value);
}

gdouble distribution_get_deviation(const Distribution *self) {
  return self->count > 1 ? sqrt(self->squares / (gdouble)(self->count - 1)) : NAN;
}

gdouble distribution_get_cpk(const Distribution *self) {
  const gdouble cpk =
      MIN(self->high - self->mean, self->mean - self->low) / (3 * distribution_get_deviation(self));
  return isfinite(cpk) && self->low < self->high ? cpk : NAN;
}

gdouble round_step(gdouble step) {
  const gdouble power = pow(10, floor(log10(step)));
  return power * (step <= power ? 1 : step <= 2 * power ? 2 : step <= 5 * power ? 5 : 10);
}

void distribution_choose_bins(Distribution *self) {
  const gdouble reach = SHOWN_DEVIATIONS * distribution_get_deviation(self);
  gdouble from = fmax(self->min, self->mean - reach);
  gdouble to = fmin(self->max, self->mean + reach);
  const gdouble furthest = to > from ? FURTHEST_LIMIT * (to - from) : INFINITY;
  const gdouble limits[] = {self->low, self->high};
  for (guint i = 0; i < G_N_ELEMENTS(limits); i++) {
    if (fabs(limits[i] - self->mean) < furthest) {
      from = MIN(from, limits[i]);
      to = MAX(to, limits[i]);
    }
  }

  const gdouble least_step = self->has_fractions ? 1e-7 * MAX(fabs(from), fabs(to)) : 1;
  self->step = round_step(MAX(least_step, (to - from) / (MAX_BINS - 4)));
  self->start = (floor(from / self->step) - 1) * self->step - (self->has_fractions ? 0 : 0.5);
  self->n_bins = (guint)fmin(MAX_BINS, floor((to - self->start) / self->step) + 2);
}

void distribution_add_to_bin(Distribution *self, gdouble value) {
  /* A value on an edge belongs to the bin above it, however the division rounds. */
  const gdouble position = (value - self->start) / self->step + 1e-6;
  const guint bin = (guint)fmin(fmax(position, 0), self->n_bins - 1);
  self->bins[bin]++;
  self->bins_outside[bin] += value < self->low || value > self->high;
}
