/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/imagefile.h"

GstClImage *gst_cl_image_decode(GBytes *bytes, const gchar *role, const gchar *path,
                                const GstVideoInfo *like, const GstClFormat *wanted,
                                GError **error) {
  const GstClPictureRequest request = {
      role, path, wanted ? wanted->width : 0, wanted ? wanted->height : 0,
      g_str_equal(role, "Mask") ? "Use a mask of the frame's size."
                                : "Use a reference from this camera mode, or learn-frames."};
  g_autoptr(GstClPicture) picture = gst_cl_picture_decode(bytes, &request, error);
  if (!picture)
    return NULL;
  const GstClImage image = {picture->width, picture->height, picture->bits,
                            gst_cl_picture_grey(picture, like)};
  return g_memdup2(&image, sizeof image);
}

GstClImage *gst_cl_image_load(const gchar *role, const gchar *path, const GstVideoInfo *like,
                              const GstClFormat *wanted, GError **error) {
  g_autoptr(GBytes) bytes = gst_cl_read_file(role, path, error);
  return bytes ? gst_cl_image_decode(bytes, role, path, like, wanted, error) : NULL;
}

void gst_cl_image_free(GstClImage *image) {
  g_free(image->pixels);
  g_free(image);
}
