/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the library and clinspect-zxing say to each other, over that program's standard input and
 * output. A request is followed by its 8-bit pixels. The answer is any number of codes, each
 * followed by its text, and then one whose `length` is 0. */
#pragma once

#include <stdint.h>

#define GST_CL_MAX_CODE_BYTES 65536

typedef struct {
  int32_t width, height;
  uint32_t formats;
} GstClCodeRequest;

typedef struct {
  uint32_t length; /* of the text, which is UTF-8 and may hold NULs */
  uint32_t format; /* a GstClCodeFormat */
  int32_t is_gs1;
  int32_t corners[4][2]; /* top left, top right, bottom right and bottom left, of the code */
} GstClCodeAnswer;
