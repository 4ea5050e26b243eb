/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows a buffer's results on its frame. */
#pragma once

#include "draw/canvas.h"

/* cloverlay's properties. */
typedef struct {
  guint color, wanted_color;
  gint line_width, font_size, bit_depth;
  gboolean show_labels, show_scores, show_verdict, show_heat, letterbox;
} GstClStyle;

gboolean gst_cl_painter_has_work(const GstClStyle *style, GstBuffer *buffer);
void gst_cl_painter_draw(const GstClStyle *style, GstBuffer *buffer, GstVideoFrame *frame);
