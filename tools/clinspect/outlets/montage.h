/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What people see of a belt: the camera's frame, and beside it the last two parts that were judged.
 * The parts alone would be a few stills a second. */
#pragma once

#include <gst/gst.h>

/* Zero-initialised. */
typedef struct {
  struct Chain *painter;
  GstSample *parts[2], *insets[2]; /* the newest first. An inset is made when it is first shown */
} Montage;

void montage_clear(Montage *montage);
void montage_add_part(Montage *montage, GstSample *part);

/* Returns an RGB frame that is a third wider, with everything drawn. */
GstSample *montage_compose(Montage *montage, GstSample *frame, GError **error);
