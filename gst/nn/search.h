/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds how far each patch is from its nearest neighbour in a bank of patches. */
#pragma once

#include "nn/math.h"

/* A row for each patch. Zeroed, it is empty. */
typedef struct {
  GstClBuffer features; /* GST_CL_FEATURES floats, or halves */
  GstClBuffer norms;    /* a float: their squared length */
  GstClBuffer nearest;  /* a float: the least squared distance that was found so far */
} GstClPatches;

void gst_cl_patches_reserve(GstClPatches *self, const GstClMath *math, gint rows);
void gst_cl_patches_release(GstClPatches *self);

/* Packs `count` rows of a bank of floats, from row `first` on, for searching. GST_CL_BLOCK divides
 * `count`. */
void gst_cl_pack_bank(const GstClMath *math, const GstClBuffer *bank, gint first, gint count,
                      GstClBuffer *packed);

/* Lowers `nearest`, in `rows` rows from `first` on, to the squared distance from the `count` rows
 * of a packed bank. */
void gst_cl_patches_search(const GstClMath *math, const GstClPatches *self, gint first, gint rows,
                           const GstClBuffer *packed, gint count);
