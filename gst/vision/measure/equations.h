/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Linear least squares in a few unknowns, by the normal equations. */
#pragma once

#include <glib.h>

#define GST_CL_MAX_UNKNOWNS 7

/* Start with only `unknowns` set. */
typedef struct {
  guint unknowns;
  gdouble products[GST_CL_MAX_UNKNOWNS][GST_CL_MAX_UNKNOWNS]; /* from the diagonal on */
  gdouble sums[GST_CL_MAX_UNKNOWNS];
} GstClEquations;

/* Asks that the unknowns, weighted by `row`, add up to `value`. */
static inline void gst_cl_equations_add(GstClEquations *self, const gdouble *row, gdouble value) {
  const guint unknowns = MIN(self->unknowns, GST_CL_MAX_UNKNOWNS);
#pragma GCC unroll 7
  for (guint i = 0; i < unknowns; i++) {
#pragma GCC unroll 7
    for (guint j = i; j < unknowns; j++)
      self->products[i][j] += row[i] * row[j];
    self->sums[i] += row[i] * value;
  }
}

/* Uses the equations up. FALSE if they do not decide every unknown. */
static inline gboolean gst_cl_equations_solve(GstClEquations *self, gdouble *solution) {
  for (guint i = 0; i < self->unknowns; i++) {
    if (!(self->products[i][i] > 1e-9))
      return FALSE;
    for (guint j = i + 1; j < self->unknowns; j++) {
      const gdouble factor = self->products[i][j] / self->products[i][i];
      for (guint k = j; k < self->unknowns; k++)
        self->products[j][k] -= factor * self->products[i][k];
      self->sums[j] -= factor * self->sums[i];
    }
  }
  for (guint i = self->unknowns; i-- > 0;) {
    solution[i] = self->sums[i];
    for (guint j = i + 1; j < self->unknowns; j++)
      solution[i] -= self->products[i][j] * solution[j];
    solution[i] /= self->products[i][i];
  }
  return TRUE;
}
