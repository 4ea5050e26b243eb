/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames of an animated GIF, one after another, each once. An animation belongs to one thread.
 */
#pragma once

#include "files/picture.h"

typedef struct GstClAnimation GstClAnimation;

/* Returns NULL unless the file is a GIF whose first frame is sound and has another behind it. */
GstClAnimation *gst_cl_animation_open(const gchar *path);

/* Returns the next frame as RGB, with its time and duration. At the end it returns NULL, with an
 * error if the file is cut short or damaged. */
GstSample *gst_cl_animation_next(GstClAnimation *animation, GError **error);

void gst_cl_animation_free(GstClAnimation *animation);
