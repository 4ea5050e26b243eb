/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Grey pictures on the host, for the few measurements that set a job up. */
#pragma once

#include <gst/gst.h>

#include "clinspect/api.h"

typedef struct {
  gint width, height;
  gboolean is_deep; /* the levels have 16 bits, and else 8 */
  guint16 levels[]; /* row by row */
} GstClGrey;

/* Free these with g_free(). The second returns NULL for a frame that is not raw video. */
GST_CL_API GstClGrey *gst_cl_grey_new(gint width, gint height, gboolean is_deep);
GST_CL_API GstClGrey *gst_cl_grey_of(GstSample *frame);

/* Each pixel is the mean of `factor` x `factor`. */
GstClGrey *gst_cl_grey_shrink(const GstClGrey *self, gint factor);

/* The mean difference of two pictures of any size, as a share of the first one's mean. */
gdouble gst_cl_grey_difference(const GstClGrey *a, const GstClGrey *b);

/* As a TIFF. */
GST_CL_API gboolean gst_cl_grey_save(const GstClGrey *self, const gchar *path, GError **error);

/* The level that `share` of them are below. It reorders them. */
guint16 gst_cl_levels_quantile(guint16 *levels, gsize count, gdouble share);

static inline guint16 gst_cl_grey_at(const GstClGrey *self, gint x, gint y) {
  return self->levels[CLAMP(y, 0, self->height - 1) * self->width + CLAMP(x, 0, self->width - 1)];
}
