/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "../common/types.h"

enum { MAGNITUDE, ABS_X, ABS_Y, SIGNED_X, SIGNED_Y };
enum { NORM_L2, NORM_L1 };
enum { BORDER_REPLICATE, BORDER_CONSTANT, BORDER_ZERO };

typedef struct {
  cl_int output, norm, border, border_value;
} Mode;

typedef struct {
  cl_int numerator, denominator;
  cl_float factor; /* their quotient */
  cl_float slack;  /* bounds the relative error of a float estimate; 0 if there is none */
} Scale;
