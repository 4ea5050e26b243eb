/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/upstream.h"

#include "base/filter.h"

gboolean gst_cl_pad_has_computed_levels(GstPad *pad) {
  g_autoptr(GPtrArray) elements = gst_cl_pad_list_upstream(pad);
  for (guint i = 0; i < elements->len; i++) {
    const GstClFilter *filter = elements->pdata[i];
    if (G_TYPE_CHECK_INSTANCE_TYPE(filter, GST_TYPE_CL_FILTER) &&
        filter->output != GST_CL_OUTPUT_INPUT && filter->output != GST_CL_OUTPUT_COLOUR)
      return TRUE;
  }
  return FALSE;
}
