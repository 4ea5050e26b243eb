/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns frames into pictures for a browser. A side that is longer than `longest_side` is scaled
 * down. Both functions return NULL if they cannot show the frame. */
#pragma once

#include <gst/gst.h>

/* With the boxes and labels of its results. */
GBytes *jpeg_of_results(GstSample *frame, gint longest_side);

/* The frame alone. 16-bit levels are divided by `*step`, which is first raised until the brightest
 * fits into 8 bits, because a camera with 12 bits would look black if all 16 were shown. Begin with
 * 1, and keep it from frame to frame for a steady brightness. */
GBytes *jpeg_of_frame(GstSample *frame, gint longest_side, gint *step);
