/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/measure/median.h"

gdouble gst_cl_median(gdouble *values, guint count) {
  if (count > 64)
    qsort(values, count, sizeof *values, gst_cl_compare_doubles);
  /* A few are sorted several times faster by insertion. */
  for (guint i = 1; i < count; i++) {
    const gdouble value = values[i];
    guint at = i;
    for (; at > 0 && values[at - 1] > value; at--)
      values[at] = values[at - 1];
    values[at] = value;
  }
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
