/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The input's newest frame. A thread keeps reading a camera, plays a video over and over, and goes
 * through pictures one at a time. Any thread may ask. */
#pragma once

#include <gst/gst.h>

typedef struct Camera Camera;

/* `source` and `folder` are as for input_open_source(); without `folder`, as for input_open(). */
Camera *camera_open(const gchar *source, const gchar *folder, GError **error);
void camera_free(Camera *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Camera, camera_free)

/* `self` may be NULL, which has no frame. */
GstSample *camera_get_frame(Camera *self, GError **error);

gboolean camera_is_pictures(const Camera *self);

/* Of pictures: waits until the next one has been read. After the last comes the first. */
void camera_advance(Camera *self);
