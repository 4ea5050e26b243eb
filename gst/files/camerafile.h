/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A camera's calibration, as OpenCV, ROS and `clinspect calibrate` store it. */
#pragma once

#include <gst/gst.h>

#define GST_CL_CAMERA_MAX_MIB 4
#define GST_CL_LENS_TERMS 12

/* Matrices are row by row. */
typedef struct {
  gint width, height;
  gdouble matrix[9];
  gdouble lens[GST_CL_LENS_TERMS]; /* OpenCV's k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4 */
  gboolean fisheye;                /* `lens` is then k1 to k4 of that model */

  /* The pose of the plane that is measured in: a Rodrigues vector, and millimetres. */
  gboolean has_plane;
  gdouble rvec[3], tvec[3];

  /* Without a plane, the rectified picture's. They are ROS's R and P, or else 1 and `matrix`. */
  gdouble rotation[9], projection[9];
} GstClCamera;

gboolean gst_cl_camera_load(GstClCamera *camera, const gchar *path, GError **error);

/* An error's text continues a sentence that begins with the file's name. `text[size]` is 0. */
gboolean gst_cl_camera_parse(GstClCamera *camera, const gchar *text, gsize size, GError **error);

/* For a camera with a plane and at most five lens terms. `rms` is in pixels. */
gboolean gst_cl_camera_save(const GstClCamera *camera, gdouble rms, const gchar *path,
                            GError **error);
