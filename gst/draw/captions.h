/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Text on a frame: captions that keep out of each other's way, and the verdict. */
#pragma once

#include "draw/canvas.h"

typedef struct GstClCaptions GstClCaptions;

GstClCaptions *gst_cl_captions_new(GstVideoFrame *frame, gint font_size, gint bit_depth);

/* Takes `text`, which belongs to what was drawn in `box`, and may be empty. */
void gst_cl_captions_add(GstClCaptions *captions, GstVideoRectangle box, gchar *text);

/* Writes the buffer's verdict and its reasons into the top left corner. */
void gst_cl_captions_write_verdict(GstClCaptions *captions, GstBuffer *buffer);

/* Writes those that find room, and frees them all. */
void gst_cl_captions_finish(GstClCaptions *captions);
