/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What profiles.cl is told, for the host and the kernel alike. */
#pragma once

#include "../common/types.h"

/* A straight row of samples: its first, and the step to the next. */
typedef struct {
  cl_float x, y, dx, dy;
} Strand;

typedef struct {
  cl_int count, length;
} StrandLayout;
