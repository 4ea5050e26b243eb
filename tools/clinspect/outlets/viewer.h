/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows annotated frames in a window. It has a thread of its own and leaves frames out, so that a
 * slow or broken display costs no result. */
#pragma once

#include <gst/gst.h>

typedef struct Viewer Viewer;

/* Returns NULL if there is no display. */
Viewer *viewer_new(void);
void viewer_free(Viewer *viewer);

/* FALSE once the window has been closed, or has failed. */
gboolean viewer_is_open(Viewer *viewer);

void viewer_show(Viewer *viewer, GstSample *frame);
