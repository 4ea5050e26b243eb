/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which caps an OpenCL element gives for the caps that it takes, and the reverse. */
#pragma once

#include "vision/colour/colour.h"

#define GST_CL_SIZES                                                                               \
  ", width = (int) [ 1, 16384 ], height = (int) [ 1, 16384 ], framerate = " GST_VIDEO_FPS_RANGE
#define GST_CL_VIDEO_CAPS(formats) "video/x-raw, format = (string) " formats GST_CL_SIZES
#define GST_CL_COLOUR_CAPS                                                                         \
  GST_CL_VIDEO_CAPS("{ " GST_CL_LUMA_FORMATS ", " GST_CL_RGB_FORMATS " }")                         \
  "; video/x-bayer, format = (string) { " GST_CL_BAYER_FORMATS " }" GST_CL_SIZES

typedef enum {
  GST_CL_OUTPUT_INPUT, /* the input buffer goes on */
  GST_CL_OUTPUT_GREY,  /* a new frame of the input's depth */
  GST_CL_OUTPUT_GREY8,
  GST_CL_OUTPUT_GREY16,
  GST_CL_OUTPUT_COLOUR, /* Y444 for YUV, RGBx for RGB and Bayer, or grey if downstream needs it */
} GstClOutput;

/* The grey format that can go out when a frame of `bits` comes in. */
GstVideoFormat gst_cl_grey_output(GstClOutput output, guint bits);

/* The caps that the other pad can have, when the pad in `direction` has `caps`, for an element
 * that takes `inputs`. */
GstCaps *gst_cl_transform_caps(GstClOutput output, const GstCaps *inputs, GstPadDirection direction,
                               const GstCaps *caps);

/* The same caps, with the colour formats before the grey ones. */
GstCaps *gst_cl_caps_colour_first(GstCaps *caps);

/* Gives writable caps that size, or with 0 any size. */
void gst_cl_caps_set_size(GstCaps *caps, gint width, gint height);
