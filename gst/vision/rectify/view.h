/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometry of a rectified picture. It is what an ideal camera would see from the real one's
 * position. For a plane, that camera is turned to face it squarely, by the smallest turn, so that a
 * pixel is the same length everywhere and the picture keeps its way up. */
#pragma once

#include "files/camerafile.h"
#include "vision/locate/pose.h"

typedef struct {
  GstClCamera camera;   /* its `rotation` and `projection` are the ideal camera's */
  gdouble mm_per_pixel; /* 0 without a plane */
  gdouble valid_radius; /* the tangent of the angle at which the lens model turns back on itself */
  gboolean folds;       /* that happens within the frame */
  gboolean cropped;     /* the plane is so slanted that its far end is left out */
} GstClRectifiedView;

/* With a plane and a `zoom` of 1, the picture holds all that the camera sees. An error's text
 * continues a sentence that begins with the file's name. */
gboolean gst_cl_view_init(GstClRectifiedView *view, const GstClCamera *camera, gdouble zoom,
                          GError **error);

/* Where a point of the rectified picture lies in the camera's frame, or beyond it. */
GstClVector gst_cl_view_to_frame(const GstClRectifiedView *view, GstClVector point);
