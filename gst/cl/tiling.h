/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How work is cut into work-items and work-groups. */
#pragma once

#include "cl/memory/frame.h"

/* Kernels see these as SERIAL, SPAN and ROWS (kernels/common/spans.h). */
typedef struct {
  gboolean serial; /* a work-group is a single item, which uses explicit vectors: for CPUs */
  gint span;       /* pixels that an item handles side by side */
  gint rows;       /* rows that an item handles one after another */
} GstClTiling;

static inline GstClTiling gst_cl_tiling_for(const GstClContext *context, GstClStorage storage) {
  return storage == GST_CL_STORAGE_BUFFER && gst_cl_device_is_cpu(&context->device)
             ? (GstClTiling){TRUE, 16, 16}
             : (GstClTiling){FALSE, 8, 4};
}

/* What to launch. A grid of items is rounded up to whole work-groups, so its kernel checks bounds.
 * Groups may be smaller than asked for, down to one item, so their kernel must suit any size. */
typedef struct {
  gsize x, y;
  gsize group_size; /* 0: x and y count items. Otherwise they count one-dimensional groups */
} GstClGrid;

static inline gsize gst_cl_div_up(gsize value, gsize divisor) {
  return (value + divisor - 1) / divisor;
}

static inline GstClGrid gst_cl_items(gsize x, gsize y) {
  return (GstClGrid){x, y, 0};
}

static inline GstClGrid gst_cl_groups(gsize x, gsize y, gsize group_size) {
  return (GstClGrid){x, y, group_size};
}
