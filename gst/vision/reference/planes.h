/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The host's side of kernels/reference/planes.h. */
#pragma once

#include "cl/launch.h"
#include "kernels/reference/params.h"

/* Matches INPUTS() or OUTPUTS() in the kernel. */
/* clang-format off */
#define GST_CL_PLANES(frame) \
  {sizeof(cl_mem), &(frame)->planes[0]}, \
  {sizeof(cl_mem), &(frame)->planes[gst_cl_format_planes(&(frame)->format) / 2]}, \
  GST_CL_PLANE(frame, gst_cl_format_planes(&(frame)->format) - 1)
/* clang-format on */

static inline GstClProgram *gst_cl_planes_program(GstClQueue *queue, const gchar *file,
                                                  const GstClFormat *format) {
  return gst_cl_program(queue, file, format, format->planes == 3 ? "-DPLANES=3" : "-DPLANES=1");
}

/* For kernels that read through shifts with this many tiles. */
static inline GstClProgram *gst_cl_shifts_program(GstClQueue *queue, const gchar *file,
                                                  const GstClFormat *format, gint tiles) {
  if (tiles)
    return gst_cl_planes_program(queue, file, format);
  return gst_cl_program(queue, file, format,
                        format->planes == 3 ? "-DPLANES=3 -DUNSHIFTED=1"
                                            : "-DPLANES=1 -DUNSHIFTED=1");
}
