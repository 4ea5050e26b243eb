/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/regions/moments.h"

#include <math.h>

static gint64 sum_at(const guint32 *record, gint sum) {
  return (gint64)((guint64)record[sum + 1] << 32 | record[sum]);
}

gdouble gst_cl_region_mean(const guint32 *record, gint sum) {
  return (gdouble)sum_at(record, sum) / record[REGION_AREA];
}

/* Taking the means' whole parts out in integers leaves no large numbers to cancel. */
static gdouble covariance(const guint32 *record, gint first, gint second, gint product) {
  const gint64 area = record[REGION_AREA];
  const gint64 a = sum_at(record, first);
  const gint64 b = sum_at(record, second);
  const gint64 rest = sum_at(record, product) - a / area * b - b / area * (a % area);
  return ((gdouble)rest - (gdouble)(a % area * (b % area)) / (gdouble)area) / (gdouble)area;
}

/* A bar of length L has the variance L^2 / 12, of which its pixels' own width makes up 1 / 12. */
GstClRegionAxes gst_cl_region_axes(const guint32 *record) {
  const gdouble xx = covariance(record, REGION_SUM_X, REGION_SUM_X, REGION_SUM_XX);
  const gdouble xy = covariance(record, REGION_SUM_X, REGION_SUM_Y, REGION_SUM_XY);
  const gdouble yy = covariance(record, REGION_SUM_Y, REGION_SUM_Y, REGION_SUM_YY);
  const gdouble spread = hypot(xx - yy, 2 * xy);
  const gdouble angle = atan2(xy == 0 ? 0 : -2 * xy, xx - yy) * 90 / G_PI;
  return (GstClRegionAxes){angle > -90 ? MIN(angle, 90) : 90, sqrt(6 * (xx + yy + spread) + 1),
                           sqrt(6 * MAX(xx + yy - spread, 0) + 1)};
}
