/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "../common/types.h"

/* Pixels and blocks count floats of one buffer; windows are only numbered. */
typedef struct {
  cl_int start, pitch, rows;
} GstClHogPlanes;

/* One level of the pyramid. */
typedef struct {
  GstClHogPlanes pixels, blocks, windows;
  cl_int columns; /* block columns up to the last at which a window starts */
  cl_int taps;    /* where its part of the taps starts */
} GstClHogLayout;

typedef struct {
  cl_int width, height, stride_y; /* in pixels */
  cl_int is_signed;
  cl_float clip;
} GstClHogBlocks;

/* For windows, one below another, that are scored together. */
typedef struct {
  cl_int across, down;   /* blocks that they cover */
  cl_int step_x, step_y; /* in blocks, from window to window */
  cl_int windows;
  cl_float bias, threshold;
} GstClHogScoring;
