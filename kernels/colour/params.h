/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "../common/types.h"

/* The values of "channel", and one more for an element that passes colour on. */
typedef enum {
  GST_CL_CHANNEL_AUTO,
  GST_CL_CHANNEL_LUMA,
  GST_CL_CHANNEL_RED,
  GST_CL_CHANNEL_GREEN,
  GST_CL_CHANNEL_BLUE,
  GST_CL_CHANNEL_DISTANCE,
  GST_CL_CHANNEL_ALL,        /* three planes: R, G and B */
  GST_CL_CHANNEL_COMPONENTS, /* three planes: Y, U and V if the stream has those, else as above */
} GstClChannel;

typedef struct {
  cl_int channel;
  cl_uint color; /* 0xRRGGBB, for the distance */
} GstClSelection;

/* Where the byte for pixel x, y is: offset + (y >> shift_y) * stride + (x >> shift_x) * step. */
typedef struct {
  cl_int offset, stride, step, shift_x, shift_y;
} GstClComponent;

/* The factors have GST_CL_YUV_BITS bits after the point. */
#define GST_CL_YUV_BITS 16
typedef struct {
  GstClComponent first, second, third;
  cl_int is_yuv, black, y, red_v, green_u, green_v, blue_u;
} GstClPacking;
