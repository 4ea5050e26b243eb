/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sample of frames that covers their variants. Taking every nth would miss variants that come in
 * turn, and taking the most different would collect the bad parts and the blurred frames. */
#pragma once

#include <glib.h>

#define GST_CL_SIGNATURE_SIDE 8

/* A tiny picture, in any colour space and scale. */
typedef union {
  gfloat blocks[GST_CL_SIGNATURE_SIDE][GST_CL_SIGNATURE_SIDE][3];
  gfloat values[GST_CL_SIGNATURE_SIDE * GST_CL_SIGNATURE_SIDE * 3];
} GstClSignature;

/* `frames` holds indices of `signatures`, as guint. Keeps at most `most` of them, in any order, and
 * always the same. */
void gst_cl_sample_variants(const GstClSignature *signatures, GArray *frames, guint most);
