/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows annotated frames in a window and on the operator's page. It has a thread of its own and
 * leaves frames out, so that a slow or broken display costs no result. */
#pragma once

#include "outlets/plant.h"

typedef struct Viewer Viewer;

/* Returns NULL if there is neither a page, nor a `window` and a display for it. */
Viewer *viewer_new(gboolean window, Plant *plant);
void viewer_free(Viewer *viewer);

/* Whether anyone can still be watching. */
gboolean viewer_is_open(Viewer *viewer);

/* Whether a frame that came now would be shown soon: for those that are costly to make. */
gboolean viewer_wants_frame(Viewer *viewer);

void viewer_show(Viewer *viewer, GstSample *frame);
