/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which caps an OpenCL element gives for the caps that it takes, and the reverse. */
#pragma once

#include <gst/video/video.h>

#include "cl/memory/upload.h"

#define GST_CL_VIDEO_CAPS(formats)                                                                 \
  "video/x-raw, format = (string) " formats ", width = (int) [ 1, 16384 ], "                       \
  "height = (int) [ 1, 16384 ], framerate = " GST_VIDEO_FPS_RANGE

typedef enum {
  GST_CL_OUTPUT_INPUT, /* the input buffer goes on */
  GST_CL_OUTPUT_GREY,  /* a new frame of the input's depth */
  GST_CL_OUTPUT_GREY8,
  GST_CL_OUTPUT_GREY16,
} GstClOutput;

/* The format that goes out when `input` comes in. */
GstVideoFormat gst_cl_output_format(GstClOutput output, GstVideoFormat input);

/* The caps that the other pad can have, when the pad in `direction` has `caps`. */
GstCaps *gst_cl_transform_caps(GstClOutput output, GstPadDirection direction, const GstCaps *caps);
