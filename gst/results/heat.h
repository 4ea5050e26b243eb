/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A detector's map in coarse form, which travels with the frame for cloverlay to show. It is a meta
 * of its own, so that it stays out of the result's message and line. */
#pragma once

#include <gst/video/video.h>

typedef struct {
  GstVideoRectangle area; /* of the frame, which the cells divide evenly */
  gint across, down;
  gfloat cells[]; /* row by row; 1 is the threshold */
} GstClHeat;

GstClHeat *gst_cl_heat_new(GstVideoRectangle area, gint across, gint down);

/* Takes `heat`, as that of `result`'s element. The buffer is writable. */
void gst_cl_heat_attach(GstClHeat *heat, const GstStructure *result, GstBuffer *buffer);

/* That of `result`'s element, or NULL. */
const GstClHeat *gst_cl_heat_find(const GstStructure *result, GstBuffer *buffer);
