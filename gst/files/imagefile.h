/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads picture files as grey. New code uses files/picture.h. */
#pragma once

#include <gst/video/video.h>

#include "cl/memory/frame.h"
#include "files/picture.h"

#define GST_CL_MAX_IMAGE_FILE_BYTES GST_CL_MAX_FILE_BYTES

typedef struct {
  gint width, height;
  gint bits;       /* 8 or 16 */
  gpointer pixels; /* guint8 or guint16, with no padding between rows */
} GstClImage;

/* Grey values and luma are kept as they are. RGB becomes the luma that `like`, a YUV stream, would
 * have; if that is NULL or grey, it becomes full-range BT.601 luma, so R = G = B stays that value.
 * If a size is `wanted`, a picture of another is an error. */
GstClImage *gst_cl_image_decode(GBytes *bytes, const gchar *role, const gchar *path,
                                const GstVideoInfo *like, const GstClFormat *wanted,
                                GError **error);

/* Both of the above. */
GstClImage *gst_cl_image_load(const gchar *role, const gchar *path, const GstVideoInfo *like,
                              const GstClFormat *wanted, GError **error);

void gst_cl_image_free(GstClImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClImage, gst_cl_image_free)

static inline guint gst_cl_image_pixel(const GstClImage *image, gint x, gint y) {
  const gsize index = (gsize)y * image->width + x;
  return image->bits == 8 ? ((const guint8 *)image->pixels)[index]
                          : ((const guint16 *)image->pixels)[index];
}
