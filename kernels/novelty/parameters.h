/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the novelty kernels both know. */
#pragma once

#include "../nn/parameters.h"

enum {
  GST_CL_COARSE = 256, /* a place's last features, which make the gist */
  GST_CL_FINE = GST_CL_FEATURES - GST_CL_COARSE,
  GST_CL_CANDIDATES = 512, /* of which one round of selection picks a block */
};

/* A picture's verdict in per cent of the limits. A value for each place follows it. */
typedef struct {
  cl_float peak;  /* of the places */
  cl_float score; /* the peak of the pixels that are inspected */
} GstClNoveltyHead;
