/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/measure/profile.h"

gdouble gst_cl_step_table[9 * GST_CL_STEP_ENTRIES + 2][2];

void gst_cl_step_table_fill(void) {
  static gsize filled;
  if (!g_once_init_enter(&filled))
    return;
  for (gsize i = 0; i < G_N_ELEMENTS(gst_cl_step_table); i++) {
    const gdouble z = (gdouble)i / GST_CL_STEP_ENTRIES - GST_CL_STEP_REACH;
    gst_cl_step_table[i][0] = erfc(-z / G_SQRT2) / 2;
    gst_cl_step_table[i][1] = exp(-z * z / 2) / sqrt(2 * G_PI);
  }
  g_once_init_leave(&filled, 1);
}
